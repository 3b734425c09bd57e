"""Dates and times from text, in one format for the whole column."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecast_bench.arrays import Bools, Floats, Ints, Stamps
from forecast_bench.reading.parse.cells import date_words, full_year
from forecast_bench.reading.vocabulary import MONTHS, is_total

_TIME = (
    r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>[ap]m)?\s*(?P<zone>z|utc|gmt)?\s*(?:(?P<sign>[-+])(?P<east>\d\d?):?(?P<rest>\d\d)?)?"
)
_STAMP = rf"(?s)^(?P<date>.*?)(?:(?:^|[t\s,_]+){_TIME})?$"
_REWRITES = (
    ("[\u00a0\u202f]", " "),
    (r"(\d{4}):(\d\d:\d\d:\d\d)", r"\1 \2"),  # as web servers and SAS join them
    (r"(?:上午|오전) ?(\d[\d:]+)$", r"\1 am"),
    (r"(?:下午|오후) ?(\d[\d:]+)$", r"\1 pm"),
    (r"([-+]\d{4}) [a-z]{3,4}$", r"\1"),  # an offset says more than its name
    (r"(\d{4}.*) (?:-|–|to) .*\d|^(\d{4}-\d\d-.*)/\d{4}-.*", r"\1\2"),  # a span, by its start
    (r"^(\d\d?:\d\d) ?[-–] ?\d\d?:\d\d$", r"\1"),
    (r"^(\d{8})[ t](\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4"),
    (r"^(.* \d\d?) (\d\d:\d\d:\d\d.*) (\d{4})$", r"\1 \3 \2"),  # the year last, as C writes it
    (r"(\d ?[ap])\.\s?m\.$", r"\1m"),
    (r"(\d\d \d\d?)\.(\d\d)\.(\d\d(?:\.\d+)?(?: [ap]m)?)$", r"\1:\2:\3"),
    (r"(\d{4}.* \d\d?)[.h](\d\d)$", r"\1:\2"),
    (r"( \d\d?) ?([ap]m)$", r"\1:00 \2"),
    (r"(:\d\d) bst$", r"\1+01:00"),  # its winter rows say GMT, which is an offset
    (r"(:\d\d(?: ?[ap]m)?) (?:[a-fh-z][a-z]{1,2}t|uhr)$", r"\1"),  # CET and the like: local time
)
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class CellError(Exception):
    """What is wrong with the cell at `place`, to follow its quoted text."""

    def __init__(self, place: int | np.integer, cause: str) -> None:
        self.place, self.cause = int(place), cause


def parse_stamps(
    cells: pa.Array, order: str | None
) -> tuple[Stamps, Ints | None, str | None, str | None]:
    """The stamps as on the wall, any offsets in minutes east of UTC, the order, and a note."""
    try:
        return cells.cast(pa.timestamp("us")).to_numpy(), None, None, None
    except pa.ArrowInvalid:
        pass  # not plain ISO 8601
    parts = _split(cells)
    dates = pc.dictionary_encode(parts.field("date"))
    codes = dates.indices.to_numpy()
    within = _time_of_day(parts)
    try:
        days, order, note = _parse_days(
            dates.dictionary.to_pylist(), order, lambda days: _unevenness(days[codes] + within)
        )
    except CellError as error:
        raise CellError(np.argmax(codes == error.place), error.cause) from None
    return days[codes] + within, _offsets(parts), order, note


def parse_times_of_day(cells: pa.Array) -> Stamps:
    parts = _split(cells)
    if (place := pc.index(pc.equal(parts.field("date"), ""), False).as_py()) >= 0:
        raise CellError(place, "is no time of day; write it like 14:30.")
    return _time_of_day(parts)


def _split(cells: pa.Array) -> pa.StructArray:
    text = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    sample = text[:: len(text) // 100 + 1]
    for pattern, replacement in _REWRITES:
        if pc.any(pc.match_substring_regex(sample, pattern)).as_py():
            text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.extract_regex(text, _STAMP)


def _field(parts: pa.StructArray, name: str) -> Floats:
    text = pc.replace_substring(parts.field(name), ",", ".")
    return np.asarray(pc.if_else(pc.equal(text, ""), "0", text).cast(pa.float64()))


def _has(parts: pa.StructArray, name: str, text: str) -> Bools:
    return np.asarray(pc.equal(parts.field(name), text))


def _time_of_day(parts: pa.StructArray) -> Stamps:
    hour, minute, second = (_field(parts, name) for name in ("hour", "minute", "second"))
    hour = np.where(_has(parts, "half", ""), hour, hour % 12 + 12 * _has(parts, "half", "pm"))
    seconds = hour * 3600 + minute * 60 + second
    if (wrong := (seconds > 86_400) | (minute >= 60) | (second >= 61)).any():
        raise CellError(wrong.argmax(), "has no such time of day; correct it.")
    return np.rint(seconds * 1e6).astype("timedelta64[us]")


def _offsets(parts: pa.StructArray) -> Ints | None:
    local = _has(parts, "zone", "") & _has(parts, "sign", "")
    if local.all():
        return None
    if local.any():
        odd = local if local.mean() <= 0.5 else ~local
        raise CellError(
            odd.argmax(), "differs from the others in giving a UTC offset; make them alike."
        )
    minutes = (_field(parts, "east") * 60 + _field(parts, "rest")).astype(np.int64)
    if (wrong := minutes > 14 * 60).any():
        raise CellError(wrong.argmax(), "has no such UTC offset; correct it.")
    return np.where(_has(parts, "sign", "-"), -minutes, minutes)


def _parse_days(
    texts: Sequence[str], order: str | None, unevenness: Callable[[Stamps], float]
) -> tuple[Stamps, str | None, str | None]:
    """Try each order of day, month and year on all the dates, and keep the one that fits."""
    texts = [unicodedata.normalize("NFKC", text) for text in texts]
    readings = {
        name: np.array([_day(text, name) for text in texts], dtype="datetime64[D]")
        for name in ([order] if order else ORDERS)
    }
    faults = {name: np.isnat(days) for name, days in readings.items()}
    valid = {name: days for name, days in readings.items() if not faults[name].any()}
    if not valid:
        best = min(faults, key=lambda name: faults[name].sum())
        like = texts[faults[best].argmin()]
        mend = "write it like 2024-01-31" if faults[best].all() else f"write it like {like!r}"
        raise CellError(faults[best].argmax(), f"is not a date; {mend}, or remove the row.")
    first = next(iter(valid.values()))
    if len(valid) == len(ORDERS) and all((days == first).all() for days in valid.values()):
        _check_years(texts, first)
        return first.astype("datetime64[us]"), None, None
    chosen = _likeliest(valid, texts, unevenness)
    if (corrected := _unswapped(texts, valid[chosen])) is not None:
        return corrected, chosen, "day and month put back where a spreadsheet swapped them"
    return (
        valid[chosen].astype("datetime64[us]"),
        chosen,
        None if order else f"dates {ORDERS[chosen]}",
    )


def _unswapped(texts: Sequence[str], days: Stamps) -> Stamps | None:
    """A spreadsheet of another locale converts only the days up to the 12th, and wrongly."""
    converted = np.array([re.match(r"\d{4}-", text) is not None for text in texts])
    early = (days - days.astype("datetime64[M]")).astype(np.int64) < 12
    if not converted.any() or (converted != early).any():
        return None
    corrected = days.astype("datetime64[us]")
    corrected[converted] = [
        day.replace(month=day.day, day=day.month) for day in days[early].tolist()
    ]
    travel = [np.abs(np.diff(one)).sum() for one in (corrected, days)]
    return corrected if travel[0] < travel[1] else None


def _likeliest(
    readings: dict[str, Stamps], texts: Sequence[str], unevenness: Callable[[Stamps], float]
) -> str:
    """The order whose stamps are by far the most evenly spaced."""
    if len(readings) == 1:
        return next(iter(readings))
    scores = {name: unevenness(days) for name, days in readings.items()}
    best, *rivals = (name for name in readings if scores[name] <= 2.5 * min(scores.values()))
    dotted = re.search(r"\d\. ?\d\d?\. ?\d\d", texts[0])
    for rival in rivals:
        # A month seldom comes first with dots, and a short year only with dashes, as in 24-01-31.
        # Yet 24/01/30 and 24/01/31 are as likely two days as the 24th of two Januaries.
        yearly = np.ptp(readings[best]) > 20 * np.ptp(readings[rival])
        yearly = yearly and not _on_edges(readings[best])
        starts = _on_edges(readings[rival]) and not _on_edges(readings[best])  # as in 24/01/01
        short = yearly or starts or re.fullmatch(r"\d\d-\d\d-\d\d", texts[0])
        likely = short if rival == "ymd" else not dotted
        if likely and (differ := readings[best] != readings[rival]).any():
            raise CellError(
                differ.argmax(),
                f"may be written {ORDERS[best]} or {ORDERS[rival]}; "
                f"give --date-order {best} or --date-order {rival}.",
            )
    return best


def _on_edges(days: Stamps) -> bool:
    """Whether all are the first or the last days of months."""
    return bool(((days - 1).astype("datetime64[M]") != (days + 1).astype("datetime64[M]")).all())


def _unevenness(stamps: Stamps) -> float:
    """The longest gap over a short one. Days taken for years make even the median gap long."""
    gaps = np.diff(np.sort(stamps.view(np.int64)))
    gaps = gaps[gaps > 0]
    return float(gaps.max() / np.quantile(gaps, 0.1, method="lower")) if len(gaps) else 1.0


def _check_years(texts: Sequence[str], days: Stamps) -> None:
    """'Jan 20' is January 2020 among months, but a day with no year among days."""
    yearless = all(re.fullmatch(r"\D+\d\d|\d\d\D+", text) for text in texts)
    months = days.astype("datetime64[M]").astype(np.int64) % 12
    if yearless and len(days) > 2 and (np.diff(months) == 0).mean() > 0.5:
        raise CellError(0, "has no year; write it like 2024-01-31.")


def _day(text: str, order: str) -> datetime.date | None:
    try:
        return _calendar_day(text, order)
    except (ValueError, KeyError, OverflowError):
        return None


def _calendar_day(text: str, order: str) -> datetime.date:
    if week := re.fullmatch(r"(\d{4})-w(\d\d)-(\d)", text):
        return datetime.date.fromisocalendar(*map(int, week.groups()))
    numbers, words = re.findall(r"\d+", text), date_words(text)
    # Before a whole date, words are a weekday in some language, or such as 'week of'.
    lead = [] if is_total(text) else date_words(re.split(r"\d", text)[0])
    words = words[-1:] if len(numbers) == 2 and len(words) <= len(lead) + 1 else words
    if len(numbers) != 3 and words:
        (word,) = words
        if len(numbers) == 1:
            return datetime.date(full_year(numbers[0]), MONTHS[word], 1)
        day, year = numbers
        if len(day) == 4 or (order == "ymd" and len(year) == 2 and text[0].isdigit()):
            day, year = year, day
        return datetime.date(full_year(year), MONTHS[word], int(day))
    if words != lead:
        raise ValueError(text)
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    fields = dict(zip("ymd" if numbers and len(numbers[0]) == 4 else order, numbers, strict=True))
    return datetime.date(full_year(fields["y"]), int(fields["m"]), int(fields["d"]))
