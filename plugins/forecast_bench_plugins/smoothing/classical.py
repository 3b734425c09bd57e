"""The classical decomposition: seasonal indices about a centred moving average."""

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.numerics.compilation import (
    BOOL,
    FLOAT,
    compile_kernels,
    kernel,
    reads,
    writes,
)

_SMALLEST_INDEX = 0.01


@kernel(reads(FLOAT), BOOL, FLOAT, writes(FLOAT))
def _average_slots(y: Floats, multiplicative: bool, memory: float, indices: Floats) -> float:
    season = len(indices)
    half = season // 2
    weights = np.zeros(season)
    total, missed = 0.0, 0.0
    for t in range(2 * half):
        total += y[t]
    for t in range(half, len(y) - half):
        total += y[t + half]
        ends = 0.0 if season % 2 else (y[t - half] + y[t + half]) / 2
        trend = (total - ends) / season
        total -= y[t - half]
        slot = t % season
        surprise = (y[t] / trend if multiplicative else y[t] - trend) - indices[slot]
        missed += abs(surprise)
        weights[slot] = memory * weights[slot] + 1.0
        indices[slot] += surprise / weights[slot]
    return missed


def seasonal_indices(
    y: Floats, season: int, multiplicative: bool, memory: float
) -> tuple[Floats, float]:
    """The indices [season] of at least two seasons of values; the first belongs to `y[0]`.

    Each season weighs `memory` times the one after it. The second result is how badly such
    averages would have foreseen each next season.
    """
    indices = np.zeros(season)
    missed = _average_slots(y, multiplicative, memory, indices)
    if multiplicative:
        return np.maximum(indices / indices.mean(), _SMALLEST_INDEX), missed
    return indices - indices.mean(), missed


def repeat(indices: Floats, count: int) -> Floats:
    return indices[np.arange(count) % len(indices)]


def slope(y: Floats) -> float:
    """Of the least-squares line."""
    times = np.arange(len(y)) - (len(y) - 1) / 2
    return float(times @ (y - y[0]) / (times @ times)) if len(y) > 1 else 0.0


compile_kernels("seasonal index", _average_slots)
