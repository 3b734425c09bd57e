"""Columns of numbered periods: halves, quarters, months, weeks or days of a year."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from forecast_bench.arrays import Ints, Stamps
from forecast_bench.reading.parse.cells import (
    Period,
    full_year,
    is_split_year,
    part_of_year,
    period_of,
    year_of,
)
from forecast_bench.reading.parse.dates import CellError
from forecast_bench.reading.vocabulary import PERIODS_A_YEAR, WEEK, plain, suggests


def period_starts(labels: Sequence[str], name: str) -> Stamps:
    """The first day of each. `name` is the column's, which may say what the periods are."""
    periods = list(map(period_of, labels))
    word = Counter(one.a_year for one in periods if one).most_common(1)
    alike = [one for one in periods if one and one.a_year == word[0][0]]
    a_year = (alike and alike[0].a_year) or _periods_a_year(alike, name)
    days = [_start(one, a_year) if one and one.a_year == word[0][0] else None for one in periods]
    if None in days:
        raise CellError(
            days.index(None), "is no ISO week, month or quarter; correct it, or give dates."
        )
    return np.array(days, dtype="datetime64[us]")


def _periods_a_year(periods: Sequence[Period], name: str) -> int:
    """What the column's name says if the numbers allow it, else what they count up to."""
    numbers = np.array([int(one.number) for one in periods] or [1])
    named = max(
        (PERIODS_A_YEAR.get(word, 0) for word in plain(name).split() if word[1:]), default=0
    )
    if np.mean(numbers <= named) > 0.9:
        return named
    if np.mean(numbers > 13) > 0.3:
        return 366 if np.mean(numbers > 53) > 0.1 else 53
    counted = {one.number for one in periods} in ({"1", "2"}, {"1", "2", "3", "4"})
    return int(numbers.max()) if counted and len({one.year for one in periods}) > 1 else 12


def _start(period: Period, a_year: int) -> datetime.date | None:
    year, number = period.year, int(period.number)
    if not 1 <= number <= a_year:
        return None
    if a_year <= 12:
        return datetime.date(year, (number - 1) * 12 // a_year + 1, 1)
    if a_year == 366:
        return datetime.date(year, 1, 1) + datetime.timedelta(number - 1)
    weeks = datetime.date(year, 12, 28).isocalendar().week
    return datetime.date.fromisocalendar(year, number, 1) if number <= weeks else None


def short_months(labels: Sequence[str], name: str) -> list[int] | None:
    """Months from 1970 for labels such as 01/21 or 21-01, unless they may be days or weeks."""
    if suggests(name, WEEK) or not all(re.fullmatch(r"\d\d?[-/]\d\d", one) for one in labels):
        return None
    pairs = [re.split("[-/]", label) for label in labels]
    for parts in (pairs, [pair[::-1] for pair in pairs]):
        if all(1 <= int(month) <= 12 and len(year) == 2 for month, year in parts):
            months = [(full_year(year) - 1970) * 12 + int(month) - 1 for month, year in parts]
            years = {int(year) for _, year in parts}
            even = np.isin(np.abs(np.diff(months)), (1, 3)).sum() > 0.8 * (len(months) - 1) > 0
            if even and (len(years) > 1 or max(years) > 12):
                return months
    return None


def unwrapped(numbers: Ints) -> Ints:
    """Weeks or months that run on into a new year, as in 51, 52, 1, 2, counted on to 53 and 54."""
    for order in (1, -1):
        run = numbers[::order]
        turns = np.flatnonzero(np.diff(run) != 1) + 1
        if len(turns) == 1 and run[turns[0]] == 1 and run[turns[0] - 1] in (12, 13, 52, 53):
            return np.asarray(np.where(numbers < run[0], numbers + run.max(), numbers))
    return numbers


def joined_starts(years: Sequence[str], parts: Sequence[str], name: str) -> Stamps:
    """From a column of years and one of their parts, in the file's order."""
    labels = [
        f"{year_of(year)} {part_of_year(part) or part}"
        for year, part in zip(years, parts, strict=True)
    ]
    starts = period_starts(labels, name)
    months = starts.astype("datetime64[M]").astype(np.int64)
    # A fiscal year shows where January follows December, but never under another year's label.
    steps = np.diff(months)
    forward = 2 * np.sum(steps == 1) > len(steps)
    steps = steps if forward else -steps
    turns = np.flatnonzero(np.diff(months // 12))
    if -11 not in steps or 1 in steps[turns] or np.mean(steps % 12 == 1) < 0.9:
        return starts
    if is_split_year(years[0]):
        first = months[turns[0] + forward if len(turns) else forward - 1] % 12
        starts[:] = (months + 12 * (months % 12 < first)).astype("datetime64[M]")
    elif len(turns):
        raise CellError(0, "is in a fiscal year of two calendar years; write years like 2023/24.")
    return starts
