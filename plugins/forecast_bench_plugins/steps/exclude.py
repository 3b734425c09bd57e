"""The step `exclude`: periods that the user says are not typical become gaps."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast_bench import Bools, InputError, Note, Panel, Prepared, Spec
from forecast_bench_plugins.shared.clock import local, ticks_of

_NUMBER = re.compile(r"-?\d{1,18}")
_QUARTER = re.compile(r"(\d{4})-?Q([1-4])", re.IGNORECASE)
_DATE = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d(:\d\d){0,2})?)?)?")
_HOW = (
    "Write periods such as 2020-03..2021-06, 2020-12-24, 2020Q2, 2020, ..2019 or, for data with no "
    "dates, 15..20, with commas between them."
)


class Exclude:
    def __init__(self, value: object) -> None:
        self.periods = tuple(map(_ends, _texts(value)))

    def fit(self, history: Panel, spec: Spec) -> Periods | None:
        return Periods(self.periods, spec.timezone) if self.periods else None


@dataclass(frozen=True)
class Periods:
    periods: tuple[tuple[str, str], ...]  # each one's first and last; empty for an open end
    timezone: str | None

    def prepare(self, history: Panel) -> Prepared:
        dated = history.clock.dtype.kind == "M"
        clock = local(history.clock, self.timezone).astype("M8[s]") if dated else history.clock
        ticks, notes = np.zeros(len(clock), np.bool_), []
        for first, last in self.periods:
            inside = _inside(clock, first, last)
            ticks |= inside
            if not inside.any():
                named = first if first == last else f"{first}..{last}"
                notes.append(Note(f"nothing to exclude in {named}", len(history)))
        if ticks.all():
            raise InputError("'exclude' leaves out all of the data.")
        aside = ticks[ticks_of(history)]
        notes.append(Note("{} excluded", int((aside & ~np.isnan(history.values)).sum()), "value"))
        emptied = np.count_nonzero(history.means(aside.astype(np.float64)) == 1)
        notes.append(Note("{} with nothing left, so forecast from the last value", int(emptied)))
        return Prepared(np.where(aside, np.nan, history.values), set_aside=aside, notes=notes)


def _texts(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        return [text for one in value for text in _texts(one)]
    return [text.strip() for text in str(value).split(",")]


def _ends(text: str) -> tuple[str, str]:
    first, dots, last = (part.strip() for part in text.partition(".."))
    ends = (first, last if dots else first)
    if not any(ends):
        raise InputError(f"'exclude' cannot read {text!r}. {_HOW}")
    dated = not all(_NUMBER.fullmatch(end) for end in ends if end)
    spans = [_span(end, dated) for end in ends if end]
    if spans[0][0] >= spans[-1][1]:
        raise InputError(f"The period {text!r} of 'exclude' ends before it begins.")
    return ends


def _inside(clock: Any, first: str, last: str) -> Bools:
    dated, inside = clock.dtype.kind == "M", np.ones(len(clock), np.bool_)
    if first:
        inside &= clock >= _span(first, dated)[0]
    if last:
        inside &= clock < _span(last, dated)[1]
    return inside


def _span(text: str, dated: bool) -> tuple[Any, Any]:
    """The first moment of a year, a month, a day or a step, and the first one after it."""
    if not dated:
        if not _NUMBER.fullmatch(text):
            raise InputError(f"'exclude' names the date {text!r}, but the data have no dates.")
        return int(text), int(text) + 1
    if quarter := _QUARTER.fullmatch(text):
        month = np.datetime64(quarter[1], "M") + 3 * (int(quarter[2]) - 1)
        return month, month + 3
    try:
        if not _DATE.fullmatch(text):
            raise ValueError
        moment = np.datetime64(text)
    except ValueError:
        raise InputError(f"'exclude' cannot read {text!r} as a date. {_HOW}") from None
    return moment, moment + 1
