"""The mean scaled interval score: the band's width, plus a penalty for each miss."""

import numpy as np

from forecast_bench import Floats, Metric, Outcome


def interval_loss(outcome: Outcome) -> Floats:
    """[series, window, horizon]; NaN, and so left out, wherever the actual value is missing."""
    lower, upper = outcome.quantile(0.025), outcome.quantile(0.975)
    miss = np.maximum(lower - outcome.actual, 0) + np.maximum(outcome.actual - upper, 0)
    return (upper - lower + 2 / 0.05 * miss) / outcome.truth.scale


MSIS = Metric(interval_loss, scaled=True)
