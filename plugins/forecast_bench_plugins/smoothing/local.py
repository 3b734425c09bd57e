"""From a fit of one series to a forecaster of a panel."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from forecast_bench import FitInfo, Floats, Forecast, Future, InputError, Panel, Spec
from forecast_bench_plugins.numerics.outliers import mended_panel
from forecast_bench_plugins.special_days.adjustment import DaySettings, SpecialDays

_RECENT_VALUES = 2_000
_RECENT_SEASONS = 12


@dataclass(frozen=True, kw_only=True)
class LocalSettings(DaySettings):
    robust: bool = True


class Summary(NamedTuple):
    form: str
    log_likelihood: float = np.nan
    parameters: float = np.nan
    observations: float = np.nan


class Normal(NamedTuple):
    """A Gaussian forecast of one series, or of its logarithm."""

    mean: Floats  # [horizon]
    deviation: Floats  # [horizon]
    logarithm: bool = False


class SeriesFit(Protocol):
    @property
    def summary(self) -> Summary: ...

    def forecast(self, y: Floats, horizon: int) -> Normal | None:
        """None to fall back."""


@dataclass(frozen=True, eq=False)
class _Recent:
    """The part of each series that is worth smoothing."""

    starts: Mapping[int, int]  # by `Panel.rows`; fixed, so that seasons keep their phase
    seasons: tuple[int, ...]
    robust: bool

    @classmethod
    def of(cls, history: Panel, spec: Spec, robust: bool) -> _Recent:
        if robust not in (True, False):
            raise InputError(f"'robust' must be True or False, not {robust!r}.")
        width = max(_RECENT_VALUES, _RECENT_SEASONS * max(spec.seasons))
        starts = np.maximum(history.lengths - width, 0).tolist()
        return cls(dict(zip(history.rows.tolist(), starts, strict=True)), spec.seasons, robust)

    def parts(self, history: Panel) -> Iterator[tuple[int, Floats]]:
        rows = history.rows.tolist()
        starts = np.array([self.starts[row] for row in rows])
        if self.robust:
            history = mended_panel(history, starts, self.seasons)
        for index, row in enumerate(rows):
            yield row, history.series(index)[starts[index] :]


@dataclass(frozen=True, eq=False)
class LocalForecaster:
    fits: Mapping[int, SeriesFit | None]  # by `Panel.rows`
    recent: _Recent
    special_days: SpecialDays
    spec: Spec

    @classmethod
    def fit(
        cls,
        history: Panel,
        spec: Spec,
        settings: LocalSettings,
        fit_series: Callable[[Floats], SeriesFit | None],
    ) -> LocalForecaster:
        recent = _Recent.of(history, spec, settings.robust)
        special_days = SpecialDays.learn(history, spec, settings, seek=True)
        fits = {row: fit_series(y) for row, y in recent.parts(special_days.removed(history))}
        return cls(fits, recent, special_days, spec)

    def predict(self, history: Panel, future: Future) -> Forecast:
        return self.special_days.predict(self._predict, history, future)

    def _predict(self, history: Panel, future: Future) -> Forecast:
        mean, deviation = np.full((2, len(history), self.spec.horizon), np.nan)
        logs = np.zeros(len(history), dtype=np.bool_)
        for index, (row, y) in enumerate(self.recent.parts(history)):
            fit = self.fits[row]
            if fit and len(y) and (found := fit.forecast(y, self.spec.horizon)):
                mean[index], deviation[index], logs[index] = found
        quantiles = Forecast.normal(mean, deviation, self.spec).quantiles
        assert quantiles is not None
        with np.errstate(over="ignore"):
            quantiles[logs] = np.exp(quantiles[logs])
            # Second order only: the exact mean of a wide log-normal is all tail.
            mean[logs] = np.exp(mean[logs]) * (1 + np.square(deviation[logs]) / 2)
        return Forecast(mean, quantiles, ~np.isfinite(quantiles.sum(axis=(1, 2))))

    def describe(self) -> FitInfo:
        summaries = [fit.summary if fit else Summary("fallback") for fit in self.fits.values()]
        forms = self.special_days.added_to([summary.form for summary in summaries], self.fits)
        log_likelihood, parameters, observations = np.array([s[1:] for s in summaries], float).T
        if np.isnan(log_likelihood).all():
            return FitInfo(forms)
        return FitInfo(forms, log_likelihood, parameters, observations)


def suits_logarithms(y: Floats) -> bool:
    """Values next to zero would dominate the logarithms, and blow their forecast up."""
    return bool(y.min() > 0.02 * np.median(y) > 0 and np.ptp(y) > 0)
