"""A series' one great break from its pattern: a disruption if it ends, or else a new level.

All is measured against what the cycles before the break would have led one to expect.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from forecast_bench import Bools, Floats, Ints
from forecast_bench_plugins.shared.numerics.quantiles import quantile
from forecast_bench_plugins.steps.robust.spikes import at

_SCREEN = 10.0  # times the lower quartile of the changes over a cycle; noise seldom gets so far
_GREAT, _UNUSUAL = 8.0, 2.0  # times the median of those changes, away from the break
_RIVAL = 0.5  # of its size: another such break makes both a habit of the series
_RECOVERED = 0.25  # of its size
_STEADY = 0.8  # of the values after a shift, that must lie as near as that to the new level
_SHORTEST_OLD_LEVEL = 24  # steps
_FEWEST_ORDINARY = 8  # changes, to say what is usual
_FEWEST_AFTER = 3  # values that are back to normal
_PROBATION = 1 / 6  # of its length, that it must have been over
_MOST_RIVAL_SPIKES = 4
_CYCLES_BEFORE = 3


class Breaks(NamedTuple):
    rows: Ints
    during: Bools  # [break, time]; of a shift, all from its start on
    expected: Floats  # [break, time], had there been no break
    shifts: Floats  # [break], or 0 for a disruption

    def take(self, some: Bools) -> Breaks:
        return Breaks(self.rows[some], self.during[some], self.expected[some], self.shifts[some])


def find_breaks(grid: Floats, lag: int, longest: int, settled: int) -> Breaks | None:
    """In `grid` [row, time], with cycles of `lag` steps.

    A disruption lasts at most `longest` steps, and a new level has lasted `settled`.
    """
    changes = np.full(grid.shape, np.nan)
    changes[:, lag:] = grid[:, lag:] - grid[:, :-lag]
    drift = quantile(changes, 0.5)[:, None]
    changes -= drift
    lasting = _lasting(changes)
    sizes = np.abs(lasting).max(axis=1)
    rows = np.flatnonzero(sizes > _SCREEN * quantile(np.abs(changes), 0.25))
    if not len(rows):
        return None
    grid, changes, lasting, drift = grid[rows], changes[rows], lasting[rows], drift[rows]
    every, time, size = np.arange(len(rows)), np.arange(grid.shape[1]), sizes[rows, None]
    onset = (np.abs(lasting) > _RIVAL * size).argmax(axis=1)[:, None]
    sign = np.sign(at(lasting, every, onset))
    # It takes in a milder start, such as the half of a month in which it began.
    calm = ~(sign * changes > _UNUSUAL * quantile(np.abs(changes), 0.5)[:, None] + size / 10)
    start = np.where(calm & (time < onset), time, 0).max(axis=1, keepdims=True) + 1
    expected = _continued(grid, start, lag, drift)
    since = time >= start
    excess = np.where(since, sign * (grid - expected), np.nan)

    def level(first: Ints) -> Floats:
        width = max(lag, 2 * _FEWEST_AFTER)
        return quantile(at(excess, every, first + np.arange(width)), 0.5)[:, None]

    def end_above(bar: Floats) -> Ints:
        surplus = np.nan_to_num(excess - bar) * (time < start + 2 * longest)
        return np.asarray(surplus.cumsum(axis=1).argmax(axis=1)[:, None] + 1)

    jump, end = level(start), end_above(_RECOVERED * size)
    steady = at(excess, every, start + 1 + np.arange(max(lag, settled)))
    shifted = quantile(np.abs(steady - jump), _STEADY)[:, None] < _RECOVERED * jump
    # The old level must have been one too, and not the top of a peak.
    before = at(grid - expected, every, start - 1 - np.arange(max(2 * lag, _SHORTEST_OLD_LEVEL)))
    shifted &= quantile(np.abs(before), _STEADY)[:, None] < _RIVAL * jump
    shifted &= ~((excess < _RIVAL * jump) & (time > start)).any(axis=1, keepdims=True)
    shifted &= (start + settled <= len(time)) & (jump > _RIVAL * size)
    end = np.where(shifted, start + 1, end)

    ordinary = ~since | (time >= end + lag)
    # A series that wanders strays further over a long break than over one cycle.
    span = np.maximum((end - start) // (2 * lag), 1)
    wandered = grid - at(grid, every, time - span * lag) - span * drift
    usual, usual_over_span = (
        quantile(np.where(ordinary, np.abs(one), np.nan), 0.5)[:, None]
        for one in (changes, wandered)
    )
    great = (size > _GREAT * np.fmax(usual, usual_over_span)) & (usual > 0)
    great &= (ordinary & ~np.isnan(changes)).sum(axis=1, keepdims=True) >= _FEWEST_ORDINARY
    great &= ~(ordinary & (np.abs(lasting) > _RIVAL * size)).any(axis=1, keepdims=True)
    rivals = (ordinary & (np.abs(changes) > _RIVAL * size)).sum(axis=1, keepdims=True)
    great &= rivals <= _MOST_RIVAL_SPIKES

    later = (~np.isnan(excess) & (time >= end)).sum(axis=1, keepdims=True)
    ended = (start + 1 < end) & (end <= start + longest) & (later >= _FEWEST_AFTER)
    ended &= later >= (end - start) * _PROBATION
    # A peak no higher than those of the cycles around it is a season that came early or late.
    during, near = since & (time < end), (time >= start - 2 * lag) & (time < end + 2 * lag)
    peak, other = (
        np.fmax.reduce(grid, 1, where=some, initial=-np.inf, keepdims=True)
        for some in (during, near & ~during)
    )
    ended &= (sign < 0) | (peak > other + _RECOVERED * size)
    # A slow recovery belongs to it, and what it leaves for good is spread over its length.
    end = np.maximum(end, end_above(np.fmax(level(end), 0) + _UNUSUAL * usual)).clip(
        max=np.minimum(end + (end - start) // 2, len(time) - _FEWEST_AFTER)
    )
    bridge = sign * level(end) * (time - start + 1) / np.maximum(end - start + 1, 1)
    found = Breaks(
        rows,
        since & (shifted | (time < end)) & ~np.isnan(grid),
        np.where(shifted, expected, expected + bridge),
        np.where(shifted, sign * jump, 0)[:, 0],
    )
    kept = (great & (shifted | ended))[:, 0] & ~np.isnan(found.expected).any(1, where=found.during)
    return found.take(kept) if kept.any() else None


def _lasting(changes: Floats) -> Floats:
    """What each change and the next have in common, so that a spike counts for nothing."""
    lasting = np.zeros(changes.shape)
    first, second = changes[:, :-1], changes[:, 1:]
    lasting[:, :-1] = np.fmax(np.minimum(first, second), 0) + np.fmin(np.maximum(first, second), 0)
    return lasting


def _continued(grid: Floats, start: Ints, lag: int, drift: Floats) -> Floats:
    """[row, time], the shape of the last cycles before `start`, from the level of the very last."""
    every = np.arange(len(grid))
    places = start[..., None] + np.arange(-_CYCLES_BEFORE * lag, 0).reshape(-1, lag)
    cycles = at(grid, every, places)  # [row, cycle, phase]
    cycles += quantile(cycles[:, -1:] - cycles, 0.5)[..., None]
    shape = quantile(cycles.swapaxes(1, 2), 0.5)
    shape = np.where(np.isnan(shape), quantile(shape, 0.5)[:, None], shape)
    passed, phases = np.divmod(np.arange(grid.shape[1]) - start, lag)
    return np.asarray(np.take_along_axis(shape, phases, axis=1) + (passed + 1) * drift)
