"""The one clock of a panel: its calendar, and each row's tick on it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecast_bench.arrays import Bools, Ints, Stamps
from forecast_bench.data import limits
from forecast_bench.data.calendars import DAY, SECOND, Calendar, Months, Steps
from forecast_bench.data.frequency import Frequency, parse_frequency
from forecast_bench.data.observations import Observations
from forecast_bench.data.options import ReadOptions
from forecast_bench.data.spacing import (
    MONTH,
    Spacing,
    counter_calendar,
    declared_calendar,
    infer_calendar,
)
from forecast_bench.data.table import Codes
from forecast_bench.data.wording import counted, stamp_text
from forecast_bench.data.zones import Zone, timeline
from forecast_bench.errors import InputError, notices

OFF_CLOCK = -1
_SAMPLE_ROWS = 200_000
_LAST_MOMENT = 253_402_300_799 * SECOND  # the end of the year 9999


@dataclass(frozen=True, eq=False)
class Clock:
    calendar: Calendar
    numbers: Ints  # [tick], the calendar's periods up to the last with a value
    zone: Zone | None

    @property
    def has_dates(self) -> bool:
        return isinstance(self.calendar, Months) or self.calendar.unit == "time"

    def moments(self, ticks: Ints) -> Ints:
        beyond = np.maximum(ticks - (len(self.numbers) - 1), 0)
        return self.calendar.moments(self.numbers[ticks - beyond] + beyond)

    def stamps(self, ahead: int = 0) -> Stamps:
        """The panel's clock, continued by `ahead` steps."""
        moments = self.moments(np.arange(len(self.numbers) + ahead))
        if not self.has_dates:
            return moments
        if moments.max() > _LAST_MOMENT or moments[-1] < moments[0]:
            raise InputError(f"{ahead:,} steps ahead is past the year 9999; shorten --horizon.")
        stamps = moments.view("datetime64[us]")
        return self.zone.to_utc(stamps) if self.zone else stamps

    def text(self, tick: int | np.integer) -> str:
        moment = self.moments(np.array([tick]))
        if not self.has_dates:
            return str(moment[0])
        universal = self.zone and not self.zone.on_wall
        return stamp_text(moment.view("datetime64[us]")[0]) + (" UTC" if universal else "")


@dataclass(frozen=True, eq=False)
class Placement:
    clock: Clock
    ticks: Codes  # [row]; past the clock for rows with no value yet, or OFF_CLOCK
    moments: Ints  # [stamp]
    shifts: Ints | None = None  # [series], if some keep their own distance from the clock


def place(rows: Observations, observed: Bools, options: ReadOptions) -> Placement:
    """Find the calendar from the rows that have a value."""
    freq = options.freq or rows.freq
    squeeze = freq is not None and freq.lower() == "observed"
    dates = rows.times.stamps.dtype.kind == "M"
    frequency = parse_frequency(freq) if freq and not squeeze and not freq.isdecimal() else None
    whole_days = frequency is not None and (frequency.unit != "time" or frequency.size >= DAY)
    moments, zone = timeline(rows, whole_days)
    codes = rows.times.codes
    used = np.ones(len(moments), dtype=np.bool_)
    if not observed.all() or rows.times.zone:
        used[:] = False
        used[codes[observed]] = True
    spacing = _spacing(rows, observed, moments, used)
    if dates:
        calendar = _calendar(rows, spacing, frequency, options, squeeze)
    else:
        calendar = counter_calendar(spacing, rows.times.dated)
        if freq and freq.isdecimal() and int(freq):
            calendar = replace(calendar, step=int(freq))
    numbers, is_open = calendar.locate(moments), calendar.is_open(moments)
    if (shut := used & ~is_open).any():
        row = (shut[codes] & observed).argmax()
        stamp = stamp_text(rows.times.stamps[codes[row]])
        raise rows.fault(row, f"{stamp} falls on a weekend; give --freq D or remove the row.")
    taken = _distinct(numbers[used])
    if options.aggregate == "sum":
        taken = _whole_periods(rows, calendar, spacing, taken)
    if not squeeze:
        _check_span(rows, numbers, taken, options)
    clock = Clock(calendar, taken if squeeze else np.arange(taken[0], taken[-1] + 1), zone)
    ticks = _ticks(clock, numbers, is_open & ~(used & (numbers > taken[-1])))
    placement = Placement(clock, ticks[codes], moments)
    if dates and not options.aggregate:
        return _with_shifts(rows, placement, moments - calendar.moments(numbers), used)
    return placement


def _distinct(numbers: Ints) -> Ints:
    ordered = numbers if (numbers[1:] >= numbers[:-1]).all() else np.sort(numbers)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])]


