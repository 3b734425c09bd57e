"""Tables whose columns are periods: one row a series, or a grid such as years by months."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from forecast_bench.errors import InputError
from forecast_bench.reading import vocabulary
from forecast_bench.reading.layout.keys import Key, read_key
from forecast_bench.reading.layout.margins import without_footer, without_last_total, without_totals
from forecast_bench.reading.layout.observations import Observations
from forecast_bench.reading.layout.roles import Kinds, holding, named_column
from forecast_bench.reading.layout.stacking import Given, key_notes, series_of, stacked, without
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.parse.cells import (
    PACKED_DATE,
    TIME_OF_DAY,
    Kind,
    kind_of,
    part_of_year,
    period_of,
    without_remark,
    year_of,
)
from forecast_bench.reading.parse.periods import of_one_length, short_months, unwrapped
from forecast_bench.reading.parse.times import counted_times, read_times
from forecast_bench.reading.table import Codes, RawTable, as_text, combine, encode, filled_down
from forecast_bench.reading.vocabulary import plain
from forecast_bench.wording import quoted

_PREFIX = r"^[^\W\d_]+[ _]?(?=.*(19|20)\d\d)|^X(?=\d+\.)"  # R puts an X before a digit
_NUMBERED = re.compile(r"(.*?)(\d+)")
_HOUR = re.compile(rf"(?:h|he|{'|'.join(vocabulary.HOUR)}) ?(\d\d?)|(\d\d? ?[ap]m)")


def observe_pivot(
    table: RawTable, kinds: Kinds, given: Given, options: ReadOptions
) -> Observations | None:
    """None if the table is no such thing."""
    if grid := _grid_columns(table, kinds, given):
        return _observe_grid(table, *grid, kinds, given, options)
    periods = _period_columns(table, kinds, given, options)
    return _observe_rows(table, periods, kinds, given, options) if periods else None


def _grid_columns(table: RawTable, kinds: Kinds, given: Given) -> tuple[str, list[str]] | None:
    """The column with one part of the time, and the columns named by the other part."""
    years = [n for n in table.columns if (year_of(time_in(n) or "") or 0) >= 1700]  # not shop 1001
    slots = [name for name in table.columns if TIME_OF_DAY.fullmatch(name)]
    slots = slots or _hours(list(table.columns))
    names = given["time"] or [name for name in kinds if not vocabulary.is_key(name)]
    dates = holding(table, names, lambda cell: kind_of(cell) is Kind.DATE and not year_of(cell))
    if dates:
        return (dates[0], slots) if len(slots) > 3 else None
    parts = _parts_of_a_year(list(table.columns)[:80])
    if parts and (down := holding(table, [n for n in names if n not in parts], year_of)):
        return down[0], parts
    words = vocabulary.QUARTER | vocabulary.MONTH | vocabulary.WEEK
    down = holding(table, names, part_of_year) or named_column(kinds, words)
    vague = [name for name in names[:1] if plain(name) in vocabulary.ROW_NUMBER | vocabulary.TIME]
    down = down or tuple(n for n in vague if table.sample(n) == list(map(str, range(1, 13))))
    return (down[0], years) if down and len(years) > 1 else None


def _parts_of_a_year(names: Sequence[str]) -> list[str]:
    """The names that make up a whole year: of months, or of numbered halves, quarters or weeks."""
    groups = defaultdict(list)
    for name in names:
        if (period := period_of(f"2000 {part_of_year(name) or name}")) and period.year == 2000:
            groups[period.a_year].append(name)
    whole = {2: (2,), 4: (4,), 12: (12,), 53: (52, 53), None: (12,)}
    fitting = (parts for a_year, parts in groups.items() if len(parts) in whole.get(a_year, ()))
    return max(fitting, key=len, default=[])


def _hours(names: Sequence[str]) -> list[str]:
    """The names of a day's hours, such as 'Hour 1', H1 or '1 AM'."""
    hours = [name for name in names if _HOUR.fullmatch(plain(name))]
    return hours if len(hours) == 24 else []


@lru_cache(maxsize=2**14)
def time_in(name: str) -> str | None:
    """The time that a column is named after, perhaps behind a word: 'Sales Jan 2024', Y2024."""
    bare = without_remark(name)
    for text in (bare, re.sub(_PREFIX, "", bare).replace("_", " ")):
        dated = kind_of(text) is Kind.DATE or PACKED_DATE.fullmatch(text)
        if dated or year_of(text) or period_of(text):
            return text
    return None


def _hour_in(name: str) -> str:
    hour = _HOUR.fullmatch(plain(name))
    return (hour[1] or re.sub(r"(\d+)", r"\1:00", hour[2])) if hour else name


