"""Quantiles of many small samples at once, and of the chi-square distribution."""

from collections.abc import Sequence

import numpy as np

from forecast_bench import Floats

_NETWORK = [(0, 5), (1, 3), (2, 4), (1, 2), (3, 4), (0, 3)]
_NETWORK += [(2, 5), (0, 1), (2, 3), (4, 5), (1, 2), (3, 4)]


def quantile(values: Floats, level: float) -> Floats:
    """Over the last axis, leaving NaN out. NumPy's `nanquantile` loops in Python."""
    return np.asarray(around_quantile(values, level).mean(axis=-1))


def around_quantile(values: Floats, level: float) -> Floats:
    """[..., 2], the values just below and above it."""
    last = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True) - 1
    ends = np.concatenate([np.floor(level * last), np.ceil(level * last)], axis=-1).astype(int)
    return np.take_along_axis(np.sort(values), ends, axis=-1)


def median_of_six(arrays: Sequence[Floats]) -> Floats:
    """Across the arrays, leaving NaN out. A sorting network is quicker than sorting each six."""
    ordered = list(arrays)
    for one, other in _NETWORK:
        pair = ordered[one], ordered[other]
        ordered[one], ordered[other] = np.fmin(*pair), np.maximum(*pair)  # NaN last
    low = high = ordered[0]
    for last in range(1, 6):  # each further value moves one of the two middles up
        if last % 2:
            high = np.where(np.isnan(ordered[last]), high, ordered[(last + 1) // 2])
        else:
            low = np.where(np.isnan(ordered[last]), low, ordered[last // 2])
    return (low + high) / 2


def chi_square_score(statistic: Floats, freedom: Floats) -> Floats:
    """The standard normal deviate that is as unlikely, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(statistic / freedom) - 1 + variance) / np.sqrt(variance))
