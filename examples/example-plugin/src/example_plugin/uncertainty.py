"""A normal band, scaled to each series, from a model's errors at earlier origins."""

from collections.abc import Callable

import numpy as np

from forecast_bench import Backtest, Floats, Forecast, Panel


class Gaussian:
    def calibrate(self, backtest: Backtest) -> Callable[[Panel, Forecast], Floats]:
        truth, spec = backtest.truth, backtest.truth.spec
        errors = np.ma.masked_invalid((truth.actual - backtest.mean) / truth.scale)
        # A step that no earlier origin reached gets a random walk's spread.
        walk = np.sqrt(np.arange(1, spec.horizon + 1))
        spread = np.sqrt(np.square(errors).mean(axis=(0, 1))).filled(walk)  # [horizon]

        def band(history: Panel, forecast: Forecast) -> Floats:
            scale = np.nan_to_num(history.means(np.abs(history.differences(spec.season))))
            return np.asarray(
                Forecast.normal(forecast.mean, np.outer(scale, spread), spec).quantiles
            )

        return band