def _period_columns(table: RawTable, kinds: Kinds, given: Given, options: ReadOptions) -> list[str]:
    declared = options.layout == "rows"
    numbers = [name for name, kind in kinds.items() if kind is Kind.NUMBER]
    taken = {name for names in given.values() for name in names}
    free = [n for n in table.columns if kinds.get(n, Kind.NUMBER) is Kind.NUMBER and n not in taken]
    dating = [n for n, kind in kinds.items() if kind is Kind.DATE or plain(n) in vocabulary.TIME]
    # In a table turned on its side, 'Year' heads the names of the series.
    dating = [n for n in dating if holding(table, [n], lambda cell: not _is_name(cell))]
    timed = given["time"] or dating
    # A time comes first unless it is a detail of each series, such as its launch.
    named = given["id"] or Kind.TEXT in kinds.values() or any(map(vocabulary.is_key, kinds))
    leads = next(iter(table.columns)) in timed and not named
    undated = (kind_of(name) is not Kind.DATE or year_of(name) for name in free)
    if timed and not declared and (leads or all(undated)):
        return []
    times = {name: time for name in table.columns if name not in taken and (time := time_in(name))}
    if not times and short_months(free, ""):
        return free
    alike = set(of_one_length(list(times.values()), options.freq))  # the longer ones are totals
    dates = [name for name, time in times.items() if time in alike]
    if len(dates) >= 2 and len(times) * 2 > len(numbers):
        return dates
    numbered = [match for name in free if (match := _NUMBERED.fullmatch(name))]
    stems = Counter(match[1] for match in numbered)
    stem = max(stems, key=stems.__getitem__, default="")
    if stems[stem] >= max(3, len(numbered) / 4):
        run = [match for match in numbered if match[1] == stem]
        steps = unwrapped(np.array([int(match[2]) for match in run]))
        if declared or (not timed and _rows_are_named(table, kinds, given)):
            return [run[place][0] for place in np.argsort(steps, kind="stable")]
    if declared and not numbers:
        raise table.fault("--layout rows needs columns of numbers, and there are none.")
    return free if declared else []


def _is_name(cell: str) -> bool:
    return not (re.search(r"\d", cell) or part_of_year(cell))


def _rows_are_named(table: RawTable, kinds: Kinds, given: Given) -> bool:
    names = given["id"] or [
        name
        for name, kind in kinds.items()
        if kind is Kind.TEXT or (vocabulary.is_key(name) and not _NUMBERED.fullmatch(name))
    ]
    codes = [read_key(table, name).codes for name in names]
    return bool(codes and combine(codes).max() + 1 >= 0.9 * len(table))


def _row_keys(
    table: RawTable, kinds: Kinds, given: Given, options: ReadOptions, times: Codes
) -> dict[str, Key]:
    """The first label that tells the rows apart, else all that vary."""
    if options.id is not None:
        return {name: read_key(table, name) for name in given["id"]}
    labels = {
        name: read_key(table, name)
        for name, kind in kinds.items()
        if kind is Kind.TEXT or vocabulary.suggests(name, vocabulary.KEY) or len(kinds) == 1
    }
    for name, key in labels.items():
        if combine([times, key.codes]).max() + 1 == len(table):
            return {name: key}
    return {name: _with_blank(key) for name, key in labels.items() if len(key.labels) > 1}


def _with_blank(key: Key) -> Key:
    """One part of a key may be empty, as the province is for a whole country."""
    if key.codes.min() >= 0:
        return key
    return Key(*encode(pd.Series(np.append(key.labels.to_numpy(object), "")[key.codes])))


def _observe_rows(
    table: RawTable, periods: Sequence[str], kinds: Kinds, given: Given, options: ReadOptions
) -> Observations:
    if given["known"] or given["past"] or given["time"] or given["target"]:
        raise table.fault(
            "each row is a series, so --time, --target, --known and --past have no column to name; "
            "drop them, or give --layout long."
        )
    kinds = without(kinds, periods)
    table = without_last_total(
        without_footer(table, periods), list(kinds), periods, options.decimal
    )
    table = filled_down(table, list(kinds)[:1])
    keys = _row_keys(table, kinds, given, options, np.zeros(len(table), dtype=np.int32))
    notes = ("a series a row", *key_notes(keys, kinds))
    options = replace(options, layout="rows", id=options.id or tuple(keys) or options.id)
    if not keys and options.id is None:
        keys = {"row": Key(*encode(pd.Series(np.asarray(table.rows))))}
    labels, series = series_of(table, keys)
    header = [time_in(name) or name for name in periods]
    if short_months(header, "") or all(kind_of(n).is_figure or period_of(n) for n in header):
        cells = {"header": as_text(pd.Series(header))}
        try:
            times = read_times(
                RawTable(table.source, cells, range(len(periods))), ["header"], options
            )
        except InputError as error:
            raise InputError(re.sub(r"row \d+, column 'header'", "header", str(error))) from None
    else:
        times = counted_times(np.arange(len(periods)))
    times = replace(times, codes=np.repeat(times.codes, len(table)))
    series = np.tile(series, len(periods))
    return stacked(table, periods, labels, series, times, given, options, notes)


def _observe_grid(
    table: RawTable,
    down: str,
    across: Sequence[str],
    kinds: Kinds,
    given: Given,
    options: ReadOptions,
) -> Observations:
    hourly = _hours(across)
    header = [_hour_in(name) if hourly else time_in(name) or name for name in across]
    years_across = year_of(header[0]) is not None
    table = without_totals(without_footer(table, across if years_across else [down]), down)
    codes = encode(table.columns[down])[0]
    texts = {n: kind for n, kind in kinds.items() if n != down and n not in across}
    keys = _row_keys(table, texts if codes.max() + 1 < len(table) else {}, given, options, codes)
    labels, series = series_of(table, keys)
    # The cells in order of time, which is what shows a fiscal year.
    places = np.arange(len(across) * len(table)).reshape(len(across), -1)
    order = places.ravel() if years_across else places.T.ravel()
    columns, rows = np.divmod(order, len(table))
    parts = {down: table.columns[down].iloc[rows], "header": pd.Series(header).iloc[columns]}
    names = ["header", down] if years_across else [down, "header"]
    times = read_times(RawTable(table.source, parts, np.asarray(table.rows)[rows]), names, options)
    times = replace(times, codes=times.codes[np.argsort(order)])
    notes = (f"time {quoted(down)} and the header", *key_notes(keys, texts))
    series = np.tile(series, len(across))
    options = replace(options, layout="rows", time=(down,), id=options.id or tuple(keys))
    return stacked(table, across, labels, series, times, given, options, notes)
