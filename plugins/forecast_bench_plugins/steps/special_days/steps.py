"""The steps `holidays` and `month_days`: take special days out of a history, and put them back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from forecast_bench import Forecast, Future, InputError, Ints, Note, Panel, Prepared, Spec, Texts
from forecast_bench_plugins.steps.special_days.calendars import Calendar
from forecast_bench_plugins.steps.special_days.diary import Coming, Diary, Page, local_days
from forecast_bench_plugins.steps.special_days.holiday_pattern import Holidays, learn_holidays
from forecast_bench_plugins.steps.special_days.month_days import MonthDays, learn_month_days

_DAYS_TO_LEARN, _DAYS_TO_SEEK = 28, 120
_RECENT_DAYS = 42
_MOST_NEGATIVE = 0.02  # of the values; an effect is a factor, which needs a true zero


class HolidaysStep:
    def __init__(self, place: bool | str) -> None:
        self.named = None if place is True else Calendar.named(place)

    def fit(self, history: Panel, spec: Spec) -> SpecialDays | None:
        if (diary := Diary.of(history, spec.timezone)) is None:
            return None
        series = _suitable(history, diary, _DAYS_TO_LEARN if self.named else _DAYS_TO_SEEK)
        return SpecialDays.of(
            history, spec, learn_holidays(history, diary, series, self.named, True)
        )


class MonthDaysStep:
    def __init__(self, value: bool) -> None:
        if value is not True:
            raise InputError(f"'month_days' must be True or False, not {value!r}.")

    def fit(self, history: Panel, spec: Spec) -> SpecialDays | None:
        if (diary := Diary.of(history, spec.timezone)) is None:
            return None
        series = _suitable(history, diary, _DAYS_TO_SEEK)
        return SpecialDays.of(history, spec, learn_month_days(history, diary, series, True))


class _Group(NamedTuple):
    ids: Texts
    pattern: Holidays | MonthDays

    def pages(self, history: Panel, diary: Diary, days: int | None) -> Iterator[tuple[Ints, Page]]:
        """With the places of each page's series among those of the pattern."""
        places = history.locate(self.ids)
        for page in diary.pages(history, np.flatnonzero(places >= 0), days):
            yield places[page.series], page


@dataclass(frozen=True, eq=False)
class SpecialDays:
    groups: tuple[_Group, ...]
    spec: Spec

    @classmethod
    def of(
        cls, history: Panel, spec: Spec, patterns: Iterable[tuple[Ints, Holidays | MonthDays]]
    ) -> SpecialDays | None:
        groups = tuple(_Group(history.ids[series], pattern) for series, pattern in patterns)
        return cls(groups, spec) if groups else None

    def prepare(self, history: Panel) -> Prepared:
        if (diary := Diary.of(history, self.spec.timezone)) is None:
            return Prepared(history.values)
        values = history.values.copy()
        for group in self.groups:
            for fitted, page in group.pages(history, diary, None):
                group.pattern.take_out(fitted, page, values)

        def restore(forecast: Forecast, future: Future) -> Forecast:
            quantiles = None if forecast.quantiles is None else forecast.quantiles.copy()
            forecast = replace(forecast, mean=forecast.mean.copy(), quantiles=quantiles)
            days, seconds = local_days(future.stamps, self.spec.timezone)
            coming = Coming(days, seconds, self.spec.levels, future.known, history.known)
            for group in self.groups:
                for fitted, recent in group.pages(history.with_values(values), diary, _RECENT_DAYS):
                    group.pattern.put_in(fitted, recent, coming, forecast)
            return forecast

        notes = [Note(group.pattern.label, len(group.ids)) for group in self.groups]
        return Prepared(values, restore, notes=notes)


def _suitable(history: Panel, diary: Diary, fewest_days: int) -> Ints:
    """The series that are long enough and hardly ever negative."""
    firsts, lasts = diary.spans(history)
    series = np.flatnonzero(lasts - firsts + 1 >= fewest_days)
    if len(series):
        negative = np.add.reduceat(history.values < 0, history.offsets[:-1], dtype=np.int64)
        series = series[(negative <= _MOST_NEGATIVE * history.lengths)[series]]
    return series
