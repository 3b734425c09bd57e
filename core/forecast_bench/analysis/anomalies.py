"""Values that lie far from what their neighbours and their seasons lead one to expect."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import median_filter

from forecast_bench.arrays import Bools, Floats
from forecast_bench.panel import Panel

_SHORTEST = 12
_NEIGHBOURS = 9
_CYCLES = 7
_FEWEST_CYCLES = 3
# In a whole series, were its noise normal and its size known. Real noise gives more.
_FALSE_ALARMS = 0.002
_LOCAL_SPREAD = 61  # values over which the noise may be larger than it is as a rule
_POWERS = (1.0, 0.5, 0.0)  # of Box and Cox, as noise and effects often grow with the level
_ROUNDS = 4
_COMMON = 0.05  # so many far values are the series' habit, such as occasional sales


class Expectation(NamedTuple):
    """[observation] each."""

    unusual: Bools
    expected: Floats
    smooth: Floats  # what would have been expected with the known covariates held still


def expectation(history: Panel, seasons: Sequence[int]) -> Expectation:
    filled = history.filled(seasons[0])
    unusual, expected = np.zeros(len(filled.values), np.bool_), filled.values.copy()
    smooth = expected.copy()
    for length in np.unique(history.lengths[history.lengths >= _SHORTEST]).tolist():
        cells = history.offsets[:-1][history.lengths == length, None] + np.arange(length)
        values, known = (
            np.nan_to_num(filled.values[cells]),
            np.nan_to_num(filled.known.values[cells]),
        )
        tried = [_on_scale(values, known, seasons, power) for power in _POWERS]
        misfits, found, usual, level = map(np.array, zip(*tried, strict=True))
        best = misfits.argmin(axis=0), np.arange(len(values))
        unusual[cells], expected[cells], smooth[cells] = found[best], usual[best], level[best]
    return Expectation(unusual & ~np.isnan(history.values), expected, smooth)


def _on_scale(
    values: Floats, known: Floats, seasons: Sequence[int], power: float
) -> tuple[Floats, Bools, Floats, Floats]:
    """How badly that power suits each series, and the fields of its `Expectation`."""
    lowest = values.min(axis=1, keepdims=True)
    suits = (power == 1) | (lowest > 0) | ((lowest == 0) & (power > 0))
    safe = np.where(suits, values, 1.0)
    scaled = safe**power if power else np.log(safe)
    usual = level = _usual(scaled, seasons)
    for _ in range(_ROUNDS if known.size else 0):
        effects = _effects(scaled - level, known, scaled - usual)
        level = _usual(scaled - effects, seasons)
        usual = level + effects
    distances = np.abs(scaled - usual)
    # A high quantile, as medians fit many values exactly, and rare sales are no anomalies.
    overall = np.quantile(distances, 0.9, axis=1, keepdims=True)
    nearby = 2 * _running_median(distances, _LOCAL_SPREAD)
    deviation = np.maximum(overall, nearby) / NormalDist().inv_cdf(0.95)
    deviation = np.maximum(deviation, 1e-9 * np.abs(scaled).max(axis=1, keepdims=True))
    limit = -NormalDist().inv_cdf(_FALSE_ALARMS / values.shape[1] / 2) * deviation
    unusual = distances > limit
    unusual &= unusual.sum(axis=1, keepdims=True) <= max(2, _COMMON * values.shape[1])
    typical = np.maximum(np.abs(safe), 0.01 * np.abs(safe).mean(axis=1, keepdims=True) + 1e-300)
    slopes = np.exp((power - 1) * np.log(typical).mean(axis=1)) * (power or 1)
    misfit = np.where(suits[:, 0], np.minimum(distances, limit).mean(axis=1) / slopes, np.inf)
    both = np.array([usual, level])
    both = both if power == 1 else both.clip(0) ** (1 / power) if power else np.exp(both)
    return misfit, unusual, both[0], both[1]


def _effects(departures: Floats, known: Floats, misses: Floats) -> Floats:
    """Of `known` [series, time, column] and its squares, by a regression that resists `misses`."""
    centred = known - known.mean(axis=1, keepdims=True)
    centred /= centred.std(axis=1, keepdims=True) + 1e-300
    design = np.concatenate([centred, centred**2, np.ones_like(known[..., :1])], axis=2)
    bound = np.quantile(np.abs(misses), 0.9, axis=1, keepdims=True) + 1e-300
    weighted = (design * (bound / np.maximum(np.abs(misses), bound))[..., None]).swapaxes(1, 2)
    gram = weighted @ design + 0.01 * np.eye(design.shape[2])
    return np.asarray(design @ np.linalg.solve(gram, weighted @ departures[..., None]))[..., 0]


def _usual(values: Floats, seasons: Sequence[int]) -> Floats:
    count, length = values.shape
    patterns = np.zeros_like(values)
    for season in sorted(s for s in seasons if 1 < s <= length // _FEWEST_CYCLES):
        rest = values - patterns
        rest -= _running_median(rest, 2 * season + 1, sloping=True)
        cycles = -(-length // season)
        # The last cycle is completed from the one before.
        grid = np.hstack([rest, rest[:, length - season : (cycles - 1) * season]])
        by_phase = grid.reshape(count, cycles, season).transpose(0, 2, 1).reshape(-1, cycles)
        # No mirror here: among so few, a value and its own image would outvote the rest.
        width = min(_CYCLES, cycles)
        medians = np.median(sliding_window_view(by_phase, width, axis=1), axis=2)
        nearest = (np.arange(cycles) - width // 2).clip(0, cycles - width)
        medians = medians[:, nearest].reshape(count, season, cycles)
        patterns += medians.transpose(0, 2, 1).reshape(count, -1)[:, :length]
    return patterns + _running_median(values - patterns, _NEIGHBOURS, sloping=True)


def _running_median(rows: Floats, width: int, sloping: bool = False) -> Floats:
    """Each row is mirrored at its ends. SciPy's quick method takes one dimension only."""
    half = min(width, 2 * rows.shape[1] - 1) // 2
    padded = np.pad(rows, ((0, 0), (half, half)), mode="reflect")
    if sloping:  # a trend goes on, where its mirror image would turn back
        slopes, away = (rows[:, half:] - rows[:, :-half]) / half, 2 * np.arange(1, half + 1)
        padded[:, :half] -= np.median(slopes[:, : 2 * half + 1], axis=1)[:, None] * away[::-1]
        padded[:, -half:] += np.median(slopes[:, -2 * half - 1 :], axis=1)[:, None] * away
    medians: Floats = median_filter(padded.ravel(), 2 * half + 1).reshape(padded.shape)
    return medians[:, half : half + rows.shape[1]]
