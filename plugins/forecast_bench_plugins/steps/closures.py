"""Times of a season at which a series is always zero: nights, Sundays, a closed month."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from forecast_bench import Bools, Floats, Future, Ints, Panel, Spec
from forecast_bench_plugins.shared.clock import local
from forecast_bench_plugins.steps.grids import at_cells

_CYCLES, _FEWEST_CYCLES = 10, 3  # to look back over, and in a history that is shorter
_HORIZONS = 2  # to look back over, at least
_CHANCE = 1e-3  # of so many zeros at some time, at the rate of zeros at the other times
_SPARSE = 0.3  # of the open times; with more zeros than that, none of them is sure


class Closures(NamedTuple):
    series: Ints
    closed: Bools  # [series, phase], from the first step to be forecast
    cells: Ints  # [series, cycle, phase] of the history that shows it, or -1

    def coming(self, history: Panel, future: Future, timezone: str | None) -> Bools:
        """[series, horizon]"""
        phases = np.arange(future.stamps.shape[1]) % self.closed.shape[1]
        closed = self.closed[:, phases]
        for column in range(len(history.known)):  # a flag may open what has always been closed
            past = at_cells(history.known.values[:, column], self.cells)
            low, high = (pick.reduce(past, axis=1)[:, phases] for pick in (np.fmin, np.fmax))
            closed &= (low != high) | (future.known.values[self.series, :, column] == low)
        if timezone:  # when the clocks change, opening hours move and the sun does not
            last = history.clock[history.ends[self.series] - 1]
            stamps = np.column_stack([last, future.stamps[self.series]])
            offsets = local(stamps, timezone) - stamps
            closed &= offsets[:, 1:] == offsets[:, :1]
        return closed


def find_closures(history: Panel, spec: Spec, year: int, series: Ints) -> list[Closures]:
    """For each season in which some of `series` have any."""
    found = []
    for season in spec.seasons if len(series) else ():
        some = series[history.lengths[series] >= _FEWEST_CYCLES * season]
        if season == 1 or not len(some):
            continue
        ahead = -(-spec.horizon // season)
        back = np.arange(1, max(_CYCLES, _HORIZONS * ahead) + 1)
        if year > season:  # and the same time last year, for Sundays that open before Christmas
            last_year = year // season + np.arange(-ahead - _FEWEST_CYCLES, _FEWEST_CYCLES)
            back = np.append(back, last_year[last_year > back[-1]])
        back = back[back * season < history.lengths[some].max() + season]
        cells = history.offsets[some + 1, None, None] - back[:, None] * season + np.arange(season)
        cells[cells < history.offsets[some, None, None]] = -1
        closed = _always_zero(at_cells(history.values, cells))
        if (kept := closed.any(axis=1)).any():
            found.append(Closures(some[kept], closed[kept], cells[kept]))
    return found


def _always_zero(cycles: Floats) -> Bools:
    """[series, phase] of [series, cycle, phase], the latest cycle first."""
    zeros, others = (cycles == 0).sum(axis=1), (np.abs(cycles) > 0).sum(axis=1)
    open_zeros = zeros.sum(axis=1, where=others > 0, keepdims=True)
    rate = (open_zeros + 1) / (open_zeros + others.sum(axis=1, keepdims=True) + 2)
    closed = (others == 0) & (zeros >= _FEWEST_CYCLES) & (rate < _SPARSE)
    active = (np.abs(cycles[:, 0]) > 0).any(axis=1, keepdims=True)
    return np.asarray(closed & active & (rate**zeros * cycles.shape[2] < _CHANCE))
