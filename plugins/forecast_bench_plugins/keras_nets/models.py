"""The parameters of `ffnn` and `lstm`."""

from collections.abc import Sequence
from dataclasses import dataclass

from forecast_bench import Panel, Spec
from forecast_bench_plugins.keras_nets.engine import engine_for
from forecast_bench_plugins.shared.networks.network import Network, Patched, fit_together
from forecast_bench_plugins.shared.windows.model import WindowForecaster


@dataclass(frozen=True, kw_only=True)
class _KerasNetwork(Network):
    engine = staticmethod(engine_for)

    @staticmethod
    def fit_many(
        models: Sequence[Network], histories: Sequence[Panel], spec: Spec
    ) -> list[list[WindowForecaster]]:
        """[model][history]. All fits of one shape train at once, in one compiled loop."""
        fitted = iter(fit_together([(one, part) for one in models for part in histories], spec))
        return [[next(fitted) for _ in histories] for _ in models]


@dataclass(frozen=True, kw_only=True)
class Ffnn(_KerasNetwork):
    body = "dense"
    default_units = 192
    default_layers = 2


@dataclass(frozen=True, kw_only=True)
class Lstm(_KerasNetwork, Patched):
    body = "lstm"
    default_units = 64
    default_layers = 1
