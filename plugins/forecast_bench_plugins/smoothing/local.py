"""From a fit of one series to a forecaster of a panel."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from forecast_bench import FitInfo, Floats, Forecast, Future, Panel, Spec
from forecast_bench_plugins.shared.numerics.extent import is_tame, plausible
from forecast_bench_plugins.shared.numerics.logarithms import compounds, from_logarithms
from forecast_bench_plugins.shared.numerics.profile import own_seasons

_RECENT_VALUES = 2_000
_RECENT_SEASONS = 12


class FormSummary(NamedTuple):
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
    def summary(self) -> FormSummary: ...

    def forecast(self, y: Floats, horizon: int) -> Normal | None:
        """None to fall back."""


FitSeries = Callable[[Floats, tuple[int, ...]], SeriesFit | None]  # of values and their seasons


@dataclass(frozen=True, eq=False)
class Logged:
    """A fit of a series' logarithms."""

    fit: SeriesFit
    reserve: SeriesFit | None  # of the values, for when the logarithms blow up
    unit: float  # the largest value, so that the fit does not depend on the series' own unit
    floor: float  # what later zeros are raised to
    jacobian: float

    @classmethod
    def of(
        cls, y: Floats, seasons: tuple[int, ...], fit: FitSeries, reserve: SeriesFit | None
    ) -> Logged | None:
        found = fit(np.log(y / y.max()), seasons)
        return cls(found, reserve, y.max(), y.min() / 2, np.log(y).sum()) if found else None

    @property
    def summary(self) -> FormSummary:
        form, log_likelihood, *rest = self.fit.summary
        return FormSummary(f"{form}, of logarithms", log_likelihood - self.jacobian, *rest)

    def forecast(self, y: Floats, horizon: int) -> Normal | None:
        found = self.fit.forecast(np.log(np.maximum(y, self.floor) / self.unit), horizon)
        found = found and Normal(found.mean + np.log(self.unit), found.deviation, logarithm=True)
        if self.reserve and not (found and is_tame(found.mean, found.deviation, y, logarithm=True)):
            return self.reserve.forecast(y, horizon)
        return found


def fit_growth(y: Floats, seasons: tuple[int, ...], fit: FitSeries) -> SeriesFit | None:
    """In logarithms if the series compounds, which a straight trend would fall far behind."""
    plain = fit(y, seasons)
    return (Logged.of(y, seasons, fit, plain) or plain) if compounds(y) else plain


@dataclass(frozen=True, eq=False)
class LocalForecaster:
    fits: Mapping[str, SeriesFit | None]  # by id
    starts: Mapping[str, int]  # of the part worth smoothing; fixed, so seasons keep their phase
    spec: Spec

    @classmethod
    def fit(cls, history: Panel, spec: Spec, fit_series: FitSeries) -> LocalForecaster:
        width = max(_RECENT_VALUES, _RECENT_SEASONS * max(spec.seasons))
        ids, starts = history.ids.tolist(), np.maximum(history.lengths - width, 0).tolist()
        recent = (history.series(index)[start:] for index, start in enumerate(starts))
        fits = [fit_series(y, own_seasons(y, spec.seasons)) for y in recent]
        return cls(dict(zip(ids, fits, strict=True)), dict(zip(ids, starts, strict=True)), spec)

    def predict(self, history: Panel, future: Future) -> Forecast:
        mean, deviation = np.full((2, len(history), self.spec.horizon), np.nan)
        logs = np.zeros(len(history), dtype=np.bool_)
        for index, name in enumerate(history.ids.tolist()):
            fit, y = self.fits[name], history.series(index)[self.starts[name] :]
            if fit and len(y) and (found := fit.forecast(y, self.spec.horizon)):
                mean[index], deviation[index], logs[index] = found
        quantiles = Forecast.normal(mean, deviation, self.spec).quantiles
        logged = from_logarithms(mean[logs], deviation[logs], self.spec)
        assert quantiles is not None
        mean[logs], quantiles[logs] = logged.mean, logged.quantiles
        fallback = ~np.isfinite(quantiles.sum(axis=(1, 2)))
        return plausible(Forecast(mean, quantiles, fallback), history)

    def describe(self) -> FitInfo:
        summaries = [fit.summary if fit else FormSummary("fallback") for fit in self.fits.values()]
        forms = [summary.form for summary in summaries]
        log_likelihood, parameters, observations = np.array([s[1:] for s in summaries], float).T
        if np.isnan(log_likelihood).all():
            return FitInfo(forms)
        return FitInfo(forms, log_likelihood, parameters, observations)
