"""One linear autoregression, fitted on every series at once."""

from dataclasses import dataclass

import numpy as np

from forecast_bench import Floats, Forecast, Future, Panel, Refusal, Spec


@dataclass(frozen=True)
class FittedAR:
    weights: Floats  # [lag], the oldest first
    horizon: int

    def predict(self, history: Panel, future: Future) -> Forecast:
        lags = len(self.weights)
        path = history.tail(lags)  # [series, lag]; NaN before the start of a shorter series
        for _ in range(self.horizon):
            path = np.column_stack([path, path[:, -lags:] @ self.weights])
        return Forecast(path[:, lags:], fallback=history.lengths < lags)


@dataclass(frozen=True)
class PooledAR:
    lags: int | None = None  # one more than the season, and at least 4

    def fit(self, history: Panel, spec: Spec) -> FittedAR:
        lags = self.lags or max(spec.season + 1, 4)
        targets = np.flatnonzero(history.positions >= lags)
        if len(targets) <= lags:
            raise Refusal(f"the series are too short for {lags} lags")
        sizes = history.means(np.abs(history.values))  # [series]
        scaled = history.values / np.repeat(np.where(sizes > 0, sizes, 1), history.lengths)
        windows = scaled[targets[:, None] + np.arange(-lags, 0)]  # [target, lag]
        return FittedAR(np.linalg.lstsq(windows, scaled[targets])[0], spec.horizon)
