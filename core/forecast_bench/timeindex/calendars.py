"""Calendars number the moments at which a series may have a value.

Moments are whole numbers: microseconds from 1970, or plain years and steps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from forecast_bench.arrays import Bools, Ints, Stamps

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
MONDAY = 4 * DAY  # the first of 1970
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
PLACES = ("last", "first", "second", "third", "fourth")

_UNITS = (
    (WEEK, "weekly", "weeks"),
    (DAY, "daily", "days"),
    (HOUR, "hourly", "hours"),
    (MINUTE, "every minute", "minutes"),
    (SECOND, "every second", "seconds"),
    (1000, "every millisecond", "milliseconds"),
    (1, "every microsecond", "microseconds"),
)


def weekday(moments: Ints | int) -> Ints:
    return np.asarray((moments - MONDAY) // DAY % 7)


def month_of(moments: Ints) -> Ints:
    return moments.view("datetime64[us]").astype("datetime64[M]").view(np.int64)


def month_start(months: Ints) -> Ints:
    return months.view("datetime64[M]").astype("datetime64[us]").view(np.int64)


@dataclass(frozen=True, eq=False)
class Steps:
    """Equal steps, of which only some in each week may be open."""

    step: int
    origin: int
    lead: int = 0  # how long before its stamp a period begins
    slots: Ints | None = None  # the open steps among the week's that follows the origin
    unit: Literal["time", "years", "steps"] = "time"

    def locate(self, moments: Ints) -> Ints:
        """The number of each moment's period, or of the next open one."""
        ticks = (moments - (self.origin - self.lead)) // self.step
        if self.slots is None:
            return ticks
        weeks, within = np.divmod(ticks, WEEK // self.step)
        return np.asarray(weeks * len(self.slots) + np.searchsorted(self.slots, within))

    def is_open(self, moments: Ints) -> Bools:
        if self.slots is None:
            return np.ones(len(moments), dtype=np.bool_)
        return np.isin((moments - self.origin + self.lead) % WEEK // self.step, self.slots)

    def moments(self, numbers: Ints) -> Ints:
        if self.slots is None:
            return self.origin + numbers * self.step
        weeks, within = np.divmod(numbers, len(self.slots))
        return np.asarray(self.origin + weeks * WEEK + self.slots[within] * self.step)

    def beginnings(self, numbers: Ints) -> Ints:
        return self.moments(numbers) - self.lead

    @property
    def alias(self) -> str:
        """As `--freq` takes it."""
        if self.unit != "time":
            return str(self.step)
        if self.step == DAY and self.slots is not None:
            days = sorted(weekday(self.origin + self.slots * DAY).tolist())
            return "B" if days == [0, 1, 2, 3, 4] else ",".join(WEEKDAYS[day][:3] for day in days)
        size, _, plural = next(unit for unit in _UNITS if self.step % unit[0] == 0)
        return f"{self.step // size} {plural}"

    def __str__(self) -> str:
        if self.unit != "time":
            single = "yearly" if self.unit == "years" else "numbered steps"
            return single if self.step == 1 else f"every {self.step} {self.unit}"
        size, single, plural = next(unit for unit in _UNITS if self.step % unit[0] == 0)
        text = single if self.step == size else f"every {self.step // size} {plural}"
        if size == WEEK:
            return f"{text} on {WEEKDAYS[weekday(self.origin)]}s"
        if self.slots is None:
            return text
        if self.step != DAY:
            return f"{text}, open {len(self.slots) * self.step / HOUR:.4g} hours a week"
        return "on weekdays" if self.alias == "B" else f"on {self.alias.replace(',', ', ')}"


@dataclass(frozen=True)
class MonthDay:
    """A rule that picks one day in every month."""

    name: str
    days: Callable[[Ints], Ints]  # from months to moments


def day_anchor(day: int) -> MonthDay:
    """That day, or the last of a shorter month."""

    def days(months: Ints) -> Ints:
        return np.minimum(month_start(months) + (day - 1) * DAY, month_start(months + 1) - DAY)

    return MonthDay({1: "the first day", 31: "the last day"}.get(day, f"day {day}"), days)


def weekday_anchor(which: str, day: str) -> MonthDay:
    """Such as the "third" "Friday", or the "last" "weekday"."""
    place, mask = PLACES.index(which) - 1, "1111100" if day == "weekday" else day[:3]

    def days(months: Ints) -> Ints:
        first: Stamps = (months + (place < 0)).view("datetime64[M]").astype("datetime64[D]")
        return np.busday_offset(first, place, "forward", mask).view(np.int64) * DAY

    return MonthDay(f"the {which} {day}", days)


@dataclass(frozen=True)
class Months:
    """Months, quarters or years; or half months, if there are two anchors."""

    every: int
    anchors: tuple[MonthDay, ...]
    phase: int = 0  # a month that has a stamp
    lead: int = 0  # how many months before that one a period begins
    time_of_day: int = 0
    slack: int = 0  # how long before its first month a period begins; negative for after

    def locate(self, moments: Ints) -> Ints:
        months = month_of(moments + self.slack)
        if len(self.anchors) == 1:
            return (months - self.phase + self.lead) // self.every
        return 2 * months + (moments >= self._middle(months))

    def _middle(self, months: Ints) -> Ints:
        early, late = (anchor.days(months) for anchor in self.anchors)
        return np.where(early == month_start(months), late, early + DAY)

    def is_open(self, moments: Ints) -> Bools:
        return np.ones(len(moments), dtype=np.bool_)

    def moments(self, numbers: Ints) -> Ints:
        periods, within = np.divmod(numbers, len(self.anchors))
        days = [anchor.days(self.phase + periods * self.every) for anchor in self.anchors]
        return np.asarray(np.choose(within, days) + self.time_of_day)

    def beginnings(self, numbers: Ints) -> Ints:
        if len(self.anchors) == 1:
            return month_start(self.phase - self.lead + numbers * self.every) - self.slack
        return np.where(numbers % 2, self._middle(numbers // 2), month_start(numbers // 2))

    @property
    def alias(self) -> str:
        return "semimonthly" if len(self.anchors) > 1 else f"{self.every} months"

    def __str__(self) -> str:
        if len(self.anchors) > 1:
            return f"twice a month, on {' and '.join(anchor.name for anchor in self.anchors)}"
        names = {1: "monthly", 3: "quarterly", 12: "yearly"}
        text = names.get(self.every, f"every {self.every} months")
        anchor = self.anchors[0].name
        return text if anchor == "the first day" else f"{text} on {anchor}"


Calendar: TypeAlias = Steps | Months
