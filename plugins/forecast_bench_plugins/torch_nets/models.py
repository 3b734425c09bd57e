"""The four PyTorch networks, and the base class for one of one's own."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import nn

from forecast_bench import InputError, Panel, notices
from forecast_bench_plugins.shared.networks.network import Network, NetworkConfig, Patched
from forecast_bench_plugins.shared.windows.model import TrainingData
from forecast_bench_plugins.torch_nets import layers
from forecast_bench_plugins.torch_nets.trainer import TorchTrainer

_MIXED_BY_DEFAULT = 32
_MOST_MIXED = 500
_FIRST_WIDTH = 16


class TorchNetwork(Network):
    """Its `module` returns a `torch.nn.Module`."""

    trainer = TorchTrainer


@dataclass(frozen=True, kw_only=True)
class _MixingNetwork(TorchNetwork):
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

    @staticmethod
    def mixed(config: NetworkConfig, body: Callable[[int], nn.Module]) -> nn.Module:
        """`body` takes its number of channels, which the other series add to."""
        if config.group == 1:
            return layers.Headed(config, body(config.channels), config.widths[-1])
        mixer = layers.SeriesAsChannels(config)
        both = nn.Sequential(mixer, body(config.channels + mixer.ADDED))
        return layers.Headed(config, both, config.widths[-1])


@dataclass(frozen=True, kw_only=True)
class StackedLstm(_MixingNetwork, Patched):
    dropout: float | None = 0.1

    default_units = 48
    default_layers = 2

    def module(self, config: NetworkConfig) -> nn.Module:
        patch = self.patch_size(config)
        return self.mixed(config, lambda channels: layers.Recurrent(config, channels, patch))


@dataclass(frozen=True, kw_only=True)
class DilatedCnn(_MixingNetwork):
    dilation: int = 3  # each layer's kernel size, and the factor by which the dilation grows

    default_units = 96

    def check(self) -> None:
        super().check()
        self.check_count("dilation", least=2, most=64)

    def widths(self, data: TrainingData) -> tuple[int, ...]:
        """Layers are added until the receptive field covers the window."""
        widths = super().widths(data)
        while self.dilation ** len(widths) < data.cutter.lags:
            widths += widths[-1:]
        if self.units:
            return widths
        # The first layers run at many positions, and each sees few lags.
        return tuple(min(n, _FIRST_WIDTH * self.dilation**depth) for depth, n in enumerate(widths))

    def module(self, config: NetworkConfig) -> nn.Module:
        kernel = self.dilation
        return self.mixed(config, lambda channels: layers.Dilated(config, channels, kernel, False))


@dataclass(frozen=True, kw_only=True)
class DilatedCnn2d(DilatedCnn):
    dilation: int = 4

    def module(self, config: NetworkConfig) -> nn.Module:
        body = layers.Dilated(config, config.channels, self.dilation, across=config.group > 1)
        return layers.Headed(config, body, config.widths[-1])


@dataclass(frozen=True, kw_only=True)
class Attention(TorchNetwork, Patched):
    heads: int = 2

    default_units = 32

    def check(self) -> None:
        super().check()
        self.check_count("heads", most=64)

    def module(self, config: NetworkConfig) -> nn.Module:
        if len(set(config.widths)) > 1 or config.widths[0] % self.heads:
            raise InputError(f"'units' must be one multiple of 'heads', which is {self.heads}.")
        body = layers.PatchAttention(config, self.patch_size(config), self.heads)
        return layers.Headed(config, body, body.size)
