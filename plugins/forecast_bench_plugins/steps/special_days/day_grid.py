"""A panel laid out by local day and time of day."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from forecast_bench import Bools, Covariates, Floats, Ints, Panel
from forecast_bench_plugins.shared.clock import local_days, once_per_clock
from forecast_bench_plugins.shared.numerics.quantiles import median_across, quantile
from forecast_bench_plugins.steps.grids import CELLS_AT_ONCE, at_cells
from forecast_bench_plugins.steps.special_days.calendars import weekdays

NEARLY_ALL = 0.9
_SAMPLE = 500
_LEAST_FILLED = 0.5  # of the days and their times; weekly steps fill a seventh
_DAYS_THAT_TEACH = 6 * 365


def sample_of(series: Ints) -> Ints:
    """Enough to show what nearly all of a large panel has, and so spare a search of each series."""
    if len(series) <= _SAMPLE:
        return series
    return series[np.sort(np.random.default_rng(0).choice(len(series), _SAMPLE, replace=False))]


class Coming(NamedTuple):
    """What is to be forecast."""

    days: Ints  # [series, horizon]
    seconds: Ints  # [series, horizon], into each day
    normal_scores: Floats  # [level]
    known: Covariates  # [series, horizon, column]
    known_before: Covariates  # [observation, column]

    def times(self, block: Block) -> Ints:
        """[series of the block, horizon], places in its times of day."""
        return np.searchsorted(block.times, self.seconds[block.series]).clip(
            max=len(block.times) - 1
        )


@dataclass(frozen=True, eq=False)
class DayGrid:
    days: Ints  # [day], whole weeks from a Monday
    times: Ints  # [time], ascending seconds into a day
    ticks: Ints  # [day, time] on the panel's clock, or -1
    places: Ints  # [tick], its place in `days`

    @classmethod
    def of(cls, panel: Panel, timezone: str | None) -> DayGrid | None:
        """None unless the clock has dates, and the same times on most days."""
        return _laid_out(panel.clock, timezone) if panel.clock.dtype.kind == "M" else None

    def spans(self, panel: Panel) -> tuple[Ints, Ints]:
        """[series], the places in `days` of its first value and of its last."""
        return self.places[panel.starts], self.places[panel.ends - 1]

    def blocks(
        self, panel: Panel, series: Ints, most_days: int | None = _DAYS_THAT_TEACH
    ) -> Iterator[Block]:
        """Some series at a time, each over its last `most_days`."""
        if not len(series):
            return
        firsts, lasts = self.spans(panel)
        if most_days:
            firsts = np.maximum(firsts, lasts - most_days + 1)
        extent = lasts[series].max() - firsts[series].min() + 14
        size = max(CELLS_AT_ONCE // (extent * len(self.times)), 1)
        for start in range(0, len(series), size):
            some = series[start : start + size]
            shown = np.arange(firsts[some].min() // 7 * 7, lasts[some].max() // 7 * 7 + 7)
            within = self.ticks[shown] - panel.starts[some, None, None]
            present = (within >= 0) & (within < panel.lengths[some, None, None])
            present &= (shown >= firsts[some, None])[..., None]
            cells = np.where(present, panel.offsets[some, None, None] + within, -1)
            yield Block(some, self.days[shown], self.times, cells, at_cells(panel.values, cells))


@dataclass(frozen=True, eq=False)
class Block:
    series: Ints
    days: Ints  # [day], whole weeks from a Monday
    times: Ints
    cells: Ints  # [series, day, time] in the panel's arrays, or -1
    values: Floats  # like `cells`, with NaN for none

    def take(self, some: Bools) -> Block:
        return replace(
            self, series=self.series[some], cells=self.cells[some], values=self.values[some]
        )

    def departures(self) -> Floats:
        """Like `values`, their distances above what is usual."""
        return self.values - usual(self.values, np.arange(len(self.days)))

    def excesses(self) -> Floats:
        """The same, but only as far as no trend or step could explain them."""
        low, high = bounds_of_usual(self.values, np.arange(len(self.days)))
        return np.asarray(self.values - self.values.clip(low, high))

    def showing(self, observations: Floats) -> Block:
        """The same cells of another of the panel's arrays."""
        return replace(self, values=at_cells(observations, self.cells))

    def recent(self, days: int) -> Block:
        """With only the last so many days of each series."""
        present = np.asarray((self.cells >= 0).any(axis=2))
        ages = present[:, ::-1].argmax(axis=1)[:, None] - np.arange(len(self.days))[::-1]
        return replace(self, values=np.where((ages > -days)[..., None], self.values, np.nan))

    def usual_week(self) -> Floats:
        """[series, weekday, time]"""
        weeks = self.values.reshape(len(self.series), -1, 7, len(self.times))
        return quantile(np.moveaxis(weeks, 1, -1), 0.5)


@once_per_clock
def _laid_out(clock: NDArray[Any], timezone: str | None) -> DayGrid | None:
    days, seconds = local_days(clock, timezone)
    times = np.flatnonzero(np.bincount(seconds))
    if len(days) < _LEAST_FILLED * (np.ptp(days) + 1) * len(times):
        return None
    first = days.min() - weekdays(days.min())
    places = days - first
    ticks = np.full((places.max() // 7 * 7 + 7, len(times)), -1)
    ticks[places, np.searchsorted(times, seconds)] = np.arange(len(days))
    return DayGrid(first + np.arange(len(ticks)), times, ticks, places)


def daily_means(values: Floats) -> Floats:
    """[series, day] of [series, day, time], leaving NaN out."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=2) / np.isfinite(values).sum(axis=2))


def usual(values: Floats, at: Ints) -> Floats:
    """[series, at, time], the median of `values` [series, day, time] three weeks either way."""
    return median_across(_weeks_around(values, at))


def bounds_of_usual(values: Floats, at: Ints) -> tuple[Floats, Floats]:
    """The lower and the higher of the medians before and after.

    What lies between them may be a trend or a step, and so is no effect of the day.
    """
    around = _weeks_around(values, at)
    before, after = median_across(around[:3]), median_across(around[3:])
    # At a series' ends, a line through the other side stands in.
    before = np.where(np.isnan(before), 1.5 * around[3] - 0.5 * around[5], before)
    after = np.where(np.isnan(after), 1.5 * around[2] - 0.5 * around[0], after)
    return np.fmin(before, after), np.fmax(before, after)


def _weeks_around(values: Floats, at: Ints) -> list[Floats]:
    padded = np.pad(values, ((0, 0), (28, 28), (0, 0)), constant_values=np.nan)
    return [padded[:, at + 28 + step] for step in (-21, -14, -7, 7, 14, 21)]
