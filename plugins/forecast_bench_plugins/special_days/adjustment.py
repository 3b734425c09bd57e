"""What a model calls: learn from a history, take its special days out, and put them back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from forecast_bench import Forecast, Future, InputError, Ints, Panel, Spec
from forecast_bench_plugins.special_days.calendars import Calendar
from forecast_bench_plugins.special_days.diary import Coming, Diary, Page, local_days
from forecast_bench_plugins.special_days.holiday_pattern import Holidays, learn_holidays
from forecast_bench_plugins.special_days.month_days import MonthDays, learn_month_days

_DAYS_TO_LEARN, _DAYS_TO_SEEK = 28, 120
_RECENT_DAYS = 42
_MOST_NEGATIVE = 0.02  # of the values; an effect is a factor, which needs a true zero


@dataclass(frozen=True, kw_only=True)
class DaySettings:
    holidays: bool | str = True  # a place's code, or whether to seek one for each series
    month_days: bool = True

    def named_calendar(self) -> Calendar | None:
        """Also refuses values that cannot be used."""
        if self.month_days not in (True, False):
            raise InputError(f"'month_days' must be True or False, not {self.month_days!r}.")
        return None if isinstance(self.holidays, bool) else Calendar.named(self.holidays)


class _Group(NamedTuple):
    rows: Ints  # ascending `Panel.rows`
    pattern: Holidays | MonthDays

    def pages(self, history: Panel, diary: Diary, days: int | None) -> Iterator[tuple[Ints, Page]]:
        """With the places of each page's series among those of the pattern."""
        for page in diary.pages(history, np.flatnonzero(np.isin(history.rows, self.rows)), days):
            yield np.searchsorted(self.rows, history.rows[page.series]), page


@dataclass(frozen=True, eq=False)
class SpecialDays:
    groups: tuple[_Group, ...]  # in the order in which they are taken out
    spec: Spec

    @classmethod
    def learn(
        cls, history: Panel, spec: Spec, settings: DaySettings, seek: bool, pool: bool = False
    ) -> SpecialDays:
        """Unless `seek`, only a named place counts. If `pool`, the series learn from each other."""
        named, found = settings.named_calendar(), cls((), spec)
        diary = Diary.of(history, spec.timezone) if named or seek else None
        if diary is None:
            return found
        series = _suitable(history, diary, _DAYS_TO_SEEK)
        if seek and settings.month_days:  # first, or each first of a month would pass for a holiday
            found = found._with(history, learn_month_days(history, diary, series, pool))
        if named or (seek and settings.holidays):
            series = _suitable(history, diary, _DAYS_TO_LEARN) if named else series
            plain = found._removed(history, diary)
            found = found._with(history, learn_holidays(plain, diary, series, named, pool))
        return found

    def _with(
        self, history: Panel, patterns: Iterable[tuple[Ints, Holidays | MonthDays]]
    ) -> SpecialDays:
        more = (_Group(history.rows[series], pattern) for series, pattern in patterns)
        return replace(self, groups=(*self.groups, *more))

    def removed(self, history: Panel) -> Panel:
        diary = self._diary(history)
        return self._removed(history, diary) if diary else history

    def predict(
        self, ordinary: Callable[[Panel, Future], Forecast], history: Panel, future: Future
    ) -> Forecast:
        """Around a forecast of `ordinary` days, whose arrays it overwrites."""
        if not (diary := self._diary(history)):
            return ordinary(history, future)
        history = self._removed(history, diary)
        forecast = ordinary(history, future)
        days, seconds = local_days(future.stamps, self.spec.timezone)
        coming = Coming(days, seconds, self.spec.levels, future.known, history.known)
        for group in reversed(self.groups):
            for fitted, recent in group.pages(history, diary, _RECENT_DAYS):
                group.pattern.put_in(fitted, recent, coming, forecast)
        return forecast

    def added_to(self, forms: Iterable[str], rows: Iterable[int]) -> list[str]:
        """Each series' form, with the special days that it has."""
        labels: dict[int, str] = defaultdict(str)
        for group in self.groups:
            for row in group.rows.tolist():
                labels[row] += f", with {group.pattern.label}"
        return [form + labels[row] for form, row in zip(forms, rows, strict=True)]

    def details(self) -> dict[str, int]:
        return {f"series with {group.pattern.label}": len(group.rows) for group in self.groups}

    def _diary(self, history: Panel) -> Diary | None:
        return Diary.of(history, self.spec.timezone) if self.groups else None

    def _removed(self, history: Panel, diary: Diary) -> Panel:
        if not self.groups:
            return history
        values = history.values.copy()
        plain = replace(history, values=values.view())  # a read-only view that follows the writes
        for group in self.groups:
            for fitted, page in group.pages(plain, diary, None):
                group.pattern.take_out(fitted, page, values)
        return plain


def _suitable(history: Panel, diary: Diary, fewest_days: int) -> Ints:
    """The series that are long enough and hardly ever negative, in the order of their rows."""
    firsts, lasts = diary.spans(history)
    series = np.flatnonzero(lasts - firsts + 1 >= fewest_days)
    if len(series):
        negative = np.add.reduceat(history.values < 0, history.offsets[:-1], dtype=np.int64)
        series = series[(negative <= _MOST_NEGATIVE * history.lengths)[series]]
    return series[np.argsort(history.rows[series])]
