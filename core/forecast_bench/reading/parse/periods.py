"""Columns of numbered periods: parts of a year, and dates packed into whole numbers."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from statistics import mode

import numpy as np

from forecast_bench.arrays import Ints, Stamps
from forecast_bench.reading.parse.cells import (
    Kind,
    Period,
    full_year,
    is_split_year,
    kind_of,
    period_of,
    year_of,
)
from forecast_bench.reading.parse.dates import CellError
from forecast_bench.reading.vocabulary import DAY, PERIODS_A_YEAR, WEEK, is_named, plain, suggests
from forecast_bench.timeindex.frequency import parse_frequency


def is_fiscal(label: str) -> bool:
    """Whether a period or its column's name speaks of a fiscal year: Q1 FY24, Q1 2023/24."""
    words = r"(?<![a-z])(fy|fisc|financial|geschäftsjahr|boekjaar)"
    return bool(re.search(rf"(?i){words}|\bq\d\W+\d{{4}}[-/–]\d\d|\d{{4}}[-/–]\d+\W*q\d", label))


def period_starts(labels: Sequence[str], name: str) -> Stamps:
    """The first day of each. `name` is the column's, which may say what the periods are."""
    periods, a_year = _alike(labels, name)
    days = [_start(one, a_year) if one else None for one in periods]
    if None in days:
        raise CellError(
            days.index(None), "is no ISO week, month or quarter; correct it, or give dates."
        )
    return np.array(days, dtype="datetime64[us]")


def fiscal_steps(labels: Sequence[str], name: str) -> tuple[Ints, int]:
    """The periods counted from the year 0, and how many a year has."""
    periods, a_year = _alike(labels, name)
    years, numbers = np.array([(one.year, int(one.number)) if one else (0, 0) for one in periods]).T
    a_year = {12: 12 + (13 in numbers), 53: 52}.get(a_year, a_year)
    if (wrong := (numbers < 1) | (numbers > a_year)).any():
        raise CellError(wrong.argmax(), f"is none of a fiscal year's {a_year} periods; give dates.")
    return years * a_year + numbers - 1, a_year


def _alike(labels: Sequence[str], name: str) -> tuple[list[Period | None], int]:
    """The periods, with None for any of another length than most, and how many a year has."""
    periods = list(map(period_of, labels))
    word = mode([one.a_year for one in periods if one] or [None])
    periods = [one if one and one.a_year == word else None for one in periods]
    return periods, word or _periods_a_year(list(filter(None, periods)), name)


def _months_in(label: str, split_years: bool) -> float | None:
    """The length of a year, half, quarter, month or week; None for any other label."""
    period = period_of(label)
    if year_of(label) and (split_years or not period):
        return 12
    if period:
        return 12 / (period.a_year or 12)
    return 1 if kind_of(label) is Kind.DATE and len(re.findall(r"\d+", label)) == 1 else None


def of_one_length(labels: Sequence[str], freq: str | None) -> list[str]:
    """Among periods of several lengths, those that `freq` names, else the shortest."""
    # 2011-12 is a year, unless there are months such as 2011-11.
    split = all(year_of(one) for one in labels if re.fullmatch(r"\d{4}\W\d\d", one))
    lengths = {label: _months_in(label, split) for label in labels}
    counts = Counter(filter(None, lengths.values()))
    asked = (
        parse_frequency(freq).size if freq and freq != "observed" and not freq.isdecimal() else 0
    )
    chosen = asked if asked in counts else min((n for n in counts if counts[n] > 1), default=0)
    return [label for label, length in lengths.items() if not chosen or length in (None, chosen)]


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


def across_years(starts: Stamps, year: str) -> Stamps | None:
    """Months in the file's order, moved to their own calendar years if their `year` is fiscal."""
    months = starts.astype("datetime64[M]").astype(np.int64)
    # A fiscal year shows where January follows December, but never under another year's label.
    steps = np.diff(months)
    forward = 2 * np.sum(steps == 1) > len(steps)
    steps = steps if forward else -steps
    turns = np.flatnonzero(np.diff(months // 12))
    if -11 not in steps or 1 in steps[turns] or np.mean(steps % 12 == 1) < 0.9:
        return None
    if is_split_year(year):
        first = months[turns[0] + forward if len(turns) else forward - 1] % 12
        return np.asarray((months + 12 * (months % 12 < first)).astype("M8[M]"), starts.dtype)
    if len(turns):
        raise CellError(0, "is in a fiscal year of two calendar years; write years like 2023/24.")
    return None


def unpacked_dates(numbers: Ints, name: str, unbroken: bool) -> list[str] | None:
    """Numbers such as 202401 and 2024013108 written out, if most of them are such."""
    if not unbroken and (periods := _unpacked_periods(numbers)):
        return periods
    digits = len(str(int(np.median(numbers))))
    if not 5 <= digits <= 14:
        return None
    years, parts = np.divmod(numbers // 10 ** max(digits - 6, 0), 100 if digits > 5 else 10)
    dated = suggests(name, frozenset({"date", "datum", "fecha"}))
    dated |= not unbroken and is_named(name, DAY) and bool(numbers.min() > 100)
    weekly = not dated or parts.max() > 31 or (years % 100).max() > 12  # unlike 240131
    weekly &= not unbroken or suggests(name, WEEK)
    most = {5: 4, 6: 53 if weekly else 12, 8: 12, 10: 12, 12: 12, 14: 12}.get(digits, 0)
    fits = (years >= 1600) & (years <= 2200) & (parts >= 1) & (parts <= most)
    if digits == 10:  # as long as seconds since 1970
        fits &= (years >= 1900) & (numbers % 100 <= 24) & (numbers // 100 % 100 <= 31)
    if digits == 8:
        fits &= numbers % 100 <= 31
    if fits.mean() >= (1 if unbroken else 0.9):
        texts = list(map(str, numbers.tolist()))
        if digits <= 8:
            return [f"{text[:4]}/{text[4:6]}/{text[6:]}".rstrip("/") for text in texts]
        return [f"{t[:8]} {t[8:10]}:{t[10:12] or '00'}:{t[12:] or '00'}" for t in texts]
    width = len(str(numbers.max()))
    if width in (6, 8) and dated:  # as 310124
        texts = [f"{number:0{width}}" for number in numbers.tolist()]
        return [f"{text[:2]}-{text[2:4]}-{text[4:]}" for text in texts]
    return None


def _unpacked_periods(numbers: Ints) -> list[str] | None:
    """2401, 2024001 or 012024 as year/period, where the carry into the next year shows it."""
    if not 100 < numbers.min() < numbers.max() < 10**7:
        return None
    months, years = np.divmod(numbers, 10_000)
    if set(months.tolist()) == set(range(1, 13)) and years.min() >= 1900 and years.max() <= 2200:
        return [f"{year}/{month:02}" for year, month in zip(years, months, strict=True)]
    short = numbers.max() < 10_000
    years, parts = np.divmod(numbers, 100 if short else 1000)
    fits = (parts <= 53) if short else (parts <= 366) & (years >= 1900) & (years <= 2200)
    dense = np.mean(np.diff(np.sort(numbers)) == 1) > 0.7
    if not (dense and np.ptp(years) and fits.all() and parts.min() == 1):
        return None
    return [f"{full_year(f'{y:02}')}/{part:02}" for y, part in zip(years, parts, strict=True)]
