"""Replaces what would steer a whole forecast and will not recur: a typing error, a closure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forecast_bench import Bools, Floats, InputError, Ints, Note, Panel, Prepared, Spec
from forecast_bench_plugins.numerics.quantiles import around_quantile, quantile

_SHORTEST = 12
_STEEP = 3.0  # times a row's mean change; only such steps are looked into
_REACH = 24  # values on either side that show what is usual
_USUAL = 0.9  # the quantile of the changes nearby
_FREAK = 4.0  # times that
_ECHO = 0.25  # of its size: so much a season away makes it part of the season
_REVERTING = 0.3  # the negative autocorrelation of changes; pure noise has 0.5, a walk none
_RARE = 0.01  # of a row's values; commoner spikes, such as promotions, belong in its expected value

_FEWEST_CYCLES = 4
_DISRUPTED, _UNUSUAL = 6.0, 2.0  # times the median change over a season
_ORDINARY = (0.2, 0.8)  # quantiles of a covariate


_RECENT_VALUES, _RECENT_SEASONS = 5_000, 12  # no model leans on older values


class Robust:
    def __init__(self, value: bool) -> None:
        if value is not True:
            raise InputError(f"'robust' must be True or False, not {value!r}.")

    def fit(self, history: Panel, spec: Spec) -> "Outliers":
        return Outliers(spec.seasons)


@dataclass(frozen=True)
class Outliers:
    seasons: tuple[int, ...]

    def prepare(self, history: Panel) -> Prepared:
        """Series of one length go together."""
        widest = max(_RECENT_VALUES, _RECENT_SEASONS * max(self.seasons))
        values, sizes = history.values.copy(), np.minimum(history.lengths, widest)
        for size in np.unique(sizes[sizes >= _SHORTEST]).tolist():
            cells = history.offsets[1:][sizes == size, None] + np.arange(-size, 0)
            values[cells] = mended_windows(history, cells, values[cells], self.seasons)
        replaced = np.abs(values - history.values) > 0
        note = Note("{} set aside", int(replaced.sum()), "outlier")
        return Prepared(values, set_aside=replaced, notes=[note])


def mended_windows(panel: Panel, cells: Ints, values: Floats, seasons: Sequence[int]) -> Floats:
    """`values` [row, time], from `cells` of the panel, less outliers that no covariate explains."""
    mended = without_outliers(values, seasons)
    rows = np.flatnonzero((np.abs(mended - values) > 0).any(axis=1))
    if len(panel.known) and len(rows):
        ordinary = _is_ordinary(panel.known.values[cells[rows]])
        mended[rows] = np.where(ordinary, mended[rows], values[rows])
    return mended


def without_outliers(values: Floats, seasons: Sequence[int]) -> Floats:
    """[..., time] with spikes and disruptions replaced by what is usual. NaN is passed over."""
    if values.shape[-1] < _SHORTEST:
        return values
    grid = _without_spikes(values.reshape(-1, values.shape[-1]), seasons)
    # By the longest season, or a weekend would pass for a disruption of the daily one.
    if 1 < (longest := max(seasons, default=1)) <= grid.shape[1] // _FEWEST_CYCLES:
        grid = _without_disruptions(grid, longest)
    return grid.reshape(values.shape)


def _is_ordinary(known: Floats) -> Bools:
    """[..., time], where no covariate of `known` [..., time, column] could explain an outlier."""
    columns = np.swapaxes(known, -1, -2)
    low, high = (quantile(columns, level)[..., None] for level in _ORDINARY)
    return np.asarray(~((columns < low) | (columns > high)).any(axis=-2))


def _without_spikes(grid: Floats, seasons: Sequence[int]) -> Floats:
    """A spike is rare and brief, dwarfs the changes around it and has no echo a season away.

    The last value may begin a new level, so it is one only where changes are mostly undone.
    """
    changes = np.abs(grid[:, 1:] - grid[:, :-1])
    rows, times = _suspects(grid, changes)
    if not len(rows):
        return grid
    expected = _local_median(grid, rows, times)
    excess = grid[rows, times] - expected
    usual = quantile(_at(changes, rows, times[:, None] + np.r_[-_REACH:-2, 2:_REACH]), _USUAL)
    freak = (np.abs(excess) > _FREAK * usual) & (usual > 0)
    rows, times, expected, excess = rows[freak], times[freak], expected[freak], excess[freak]
    if lags := [sign * season for season in seasons if season > 1 for sign in (-1, 1)]:
        # A step either way, for feasts that move and years that are no whole number of steps.
        places = times[:, None, None] + np.add.outer(lags, [0, -1, 1])  # [spike, lag, shift]
        echoes = _at(grid, rows, places) - _local_median(grid, rows, places)
        expected += quantile(echoes[:, :2, 0], 0.5)  # NaN if the season has not come round
        lone = ~(echoes / excess[:, None, None] >= _ECHO).any(axis=(1, 2)) & ~np.isnan(expected)
        rows, times, expected = rows[lone], times[lone], expected[lone]
    rare = np.bincount(rows)[rows] <= max(2, _RARE * grid.shape[1])
    rows, times, mended = rows[rare], times[rare], grid.copy()
    lowest = np.fmin.reduce(grid[rows], axis=1)  # so that a positive series stays positive
    mended[rows, times] = np.maximum(expected[rare], lowest)
    return mended


def _without_disruptions(grid: Floats, season: int) -> Floats:
    """A disruption is a run of values far from their like in the cycles before and after it."""
    changes = np.abs(grid[:, season:] - grid[:, :-season])
    usual = quantile(changes, 0.5)[:, None]
    rows = np.flatnonzero(_paired((changes > _DISRUPTED * usual) & (usual > 0)).any(axis=1))
    if not len(rows):
        return grid
    padded = np.pad(grid[rows], ((0, 0), (2 * season, 2 * season)), constant_values=np.nan)
    cycles = sliding_window_view(padded, 4 * season + 1, axis=1)[..., ::season]  # [row, time, 5]
    # Of two middle values the nearer, so that a lasting change of level is no disruption.
    expected = grid[rows].clip(*np.moveaxis(around_quantile(cycles, 0.5), -1, 0))
    distance = np.abs(grid[rows] - expected) / usual[rows]
    distance[np.isnan(cycles[..., 3])] = 0  # with no later cycle, it may be the new normal
    disrupted = _paired((distance > _DISRUPTED) & ~np.isnan(cycles[..., 1]))
    extent = grid.shape[1] - disrupted[:, ::-1].argmax(axis=1) - disrupted.argmax(axis=1)
    disrupted[extent > 2 * season] = False  # it has come again, and so it may once more
    # A disruption takes in its milder edges, such as a slow recovery.
    unusual = distance > _UNUSUAL
    runs = np.cumsum(~unusual).reshape(unusual.shape)
    mended = grid.copy()
    mended[rows] = np.where(unusual & np.isin(runs, runs[disrupted]), expected, grid[rows])
    return mended


def _paired(marked: Bools) -> Bools:
    """[row, time], where this step and the next are both marked."""
    return marked & np.pad(marked[:, 1:], ((0, 0), (0, 1)))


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


def _reverts(grid: Floats) -> Bools:
    """[row], whether its changes tend to be undone by the next, as noise about a level is."""
    changes = np.diff(grid)
    changes = np.nan_to_num(changes - quantile(changes, 0.5)[:, None])
    changes /= np.abs(changes).max(axis=1, keepdims=True) + 1e-300
    undone = -(changes[:, 1:] * changes[:, :-1]).sum(axis=1)
    return np.asarray(undone > _REVERTING * np.square(changes).sum(axis=1))


def _at(grid: Floats, rows: Ints, times: Ints) -> Floats:
    """Like `times` [spike, ...]; NaN outside the grid."""
    rows = rows.reshape(-1, *[1] * (times.ndim - 1))
    inside = (times >= 0) & (times < grid.shape[1])
    return np.where(inside, grid[rows, times.clip(0, grid.shape[1] - 1)], np.nan)


def _local_median(grid: Floats, rows: Ints, times: Ints) -> Floats:
    return quantile(_at(grid, rows, times[..., None] + np.arange(-2, 3)), 0.5)
