"""Finds the calendar that a set of moments follows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from forecast_bench.arrays import Bools, Ints
from forecast_bench.timeindex.calendars import (
    DAY,
    HOUR,
    MINUTE,
    MONDAY,
    PLACES,
    SECOND,
    WEEK,
    WEEKDAYS,
    Calendar,
    MonthDay,
    Months,
    Steps,
    day_anchor,
    month_of,
    month_start,
    weekday,
    weekday_anchor,
)
from forecast_bench.timeindex.frequency import Frequency

MONTH = 2_629_746 * SECOND  # on average
_EDGES = day_anchor(1), day_anchor(31)
_WEEKDAY_EDGES = weekday_anchor("first", "weekday"), weekday_anchor("last", "weekday")
_ROUND_STEPS = np.concatenate(
    [
        np.array([10, 20, 50, 100, 200, 250, 500]) * 1000,
        np.array([1, 2, 5, 10, 15, 20, 30]) * SECOND,
        np.array([1, 2, 3, 5, 6, 10, 15, 20, 30]) * MINUTE,
        np.array([1, 2, 3, 4, 6, 8, 12]) * HOUR,
    ]
)


@dataclass(frozen=True, eq=False)
class Spacing:
    moments: Ints  # distinct and ascending, of all series together
    gaps: Ints  # between neighbours within a series; never empty

    @property
    def typical(self) -> int:
        """A gap that occurs, in the middle by size."""
        return int(np.quantile(self.gaps, 0.5, method="lower"))

    def share_of_multiples(self, step: int, slack: float = 0) -> float:
        """How many of the gaps are a whole number of steps."""
        steps = np.maximum(np.rint(self.gaps / step).astype(np.int64), 1)
        return float((np.abs(self.gaps - steps * step) <= slack).mean())


def blocks(count: int, size: int = 2**15) -> Iterator[slice]:
    """Checking a long clock in parts is quicker than allocating another array of its length."""
    return (slice(start, start + size) for start in range(0, count, size))


def commonest(numbers: Ints) -> int:
    values, counts = np.unique(numbers[:: len(numbers) // 200_003 + 1], return_counts=True)
    return int(values[counts.argmax()])


def counter_calendar(spacing: Spacing, years: bool) -> Steps:
    step = int(np.gcd.reduce(np.diff(spacing.moments))) or 1
    return Steps(step, int(spacing.moments[0]), unit="years" if years else "steps")


def infer_calendar(spacing: Spacing) -> Calendar | None:
    """None if the moments follow no calendar."""
    if spacing.typical >= 20 * HOUR and spacing.share_of_multiples(DAY, 8 * HOUR) >= 0.9:
        calendar = _by_months(spacing) or _by_days(spacing)
        if isinstance(calendar, Months) or calendar.step > DAY or _has_few_times(spacing):
            return calendar
        return calendar if np.mean(spacing.gaps < 36 * HOUR) >= 0.6 else None
    return _within_days(spacing)


def _has_few_times(spacing: Spacing) -> bool:
    return len(np.unique(spacing.moments % DAY)) <= 2


def _time_of_day(moments: Ints) -> int:
    """The usual one, or midnight if there is none."""
    usual = commonest(moments % DAY)
    return usual if np.mean(moments % DAY == usual) > 0.5 else 0


def _by_months(spacing: Spacing) -> Months | None:
    moments = spacing.moments
    if 13 * DAY <= spacing.typical <= 18 * DAY:
        return _half_months(moments)
    if spacing.typical < 27 * DAY or spacing.share_of_multiples(MONTH, 7 * DAY) < 0.8:
        return None
    counts = np.rint(spacing.gaps / MONTH).astype(np.int64)
    every = max(commonest(counts), 1)
    if np.mean(counts % every == 0) < 0.9:
        every = int(np.gcd.reduce(counts))
    months = _fit_months(moments, every)
    exact = np.mean(months.moments(months.locate(moments)) == moments)
    # Steps of four weeks or thirty days drift through the month, and so have no anchor.
    even = spacing.share_of_multiples(spacing.typical) == 1 and spacing.typical < 365 * DAY
    return None if exact < 1 and even else months


def _day_numbers(moments: Ints) -> Ints:
    """Days of the month, with 31 for any month's last."""
    months = month_of(moments)
    days = (moments - month_start(months)) // DAY + 1
    return np.where(month_of(moments + DAY) > months, 31, days)


