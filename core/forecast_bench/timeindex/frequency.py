"""The step as users write it: pandas' aliases, old or new, or words."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pandas.tseries.frequencies import to_offset

from forecast_bench.errors import InputError
from forecast_bench.timeindex.calendars import DAY, WEEK
from forecast_bench.wording import quoted

# What pandas has never known, or no longer does, under the alias that it knows.
_SPELLINGS = {
    "ms": "l millisecond",
    "us": "u microsecond",
    "s": "s sec second secondly",
    "min": "t min minute minutely",
    "30min": "halfhourly",
    "h": "h hr hour hourly bh",
    "D": "d day daily",
    "B": "b c bday weekday business businessday",
    "W": "w wk week weekly",
    "2W": "fortnightly biweekly",
    "SMS-16": "sm semimonthly",
    "MS": "m mo month monthly",
    "QS": "q quarter quarterly",
    "YS": "y a year yearly annual annually",
}
_ALIASES = {word: alias for alias, words in _SPELLINGS.items() for word in words.split()}
_MONTHS = {"Month": 1, "Quarter": 3, "Half": 6, "Year": 12}  # by a word in the offset's name


@dataclass(frozen=True)
class Frequency:
    unit: Literal["time", "months"]
    size: int  # microseconds, or months
    ends: bool = False  # merged periods are named by their last day
    phase: int = 0  # the weekday or the month, from 0, that names a merged period
    days: tuple[int, ...] = ()  # the open days of a week, or the two days of a month
    business: bool = False  # months are named by a weekday


def parse_frequency(text: str) -> Frequency:
    try:
        return _frequency(text.strip())
    except (ValueError, OverflowError):
        raise InputError(
            f"--freq is {quoted(text)}; use a step such as 15min, H, D, B, W, M, Q, Y, QS-DEC "
            "or 'observed'."
        ) from None


def _frequency(text: str) -> Frequency:
    if re.fullmatch(r"(?i)((mon|tue|wed|thu|fri|sat|sun),? ?){2,}", text):
        mask = np.busdaycalendar(text.title().replace(",", " ")).weekmask
        return Frequency("time", DAY, days=tuple(np.flatnonzero(mask).tolist()))
    offset = to_offset(alias := _alias(text))
    kind, count = type(offset).__name__, offset.n
    ends = kind.endswith("End")
    if kind == "Week" and count > 0:
        named = "-" in alias  # else by its Monday
        return Frequency("time", count * WEEK, named, offset.kwds["weekday"] * named)
    if kind == "BusinessDay" and count == 1:
        return Frequency("time", DAY, days=(0, 1, 2, 3, 4))
    if kind.startswith("Semi") and count == 1:
        day = offset.day_of_month  # type: ignore[attr-defined]
        return Frequency("months", 1, ends, days=(day, 31) if ends else (1, day))
    if (months := next((n for word, n in _MONTHS.items() if word in kind), 0)) and count > 0:
        size = months * count
        month = (
            offset.kwds.get("month") or offset.kwds.get("startingMonth") or (size if ends else 1)
        )
        return Frequency(
            "months", size, ends, month - 1, business=alias.strip("0123456789")[0] == "B"
        )
    if not 0 < (size := offset.nanos // 1000) < 10**17:
        raise ValueError
    return Frequency("time", size)


def _alias(text: str) -> str:
    """As today's pandas spells it."""
    match = re.fullmatch(r"([\d.]*) ?([a-z _-]+?)(-(?!day)\w{3}|-\d\w*)?", text.lower())
    if not match or re.fullmatch(r"[\d. ]*[mun]s", text):
        return text
    count, word, anchor = match[1], re.sub("[ _-]", "", match[2]), (match[3] or "").upper()
    if count and text.endswith("m") and word == "m":  # 15m, as opposed to 3M
        return f"{count}min"
    old = re.fullmatch(r"(b?)([mqya])([se]?)", word)
    if old and (old[1] or old[3] or anchor):  # the old aliases without an S named the end
        return f"{count}{old[1]}{old[2].replace('a', 'y')}{old[3] or 'e'}{anchor}".upper()
    known = _ALIASES.get(word) or (word != "sms" and _ALIASES.get(word.removesuffix("s")))
    return f"{count}{known or word.upper()}{anchor}"
