"""What column names suggest. All are in the form that `plain` gives."""

from forecast_bench.data.table import plain


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


YEAR = _words("year yr jahr année annee año ano anno jaar")
QUARTER = _words("quarter qtr quartal trimestre")
MONTH = _words("month mnth mo monat mois mes mês mese maand")
WEEK = _words("week wk woche kw semaine semana")
DAY = _words("day tag jour día dia giorno dag")
HOUR = _words("hour hr stunde heure hora")
MINUTE = _words("minute")
DATE = _words("ds date datetime timestamp time datum fecha zeit zeitstempel dt epoch ts")
STEP = _words("t step period idx")
TIME = DATE | STEP | YEAR | QUARTER | MONTH | WEEK | DAY | HOUR

TARGET = _words("y target value values")
KEY = _words(
    "id code key sku item product article part store shop outlet branch dept department region "
    "country city site location station sensor meter device customer series entity ticker symbol "
    "name"
)
NUMBERING = _words("id no nr nbr num number")
# An order's number tells rows apart, but never series.
RECEIPT = _words("order invoice transaction receipt row line record")
TOTAL = _words("total totals sum summe gesamt totaal totale")

# Columns that differ in these words hold different quantities, and so are not one kind of series.
QUANTITY = _words(
    "open high low close volume price sales revenue cost profit units qty quantity amount count "
    "cnt demand orders visits visitors customers load temp temperature humidity hum rain wind "
    "pressure promo promotion discount holiday weekday spend stock"
)


def suggests(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(plain(name).split())


def is_key(name: str) -> bool:
    """Whether a name, such as 'Store ID', can hardly be anything but an id."""
    words = set(plain(name).split())
    return bool(words & KEY) and words <= KEY | NUMBERING


def is_row_number(name: str) -> bool:
    """Whether a name is what pandas, R or a blank header gives to the row index."""
    return plain(name) in ("column 1", "unnamed 0", "index", "level 0", "rownames", "")
