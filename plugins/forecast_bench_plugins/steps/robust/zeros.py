"""Zeros that are no demand of zero: the time before a launch, and after the last sale."""

from __future__ import annotations

import numpy as np

from forecast_bench import Bools, Floats, Ints

_CHANCE = 1e-3  # of so many zeros in a row, at the rate of zeros elsewhere
_SAMPLE = 0.02  # of the highest value; a lone sale this small is not yet a launch
_LONGER = 2  # times any other run of zeros, which may be a night or a closed season


def idle_ends(grid: Floats) -> tuple[Ints, Ints]:
    """[row], the steps before a launch and after the last sale, or 0. Series are right-aligned."""
    zero = grid == 0
    padded = np.pad(zero, ((0, 0), (1, 1)))
    sample = padded[:, :-2] & padded[:, 2:] & (grid < _SAMPLE * np.fmax.reduce(grid, 1)[:, None])
    sold = (grid > 0) & ~sample
    time, width = np.arange(grid.shape[1]), grid.shape[1]
    first, stop = sold.argmax(axis=1), width - sold[:, ::-1].argmax(axis=1)
    before, after = time < first[:, None], time >= stop[:, None]
    inner = zero & ~before & ~after
    counted = inner.cumsum(axis=1)
    longest = (counted - np.maximum.accumulate(counted * sold, axis=1)).max(axis=1)
    sales, unsigned = sold.sum(axis=1), ~(grid < 0).any(axis=1, where=before | after)

    def is_idle(end: Bools) -> Bools:
        run = (zero & end).sum(axis=1)
        zeros = counted[:, -1] + (run + 1) / 2
        unlikely = (zeros / (zeros + sales)) ** run < _CHANCE
        return np.asarray(unlikely & (run > _LONGER * longest) & unsigned)

    return first * is_idle(before), (width - stop) * is_idle(after)
