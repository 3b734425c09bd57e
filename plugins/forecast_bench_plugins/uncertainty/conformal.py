"""Bands from the errors that a model made at earlier origins."""

from __future__ import annotations

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from forecast_bench import Backtest, Floats, Forecast, Panel, Spec

PRIOR_ERRORS = 10


class Conformal:
    def calibrate(self, backtest: Backtest) -> Callable[[Panel, Forecast], Floats]:
        spec = backtest.truth.spec
        levels = np.array(spec.levels)
        scores = np.full(backtest.mean.shape, np.nan)
        for window in range(backtest.windows):
            scale = _scale(backtest.history(window), backtest.forecast(window), spec)
            errors = backtest.truth.actual[:, window] - backtest.mean[:, window]
            scores[:, window] = np.abs(errors) / np.where(scale > 0, scale, np.nan)
        found = scores[np.isfinite(scores)]
        shape = np.array([NormalDist().inv_cdf(level) for level in levels])
        if len(found):
            trust = len(found) / (len(found) + PRIOR_ERRORS)
            seen = np.sign(levels - 0.5) * np.quantile(found, np.abs(2 * levels - 1))
            shape += trust * (seen - shape)

        def band(history: Panel, forecast: Forecast) -> Floats:
            return forecast.mean[..., None] + _scale(history, forecast, spec)[..., None] * shape

        return band


def _scale(history: Panel, forecast: Forecast, spec: Spec) -> Floats:
    if forecast.quantiles is not None:
        return np.asarray(forecast.quantiles.std(axis=-1))
    steps = np.nan_to_num(history.means(np.abs(history.differences(1))))
    return np.outer(steps, np.sqrt(np.arange(1, spec.horizon + 1)))
