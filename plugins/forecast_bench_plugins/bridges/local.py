"""A library's model of one series as a forecaster of a panel."""

from __future__ import annotations

import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from forecast_bench import Floats, Forecast, Future, InputError, Panel, Refusal, Spec


class Series(NamedTuple):
    y: Floats
    known: Floats | None  # [observation, column]
    coming: Floats | None  # [horizon, column]

    @classmethod
    def of(cls, history: Panel, index: int, future: Future | None = None) -> Series:
        """Copies, which a library may write to. A covariate is 0 before its first value."""
        if not len(history.known):
            return cls(history.series(index).copy(), None, None)
        known = np.nan_to_num(history.known.values[history.span(index)])
        coming = None if future is None else np.nan_to_num(future.known.values[index])
        return cls(history.series(index).copy(), known, coming)


class Adapter(Protocol):
    def fit(self, series: Series) -> Any:
        """The library's fitted model."""

    def forecast(self, fitted: Any, series: Series, same: bool) -> tuple[Floats, Floats | None]:
        """[horizon] and [horizon, level]. `same`: this is the very history that was fitted."""


@dataclass(frozen=True, eq=False)
class SeriesBySeries:
    """A series on which the library raises falls back."""

    adapter: Adapter
    fits: Mapping[str, tuple[Any, Floats]]  # the model and its history, by series id
    spec: Spec

    @classmethod
    def fit(cls, adapter: Adapter, history: Panel, spec: Spec) -> SeriesBySeries:
        fits, first_error = {}, None
        for index, name in enumerate(history.ids.tolist()):
            _reseed(spec)
            try:
                fits[name] = adapter.fit(Series.of(history, index)), history.series(index)
            except InputError:
                raise
            except Exception as error:
                first_error = first_error or error
        if first_error:
            traceback.print_exception(first_error)
        if not fits:
            raise Refusal(f"the library raised {type(first_error).__name__}: {first_error}")
        return cls(adapter, fits, spec)

    def predict(self, history: Panel, future: Future) -> Forecast:
        mean = np.full((len(history), self.spec.horizon), np.nan)
        quantiles, banded = np.full((*mean.shape, len(self.spec.levels)), np.nan), False
        errors = []
        for index, name in enumerate(history.ids.tolist()):
            if name not in self.fits:
                continue
            (fitted, seen), series = self.fits[name], Series.of(history, index, future)
            _reseed(self.spec)
            try:
                point, band = self.adapter.forecast(fitted, series, np.array_equal(seen, series.y))
            except Exception as error:
                errors.append(error)
                continue
            mean[index] = point
            if band is not None:
                quantiles[index], banded = band, True
        if errors and np.isnan(mean).all():
            raise errors[0]  # never working is a fault of the model, not of a series
        return with_fallbacks(mean, quantiles if banded else None)


def with_fallbacks(mean: Floats, quantiles: Floats | None) -> Forecast:
    """Marks the series that are not finite, and sorts quantiles that cross."""
    fallback = np.asarray(~np.isfinite(mean).all(axis=1))
    if quantiles is None:
        return Forecast(mean, None, fallback)
    return Forecast(mean, np.sort(quantiles), fallback | ~np.isfinite(quantiles).all(axis=(1, 2)))


def lacks_intervals(error: Exception) -> bool:
    """statsforecast has no tag for a model without intervals, which raises a bare `Exception`."""
    return "prediction_intervals" in str(error)


def _reseed(spec: Spec) -> None:
    # Simulated intervals draw from the global generator; no series may depend on the one before.
    np.random.seed(spec.seed % 2**32)  # noqa: NPY002
