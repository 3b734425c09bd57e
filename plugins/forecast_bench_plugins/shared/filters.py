"""Running means of series laid end to end. Each looks only back, and leaves gaps out."""

import numpy as np

from forecast_bench import Floats, Ints
from forecast_bench_plugins.shared.numerics.compilation import (
    FLOAT,
    INT,
    compile_kernels,
    kernel,
    reads,
)


@kernel(reads(FLOAT), reads(INT), FLOAT, INT)
def exponential_mean(values: Floats, offsets: Ints, span: float, lag: int) -> Floats:
    """Of every `lag`-th value, the latest weighing 1 / `span`. NaN before the first."""
    means = np.empty(len(values))
    counts = np.empty(len(values))
    for series in range(len(offsets) - 1):
        for at in range(offsets[series], offsets[series + 1]):
            mean, count = np.nan, 0.0
            if at - lag >= offsets[series]:
                mean, count = means[at - lag], counts[at - lag]
            if not np.isnan(values[at]):
                count = count * (1 - 1 / span) + 1
                mean = values[at] if count == 1 else mean + (values[at] - mean) / count
            means[at], counts[at] = mean, count
    return means


@kernel(reads(FLOAT), reads(INT), INT)
def moving_mean(values: Floats, offsets: Ints, width: int) -> Floats:
    """Of the last `width` values. Through a longer gap the last mean stands."""
    means = np.empty(len(values))
    for series in range(len(offsets) - 1):
        total, count, mean = 0.0, 0, np.nan
        for at in range(offsets[series], offsets[series + 1]):
            if not np.isnan(values[at]):
                total, count = total + values[at], count + 1
            if at - width >= offsets[series] and not np.isnan(values[at - width]):
                total, count = total - values[at - width], count - 1
            if count:
                mean = total / count
            means[at] = mean
    return means


compile_kernels("running mean", exponential_mean, moving_mean)
