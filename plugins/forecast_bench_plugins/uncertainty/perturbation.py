"""Bands from forecasting again on noisy copies of the history.

The noise is N(RMSE / 2, σ / 2), from the RMSE and standard deviation σ of the model's one-step
errors on its training data. It is not centred and leaves out the error that the inputs do not
explain, so these bands usually hold less than they claim.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from forecast_bench import Floats, Forecaster, Future, InputError, Ints, Panel, Spec

TRAINING_ERRORS = 100  # one-step errors a series, spread over the last two thirds of its history
BATCH_VALUES = 4_000_000  # the most observations or forecasts in one call of the model


@dataclass(frozen=True)
class Perturbation:
    draws: int = 100

    def attach(
        self, forecaster: Forecaster, history: Panel, spec: Spec, any_rows: bool
    ) -> Callable[[Panel, Future], Floats]:
        if not isinstance(self.draws, int) or self.draws < 2:
            raise InputError(f"'draws' must be a whole number of at least 2, not {self.draws!r}.")
        errors = np.ma.masked_invalid(_one_step_errors(forecaster, history, spec))
        rmse = np.sqrt(np.square(errors).mean(axis=1).filled(0.0))
        deviation = errors.std(axis=1).filled(0.0)
        return _NoisyForecasts(forecaster, spec, self.draws, any_rows, rmse / 2, deviation / 2)


def _one_step_errors(forecaster: Forecaster, history: Panel, spec: Spec) -> Floats:
    """[series, origin]; NaN at gaps and fallbacks."""
    count = min(TRAINING_ERRORS, int(history.lengths.max()) * 2 // 3)
    errors = np.full((len(history), max(count, 1)), np.nan)
    reach = (history.lengths.min() if history.shares_clock else history.lengths) * 2 // 3
    for column in range(count):
        origins = np.maximum(history.lengths - 1 - reach * column // count, 1)
        forecast = forecaster.predict(history.until(origins), history.future(origins, spec.horizon))
        errors[:, column] = history.window(origins, 1)[:, 0] - forecast.mean[:, 0]
        if forecast.fallback is not None:
            errors[forecast.fallback, column] = np.nan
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
        if not self.any_rows:
            every = np.arange(len(history))
            return self._quantiles(history, future, every, copies=1)
        cost = np.cumsum(np.maximum(history.lengths, self.spec.horizon)) * self.draws
        cuts = np.flatnonzero(np.diff(cost // BATCH_VALUES)) + 1
        batches = np.split(np.arange(len(history)), cuts)
        return np.concatenate([self._quantiles(history, future, s, self.draws) for s in batches])

    def _quantiles(self, history: Panel, future: Future, series: Ints, copies: int) -> Floats:
        """[series, horizon, level], with `copies` of each series in each call of the model."""
        # A stream for each series and origin, so that no band depends on its neighbours.
        streams = [
            np.random.default_rng([self.spec.seed, history.rows[index], history.lengths[index]])
            for index in series
        ]
        repeated = np.repeat(series, copies)
        clean = history.take(repeated)
        ahead = Future(future.stamps[repeated], future.known.take(repeated))
        paths = []
        for _ in range(self.draws // copies):
            noise = [
                stream.normal(self.noise_mean[index], self.noise_deviation[index], size)
                for stream, index, size in zip(
                    streams, series, history.lengths[series] * copies, strict=True
                )
            ]
            noisy = replace(clean, values=clean.values + np.concatenate(noise))
            paths.append(
                self.forecaster.predict(noisy, ahead).mean.reshape(len(series), copies, -1)
            )
        quantiles = np.quantile(np.concatenate(paths, axis=1), self.spec.levels, axis=1)
        return np.moveaxis(quantiles, 0, -1)
