"""What words in headers and labels suggest. All are in the form that `plain` gives."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache


@lru_cache(maxsize=2**14)
def plain(name: str) -> str:
    """A name in lower case and without accents, as words with one space between them."""
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", bare))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold().replace("\u0131", "i")))


def _words(text: str) -> frozenset[str]:
    return frozenset(plain(text).split())


YEAR = _words("year yr yyyy fy jahr année año anno jaar år rok год 年")
QUARTER = _words("quarter qtr quartal kwartaal kvartal trimestre trim 季度")
MONTH = _words("month mnth mth mo monat mois mes mese maand månad måned 月")
WEEK = _words("week wk woche kw cw semaine semana settimana vecka uke uge")
DAY = _words("day dy tag jour día giorno dag 日")
HOUR = _words("hour hr hh stunde heure hora uur")
MINUTE = _words("minute")
CLOCK = HOUR | MINUTE | {"time"}
DATE = _words("ds date datetime timestamp time datum dato fecha zeit zeitstempel dt epoch ts")
COUNTER = _words("step idx")
STEP = COUNTER | _words("t period periode")
TIME = DATE | STEP | YEAR | QUARTER | MONTH | WEEK | DAY | HOUR
UPDATED = _words("update updated modified refreshed loaded extracted published released")
DURATION = _words("duration avg average opening")
START, END = _words("start from begin von début desde van"), _words("end to bis fin hasta tot")

# How many a year has of what a word or letter names; 0 where only counting them can tell.
PERIODS_A_YEAR = {
    **dict.fromkeys(("p", "s", "period"), 0),
    **dict.fromkeys(("h", "half"), 2),
    **dict.fromkeys(("q", "t", "k", *QUARTER), 4),
    **dict.fromkeys(("m", "mm", *MONTH), 12),
    **dict.fromkeys(("w", *WEEK), 53),
    "doy": 366,
}

# English, German, French, Spanish, Portuguese, Italian, Dutch, Scandinavian, Polish, Turkish and
# Russian.
_MONTH_NAMES = (
    "january januar jänner janvier enero janeiro gennaio januari styczeń ocak январь",
    "february februar février febrero fevereiro febbraio februari luty şubat февраль",
    "march märz mrz mars marzo março maart mrt marts marzec mart март",
    "april avril abril aprile kwiecień nisan апрель",
    "may mai mayo maio maggio mei maj mayis май",
    "june juni juin junio junho giugno czerwiec haziran июнь",
    "july juli juillet julio julho luglio lipiec temmuz июль",
    "august août agosto augustus augusti sierpień ağustos август",
    "september septembre septiembre setembro settembre wrzesień eylül сентябрь",
    "october oktober octobre octubre outubro ottobre październik ekim октябрь",
    "november novembre noviembre novembro listopad kasim ноябрь",
    "december dezember décembre diciembre dezembro dicembre desember grudzień aralik декабрь",
)
_SPELLINGS = {
    (name[:letters], month)
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in _words(names)
    for letters in (3, 4, None)
}
_MEANINGS = Counter(spelling for spelling, _ in _SPELLINGS)
MONTHS = {spelling: month for spelling, month in _SPELLINGS if _MEANINGS[spelling] == 1}

TARGET = _words("y target value values")
KEY = _words(
    "id code key sku ean upc item product article artikel material part store shop outlet branch "
    "filiale warehouse account dept department region country city site location station sensor "
    "meter device customer series entity ticker symbol name"
)
NUMBERING = _words("id no nr nbr num number")
# What pandas, R or a blank header calls the row index.
ROW_NUMBER = frozenset({"column 1", "unnamed 0", "unnamed 0 1", "index", "level 0", "rownames", ""})
# An order's number tells rows apart, but never series.
RECEIPT = _words("order invoice transaction receipt row line record")
TOTAL = _words(
    "total totals subtotal sum ytd average summe gesamt insgesamt ergebnis totaal totale"
)

# What adds up over a period, and so is zero in one where nothing happened.
TAKINGS = _words("sales revenue amount turnover units qty quantity demand umsatz ventes ventas")
RESULT = TAKINGS | _words("actual actuals achieved result orders profit visits visitors users")
# Columns that differ in these words hold different quantities, and so are not one kind of series.
QUANTITY = TAKINGS | _words(
    "open high low close volume price cost profit count cnt orders visits visitors customers users "
    "sessions views clicks impressions load temp temperature humidity hum rain wind pressure promo "
    "promotion discount holiday weekday spend stock balance"
)
HEADING = QUANTITY | TARGET | {"cdid"}  # the ONS's row of names, among its rows of notes


def suggests(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(plain(name).split())


def is_named(name: str, words: frozenset[str]) -> bool:
    """Whether a name is one of the words, perhaps as 'Fiscal year', 'Week no' or 'Hour ending'."""
    after = r" (no|nr|num|number|name|ending|beginning|of (?!(the )?week).+)$"
    return re.sub(rf"^(fiscal|financial|calendar|iso) |{after}", "", plain(name)) in words


def is_only_time(name: str) -> bool:
    """Whether a name has no other words than 'Date + hour (YYYYMMDDHH)' or 'Nth day' have."""
    words = set(plain(name.partition("(")[0]).split())
    return bool(words & TIME) and words <= TIME | {"nth", "iso", "of", "and", "minute", "index"}


def is_key(name: str) -> bool:
    """Whether a name, such as 'Store ID', can hardly be anything but an id."""
    words = set(plain(name).split())
    return bool(words & KEY) and words <= KEY | NUMBERING | {"unique"}


def is_total(label: str) -> bool:
    return suggests(label, TOTAL)