def _fit_months(moments: Ints, every: int) -> Months:
    """Stamps on both sides of the months' turns, as fiscal periods end, go to the usual side."""
    numbers = _day_numbers(moments)
    early, late = numbers <= 7, numbers >= 24
    astride = (early | late).all() and min(early.sum(), late.sum()) > 1
    if not astride or np.diff(moments).min() < 20 * DAY:
        return _anchored_months(moments, every)
    starts = _hops_midnight(moments) or early.sum() > late.sum()
    slack = 8 * DAY if starts else -8 * DAY
    months = month_of(moments + slack)
    moved = _EDGES[not starts].days(months)
    return replace(_anchored_months(moved, every), slack=slack)


def _hops_midnight(moments: Ints) -> bool:
    """Stamps that hop between 23:00 and midnight are one zone's days, written in another's time."""
    times = np.unique(moments % DAY)
    return bool(len(times) == 2 and np.ptp(times) >= 22 * HOUR)


def _anchored_months(moments: Ints, every: int) -> Months:
    months, days = month_of(moments), moments // DAY * DAY
    day = WEEKDAYS[commonest(weekday(moments))]
    usual = commonest(_day_numbers(moments))
    anchors: list[MonthDay] = [
        *map(day_anchor, (usual, 30, 29, 28)),
        *_WEEKDAY_EDGES,
        *(weekday_anchor(place, day) for place in PLACES),
    ]
    best = max(anchors, key=lambda anchor: int((anchor.days(months) == days).sum()))
    lead = every - 1 if usual > 20 else 0
    return Months(every, (best,), commonest(months % every), lead, _time_of_day(moments))


def _half_months(moments: Ints) -> Months | None:
    days = np.unique(_day_numbers(moments))
    if len(days) != 2 or len(moments) < 4:
        return None
    return Months(1, tuple(map(day_anchor, days.tolist())), time_of_day=_time_of_day(moments))


def _by_days(spacing: Spacing) -> Steps:
    days = np.maximum(np.rint(spacing.gaps / DAY).astype(np.int64), 1)
    step = commonest(days)
    if np.mean(days % step == 0) < 0.9:
        # A holiday moves a weekly stamp by a day or two.
        weekly = np.mean(days % 7 == 0) >= 0.6 and np.mean(days < 4) < 0.05 and len(days) > 5
        step = 7 if weekly else int(np.gcd.reduce(days))
    steps = _whole_days(spacing, step)
    return steps if step > 1 else _with_closures(steps, spacing)


