"""The calendar that the rows follow, and each row's tick on it."""

import zoneinfo
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecast_bench.arrays import Bools, Ints
from forecast_bench.errors import InputError, notices
from forecast_bench.reading import limits
from forecast_bench.reading.layout.observations import Observations
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.table import Codes
from forecast_bench.timeindex.calendars import DAY, WEEK, Calendar, Steps
from forecast_bench.timeindex.clock import Clock
from forecast_bench.timeindex.frequency import Frequency, parse_frequency
from forecast_bench.timeindex.spacing import (
    MONTH,
    Spacing,
    blocks,
    counter_calendar,
    declared_calendar,
    infer_calendar,
)
from forecast_bench.timeindex.zones import instants, timeline, wall_times
from forecast_bench.wording import counted, quoted, stamp_text

OFF_CLOCK = -1
_SAMPLE_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class RowTicks:
    clock: Clock
    ticks: Codes  # [row]; past the clock for rows with no value yet, or OFF_CLOCK
    moments: Ints  # [stamp]
    shifts: Ints | None = None  # [series], if some keep their own distance from the clock


def in_zone(rows: Observations, name: str) -> Observations:
    """Show instants in the named zone, or take local stamps as that zone's."""
    try:
        zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"--timezone is {quoted(name)}; give a name like Europe/Berlin.") from None
    times = rows.times
    if times.stamps.dtype.kind != "M":
        raise InputError(f"{rows.about('time')} has no dates; drop --timezone.")
    codes = times.codes
    if times.offsets is not None:
        utc = times.stamps - times.offsets.astype("timedelta64[m]")
    else:
        early, late = (instants(times.stamps, name, summer) for summer in (True, False))
        early, late = np.minimum(early, late), np.maximum(early, late)
        skipped = (wall_times(early, name) != times.stamps) & (
            times.stamps.view(np.int64) % DAY > 0
        )
        if (skipped := skipped[codes] & ~np.isnan(rows.values)).any():
            row = skipped.argmax()
            stamp = stamp_text(times.stamps[codes[row]])
            raise rows.fault(row, f"clocks in {name} skipped {stamp}; correct it or --timezone.")
        # An hour that happens twice is first in summer time, then in winter time.
        twice = np.flatnonzero((early != late)[codes])[:: -1 if rows.newest_first else 1]
        again = twice[pd.DataFrame({0: rows.series[twice], 1: early[codes[twice]]}).duplicated()]
        utc = np.concatenate([early, late[codes[again]]])
        codes = codes.copy()
        codes[again] = len(early) + np.arange(len(again))
    wall = wall_times(utc, name)
    offsets = (wall - utc) // np.timedelta64(1, "m")
    return replace(rows, times=replace(times, codes=codes, stamps=wall, offsets=offsets, zone=name))


def place(rows: Observations, observed: Bools, options: ReadOptions) -> RowTicks:
    """Find the calendar from the rows that have a value."""
    freq = options.freq or rows.freq
    squeeze = freq is not None and freq.lower() == "observed"
    dates = rows.times.stamps.dtype.kind == "M"
    frequency = parse_frequency(freq) if freq and not squeeze and not freq.isdecimal() else None
    whole_days = frequency is not None and (frequency.unit != "time" or frequency.size >= DAY)
    moments, zone = timeline(rows.times.stamps, rows.times.offsets, rows.times.zone, whole_days)
    codes = rows.times.codes
    used = np.ones(len(moments), dtype=np.bool_)
    if not observed.all() or rows.times.zone:
        used[:] = False
        used[codes[observed]] = True
    spacing = _spacing(rows, observed, moments, used)
    if len(spacing.moments) < 4:  # too few to show a step, so the empty rows help
        whole = _spacing(rows, np.ones_like(observed), moments, np.ones_like(used))
        spacing = replace(spacing, gaps=whole.gaps)
    if dates:
        calendar = _calendar(rows, spacing, frequency, options, squeeze)
    else:
        calendar = _counter(rows, spacing, freq, frequency)
    numbers, is_open = calendar.locate(moments), calendar.is_open(moments)
    if (shut := used & ~is_open).any():
        row = (shut[codes] & observed).argmax()
        stamp = stamp_text(rows.times.stamps[codes[row]])
        raise rows.fault(row, f"{stamp} falls on a weekend; give --freq D or remove the row.")
    taken = _distinct(numbers, used)
    if options.aggregate == "sum":
        taken = _whole_periods(
            rows, Clock(calendar, taken, zone, rows.times.fiscal), spacing.moments
        )
    if not squeeze and taken[-1] - taken[0] >= len(taken):
        _check_span(rows, numbers, taken, options)
        taken = np.arange(taken[0], taken[-1] + 1)
    clock = Clock(calendar, taken, zone, rows.times.fiscal)
    ticks = ticks_of(clock, numbers, is_open)
    placement = RowTicks(clock, ticks[codes], moments)
    moved = (
        (calendar.moments(numbers[b]) != moments[b]).any(where=used[b]) for b in blocks(len(used))
    )
    if dates and not options.aggregate and any(moved):
        return _with_shifts(rows, placement, moments - calendar.moments(numbers), used)
    return placement


