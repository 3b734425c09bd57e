"""Trusts nothing that a model, an ensemble or an estimator returns."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from forecast_bench.arrays import Bools, Floats
from forecast_bench.model import Forecast, Spec
from forecast_bench.pipeline.forecasts import Forecasts


def vetted(forecast: object, series: int, spec: Spec) -> Forecast:
    """The forecast with its quantiles in order, or a `ValueError` that says what is wrong."""
    if not isinstance(forecast, Forecast):
        raise ValueError(f"it returned {type(forecast).__name__}, not a Forecast")
    fallback = np.zeros(series, np.bool_) if forecast.fallback is None else forecast.fallback
    fallback = np.asarray(fallback, dtype=np.bool_)
    if fallback.shape != (series,):
        raise ValueError(f"its fallback has shape {fallback.shape}, not {(series,)}")
    mean = _finite("mean", forecast.mean, (series, spec.horizon), fallback)
    quantiles = forecast.quantiles
    quantiles = None if quantiles is None else _ordered(quantiles, series, spec, fallback)
    return Forecast(mean, quantiles, fallback).within(forecast.bounds)


def calibrated(
    forecast: Forecast, band: Any, spec: Spec, skipped: Bools | None = None
) -> Forecasts:
    """One origin's forecast with an estimator's quantiles, and still the model's own median."""
    series = len(forecast.mean)
    quantiles = _ordered(band, series, spec, np.zeros(series, bool) if skipped is None else skipped)
    banded = replace(forecast, quantiles=quantiles).within(forecast.bounds)
    return replace(Forecasts.of(forecast), quantiles=banded.quantiles)


def _ordered(values: Any, series: int, spec: Spec, skipped: Bools) -> Floats:
    quantiles = _finite("quantiles", values, (series, spec.horizon, len(spec.levels)), skipped)
    crossing = (quantiles[..., 1:] < quantiles[..., :-1]).any()
    return np.sort(quantiles) if crossing else quantiles


def _finite(name: str, values: Any, shape: tuple[int, ...], skipped: Bools) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.shape != shape:
        raise ValueError(f"the shape of its {name} is {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        faulty = ~np.isfinite(array).reshape(len(array), -1).all(axis=1) & ~skipped
        if faulty.any():
            raise ValueError(f"NaN or infinity in its {name} for {faulty.sum()} series")
    return array
