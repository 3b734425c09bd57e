"""Whether a model's mean, the `forecast` column, agrees with its own quantiles."""

import math

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.evaluation.influence import series_weights
from forecast_bench.metric import Outcome

ROUNDING = 1e-6  # of single precision, in which networks forecast


def mean_sums(outcome: Outcome) -> Floats:
    """[4, series]: scored forecasts, the scaled squared errors of their means and of their medians,
    and how many of the means lie outside the 80% band.

    A true mean has the least squared error, however skewed the distribution.
    """
    with np.errstate(all="ignore"):
        squares = [
            np.square(point - outcome.actual) / outcome.truth.squared_scale
            for point in (outcome.mean, outcome.median)
        ]
    scored = np.isfinite(squares[0]) & np.isfinite(squares[1])
    low, high = outcome.quantile(0.1), outcome.quantile(0.9)
    margin = ROUNDING * np.abs(outcome.mean)
    outside = (outcome.mean < low - margin) | (outcome.mean > high + margin)
    # Skew may explain it, as for rare demand: the band is a point, or a tail is very long.
    implied = outcome.quantiles.mean(axis=-1)
    outside &= (low < high) & (low <= implied) & (implied <= high)
    terms = (scored, *squares, outside)
    return np.array([np.sum(term, axis=(1, 2), where=scored) for term in terms])


def mean_figures(sums: Floats) -> tuple[int, float, float]:
    """The count, the mean's RMSSE over the median's, and the share of means outside the band."""
    counts, of_mean, of_median, outside = sums
    weights = series_weights(np.array([of_median, counts]))
    with np.errstate(all="ignore"):
        ratio = (weights @ of_mean) / (weights @ of_median)
        return int(counts.sum()), math.sqrt(ratio), float(outside.sum() / counts.sum())
