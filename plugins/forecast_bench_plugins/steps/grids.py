"""Many series side by side, so that NumPy treats them all at once."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from forecast_bench import Floats, Ints, Panel

CELLS_AT_ONCE = 100_000
_OFFSET = 0.1  # of the mean, added before a logarithm so that values near zero do not dominate


def grids(
    history: Panel, series: Ints, widest: int | None = None
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Series of about one length, their cells in the panel and their values [row, time].

    All end in the last column. Before a series begins, cells are -1 and values NaN.
    """
    sizes = np.minimum(history.lengths[series], widest or len(history.values))
    kinds = np.frexp(sizes)[1]
    for kind in sorted(set(kinds.tolist())):
        alike, width = series[kinds == kind], int(sizes[kinds == kind].max())
        count = max(CELLS_AT_ONCE // width, 1)
        for first in range(0, len(alike), count):
            some = alike[first : first + count]
            cells = history.offsets[some + 1, None] + np.arange(-width, 0)
            cells[cells < history.offsets[some, None]] = -1
            yield some, cells, at_cells(history.values, cells)


def at_cells(observations: Floats, cells: Ints) -> Floats:
    return np.where(cells >= 0, observations[cells], np.nan)


def log_offsets(grid: Floats) -> Floats:
    """[row, 1], what to add before taking logarithms. NaN for a row that cannot have any."""
    known = ~np.isnan(grid)
    means = grid.sum(axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
    return np.where((means > 0) & ~(grid < 0).any(axis=1), _OFFSET * means, np.nan)[:, None]


def to_levels(grid: Floats, offsets: Floats) -> Floats:
    """Logarithms in the rows that can have them."""
    return np.asarray(np.log(grid + offsets, out=grid.copy(), where=~np.isnan(offsets)))


def from_levels(levels: Floats, offsets: Floats) -> Floats:
    values = np.exp(levels, out=levels.copy(), where=~np.isnan(offsets))
    return np.asarray(values - np.nan_to_num(offsets))
