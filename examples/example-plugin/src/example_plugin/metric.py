"""Winkler's score of the 80% band, scaled: its width, plus a penalty for each miss."""

import numpy as np

from forecast_bench import Floats, Metric, Outcome


def interval_loss(outcome: Outcome) -> Floats:
    """[series, window, horizon]; NaN, and so left out, wherever the actual value is missing."""
    lower, upper = outcome.quantile(0.1), outcome.quantile(0.9)
    miss = np.maximum(lower - outcome.actual, 0) + np.maximum(outcome.actual - upper, 0)
    return (upper - lower + 2 / 0.2 * miss) / outcome.truth.scale


WINKLER = Metric(interval_loss, scaled=True)