def _whole_days(spacing: Spacing, days: int) -> Steps:
    moments = spacing.moments
    time = _time_of_day(moments)
    if _hops_midnight(moments):
        after = moments[moments % DAY < 2 * HOUR]
        return Steps(days * DAY, commonest(after % (days * DAY)), days * DAY // 2)
    return Steps(days * DAY, commonest(moments // DAY % days) * DAY + time, days // 2 * DAY + time)


def _nearest(spacing: Spacing, step: int) -> Steps:
    phases = spacing.moments % step
    origin = commonest(phases)
    if np.mean(phases == origin) < 0.3 and _share_near(spacing.moments, step, 0) >= 0.9:
        origin = 0
    return Steps(step, origin, step // 2)


def _share_near(moments: Ints, step: int, origin: int) -> float:
    return float(np.mean((moments - origin + step // 4) % step <= step // 2))


def _within_days(spacing: Spacing) -> Steps | None:
    usual = commonest(spacing.gaps)
    later, earlier = spacing.moments[1:], spacing.moments[:-1]
    if all((later[b] - earlier[b] == usual).all() for b in blocks(len(later))):
        return Steps(usual, int(spacing.moments[0]) % usual, usual // 2)
    finest = int(np.gcd.reduce(spacing.gaps))
    regular = np.mean(spacing.gaps == usual) >= 0.3
    if regular and spacing.share_of_multiples(usual) >= 0.95:
        return _with_closures(_nearest(spacing, usual), spacing)
    exact = _with_closures(_nearest(spacing, finest), spacing)
    coverage = len(spacing.moments) / (np.ptp(exact.locate(spacing.moments[[0, -1]])) + 1)
    if coverage >= 0.8 or (finest >= 15 * MINUTE and finest == usual):
        return exact
    step = int(_ROUND_STEPS[np.abs(np.log(_ROUND_STEPS / spacing.typical)).argmin()])
    jittery = _nearest(spacing, step)
    near = _share_near(spacing.moments, step, jittery.origin) >= 0.9
    if step > finest and near and spacing.share_of_multiples(step, step / 3) >= 0.9:
        return _with_closures(jittery, spacing)
    return exact if coverage >= 0.5 else None


def _with_closures(steps: Steps, spacing: Spacing) -> Steps:
    """Leave out the parts of the week that never have a value, if that cannot be chance."""
    if WEEK % steps.step or not SECOND <= steps.step <= DAY:
        return steps
    ticks = steps.locate(spacing.moments)
    ticks = ticks[np.diff(ticks, prepend=ticks[0] - 1) > 0]
    count, span = WEEK // steps.step, int(ticks[-1] - ticks[0]) + 1
    if span == len(ticks):
        return steps
    slots = np.arange(count)
    chances = span // count + ((slots - ticks[0]) % count < span % count)
    seen = np.bincount(ticks % count, minlength=count) > 0
    days = weekday(steps.moments(slots))

    def is_sure(open_: Bools, repeats: int) -> bool:
        """Whether absences as common as those in open slots could not explain the closed ones."""
        absent = 1 - (len(ticks) - 1) / (chances[open_].sum() + 1)
        return bool(repeats >= 2 and np.sqrt(count) * absent**repeats < 0.02)

    closed = ~seen & (chances > 0)
    weekend = not seen[days == 5].any() and seen[(days > 0) & (days < 4)].all()
    weekend &= (closed & (days == 6)).any() and len(ticks) >= 0.8 * chances[seen].sum()
    recurs = chances[~seen].sum() > 3 and is_sure(seen, chances[~seen].min())  # fewer may be luck
    if recurs or (weekend and steps.step < DAY):
        return replace(steps, slots=np.flatnonzero(seen))
    open_ = np.ones(count, dtype=np.bool_)
    if DAY % steps.step == 0 and steps.step < DAY:  # the same hours every day
        hours = np.tile(seen.reshape(7, -1).any(axis=0), 7)
        open_ = hours if is_sure(hours & np.isin(days, days[seen]), span * 7 // count) else open_
    for shut in (days >= 5, days == 6):
        rest = open_ & ~shut
        met = chances[shut & open_].min(initial=span)
        if not seen[shut].any() and (
            is_sure(rest, met)
            or (met and (days[shut] == 5).any() and len(ticks) >= 0.8 * chances[rest].sum())
        ):
            open_ = rest
            break
    return steps if open_.all() else replace(steps, slots=np.flatnonzero(open_))


def declared_calendar(spacing: Spacing, frequency: Frequency) -> Calendar:
    """The given step, on the data's own anchor if they have that step already."""
    moments, size = spacing.moments, frequency.size
    if frequency.unit == "months" and frequency.days:
        return _half_months(moments) or Months(1, tuple(map(day_anchor, frequency.days)))
    if frequency.unit == "months":
        if spacing.share_of_multiples(size * MONTH, 7 * DAY) >= 0.8:
            return _fit_months(moments, size)
        anchor = (_WEEKDAY_EDGES if frequency.business else _EDGES)[frequency.ends]
        return Months(size, (anchor,), frequency.phase, (size - 1) * frequency.ends)
    if size % DAY == 0 and spacing.share_of_multiples(size, 3 * HOUR) >= 0.6:
        steps = _whole_days(spacing, size // DAY)
    elif size % DAY and spacing.share_of_multiples(size, size / 10) >= 0.8:
        steps = _nearest(spacing, size)
    else:
        lead = size - DAY if frequency.ends else 0
        steps = Steps(size, MONDAY + frequency.phase * DAY, lead)
    if frequency.days:
        is_open = np.isin(weekday(steps.moments(np.arange(7))), frequency.days)
        return replace(steps, slots=np.flatnonzero(is_open))
    return _with_closures(steps, spacing) if size < DAY else steps
