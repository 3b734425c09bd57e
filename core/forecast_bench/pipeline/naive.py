"""Seasonal naive: the baseline, and the forecast for any series that a model cannot handle."""

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.model import Forecast, Spec
from forecast_bench.panel import Panel


def seasonal_naive(history: Panel, spec: Spec, season: int) -> Forecast:
    """Repeat the last season. A shorter series repeats its last value, and is marked."""
    short = history.lengths < season
    lags = np.where(short, 1, season)[:, None]
    steps = np.arange(spec.horizon)
    mean = history.filled(season).values[history.offsets[1:, None] - lags + steps % lags]
    deviation = _step_deviation(history, season)[:, None] * np.sqrt(steps // lags + 1)
    return Forecast.normal(mean, deviation, spec, fallback=short)


def _step_deviation(history: Panel, season: int) -> Floats:
    variance = history.means(np.square(history.differences(season)))
    if season > 1 and (unknown := np.isnan(variance)).any():
        variance[unknown] = history.means(np.square(history.differences(1)))[unknown]
    return np.sqrt(np.nan_to_num(variance))
