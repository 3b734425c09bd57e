"""Take every season out by loess, smooth what is left, and put the last seasons back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from statsmodels.tsa.seasonal import STL

from forecast_bench import Floats, InputError, Panel, Spec
from forecast_bench_plugins.smoothing import classical
from forecast_bench_plugins.smoothing.ets import ETS, Smoother
from forecast_bench_plugins.smoothing.local import (
    LocalForecaster,
    Normal,
    Summary,
    suits_logarithms,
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
    floor: float | None  # if logarithms are decomposed, what later zeros are raised to
    smoother: Smoother
    log_likelihood: float  # of the values, given their seasonal components

    @property
    def summary(self) -> Summary:
        logs = "" if self.floor is None else " of logarithms"
        return Summary(f"MSTL{list(self.seasons)}{logs} + {self.smoother.summary.form}")

    def forecast(self, y: Floats, horizon: int) -> Normal | None:
        if len(y) < 2 * max(self.seasons, default=0):
            return None
        if self.floor is not None:
            y = np.log(np.maximum(y, self.floor))
        components = decompose(y, self.seasons)
        rest = self.smoother.forecast(y - components.sum(axis=0), horizon)
        if rest is None:
            return None
        mean = rest.mean.copy()
        for season, component in zip(self.seasons, components, strict=True):
            mean += classical.repeat(component[-season:], horizon)
        return Normal(mean, rest.deviation, logarithm=self.floor is not None)


def _fit(y: Floats, seasons: tuple[int, ...], logarithm: bool) -> _Decomposed | None:
    values = np.log(y) if logarithm else y
    smoother = ETS("AZN").fit_series(values - decompose(values, seasons).sum(axis=0), 1)
    if smoother is None:
        return None
    jacobian = values.sum() if logarithm else 0.0
    floor = y.min() / 2 if logarithm else None
    return _Decomposed(seasons, floor, smoother, smoother.summary.log_likelihood - jacobian)


@dataclass(frozen=True)
class MSTL:
    log: bool | None = None  # None lets the likelihood decide; only positive series are logged

    def fit(self, history: Panel, spec: Spec) -> LocalForecaster:
        if self.log not in (True, False, None):
            raise InputError(f"'log' must be True, False or None, not {self.log!r}.")
        fit = partial(self._fit_series, seasons=spec.seasons)
        return LocalForecaster.fit(history, spec, fit)

    def _fit_series(self, y: Floats, seasons: Sequence[int]) -> _Decomposed | None:
        usable = tuple(sorted({season for season in seasons if 1 < season <= len(y) // 2}))
        choices = [bool(self.log) and y.min() > 0]
        if self.log is None and usable and suits_logarithms(y):
            choices.append(True)
        fits = [fit for choice in choices if (fit := _fit(y, usable, choice))]
        return max(fits, key=lambda fit: fit.log_likelihood, default=None)
