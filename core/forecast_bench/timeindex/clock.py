"""The one clock of a panel: a calendar, the periods of it that are used, and a zone."""

from dataclasses import dataclass

import numpy as np

from forecast_bench.arrays import Ints, Stamps
from forecast_bench.errors import InputError
from forecast_bench.timeindex.calendars import DAY, SECOND, Calendar, Months, Steps
from forecast_bench.timeindex.zones import Zone
from forecast_bench.wording import stamp_text

_FISCAL_PARTS = {2: "H{}", 4: "Q{}", 52: "W{:02}"}
_LAST_MOMENT = 253_402_300_799 * SECOND  # the end of the year 9999


@dataclass(frozen=True, eq=False)
class Clock:
    calendar: Calendar
    numbers: Ints  # [tick], the calendar's periods up to the last with a value
    zone: Zone | None
    fiscal: int = 0  # periods a year, if the steps count those of fiscal years from the year 0

    @property
    def has_dates(self) -> bool:
        return isinstance(self.calendar, Months) or self.calendar.unit == "time"

    def moments(self, ticks: Ints) -> Ints:
        beyond = np.maximum(ticks - (len(self.numbers) - 1), 0)
        return self.calendar.moments(self.numbers[ticks - beyond] + beyond)

    def stamps(self, ahead: int = 0) -> Stamps:
        """The panel's clock, continued by `ahead` steps."""
        coming = self.numbers[-1] + np.arange(1, ahead + 1)
        moments = self.calendar.moments(np.append(self.numbers, coming) if ahead else self.numbers)
        if not self.has_dates:
            return moments
        if moments.max() > _LAST_MOMENT or moments[-1] < moments[0]:
            raise InputError(f"{ahead:,} steps ahead is past the year 9999; shorten --horizon.")
        stamps = moments.view("datetime64[us]")
        return self.zone.to_utc(stamps) if self.zone else stamps

    def text(self, tick: int | np.integer) -> str:
        moment = self.moments(np.array([tick]))
        if self.fiscal:
            year, part = divmod(int(moment[0]), self.fiscal)
            return f"FY{year} " + _FISCAL_PARTS.get(self.fiscal, "P{:02}").format(part + 1)
        if not self.has_dates:
            return str(moment[0])
        stamp = moment.view("datetime64[us]")
        return self.written((self.zone.to_wall(stamp) if self.zone else stamp)[0])

    def written(self, stamp: np.datetime64) -> str:
        """With the time of day, even at midnight, if the steps are shorter than a day."""
        timed = isinstance(self.calendar, Steps) and self.has_dates and self.calendar.step < DAY
        text = stamp_text(stamp)
        return f"{text} 00:00" if timed and " " not in text else text
