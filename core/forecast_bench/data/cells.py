"""Whether a cell looks like a number or a date, before anything is parsed."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

MISSING = ["", ".", "..", "...", "-", "--", "–", "—", "?", ":", "na", "n/a", "n.a.", "#n/a", "#nv"]
MISSING += ["nan", "<na>", "nat", "null", "(null)", "\\n", "none", "nil", "nd", "missing"]
CURRENCY = "(?:[A-Z]{0,2}\\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|kr\\.?|zł)"

# English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier enero janeiro gennaio januari",
    "february februar février febrero fevereiro febbraio februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
)
MONTHS = {
    spelling: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4])
    if spelling != "jui"
}

_NUMBER = re.compile(
    rf"[-+−(]?\s*{CURRENCY}?\s*[-+−]?(\d[\d.,'’\s]*|[.,]\d+)(e[-+]?\d+)?\s*(%|{CURRENCY})?[-)]?"
    r"|[-+]?inf(inity)?",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"\d{1,4}([-/.] ?)\d{1,2}\1\d{1,4}([ T,.].*)?|\d{4}[-/]\d{1,2}|\d{1,2}[-/]\d{4}|\d{8}[ T]\d.*"
    r"|(fy ?)?\d{4}[-/ ]?[qmw] ?\d{1,2}|\d{4}-w\d\d-\d|[qw]\d{1,2}[-/ ']+(\d\d){1,2}|\dq ?\d{2,4}"
    r"|\d{4} ?[年년] ?\d.*|fy ?\d{4}",
    re.IGNORECASE,
)
TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?", re.IGNORECASE)
_FILLER = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|de|at|[ap]m|utc|gmt|t|z")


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
    text = cell.strip().casefold()
    if text in MISSING:
        return Kind.EMPTY
    if len(text) > 70:
        return Kind.TEXT
    if _DATE.fullmatch(text) and not re.fullmatch(r"\d{1,3}\.\d{3}\.\d{3}.*", text):
        return Kind.DATE
    if _NUMBER.fullmatch(text):
        return Kind.NUMBER
    words = date_words(text)
    spelled = len(words) == 1 and words[0] in MONTHS and re.search(r"\d\d", text)
    return Kind.DATE if spelled or (not words and _DATE.search(text)) else Kind.TEXT


def date_words(text: str) -> list[str]:
    """The words of a lower-case date, less weekdays and the like."""
    return [word for word in re.findall(r"[^\W\d_]+", text) if not _FILLER.fullmatch(word)]


def main_kind(cells: Iterable[str]) -> Kind:
    """The kind of most of the cells that hold something."""
    counts = Counter(map(kind_of, cells))
    figures = counts[Kind.NUMBER] + counts[Kind.DATE]
    if counts[Kind.TEXT] > figures:
        return Kind.TEXT
    if not figures:
        return Kind.EMPTY
    return Kind.DATE if counts[Kind.DATE] >= counts[Kind.NUMBER] else Kind.NUMBER
