"""Looks at each history afresh, as what seemed a new level may turn out to be a disruption."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from forecast_bench import (
    Bools,
    Floats,
    Forecast,
    Future,
    InputError,
    Ints,
    Note,
    Panel,
    Prepared,
    Spec,
)
from forecast_bench_plugins.shared.clock import local, steps_in_year
from forecast_bench_plugins.shared.numerics.quantiles import quantile
from forecast_bench_plugins.steps.grids import from_levels, grids, log_offsets, to_levels
from forecast_bench_plugins.steps.rescaling import rescaled
from forecast_bench_plugins.steps.robust.breaks import find_breaks
from forecast_bench_plugins.steps.robust.spikes import (
    low_last_values,
    without_seasonal_spikes,
    without_spikes,
)
from forecast_bench_plugins.steps.robust.zeros import idle_ends

_SHORTEST = 12
_RECENT_VALUES, _RECENT_SEASONS = 5_000, 12  # no model leans on older values
_LONGEST_DISRUPTION = 2.75  # years: two of closure, and a slow recovery
_LAG_WITHOUT_SEASON = 3  # so that a break shows in several changes
_SOONEST_SETTLED = 5  # steps
_COMEBACK = 0.1  # the chance that what has stopped selling sells again
_ORDINARY = (0.2, 0.8)  # quantiles of a covariate


class Robust:
    def __init__(self, value: bool) -> None:
        if value is not True:
            raise InputError(f"'robust' must be True or False, not {value!r}.")

    def fit(self, history: Panel, spec: Spec) -> Cleaner:
        return Cleaner(spec, steps_in_year(history, spec))


@dataclass(frozen=True)
class Cleaner:
    spec: Spec
    year: int  # in steps

    @property
    def season(self) -> int:
        """The main one, or else one that only some series show."""
        return next((season for season in self.spec.seasons if season > 1), 1)

    @property
    def settled(self) -> int:
        """What has lasted so many steps is taken to last through the horizon."""
        return max(_SOONEST_SETTLED, min(self.spec.horizon, 4 * self.season) // 3)

    def prepare(self, history: Panel) -> Prepared:
        found = _Cleaning(history, self)
        if (history.values == 0).any():
            ends = history.values[[history.offsets[:-1], history.offsets[1:] - 1]]
            for series, cells, grid in grids(history, np.flatnonzero(~(ends > 0).all(axis=0))):
                found.idle_ends(series, cells, grid)
        widest = max(_RECENT_VALUES, _RECENT_SEASONS * max(self.spec.seasons))
        long = np.flatnonzero(history.lengths >= _SHORTEST)
        for series, cells, grid in grids(history.with_values(found.values), long, widest):
            found.spikes(series, cells, grid)
            found.breaks(series, cells, grid)
            found.values[cells[cells >= 0]] = grid[cells >= 0]
        changed = found.stopped.any() or found.shifts[:, 1].any() or (found.shifts[:, 0] != 1).any()
        return Prepared(found.values, found.restore if changed else None, found.aside, found.notes)


class _Cleaning:
    """The work on one history. Its methods change `grid` [row, time] in place."""

    def __init__(self, history: Panel, cleaner: Cleaner) -> None:
        self.history, self.cleaner, self.spec = history, cleaner, cleaner.spec
        self.values, self.aside = history.values.copy(), np.zeros(len(history.values), np.bool_)
        self.shifts = np.zeros((len(history), 2))  # a factor and a term, to the new level
        self.shifts[:, 0] = 1
        self.stopped = np.zeros(len(history), np.bool_)
        self.notes: list[Note] = []

    def idle_ends(self, series: Ints, cells: Ints, grid: Floats) -> None:
        before, after = idle_ends(grid)
        time = np.arange(grid.shape[1])
        early = cells[(time < before[:, None]) & (cells >= 0)]
        self.values[early], self.aside[early] = np.nan, True
        self._note("zeros before a launch set aside", np.count_nonzero(before))
        rows = np.flatnonzero(after >= self.cleaner.settled)
        rows = rows[~self._is_explained(cells[rows], time[::-1] < after[rows, None])]
        self.stopped[series[rows]] = True
        self._note("a fall to zero taken to last", len(rows))

    def spikes(self, series: Ints, cells: Ints, grid: Floats) -> None:
        cleaned = without_spikes(grid, self.spec.seasons)
        cleaned = without_seasonal_spikes(cleaned, self.spec.seasons).copy()
        low, expected, brief = low_last_values(grid, self.cleaner.season)
        cleaned[low[brief], -1] = expected[brief]
        changed = np.abs(cleaned - grid) > 0
        if len(self.history.known):
            rows = np.flatnonzero(changed.any(axis=1))
            known, (lowest, highest) = self._known(cells[rows])
            changed[rows] &= ~((known < lowest) | (known > highest)).any(axis=1)
        grid[changed], self.aside[cells[changed]] = cleaned[changed], True
        self._note("{} set aside", changed.sum() - changed[low, -1].sum(), "outlier")
        for row in low.tolist():
            self._note_last_value(int(series[row]), bool(changed[row, -1]))

    def breaks(self, series: Ints, cells: Ints, grid: Floats) -> None:
        offsets = log_offsets(grid)
        logged = ~np.isnan(offsets)
        levels = to_levels(grid, offsets)
        for lag, longest in self._cycles(grid.shape[1]):
            if (found := find_breaks(levels, lag, longest, self.cleaner.settled)) is None:
                continue
            keep = ~self._is_explained(cells[found.rows], found.during)
            keep &= ~self._may_be_yearly(cells[found.rows], found.during) | (found.shifts != 0)
            keep &= ~self.stopped[series[found.rows]] & (self.shifts[series[found.rows], 0] == 1)
            # From next to nothing, or to it, there is no pattern to carry across.
            old = found.expected[np.arange(len(keep)), found.during.argmax(axis=1)]
            slight = old + np.minimum(found.shifts, 0) < np.log(2 * offsets[found.rows, 0])
            rows, during, expected, shifts = found.take(keep & ~(slight & (found.shifts != 0)))
            # Later values move to the old level, so that a fit from an earlier origin still holds.
            shifted = shifts[:, None] != 0
            replaced = during & (~shifted | (during.cumsum(axis=1) == 1))
            levels[rows] = np.where(replaced, expected, levels[rows] - shifts[:, None] * during)
            cleaned = from_levels(levels[rows], offsets[rows])
            lowest = np.where(shifted, -np.inf, np.fmin.reduce(grid[rows], axis=1)[:, None])
            grid[rows] = np.where(during, np.maximum(cleaned, lowest), grid[rows])
            self.aside[cells[rows][replaced]] = True
            factors = np.exp(shifts * logged[rows, 0])
            self.shifts[series[rows], 0] = factors
            terms = np.where(logged[rows, 0], offsets[rows, 0] * (factors - 1), shifts)
            self.shifts[series[rows], 1] += terms
            self._note("{} set aside", np.count_nonzero(~shifted), "disruption")
            self._note("{} allowed for", np.count_nonzero(shifted), "level shift")

    def restore(self, forecast: Forecast, future: Future) -> Forecast:
        moved = rescaled(forecast, self.shifts[:, :1], self.shifts[:, 1:])
        moved.mean[self.stopped] *= _COMEBACK
        if moved.quantiles is not None:
            moved.quantiles[self.stopped] *= np.array(self.spec.levels) > 1 - _COMEBACK
        return moved

    def _cycles(self, width: int) -> Iterator[tuple[int, int]]:
        """Each season that has come round, with the longest disruption that it can bridge."""
        seasons = sorted(season for season in self.spec.seasons if 1 < season <= width // 3)
        if 7 in seasons:  # a whole number of weeks keeps the weekdays in their places
            seasons = [season // 7 * 7 if season > 7 else season for season in seasons]
        longest = round(_LONGEST_DISRUPTION * self.cleaner.year)
        for at, lag in enumerate(seasons or [_LAG_WITHOUT_SEASON]):
            yield lag, min([longest, *(longer // 4 for longer in seasons[at + 1 :])])

    def _may_be_yearly(self, cells: Ints, during: Bools) -> Bools:
        """[row], whether its time of year has been seen only once, and is to be forecast."""
        start, year = during.argmax(axis=1), self.cleaner.year
        first, until_again = (cells >= 0).argmax(axis=1), start + year - cells.shape[1]
        coming = (until_again + during.sum(axis=1) > 0) & (until_again < self.spec.horizon)
        return np.asarray((start - year < first) & coming)

    def _known(self, cells: Ints) -> tuple[Floats, list[Floats]]:
        """The known covariates [row, column, time], and the ends of their ordinary range."""
        known = np.where(cells[..., None] >= 0, self.history.known.values[cells], np.nan)
        known = known.swapaxes(1, 2)
        return known, [quantile(known, level)[..., None] for level in _ORDINARY]

    def _is_explained(self, cells: Ints, during: Bools) -> Bools:
        """[row], whether a known covariate is out of the ordinary through most of that time."""
        if not len(self.history.known):
            return np.zeros(len(cells), np.bool_)
        known, _ = self._known(cells)
        _, (lowest, highest) = self._known(np.where(during, -1, cells))
        unusual = (((known < lowest) | (known > highest)) & during[:, None]).sum(axis=2)
        return np.asarray(2 * unusual.max(axis=1) > during.sum(axis=1))

    def _note(self, text: str, number: int | np.integer, noun: str = "series") -> None:
        if number:
            self.notes.append(Note(text, int(number), noun))

    def _note_last_value(self, index: int, set_aside: bool) -> None:
        stamp = self.history.clock[self.history.ends[index] - 1 :][:1]
        when = str(stamp[0])
        if stamp.dtype.kind == "M":
            when = np.datetime_as_string(local(stamp, self.spec.timezone)[0], "auto")
        how = f"if that period is unfinished, --with exclude={when} leaves it out"
        done = f"set aside ({how}; robust=False keeps it)" if set_aside else f"kept ({how})"
        self._note("{} " + done, 1, "unusual last value")
