"""Single values far from their neighbours: a typing error, a last period that is unfinished."""

from collections.abc import Sequence

import numpy as np

from forecast_bench import Bools, Floats, Ints
from forecast_bench_plugins.shared.numerics.quantiles import autocorrelation, quantile
from forecast_bench_plugins.steps.grids import from_levels, log_offsets, to_levels

_STEEP = 3.0  # times a row's mean change; only such steps are looked into
_REACH = 24  # values on either side that show what is usual
_USUAL = 0.9  # the quantile of the changes nearby
_FREAK = 4.0  # times that
_ECHO = 0.25  # of its size: so much a season away makes it part of the season
_REVERTING = 0.3  # the negative autocorrelation of changes; pure noise has 0.5, a walk none
_RARE = 0.01  # of a row's values; commoner spikes, such as promotions, belong in its expected value
_RIVAL = 0.75  # of its size, at which other changes count as its like
_FEWEST_CYCLES, _MOST_CYCLES = 4, 10  # that show a season's pattern
_UNFINISHED = 0.8  # of what was expected, at most
_NOTHING = 0.05  # of it; a zero counts as that
_FEWEST_CHANGES, _LATELY = 8, 100


def without_spikes(grid: Floats, seasons: Sequence[int]) -> Floats:
    """A spike is rare and brief, dwarfs the changes around it and has no echo a season away.

    The last value may begin a new level, so it is one only where changes are mostly undone.
    """
    changes = np.abs(grid[:, 1:] - grid[:, :-1])
    rows, times = _suspects(grid, changes)
    if not len(rows):
        return grid
    expected = _local_median(grid, rows, times)
    excess = grid[rows, times] - expected
    usual = quantile(at(changes, rows, times[:, None] + np.r_[-_REACH:-2, 2:_REACH]), _USUAL)
    freak = (np.abs(excess) > _FREAK * usual) & (usual > 0)
    freak &= expected != 0  # a sale among zeros is demand
    if freak.any():  # each spike makes two steep changes
        count = (~np.isnan(changes)).sum(axis=1)
        place = count - 1 - 2 * np.maximum(2, (_RARE * count).astype(int))
        freak &= np.abs(excess) * _RIVAL > np.sort(changes)[rows, place[rows]]
    rows, times, expected, excess = rows[freak], times[freak], expected[freak], excess[freak]
    if lags := [sign * season for season in seasons if season > 1 for sign in (-1, 1)]:
        # A step either way, for feasts that move and years that are no whole number of steps.
        places = times[:, None, None] + np.add.outer(lags, [0, -1, 1])  # [spike, lag, shift]
        echoes = at(grid, rows, places) - _local_median(grid, rows, places)
        expected += quantile(echoes[:, :2, 0], 0.5)  # NaN if the season has not come round
        lone = ~(echoes / excess[:, None, None] >= _ECHO).any(axis=(1, 2)) & ~np.isnan(expected)
        rows, times, expected = rows[lone], times[lone], expected[lone]
    cleaned = grid.copy()
    lowest = np.fmin.reduce(grid[rows], axis=1)  # so that a positive series stays positive
    cleaned[rows, times] = np.maximum(expected, lowest)
    return cleaned


def _suspects(grid: Floats, changes: Floats) -> tuple[Ints, Ints]:
    """The rows and times of values between two steep changes, at most two steps apart, and of
    last values after one.
    """
    known = ~np.isnan(changes)
    mean = changes.sum(axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
    steep = changes > _STEEP * mean[:, None]
    between, pairs = steep[:, :-1] & steep[:, 1:], steep[:, :-2] & steep[:, 2:]
    between[:, :-1] |= pairs
    between[:, 1:] |= pairs
    last = steep[:, -1] & ~between[:, -1]
    last[last] = _reverts(grid[last, :-1])
    rows, times = np.column_stack([between, last]).nonzero()
    return rows, times + 1


def _reverts(grid: Floats, least: float = _REVERTING) -> Bools:
    """[row], whether its changes tend to be undone by the next, as noise about a level is."""
    changes = np.diff(grid)
    changes = np.nan_to_num(changes - quantile(changes, 0.5)[:, None])
    changes /= np.abs(changes).max(axis=1, keepdims=True) + 1e-300
    return autocorrelation(changes[:, 1:], changes[:, :-1]) < -least


def without_seasonal_spikes(grid: Floats, seasons: Sequence[int]) -> Floats:
    """Those that a strong season hides, found once it has been taken out."""
    season = max((one for one in seasons if _FEWEST_CYCLES * one <= grid.shape[1]), default=1)
    if season == 1:
        return grid
    offsets = log_offsets(grid)
    levels = to_levels(grid, offsets)
    count = min(grid.shape[1] // season, _MOST_CYCLES)
    cycles = levels[:, -count * season :].reshape(len(grid), count, season)
    usual = quantile((cycles - quantile(cycles, 0.5)[..., None]).swapaxes(1, 2), 0.5)
    pattern = np.nan_to_num(usual)[:, np.arange(-grid.shape[1], 0) % season]
    adjusted = levels - pattern
    cleaned = without_spikes(adjusted, seasons)
    if cleaned is adjusted:
        return grid
    lowest = np.fmin.reduce(grid, axis=1)[:, None]
    restored = np.maximum(from_levels(cleaned + pattern, offsets), lowest)
    return np.where(np.abs(cleaned - adjusted) > 0, restored, grid)


def low_last_values(grid: Floats, lag: int) -> tuple[Ints, Floats, Bools]:
    """The rows that end far too low, as if their last period were unfinished.

    With what was to be expected, and whether each is noise about a level, where such a fall is
    unlikely to last.
    """
    recent = grid[:, -lag - _LATELY :]
    rows = np.flatnonzero((recent[:, -1] >= 0) & (recent[:, -1] < _UNFINISHED * recent[:, -2]))
    if not len(rows):
        return rows, np.empty(0), np.empty(0, np.bool_)
    logs = np.log(np.where(recent[rows, :-1] > 0, recent[rows, :-1], np.nan))
    expected = logs[:, -1]
    if 1 < lag < logs.shape[1] - _FEWEST_CHANGES:
        expected = expected + logs[:, -lag] - logs[:, -lag - 1]
        logs = logs[:, lag:] - logs[:, :-lag]
    changes = np.abs(np.diff(logs))
    usual = quantile(changes, _USUAL)
    share = recent[rows, -1] / np.exp(expected)
    far = (share < _UNFINISHED) & (np.maximum(share, _NOTHING) < np.exp(-_FREAK * usual))
    far &= (~np.isnan(changes)).sum(axis=1) >= _FEWEST_CHANGES
    far &= ~(recent[rows, :-1] <= 0).any(axis=1)
    return rows[far], np.exp(expected[far]), _reverts(logs[far], _REVERTING / 2)


def at(grid: Floats, rows: Ints, times: Ints) -> Floats:
    """Like `times` [row, ...]; NaN outside the grid."""
    rows = rows.reshape(-1, *[1] * (times.ndim - 1))
    inside = (times >= 0) & (times < grid.shape[1])
    return np.where(inside, grid[rows, times.clip(0, grid.shape[1] - 1)], np.nan)


def _local_median(grid: Floats, rows: Ints, times: Ints) -> Floats:
    return quantile(at(grid, rows, times[..., None] + np.arange(-2, 3)), 0.5)