def _spacing(rows: Observations, observed: Bools, moments: Ints, used: Bools) -> Spacing:
    """Gaps are taken within series, which may each keep a weekday of their own."""
    distinct = _distinct(moments[used])
    gaps = np.diff(distinct)
    if rows.count > 1:
        enough = max(1, rows.count * _SAMPLE_ROWS // len(observed))
        sample = np.flatnonzero((rows.series < enough) & observed)
        series, times = rows.series[sample], moments[rows.times.codes[sample]]
        order = np.lexsort((times, series))
        own = np.diff(times[order])[np.diff(series[order]) == 0]
        gaps = own[own > 0] if own.any() else gaps
    if len(gaps) > _SAMPLE_ROWS:
        gaps = gaps[np.random.default_rng(0).integers(len(gaps), size=_SAMPLE_ROWS)]
    return Spacing(distinct, gaps)


def _calendar(
    rows: Observations,
    spacing: Spacing,
    frequency: Frequency | None,
    options: ReadOptions,
    squeeze: bool,
) -> Calendar:
    if not len(spacing.gaps):
        if frequency is None:
            raise InputError(
                f"{rows.source} has values at one time only; add more, or give --freq."
            )
        size = frequency.size * (MONTH if frequency.unit == "months" else 1)
        spacing = replace(spacing, gaps=np.array([size]))
    found = None if options.aggregate and frequency else infer_calendar(spacing)
    if frequency is None:
        if found is None and squeeze:
            return Steps(int(np.gcd.reduce(np.diff(spacing.moments))), int(spacing.moments[0]))
        if found is None:
            raise InputError(
                f"{rows.source}: the times follow no regular step; give one with --freq, such as H "
                "or D, and merge the rows of each period with --aggregate sum, mean or last."
            )
        return found
    calendar = declared_calendar(spacing, frequency)
    if found and not options.missing and not rows.freq and len(spacing.moments) > 5:
        own, declared = (np.ptp(one.locate(spacing.moments)) + 1 for one in (found, calendar))
        if declared >= 1.9 * own:
            raise InputError(
                f"{rows.source}: the rows are {found}, which --freq {options.freq} would fill "
                "mostly with gaps; drop --freq, or say what the gaps mean with --missing."
            )
    return calendar


def _whole_periods(rows: Observations, calendar: Calendar, spacing: Spacing, taken: Ints) -> Ints:
    """Leave out a first or last period that the rows cover in part, whose sum would mislead."""
    moments = spacing.moments
    if len(taken) < 4 or len(moments) < 2 * len(taken):
        return taken
    pause = int(np.quantile(np.diff(moments), 1 - 1 / len(taken), method="higher"))
    ends = np.array([moments[0] - pause, moments[-1] + pause])
    # Months differ in length, so the next stamp may come a few days sooner or later.
    ends += np.array([-1, 1]) * (3 * DAY if pause >= 28 * DAY else 0)
    first, last = (calendar.locate(ends) == taken[[0, -1]]) & calendar.is_open(ends)
    for partial, number in ((first, taken[:1]), (last, taken[-1:])):
        if partial and rows.times.stamps.dtype.kind == "M":
            stamp = stamp_text(calendar.moments(number).view("datetime64[us]")[0])
            notices.warning(
                f"{rows.source}: the rows cover only a part of the period {stamp}, "
                "so its sum is left out."
            )
    return taken[int(first) : len(taken) - int(last)]


def _check_span(rows: Observations, numbers: Ints, taken: Ints, options: ReadOptions) -> None:
    """Refuse a stamp that lies far from all the others, as a mistyped year does."""
    if len(taken) < 2:
        return
    gaps = np.diff(taken)
    widest, span = int(gaps.argmax()), int(taken[-1] - taken[0]) + 1
    early = widest + 1 < len(taken) - widest - 1
    strays = widest + 1 if early else len(taken) - widest - 1
    stray = strays <= 2 and len(taken) >= 10 and gaps[widest] > max(span / 2, 20 * np.median(gaps))
    too_long = gaps[widest] > limits.GAPS_IN_SERIES or span > limits.CLOCK_STEPS
    if too_long or (stray and options.missing is None):
        row = (numbers == taken[widest if early else widest + 1])[rows.times.codes].argmax()
        stamp = stamp_text(rows.times.stamps[rows.times.codes[row]])
        mend = "give a longer --freq" if too_long else "give --missing gap if it is right"
        limit = f", past the limit of {limits.GAPS_IN_SERIES:,}" if too_long else ""
        raise rows.fault(
            row,
            f"{stamp} lies {counted(gaps[widest], 'step')} from the nearest other rows{limit}; "
            f"correct it if it is mistyped, or {mend}.",
        )


def _ticks(clock: Clock, numbers: Ints, valid: Bools) -> Codes:
    first, last, count = clock.numbers[0], clock.numbers[-1], len(clock.numbers)
    if last - first + 1 == count:
        ticks = numbers - first
    else:
        ticks = np.searchsorted(clock.numbers, numbers)
        valid = valid & (clock.numbers.take(ticks, mode="clip") <= numbers)
        ticks = np.where(numbers > last, numbers - last + count - 1, ticks)
    valid = valid & (numbers >= first) & (numbers <= last + limits.HORIZON)
    return np.where(valid, ticks, OFF_CLOCK).astype(np.int32)


def _with_shifts(rows: Observations, placement: Placement, moved: Ints, used: Bools) -> Placement:
    """Keep each series' own distance from the clock, or tell of stamps that had to move."""
    if not moved[used].any():
        return placement
    codes, calendar = rows.times.codes, placement.clock.calendar
    by_series = pd.Series(moved[codes]).groupby(rows.series)
    if isinstance(calendar, Steps) and (by_series.min() == by_series.max()).all():
        return replace(placement, shifts=by_series.min().to_numpy())
    off = ((moved != 0) & used)[codes] & (placement.ticks != OFF_CLOCK)
    row = int(off.argmax())
    notices.warning(
        f"{rows.place(row)}: {stamp_text(rows.times.stamps[codes[row]])} is read as "
        f"{placement.clock.text(placement.ticks[row])}, since the calendar is {calendar} "
        f"({counted(off.sum(), 'row')} moved in all)."
    )
    return placement
