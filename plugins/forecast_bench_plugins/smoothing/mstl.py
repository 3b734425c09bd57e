"""Take every season out by loess, smooth what is left, and put the last seasons back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from statsmodels.tsa.seasonal import STL

from forecast_bench import Floats, InputError, Panel, Spec
from forecast_bench_plugins.shared.numerics.logarithms import compounds, suits_logarithms
from forecast_bench_plugins.smoothing import classical
from forecast_bench_plugins.smoothing.ets import ETS, Smoother
from forecast_bench_plugins.smoothing.local import (
    FormSummary,
    LocalForecaster,
    Logged,
    Normal,
    SeriesFit,
)


def decompose(y: Floats, seasons: Sequence[int]) -> Floats:
    """[season, time], the components of ascending `seasons`.

    statsmodels' MSTL class gives all seasons one loess stride, where a long season needs a long
    one to take linear time, and starts each pass with no trend, so needs more of them.
    """
    components, trend = np.zeros((len(seasons), len(y))), classical.slope(y) * np.arange(len(y))
    for _ in range(2):
        for index, season in enumerate(seasons):
            stride = season // 5 + 1
            found = STL(
                y - trend - components.sum(axis=0) + components[index],
                period=season,
                seasonal=11 + 4 * index,
                seasonal_deg=0,
                trend_jump=stride,
                low_pass_jump=stride,
            ).fit(inner_iter=1)
            components[index] = found.seasonal
            if season == seasons[-1]:
                trend += found.trend
    return components


@dataclass(frozen=True, eq=False)
class _Decomposed:
    seasons: tuple[int, ...]
    smoother: Smoother

    @property
    def summary(self) -> FormSummary:
        return FormSummary(f"MSTL{list(self.seasons)} + {self.smoother.summary.form}")

    def forecast(self, y: Floats, horizon: int) -> Normal | None:
        if len(y) < 2 * max(self.seasons, default=0):
            return None
        components = decompose(y, self.seasons)
        rest = self.smoother.forecast(y - components.sum(axis=0), horizon)
        if rest is None:
            return None
        mean = rest.mean.copy()
        for season, component in zip(self.seasons, components, strict=True):
            mean += classical.repeat(component[-season:], horizon)
        return Normal(mean, rest.deviation)


def _fit(y: Floats, seasons: tuple[int, ...]) -> _Decomposed | None:
    smoother = ETS("AZN").fit_series(y - decompose(y, seasons).sum(axis=0), 1)
    return _Decomposed(seasons, smoother) if smoother else None


@dataclass(frozen=True)
class MSTL:
    log: bool | None = None  # None lets the likelihood decide; only positive series are logged

    def fit(self, history: Panel, spec: Spec) -> LocalForecaster:
        if self.log not in (True, False, None):
            raise InputError(f"'log' must be True, False or None, not {self.log!r}.")
        return LocalForecaster.fit(history, spec, self._fit_series)

    def _fit_series(self, y: Floats, seasons: Sequence[int]) -> SeriesFit | None:
        usable = tuple(sorted({season for season in seasons if 1 < season <= len(y) // 2}))
        if self.log and y.min() > 0:
            return Logged.of(y, usable, _fit, None)
        plain = _fit(y, usable)
        if self.log is None and plain and suits_logarithms(y) and (usable or compounds(y)):
            logged = Logged.of(y, usable, _fit, plain)
            if logged and isinstance(logged.fit, _Decomposed):
                gain = logged.fit.smoother.summary.log_likelihood - logged.jacobian
                if gain > plain.smoother.summary.log_likelihood:
                    return logged
        return plain
