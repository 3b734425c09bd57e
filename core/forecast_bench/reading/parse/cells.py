"""What one cell of text looks like: a number, a date, a year or a part of one."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from forecast_bench.reading.vocabulary import MONTHS, PERIODS_A_YEAR, plain

MISSING = ["", ".", "..", "...", "-", "--", "–", "—", "?", ":", "na", "n/a", "n.a.", "#n/a", "#nv"]
MISSING += ["nan", "<na>", "nat", "null", "(null)", "\\n", "none", "nil", "nd", "missing"]
MISSING += ["−", "(na)", "n.d.", "k.a.", "[null]", "undefined", "no data", "unavailable", "---"]
UNIT = (
    r"(?:[A-Z]{0,2}\$|[%£¥฿円元원₠-₿]|[kMG]Wh?|kg|°[CF]|TL|R[Mp]|"
    r"(?:kr|zł|Kč|Ft|lei|Rs|руб|лв)\.?|"  # noqa: RUF001
    r"USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|NZD|SGD|HKD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|AED)"
)
_FLAGS = r" (?:[bcdefipsuz]{1,4}|[nr])(?:[@|][A-Z])?| ?[@|][A-Z]"
# Footnote marks, and a statistics office's flags such as the p of "12.5 p" for provisional.
NUMBER_MARK = rf"(?:[¹²³⁰-⁹†]+|\*+|\b#|{_FLAGS}| ?[(\[][a-zPRE][)\]])$"
TIME_REMARK = r"\s*(?:\((?:[^()\d]*|\d)\)|\[[^\[\]]*\]|[*¹²³⁰-⁹†]+)$"
PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")
TIME_OF_DAY = re.compile(r"(?i)\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?( ?[-–] ?\d.*)?")

_NUMBER = re.compile(
    rf"(?:[<>≤≥]=? ?)?'?[-+−(]?\s*{UNIT}?\s*[-+−(]?"
    rf"(\d(?:[\d.,'’]|\s(?=\d\d))*|[.,]\d+)([eE][-+]?\d+)?\s*{UNIT}?[-)]?"
    r"|(?i:[-+]?inf(inity)?)"
)
_DATE = re.compile(
    r"\d{1,4}([-/.] ?)\d{1,2}\1\d{1,4}([ t,./].*)?|\d{4}[-/]\d{1,2}|\d{1,2}[-/]\d{4}|\d{8}[ t]\d.*"
    r"|\d{4} ?[年년] ?\d.*"
)
_FILLER = re.compile(
    r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|e|er|of|de|at|[ap]m|utc|gmt|t|z|[年月日년월일]"
)


class Kind(Enum):
    EMPTY = "empty"
    NUMBER = "number"
    DATE = "date"
    TEXT = "text"

    @property
    def is_figure(self) -> bool:
        return self in (Kind.NUMBER, Kind.DATE)


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    if cell.replace(".", "", 1).isdecimal():  # most cells, and far quicker
        return Kind.NUMBER
    number = re.sub(NUMBER_MARK, "", cell.strip())
    if number.casefold() in MISSING or number.startswith(": "):
        return Kind.EMPTY
    text = without_remark(cell).casefold()
    if len(text) > 70:
        return Kind.TEXT
    if _DATE.fullmatch(text) and not re.fullmatch(r"\d{1,3}\.\d{3}\.\d{3}.*", text):
        return Kind.DATE
    if _NUMBER.fullmatch(number):
        return Kind.NUMBER
    text = re.sub(r"(?<=\d{4})\W+\d\d?:\d\d.{0,12}$", "", text)  # the time of day, and its zone
    words, period = date_words(text), period_of(text)
    spelled = len(words) == 1 and words[0] in MONTHS and re.search(r"\d\d", text)
    labelled = year_of(text) or (period and period.a_year is not None)
    return Kind.DATE if spelled or labelled or (not words and _DATE.search(text)) else Kind.TEXT


def without_remark(label: str) -> str:
    """A time without a remark such as '(provisional)' after it."""
    return re.sub(TIME_REMARK, "", label.strip())


def date_words(text: str) -> list[str]:
    """The words of a date, less weekdays and the like."""
    return [word for word in re.findall(r"[^\d ]+", plain(text)) if not _FILLER.fullmatch(word)]


def full_year(digits: str) -> int:
    """A year of two digits is the latest that lies at most ten years ahead."""
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    latest = datetime.date.today().year + 10
    return int(digits) if len(digits) == 4 else latest - (latest - int(digits)) % 100


@lru_cache(maxsize=4096)
def year_of(label: str) -> int | None:
    """The year of 2023, FY23 or 2023/24. A split year is named by the one it begins in."""
    pattern = r"(?i)(?:fy ?(\d\d)|(?:fy ?)?([12]\d{3}))(?:\.0|[-/–](?:\d\d)?(\d\d))?"
    if not (match := re.fullmatch(pattern, without_remark(label))):
        return None
    year = full_year(match[1] or match[2])
    return year if match[3] is None or int(match[3]) == (year + 1) % 100 else None


def is_split_year(label: str) -> bool:
    return year_of(label) is not None and re.search(r"\d[-/–]", label) is not None


class Period(NamedTuple):
    year: int
    number: str  # as typed, since a leading zero is a sign of months
    a_year: int | None  # as in `PERIODS_A_YEAR`; None if the label has no word


def period_of(label: str) -> Period | None:
    """A year and a numbered part of it, in any order: 2024-05, Q1 FY24, KW 05/2024."""
    if (
        (split := re.search(r"(\d{4})[-/–]\d{2,4}", label))
        and year_of(split[0])
        and "q" in label.lower()
    ):
        label = label.replace(split[0], split[1])
    text = re.sub(r"^(q\d)(?=\d{4}$)", r"\1 ", plain(label))
    tokens = re.findall(r"\d+|[^\d ]+", re.sub(r"(?<=\d)(st|nd|rd|th|er?)\b|[年第]", " ", text))
    numbers = [token for token in tokens if token.isdecimal()]
    words = [token for token in tokens if not token.isdecimal() and token != "fy"]
    if len(numbers) != 2 or len(words) > 1 or not PERIODS_A_YEAR.keys() >= set(words):
        return None
    number, year = sorted(numbers if tokens[0] in words else numbers[::-1], key=len)
    short = len(year) == 2 and (words in (["q"], ["w"]) or "fy" in tokens)  # else a code: T1-24
    if len(number) > 3 or not (short or re.fullmatch(r"[12]\d{3}", year)):
        return None
    return Period(full_year(year), number, PERIODS_A_YEAR[words[0]] if words else None)


@lru_cache(maxsize=4096)
def part_of_year(label: str) -> str | None:
    """'m3' for March and 'q2' for a quarter with no year."""
    text = plain(label)
    if quarter := re.fullmatch(r"(?:q|qtr|quarter) ?([1-4])", text):
        return f"q{quarter[1]}"
    return f"m{MONTHS[text]}" if text in MONTHS else None


def main_kind(cells: Iterable[str]) -> Kind:
    """The kind of most of the cells that hold something."""
    counts = Counter(map(kind_of, cells))
    figures = counts[Kind.NUMBER] + counts[Kind.DATE]
    if counts[Kind.TEXT] > figures:
        return Kind.TEXT
    if not figures:
        return Kind.EMPTY
    return Kind.DATE if counts[Kind.DATE] >= counts[Kind.NUMBER] else Kind.NUMBER