def _distinct(numbers: Ints, used: Bools) -> Ints:
    chosen = numbers if used.all() else numbers[used]
    if (chosen[1:] > chosen[:-1]).all():
        return chosen
    ordered = np.sort(chosen, kind="stable")  # quick on stamps that come in sorted runs
    return ordered.compress(np.append(True, ordered[1:] != ordered[:-1]))


def _spacing(rows: Observations, observed: Bools, moments: Ints, used: Bools) -> Spacing:
    """Gaps are taken within series, which may each keep a weekday of their own."""
    distinct = _distinct(moments, used)
    some = np.arange(min(len(distinct) - 1, _SAMPLE_ROWS))
    if len(some) == _SAMPLE_ROWS:
        some = np.random.default_rng(0).integers(len(distinct) - 1, size=_SAMPLE_ROWS)
    gaps = distinct[some + 1] - distinct[some]
    if rows.count > 1:
        enough = max(1, rows.count * _SAMPLE_ROWS // len(observed))
        sample = np.flatnonzero((rows.series < enough) & observed)
        series, times = rows.series[sample], moments[rows.times.codes[sample]]
        order = np.lexsort((times, series))
        own = np.diff(times[order])[np.diff(series[order]) == 0]
        gaps = own[own > 0] if own.any() else gaps
    return Spacing(distinct, gaps)


def _counter(
    rows: Observations, spacing: Spacing, freq: str | None, frequency: Frequency | None
) -> Steps:
    calendar, a_year = counter_calendar(spacing, rows.times.dated), rows.times.fiscal
    if a_year and frequency and (a_year, frequency.size) != (52, WEEK):
        step, rest = divmod(frequency.size * a_year, 12)
        if rest or frequency.unit != "months":
            raise InputError(f"{rows.about('time')}: its periods do not make up --freq {freq}.")
        return replace(calendar, step=step, origin=0)
    return (
        replace(calendar, step=int(freq)) if freq and freq.isdecimal() and int(freq) else calendar
    )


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
                f"{rows.about('time')} has values at one time only; add more, or give --freq."
            )
        size = frequency.size * (MONTH if frequency.unit == "months" else 1)
        spacing = replace(spacing, gaps=np.array([size]))
    found = None if options.aggregate and frequency else infer_calendar(spacing)
    if frequency is None:
        if found is None and squeeze:
            return Steps(int(np.gcd.reduce(np.diff(spacing.moments))), int(spacing.moments[0]))
        if found is None:
            raise InputError(
                f"{rows.about('time')}: the times follow no regular step; give one with --freq, "
                "such as H or D, and merge each period's rows with --aggregate sum, mean or last."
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


def _whole_periods(rows: Observations, clock: Clock, moments: Ints) -> Ints:
    """Leave out a first or last period that the rows cover in part, whose sum would mislead."""
    taken, calendar = clock.numbers, clock.calendar
    if len(taken) < 2 or len(moments) < 1.5 * len(taken):
        return taken
    begins, ends = calendar.beginnings(taken), calendar.beginnings(taken + 1)
    if isinstance(calendar, Steps):
        ends = begins + calendar.step
    firsts = np.searchsorted(moments, begins)
    heads, tails = moments[firsts] - begins, ends - moments[np.append(firsts[1:], len(moments)) - 1]
    partial = []
    for tick, unmet in ((0, heads), (len(taken) - 1, tails)):
        usual = np.quantile(
            unmet[1:-1] if len(taken) > 2 else np.diff(moments), 0.9, method="higher"
        )
        partial.append(int(unmet[tick] > 1.25 * usual + 0.02 * (ends[tick] - begins[tick])))
        if partial[-1]:
            notices.warning(
                f"{rows.source}: the rows cover only a part of the period {clock.text(tick)}, "
                "so its sum is left out."
            )
    if sum(partial) == len(taken):
        raise InputError(f"{rows.source}: the rows cover no whole period; give a shorter --freq.")
    return taken[partial[0] : len(taken) - partial[1]]


def _check_span(rows: Observations, numbers: Ints, taken: Ints, options: ReadOptions) -> None:
    """Refuse a stamp that lies far from all the others, as a mistyped year does."""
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


def ticks_of(clock: Clock, numbers: Ints, valid: Bools) -> Codes:
    first, last, count = clock.numbers[0], clock.numbers[-1], len(clock.numbers)
    if last - first + 1 == count:
        ticks = np.subtract(numbers, first, out=np.empty(len(numbers), np.int32), casting="unsafe")
    else:
        ticks = np.searchsorted(clock.numbers, numbers)
        valid = valid & (clock.numbers.take(ticks, mode="clip") <= numbers)
        ticks = np.where(numbers > last, numbers - last + count - 1, ticks)
    ticks[~(valid & (numbers >= first) & (numbers <= last + limits.HORIZON))] = OFF_CLOCK
    return np.asarray(ticks, np.int32)


def _with_shifts(rows: Observations, placement: RowTicks, moved: Ints, used: Bools) -> RowTicks:
    """Keep each series' own distance from the clock, or tell of stamps that had to move."""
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
