"""Finds the odd freak value, such as a typing error, that would steer a whole forecast."""

from collections.abc import Sequence

import numpy as np

from forecast_bench import Floats, Ints

_SHORTEST = 12
_STEEP = 3.0  # times a row's mean change; only such steps are looked into
_REACH = 24  # values on either side that show what is usual
_USUAL = 0.9  # the quantile of the changes nearby
_FREAK = 4.0  # times that
_ECHO = 0.25  # of its size: so much a season away makes it part of the season
_RARE = 0.01  # of a row's values; commoner spikes, such as promotions, belong in its expected value


def without_spikes(values: Floats, seasons: Sequence[int]) -> Floats:
    """[..., time] with each spike replaced by what its neighbours suggest. NaN is passed over.

    A spike is rare, lasts one or two steps, dwarfs the changes around it and has no echo a season
    away. The last value is never one, as it may begin a new level.
    """
    if values.shape[-1] < _SHORTEST:
        return values
    grid = values.reshape(-1, values.shape[-1])
    changes = np.abs(grid[:, 1:] - grid[:, :-1])
    rows, times = _suspects(changes)
    if not len(rows):
        return values
    expected = _local_median(grid, rows, times)
    excess = grid[rows, times] - expected
    usual = _quantile(_at(changes, rows, times[:, None] + np.r_[-_REACH:-2, 2:_REACH]), _USUAL)
    freak = (np.abs(excess) > _FREAK * usual) & (usual > 0)
    rows, times, expected, excess = rows[freak], times[freak], expected[freak], excess[freak]
    if lags := [sign * season for season in seasons if season > 1 for sign in (-1, 1)]:
        # A step either way, for feasts that move and years that are no whole number of steps.
        places = times[:, None, None] + np.add.outer(lags, [0, -1, 1])  # [spike, lag, shift]
        echoes = _at(grid, rows, places) - _local_median(grid, rows, places)
        expected += _quantile(echoes[:, :2, 0], 0.5)  # NaN if the season has not come round
        lone = ~(echoes / excess[:, None, None] >= _ECHO).any(axis=(1, 2)) & ~np.isnan(expected)
        rows, times, expected = rows[lone], times[lone], expected[lone]
    rare = np.bincount(rows)[rows] <= max(2, _RARE * grid.shape[1])
    rows, times, mended = rows[rare], times[rare], grid.copy()
    lowest = np.fmin.reduce(grid[rows], axis=1)  # so that a positive series stays positive
    mended[rows, times] = np.maximum(expected[rare], lowest)
    return mended.reshape(values.shape)


def _suspects(changes: Floats) -> tuple[Ints, Ints]:
    """The rows and times of values between two steep changes, at most two steps apart."""
    known = ~np.isnan(changes)
    mean = changes.sum(axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
    steep = changes > _STEEP * mean[:, None]
    between, pairs = steep[:, :-1] & steep[:, 1:], steep[:, :-2] & steep[:, 2:]
    between[:, :-1] |= pairs
    between[:, 1:] |= pairs
    rows, times = between.nonzero()
    return rows, times + 1


def _at(grid: Floats, rows: Ints, times: Ints) -> Floats:
    """Like `times` [spike, ...]; NaN outside the grid."""
    rows = rows.reshape(-1, *[1] * (times.ndim - 1))
    inside = (times >= 0) & (times < grid.shape[1])
    return np.where(inside, grid[rows, times.clip(0, grid.shape[1] - 1)], np.nan)


def _local_median(grid: Floats, rows: Ints, times: Ints) -> Floats:
    return _quantile(_at(grid, rows, times[..., None] + np.arange(-2, 3)), 0.5)


def _quantile(values: Floats, level: float) -> Floats:
    """Over the last axis, leaving NaN out. NumPy's `nanquantile` loops in Python."""
    last = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True) - 1
    ends = np.concatenate([np.floor(level * last), np.ceil(level * last)], axis=-1).astype(int)
    return np.asarray(np.take_along_axis(np.sort(values), ends, axis=-1).mean(axis=-1))
