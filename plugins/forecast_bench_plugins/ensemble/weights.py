"""How much each member counts, learnt from a backtest."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from forecast_bench import Backtest, Floats
from forecast_bench_plugins.uncertainty.evidence import BySeries, independent_windows

# What it costs, in relative error, to move the weights one nat from the prior. Series share their
# good and bad times, so many series do not make up for few windows.
_FIRMNESS_OF_ONE_WINDOW = 0.4
_FIRMNESS_OF_ONE_ERROR = 2.0
_ITERATIONS = 100
_LARGEST_TILT = 3.0


def learn_weights(backtests: Sequence[Backtest], prior: Floats) -> BySeries:
    """Weights [member] for the whole panel, tilted for each series by its own errors."""
    if not all(backtest.windows for backtest in backtests):
        return BySeries.same(prior)
    truth = backtests[0].truth
    squared = truth.panel.mostly_zero
    errors = np.stack([truth.scaled_errors(one.mean, one.median) for one in backtests], axis=-1)
    usable = np.isfinite(errors.sum(axis=-1))  # [series, window, horizon]
    seen = usable.any(axis=(1, 2))
    if not seen.any():
        return BySeries.same(prior)
    windows = independent_windows(backtests[0])
    firmness = _FIRMNESS_OF_ONE_WINDOW / np.sqrt(windows)
    firmness += _FIRMNESS_OF_ONE_ERROR / (windows * seen.sum())
    weights = _stack(errors[usable], prior, firmness, squared)
    power = 1 + squared
    # A series' own weights affect no other, so here its errors count in full.
    points = np.stack([one.mean if squared else one.median for one in backtests], axis=-1)
    misses = np.abs(truth.actual[..., None] - points) / truth.scale[..., None]
    sums = np.sum(misses**power, axis=(1, 2), where=usable[..., None])
    losses = np.log(sums[seen] + 1e-9) / power
    losses = (losses - (losses @ weights)[:, None]).clip(-_LARGEST_TILT, _LARGEST_TILT)
    losses -= losses.mean(axis=0)  # what all series have in common is in the weights already
    tilted = weights * np.exp(-np.sqrt(windows) * losses.clip(-_LARGEST_TILT, _LARGEST_TILT))
    return BySeries(truth.panel.ids[seen], tilted / tilted.sum(axis=1, keepdims=True), weights)


def _stack(errors: Floats, prior: Floats, firmness: float, squared: bool) -> Floats:
    """Minimise log(the average's error) + `firmness` × KL(weights ‖ prior), by mirror descent.

    Scoring the average, and not each member, rewards a member whose errors cancel the others'.
    """
    departure, weights = np.zeros(len(prior)), prior
    for iteration in range(_ITERATIONS):
        combined = errors @ weights
        slopes = combined if squared else np.sign(combined)
        gradient = slopes @ errors / (slopes @ combined + 1e-9)
        rate = 2 / (1 + 2 * firmness) / (1 + iteration / 20)
        # The cap keeps one step from throwing a member out for good.
        departure -= (rate * (gradient - gradient @ weights + firmness * departure)).clip(-1, 1)
        weights = prior * np.exp(departure - departure.max())
        weights /= weights.sum()
    return weights
