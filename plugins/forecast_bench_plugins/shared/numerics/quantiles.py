"""Quantiles of many small samples at once, and of the chi-square distribution."""

from collections.abc import Sequence

import numpy as np

from forecast_bench import Floats


def quantile(values: Floats, level: float) -> Floats:
    """Over the last axis, leaving NaN out. NumPy's `nanquantile` loops in Python."""
    return np.asarray(around_quantile(values, level).mean(axis=-1))


def around_quantile(values: Floats, level: float) -> Floats:
    """[..., 2], the values just below and above it."""
    last = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True) - 1
    ends = np.concatenate([np.floor(level * last), np.ceil(level * last)], axis=-1).astype(int)
    return np.take_along_axis(np.sort(values), ends, axis=-1)


def median_across(arrays: Sequence[Floats]) -> Floats:
    """Leaving NaN out. For a few arrays, exchanges between them are quicker than a sort."""
    ordered = list(arrays)
    for sweep in range(len(ordered)):
        for at in range(sweep % 2, len(ordered) - 1, 2):
            pair = ordered[at : at + 2]
            ordered[at : at + 2] = np.fmin(*pair), np.maximum(*pair)  # NaN last
    low = high = ordered[0]
    for last in range(1, len(ordered)):  # each further value moves one of the two middles up
        if last % 2:
            high = np.where(np.isnan(ordered[last]), high, ordered[(last + 1) // 2])
        else:
            low = np.where(np.isnan(ordered[last]), low, ordered[last // 2])
    return (low + high) / 2


def chi_square_score(statistic: Floats, freedom: Floats) -> Floats:
    """The standard normal deviate that is as unlikely, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(statistic / freedom) - 1 + variance) / np.sqrt(variance))


def autocorrelation(values: Floats, before: Floats) -> Floats:
    """At lag one, over the last axis, of centred `values` with those just `before` them."""
    return np.asarray((values * before).sum(axis=-1) / (np.square(values).sum(axis=-1) + 1e-300))
