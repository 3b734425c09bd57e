"""The parameters of `ffnn` and `lstm`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from forecast_bench import Panel, Spec
from forecast_bench_plugins.keras_nets.engine import engine_for
from forecast_bench_plugins.windowing.model import Course, WindowForecaster
from forecast_bench_plugins.windowing.network import Blueprint, Network, fit_together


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
class Lstm(_KerasNetwork):
    patch: int | None = None  # lags fed at each step

    body = "lstm"
    default_units = 64
    default_layers = 1

    def check(self) -> None:
        super().check()
        self.check_count("patch", most=10_000, optional=True)

    def blueprint(self, course: Course) -> Blueprint:
        return replace(super().blueprint(course), stride=course.cutter.patch(self.patch))
