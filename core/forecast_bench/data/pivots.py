"""Tables whose columns are periods: one row a series, or one row a year."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forecast_bench.data import vocabulary
from forecast_bench.data.cells import MONTHS, Kind, kind_of
from forecast_bench.data.keys import Key, read_key
from forecast_bench.data.observations import Observations
from forecast_bench.data.options import ReadOptions
from forecast_bench.data.roles import Kinds
from forecast_bench.data.stacking import Given, series_of, stacked, unused, without, without_footer
from forecast_bench.data.table import Codes, Table, as_text, combine, plain
from forecast_bench.data.times import Times, counted_times, read_times
from forecast_bench.data.wording import listed, quoted
from forecast_bench.errors import InputError

_YEAR = re.compile(r"[12]\d{3}")
_NUMBERED = re.compile(r"(.*?)(\d+)")


def observe_pivot(
    table: Table, kinds: Kinds, given: Given, options: ReadOptions
) -> Observations | None:
    """None if the table is no such thing."""
    months = [name for name in table.columns if plain(name) in MONTHS]
    if sorted(MONTHS[plain(name)] for name in months) == list(range(1, 13)):
        for name in given["time"] or without(kinds, months):
            if np.mean([bool(_YEAR.fullmatch(cell)) for cell in table.sample(name)]) > 0.5:
                return _observe_years(table, name, months, kinds, given, options)
    periods = _period_columns(table, kinds, given, declared=options.layout == "rows")
    return _observe_rows(table, periods, kinds, given, options) if periods else None


def _period_columns(table: Table, kinds: Kinds, given: Given, declared: bool) -> list[str]:
    numbers = [name for name, kind in kinds.items() if kind is Kind.NUMBER]
    taken = {name for names in given.values() for name in names}
    free = [n for n in table.columns if kinds.get(n, Kind.NUMBER) is Kind.NUMBER and n not in taken]
    dates = [name for name in free if kind_of(name) is Kind.DATE]
    timed = given["time"] or any(
        kind is Kind.DATE or plain(name) in vocabulary.TIME for name, kind in kinds.items()
    )
    if timed and not declared and not dates:
        return []
    dates = dates or [name for name in free if _YEAR.fullmatch(name)]
    if len(dates) >= 2 and len(dates) * 2 > len(numbers):
        return dates
    numbered = [match for name in free if (match := _NUMBERED.fullmatch(name))]
    stems = Counter(match[1] for match in numbered)
    stem = max(stems, key=stems.__getitem__, default="")
    if stems[stem] >= 3:
        steps = sorted((int(match[2]), match[0]) for match in numbered if match[1] == stem)
        if declared or (not timed and _rows_are_named(table, kinds, given)):
            return [name for _, name in steps]
    if declared and not numbers:
        raise table.fault("--layout rows needs columns of numbers, and there are none.")
    return free if declared else []


def _rows_are_named(table: Table, kinds: Kinds, given: Given) -> bool:
    names = given["id"] or [
        name
        for name, kind in kinds.items()
        if kind is Kind.TEXT or (vocabulary.is_key(name) and not _NUMBERED.fullmatch(name))
    ]
    if not names:
        return False
    return (
        int(combine([read_key(table, name).codes for name in names]).max()) + 1 >= len(table) * 0.9
    )


def _row_keys(
    table: Table, kinds: Kinds, given: Given, options: ReadOptions, times: Codes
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
    return {name: key for name, key in labels.items() if len(key.labels) > 1}


def _without_total(table: Table, kinds: Kinds) -> Table:
    cells = (str(table.columns[name].iloc[-1]) for name, kind in kinds.items() if kind is Kind.TEXT)
    if len(table) > 2 and any(
        plain(cell).removeprefix("grand ") in vocabulary.TOTAL for cell in cells
    ):
        note = f"skipped the totals in row {table.rows[-1]}"
        return replace(table.head(len(table) - 1), notes=(*table.notes, note))
    return table


def _observe_rows(
    table: Table, periods: Sequence[str], kinds: Kinds, given: Given, options: ReadOptions
) -> Observations:
    if given["known"] or given["past"] or given["time"] or given["target"]:
        raise table.fault(
            "each row is a series, so --time, --target, --known and --past have no column to name; "
            "drop them, or give --layout long."
        )
    kinds = without(kinds, periods)
    table = _without_total(without_footer(table, periods), kinds)
    keys = _row_keys(table, kinds, given, options, np.zeros(len(table), dtype=np.int32))
    notes = ("a series a row", *([f"id {listed(list(keys))}"] if keys else []))
    if not keys and options.id is None:
        keys = {
            "row": Key(np.arange(len(table), dtype=np.int32), pd.Series(np.asarray(table.rows)))
        }
    labels, series = series_of(table, keys)
    if all(kind_of(name).is_figure for name in periods):
        cells = {"header": as_text(pd.Series(periods))}
        try:
            times = read_times(Table(table.source, cells, range(len(periods))), ["header"], options)
        except InputError as error:
            raise InputError(re.sub(r"row \d+, column 'header'", "header", str(error))) from None
    else:
        times = counted_times(np.arange(len(periods)))
    notes += unused(without(kinds, list(keys)))
    times = replace(times, codes=np.repeat(times.codes, len(table)))
    series = np.tile(series, len(periods))
    return stacked(table, periods, labels, series, times, given, options, notes)


def _observe_years(
    table: Table, year: str, months: Sequence[str], kinds: Kinds, given: Given, options: ReadOptions
) -> Observations:
    table = without_footer(table, [year])
    years = read_times(table, [year], options)
    texts = {name: kind for name, kind in kinds.items() if kind is Kind.TEXT}
    repeated = len(years.stamps) < len(table)
    keys = _row_keys(table, texts if repeated else {}, given, options, years.codes)
    labels, series = series_of(table, keys)
    places = np.array([MONTHS[plain(name)] - 1 for name in months])[:, None]
    firsts = years.stamps if years.stamps.dtype.kind == "M" else years.stamps - 1970
    stamps = (firsts.astype("datetime64[Y]").astype("datetime64[M]") + places).astype(
        "datetime64[us]"
    )
    codes = np.arange(12, dtype=np.int32)[:, None] * len(years.stamps) + years.codes
    times = Times(codes.ravel(), stamps.ravel())
    notes = (f"a year a row, in {quoted(year)}", *([f"id {listed(list(keys))}"] if keys else []))
    notes += unused(without(kinds, [year, *months, *keys]))
    return stacked(table, months, labels, np.tile(series, 12), times, given, options, notes)
