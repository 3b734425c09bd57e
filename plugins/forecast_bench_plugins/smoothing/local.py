"""From a fit of one series to a forecaster of a panel."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from forecast_bench import FitInfo, Floats, Forecast, Future, Panel, Spec

_RECENT_VALUES = 2_000
_RECENT_SEASONS = 12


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
class LocalForecaster:
    fits: Mapping[str, SeriesFit | None]  # by id
    starts: Mapping[str, int]  # of the part worth smoothing; fixed, so seasons keep their phase
    spec: Spec

    @classmethod
    def fit(
        cls, history: Panel, spec: Spec, fit_series: Callable[[Floats], SeriesFit | None]
    ) -> LocalForecaster:
        width = max(_RECENT_VALUES, _RECENT_SEASONS * max(spec.seasons))
        ids, starts = history.ids.tolist(), np.maximum(history.lengths - width, 0).tolist()
        fits = [fit_series(history.series(index)[start:]) for index, start in enumerate(starts)]
        return cls(dict(zip(ids, fits, strict=True)), dict(zip(ids, starts, strict=True)), spec)

    def predict(self, history: Panel, future: Future) -> Forecast:
        mean, deviation = np.full((2, len(history), self.spec.horizon), np.nan)
        logs = np.zeros(len(history), dtype=np.bool_)
        for index, name in enumerate(history.ids.tolist()):
            fit, y = self.fits[name], history.series(index)[self.starts[name] :]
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
        forms = [summary.form for summary in summaries]
        log_likelihood, parameters, observations = np.array([s[1:] for s in summaries], float).T
        if np.isnan(log_likelihood).all():
            return FitInfo(forms)
        return FitInfo(forms, log_likelihood, parameters, observations)


def suits_logarithms(y: Floats) -> bool:
    """Values next to zero would dominate the logarithms, and blow their forecast up."""
    return bool(y.min() > 0.02 * np.median(y) > 0 and np.ptp(y) > 0)
