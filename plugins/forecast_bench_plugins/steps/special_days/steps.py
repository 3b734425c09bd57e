"""The steps `holidays` and `month_days`: take special days out of a history, and put them back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecast_bench import Forecast, Future, InputError, Ints, Note, Panel, Prepared, Spec, Texts
from forecast_bench_plugins.shared.clock import local_days
from forecast_bench_plugins.steps.special_days.calendars import Calendar
from forecast_bench_plugins.steps.special_days.day_grid import Block, Coming, DayGrid
from forecast_bench_plugins.steps.special_days.holiday_pattern import Holidays, learn_holidays
from forecast_bench_plugins.steps.special_days.month_days import MonthDays, learn_month_days
from forecast_bench_plugins.steps.special_days.moving_effects import MovingEffects

_DAYS_TO_LEARN, _DAYS_TO_SEEK = 28, 120
_RECENT_DAYS = 42
_MOST_PLACES = 4  # to name one by one
_MOST_NEGATIVE = 0.02  # of the values; an effect is a factor, which needs a true zero


class HolidaysStep:
    def __init__(self, place: bool | str) -> None:
        self.named = None if place is True else Calendar.named(place)

    def fit(self, history: Panel, spec: Spec) -> SpecialDays | MovingEffects | Both | None:
        days = None
        if grid := DayGrid.of(history, spec.timezone):
            series = _suitable(history, grid, _DAYS_TO_LEARN if self.named else _DAYS_TO_SEEK)
            days = SpecialDays.of(history, spec, learn_holidays(history, grid, series, self.named))
        left = history.with_values(days.prepare(history).values) if days else history
        moving = MovingEffects.learn(left, spec, self.named)
        return Both(days, moving) if days and moving else days or moving


class Both(NamedTuple):
    """Single days, and then what lasts for weeks around a feast."""

    days: SpecialDays
    moving: MovingEffects

    def prepare(self, history: Panel) -> Prepared:
        first = self.days.prepare(history)
        second = self.moving.prepare(history.with_values(first.values))

        def restore(forecast: Forecast, future: Future) -> Forecast:
            for one in (second, first):
                forecast = one.restore(forecast, future) if one.restore else forecast
            return forecast

        return Prepared(second.values, restore, notes=[*first.notes, *second.notes])


class MonthDaysStep:
    def __init__(self, value: bool) -> None:
        if value is not True:
            raise InputError(f"'month_days' must be True or False, not {value!r}.")

    def fit(self, history: Panel, spec: Spec) -> SpecialDays | None:
        if (grid := DayGrid.of(history, spec.timezone)) is None:
            return None
        series = _suitable(history, grid, _DAYS_TO_SEEK)
        return SpecialDays.of(history, spec, learn_month_days(history, grid, series))


class _Group(NamedTuple):
    ids: Texts
    pattern: Holidays | MonthDays

    def blocks(
        self, history: Panel, grid: DayGrid, days: int | None
    ) -> Iterator[tuple[Ints, Block]]:
        """With the places of each block's series among those of the pattern."""
        places = history.locate(self.ids)
        for block in grid.blocks(history, np.flatnonzero(places >= 0), days):
            yield places[block.series], block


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
        if (grid := DayGrid.of(history, self.spec.timezone)) is None:
            return Prepared(history.values)
        values = history.values.copy()
        for group in self.groups:
            for fitted, block in group.blocks(history, grid, None):
                group.pattern.take_out(fitted, block, values)

        def restore(forecast: Forecast, future: Future) -> Forecast:
            quantiles = None if forecast.quantiles is None else forecast.quantiles.copy()
            forecast = Forecast(forecast.mean.copy(), quantiles, forecast.fallback)
            days, seconds = local_days(future.stamps, self.spec.timezone)
            coming = Coming(days, seconds, self.spec.normal_scores, future.known, history.known)
            for group in self.groups:
                for fitted, recent in group.blocks(history.with_values(values), grid, _RECENT_DAYS):
                    group.pattern.put_in(fitted, recent, coming, forecast)
            return forecast

        labels = [pattern.label for _, pattern in self.groups]
        if len(labels) > _MOST_PLACES:
            labels = [label.partition("-")[0] for label in labels]  # by country, without regions
        counts = [int((history.locate(ids) >= 0).sum()) for ids, _ in self.groups]
        notes = list(map(Note, labels, counts))
        return Prepared(values, restore, notes=notes)


def _suitable(history: Panel, grid: DayGrid, fewest_days: int) -> Ints:
    """The series that are long enough and hardly ever negative."""
    firsts, lasts = grid.spans(history)
    series = np.flatnonzero(lasts - firsts + 1 >= fewest_days)
    if len(series):
        negative = np.add.reduceat(history.values < 0, history.offsets[:-1], dtype=np.int64)
        series = series[(negative <= _MOST_NEGATIVE * history.lengths)[series]]
    return series
