"""The days on which a market is closed, from the exchange calendars of `holidays`."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce

import numpy as np

from forecast_bench.arrays import Bools, Ints
from forecast_bench.errors import InputError
from forecast_bench.timeindex.calendars import DAY, Steps, weekday
from forecast_bench.wording import quoted

_JUDGED_DAYS = 3 * 365  # exchanges change their holidays, and some are listed for few years
_FEWEST_HOLIDAYS = 3
_LEAST_KEPT = 0.9  # of an exchange's holidays; a vendor may repeat a price on one of them
_LEAST_EXPLAINED = 0.5  # of the days with no value
_YEARS_BEFORE = 10  # a saved model's history may end so long before a later file begins
_LAST_YEAR = 2100


@dataclass(frozen=True, eq=False, kw_only=True)
class TradingSteps(Steps):
    """Steps without those of the days on which all of `exchanges` are closed."""

    exchanges: tuple[str, ...]
    closed: Ints  # [day, 2], the first of its steps and the one after its last, as `Steps` counts

    @classmethod
    def of(cls, steps: Steps, exchanges: Sequence[str], traded: Ints) -> "TradingSteps":
        """`traded` are the ascending days with a value. They are open, whatever a calendar says."""
        years = range(_year(traded[0]) - _YEARS_BEFORE, _LAST_YEAR + 1)
        each = [_closed_days(name, years, weekends=steps.slots is None) for name in exchanges]
        # The history shows which of them were right; for other times they must agree.
        some = reduce(np.union1d, each)
        seen = some[(some > traded[0]) & (some < traded[-1])]
        days = np.setdiff1d(np.union1d(reduce(np.intersect1d, each), seen), traded)
        return cls(**vars(steps), exchanges=tuple(exchanges), closed=_steps_of_days(steps, days))

    @cached_property
    def _skipped(self) -> Ints:
        """[day + 1], how many steps the earlier closed days have."""
        return np.append(0, np.diff(self.closed).cumsum())

    def locate(self, moments: Ints) -> Ints:
        numbers = super().locate(moments)
        passed = np.searchsorted(self.closed[:, 1], numbers, side="right")
        opens = np.append(self.closed[:, 0], np.iinfo(np.int64).max)[passed]
        return np.asarray(np.minimum(numbers, opens) - self._skipped[passed])

    def is_open(self, moments: Ints) -> Bools:
        edges = np.searchsorted(self.closed.ravel(), super().locate(moments), side="right")
        return np.asarray(super().is_open(moments) & (edges % 2 == 0))

    def moments(self, numbers: Ints) -> Ints:
        passed = np.searchsorted(self.closed[:, 0] - self._skipped[:-1], numbers, side="right")
        return super().moments(numbers + self._skipped[passed])

    def __str__(self) -> str:
        *others, last = self.exchanges
        names = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        return f"{super().__str__()}, except when {names} closed"


def find_exchanges(steps: Steps, traded: Ints) -> tuple[str, ...]:
    """Those whose holidays best explain the days with no value, if any explain them well."""
    days = np.arange(max(traded[0], traded[-1] - _JUDGED_DAYS), traded[-1])
    days = days[np.diff(_steps_of_days(steps, days))[:, 0] > 0]
    absent = np.setdiff1d(days, traded)
    if len(absent) < _FEWEST_HOLIDAYS:
        return ()
    years, scores = range(_year(days[0]), _year(days[-1]) + 1), {}
    for name in _exchanges():
        closed = np.intersect1d(_closed_days(name, years), days)
        kept = np.isin(closed, absent).sum()
        if kept >= max(_FEWEST_HOLIDAYS, _LEAST_KEPT * len(closed), _LEAST_EXPLAINED * len(absent)):
            scores[name] = 2 * kept - len(closed)
    return tuple(name for name, score in scores.items() if score == max(scores.values()))


def named_exchanges(names: Sequence[str]) -> tuple[str, ...]:
    import holidays

    known = {*_exchanges(), *holidays.list_supported_financial()}  # with aliases, such as NYSE
    if unknown := [name for name in names if name.upper() not in known]:
        raise InputError(
            f"--exchange is {quoted(unknown[0])}; give 'none' or one of {', '.join(_exchanges())}."
        )
    return tuple(dict.fromkeys(name.upper() for name in names))


@cache
def _exchanges() -> dict[str, str | None]:
    """Each one's code, and that of the group that it belongs to, as Paris does to Euronext."""
    import holidays

    groups = holidays.list_supported_financial(include_aliases=False).items()
    codes = {code: group if own else None for group, own in groups for code in own or [group]}
    return dict(sorted(codes.items()))


@cache
def _closed_days(exchange: str, years: range, weekends: bool = False) -> Ints:
    """Ascending, and counted from 1970."""
    import holidays

    group = _exchanges().get(exchange)
    with warnings.catch_warnings(action="ignore"):  # of years for which it has no lunar dates
        found = holidays.financial_holidays(group or exchange, group and exchange, years)
    days = np.array(sorted(found), "datetime64[D]").view(np.int64)
    if not weekends:
        return days
    every = np.arange(f"{years[0]:04}", f"{years[-1] + 1}", dtype="datetime64[D]").view(np.int64)
    return np.union1d(days, every[np.isin(weekday(every * DAY), list(found.weekend))])


def _steps_of_days(steps: Steps, days: Ints) -> Ints:
    """[day, 2], the first step stamped on or after each day, and the same for the day after."""
    return steps.locate(np.column_stack([days, days + 1]) * DAY + steps.step - 1 - steps.lead)


def _year(day: np.integer) -> int:
    year = int(day.view("datetime64[D]").astype("datetime64[Y]").view(np.int64)) + 1970
    return min(max(year, _YEARS_BEFORE + 1), _LAST_YEAR)
