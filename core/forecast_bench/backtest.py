"""Errors from before the first scored origin, and the two things that learn from them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from forecast_bench.arrays import Bools, Floats
from forecast_bench.metric import Truth
from forecast_bench.model import Forecast, Forecaster, Spec
from forecast_bench.panel import Future, Panel


@dataclass(frozen=True, eq=False)
class Backtest:
    """One model's forecasts at earlier origins, which all models share.

    `truth` ends at the first scored origin, so later steps of its last windows are NaN. Of a large
    panel it holds a sample (`truth.panel.rows`). With too little history it has no windows.
    """

    truth: Truth
    mean: Floats  # [series, window, horizon]
    quantiles: Floats | None  # [series, window, horizon, level], the model's own
    fallback: Bools  # [series, window]

    @property
    def windows(self) -> int:
        return int(self.mean.shape[1])

    @property
    def median(self) -> Floats:
        """The model's own, or its point forecast if it has no quantiles."""
        middle = self.truth.spec.levels.index(0.5)
        return self.mean if self.quantiles is None else self.quantiles[..., middle]

    def history(self, window: int) -> Panel:
        """The series before one of the origins, gaps included. Each has at least one value."""
        return self.truth.panel.until(self.truth.origins[:, window])

    def forecast(self, window: int) -> Forecast:
        quantiles = None if self.quantiles is None else self.quantiles[:, window]
        return Forecast(self.mean[:, window], quantiles, self.fallback[:, window])


class Calibrator(Protocol):
    """An uncertainty estimator that learns from a backtest (`needs="backtest"`)."""

    def calibrate(self, backtest: Backtest) -> Callable[[Panel, Forecast], Floats]:
        """A function from one origin's history and forecast to [series, horizon, level]."""


class Prober(Protocol):
    """An uncertainty estimator that calls the model in its worker (`needs="forecaster"`)."""

    def attach(
        self, forecaster: Forecaster, history: Panel, spec: Spec, any_rows: bool
    ) -> Callable[[Panel, Future], Floats]:
        """A function from one origin's history and future to [series, horizon, level].

        `any_rows` is the model's tag of that name.
        """


class Combination(Protocol):
    """A learnt way to merge the members' forecasts. It may also `describe` itself."""

    def combine(self, history: Panel, forecasts: Mapping[str, Forecast]) -> Forecast: ...


class Ensemble(Protocol):
    """A model of scope "ensemble". The harness runs its members as it runs any model."""

    def choose_members(
        self, history: Panel, spec: Spec, available: Collection[str]
    ) -> Sequence[str]:
        """Model selectors, such as "ets" or "ridge(lags=24)"."""

    def learn(self, backtests: Mapping[str, Backtest]) -> Combination:
        """`backtests` has the members that worked, by selector."""
