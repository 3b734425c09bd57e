"""Dates and periods written as one whole number."""

import numpy as np

from forecast_bench.arrays import Ints
from forecast_bench.reading import vocabulary
from forecast_bench.reading.parse.cells import full_year
from forecast_bench.reading.vocabulary import is_named, suggests


def unpacked_dates(numbers: Ints, name: str, unbroken: bool) -> list[str] | None:
    """Numbers such as 202401 and 2024013108 written out, if most of them are such."""
    if not unbroken and (periods := _unpacked_periods(numbers)):
        return periods
    digits = len(str(int(np.median(numbers))))
    if not 5 <= digits <= 14:
        return None
    years, parts = np.divmod(numbers // 10 ** max(digits - 6, 0), 100 if digits > 5 else 10)
    dated = suggests(name, frozenset({"date", "datum", "fecha"}))
    dated |= not unbroken and is_named(name, vocabulary.DAY) and bool(numbers.min() > 100)
    weekly = not dated or parts.max() > 31 or (years % 100).max() > 12  # unlike 240131
    weekly &= not unbroken or suggests(name, vocabulary.WEEK)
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
