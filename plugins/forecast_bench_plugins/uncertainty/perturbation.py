"""Bands from forecasting again on noisy copies of the history.

The noise is N(RMSE / 2, σ / 2), from the RMSE and standard deviation σ of the model's one-step
errors on its training data. It is not centred and leaves out the error that the inputs do not
explain, so these bands usually hold less than they claim.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from forecast_bench import Floats, Forecaster, Future, Ints, Panel, Spec

TRAINING_ERRORS = 100  # the last one-step errors of a series, from its last two thirds
BATCH_VALUES = 4_000_000  # roughly how many values go into one call of the model


@dataclass(frozen=True)
class Perturbation:
    draws: int = 100

    def attach(
        self, forecaster: Forecaster, history: Panel, spec: Spec, any_rows: bool
    ) -> Callable[[Panel, Future], Floats]:
        errors = np.ma.masked_invalid(_one_step_errors(forecaster, history, spec))
        rmse = np.sqrt(np.square(errors).mean(axis=1).filled(0.0))
        deviation = errors.std(axis=1).filled(0.0)
        return _NoisyForecasts(forecaster, spec, self.draws, any_rows, rmse / 2, deviation / 2)


def _one_step_errors(forecaster: Forecaster, history: Panel, spec: Spec) -> Floats:
    """[series, origin]; NaN at gaps and fallbacks."""
    count = min(TRAINING_ERRORS, int(history.lengths.max()) * 2 // 3)
    errors = np.full((len(history), max(count, 1)), np.nan)
    for column in range(count):
        origins = np.maximum(history.lengths - 1 - column, 1)
        points = _points(forecaster, history.until(origins), history.future(origins, spec.horizon))
        errors[:, column] = history.window(origins, 1)[:, 0] - points[:, 0]
    errors[np.arange(errors.shape[1]) >= history.lengths[:, None] * 2 // 3] = np.nan
    return errors


@dataclass(frozen=True, eq=False)
class _NoisyForecasts:
    forecaster: Forecaster
    spec: Spec
    draws: int
    any_rows: bool
    noise_mean: Floats  # [series]
    noise_deviation: Floats  # [series]

    def __call__(self, history: Panel, future: Future) -> Floats:
        batches = [np.arange(len(history))]
        if self.any_rows:
            cost = np.cumsum(history.lengths + self.spec.horizon) * self.draws
            batches = np.split(batches[0], np.flatnonzero(np.diff(cost // BATCH_VALUES)) + 1)
        return np.concatenate([self._quantiles(history, future, series) for series in batches])

    def _quantiles(self, history: Panel, future: Future, series: Ints) -> Floats:
        """[series, horizon, level]"""
        # A stream for each series and origin, so that no band depends on its neighbours.
        streams = {
            index: np.random.default_rng([self.spec.seed, history.rows[index], length])
            for index, length in zip(series, history.lengths[series], strict=True)
        }
        most = max(2 * BATCH_VALUES // history.lengths[series].sum(), 1) if self.any_rows else 1
        paths = []
        for done in range(0, self.draws, most):
            copies = min(most, self.draws - done)
            noise = [
                stream.normal(
                    self.noise_mean[index],
                    self.noise_deviation[index],
                    history.lengths[index] * copies,
                )
                for index, stream in streams.items()
            ]
            repeated = np.repeat(series, copies)
            clean = history.take(repeated)
            noisy = replace(clean, values=clean.values + np.concatenate(noise))
            ahead = Future(future.stamps[repeated], future.known.take(repeated))
            paths.append(_points(self.forecaster, noisy, ahead).reshape(len(series), copies, -1))
        return _quantiles_of(np.concatenate(paths, axis=1), self.spec)


def _points(forecaster: Forecaster, history: Panel, future: Future) -> Floats:
    """[series, horizon]; NaN where the model falls back."""
    forecast = forecaster.predict(history, future)
    if forecast.fallback is None:
        return forecast.mean
    return np.where(np.asarray(forecast.fallback)[:, None], np.nan, forecast.mean)


def _quantiles_of(paths: Floats, spec: Spec) -> Floats:
    """Over the draws [series, draw, horizon] that worked; noise can push a value out of range."""
    ordered = np.sort(paths.transpose(0, 2, 1))  # NaN last
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=-1, keepdims=True) - 1, 0)
    return np.take_along_axis(ordered, np.rint(last * spec.levels).astype(np.int64), axis=-1)
