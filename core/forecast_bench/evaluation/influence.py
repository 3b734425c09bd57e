"""A bound on how far one series can move a pooled, scaled error.

A scaled error divides by a figure of the series' own history, which may be next to nothing, as
for an item that sold one sample before its launch. Sums are [2, series], of loss and weight.
"""

import math

import numpy as np

from forecast_bench.arrays import Floats

# Chance moves a sum of n typical errors by about √n of them. A series that adds several times
# as much decides the sum alone.
TIMES_CHANCE = 3.0
# A scaled error of 1 is ordinary, however many series are forecast without fault.
LEAST_TYPICAL = 1.0


def series_weights(reference: Floats) -> Floats:
    """[series], below 1 where the reference's error is extreme, so that it becomes a typical one.

    They depend on no model but the reference, so all models are judged alike.
    """
    errors, typical, limit = _errors(reference)
    extreme = (errors > limit) & np.isfinite(errors)
    return np.divide(typical, errors, out=np.ones(len(errors)), where=extreme)


def capped(weights: Floats, own: Floats, reference: Floats) -> Floats:
    """Those weights, lowered so that no error of one model's own passes the limit."""
    errors, _, own_limit = _errors(own)
    limit = max(own_limit, _errors(reference)[2])
    extreme = (errors * weights > limit) & np.isfinite(errors)
    return np.divide(limit, errors, out=weights.copy(), where=extreme)


def _errors(sums: Floats) -> tuple[Floats, float, float]:
    """The error of each series, a typical one, and the limit."""
    scored = sums[1] > 0
    errors = np.divide(sums[0], sums[1], out=np.zeros(len(scored)), where=scored)
    median = np.quantile(errors[scored], 0.5, method="lower") if scored.any() else 0.0
    typical = max(float(median), LEAST_TYPICAL)
    return errors, typical, typical * TIMES_CHANCE * math.sqrt(np.count_nonzero(scored))
