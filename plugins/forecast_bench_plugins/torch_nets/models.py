"""The parameters of the four PyTorch networks."""

from dataclasses import dataclass, replace

from forecast_bench import InputError, Panel, notices
from forecast_bench_plugins.shared.networks.network import Network, NetworkConfig, Patched
from forecast_bench_plugins.shared.windows.model import TrainingData
from forecast_bench_plugins.torch_nets.engine import engine_for

_MIXED_BY_DEFAULT = 32
_MOST_MIXED = 500


@dataclass(frozen=True, kw_only=True)
class _TorchNetwork(Network):
    engine = staticmethod(engine_for)


@dataclass(frozen=True, kw_only=True)
class _MixingNetwork(_TorchNetwork):
    mix: bool | None = None

    def check(self) -> None:
        super().check()
        self.check_choice("mix", (True, False, None))

    def mixes(self, history: Panel) -> bool:
        if self.mix is None:
            # Mixing has a weight for each pair of series, which takes a long history to learn.
            most = min(_MIXED_BY_DEFAULT, history.lengths.max() // 20)
            return history.shares_clock and bool(len(history) <= most)
        if self.mix and history.shares_clock and len(history) > _MOST_MIXED:
            raise InputError(f"'mix=True' takes at most {_MOST_MIXED:,} series: leave it out.")
        if self.mix and not history.shares_clock:
            notices.info("These are not several series on one clock, so they are not mixed.")
        return self.mix and history.shares_clock


@dataclass(frozen=True, kw_only=True)
class StackedLstm(_MixingNetwork, Patched):
    dropout: float = 0.1

    body = "lstm"
    default_units = 48
    default_layers = 2


@dataclass(frozen=True, kw_only=True)
class DilatedCnn(_MixingNetwork):
    dilation: int = 3  # each layer's kernel size, and the factor by which the dilation grows

    body = "convolution"
    default_units = 64
    default_layers = 1

    def check(self) -> None:
        super().check()
        self.check_count("dilation", least=2, most=64)

    def blueprint(self, data: TrainingData) -> NetworkConfig:
        """Layers are added until the receptive field covers the window."""
        plan = super().blueprint(data)
        widths = plan.widths
        while self.dilation ** len(widths) < plan.lags:
            widths += widths[-1:]
        return replace(plan, widths=widths, stride=self.dilation)


@dataclass(frozen=True, kw_only=True)
class DilatedCnn2d(DilatedCnn):
    dilation: int = 4

    body = "convolution-2d"


@dataclass(frozen=True, kw_only=True)
class Attention(_TorchNetwork, Patched):
    heads: int = 2

    body = "attention"
    default_units = 48
    default_layers = 1

    def check(self) -> None:
        super().check()
        self.check_count("heads", most=64)

    def blueprint(self, data: TrainingData) -> NetworkConfig:
        plan = super().blueprint(data)
        if len(set(plan.widths)) > 1 or plan.widths[0] % self.heads:
            raise InputError(f"'units' must be one multiple of 'heads', which is {self.heads}.")
        return replace(plan, heads=self.heads)
