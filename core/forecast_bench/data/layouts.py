"""From a table to observations: long, one column a series, or one row a series."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forecast_bench.data import vocabulary
from forecast_bench.data.cells import MONTHS, Kind, kind_of
from forecast_bench.data.numbers import column_kind, read_numbers
from forecast_bench.data.observations import Covariate, Observations
from forecast_bench.data.options import ReadOptions, as_names
from forecast_bench.data.roles import (
    Key,
    Kinds,
    find_keys,
    find_targets,
    find_time,
    month_columns,
    read_key,
)
from forecast_bench.data.table import Codes, Column, Table, as_text, combine, first_places, plain
from forecast_bench.data.times import Times, counted_times, read_times
from forecast_bench.data.wording import counted, listed, quoted
from forecast_bench.errors import notices

_ROLES = ("time", "target", "id", "known", "past", "static")
_FOOTER_ROWS = 50
Given = Mapping[str, tuple[str, ...]]  # the columns that the user named, by role


def observe(table: Table, options: ReadOptions) -> Observations:
    if not len(table):
        raise table.fault("there are no rows of data; check the export.")
    given = _given_columns(table, options)
    taken = {name for names in given.values() for name in names}
    kinds = {name: column_kind(table, name) for name in table.columns if name not in taken}
    kinds = {name: kind for name, kind in kinds.items() if kind is not Kind.EMPTY}
    if options.layout == "rows" or not (options.layout or given["target"]):
        if (months := month_columns(kinds)) and (year := _year_column(table, kinds, given)):
            return _observe_years(table, year, months, kinds, given, options)
        if periods := _period_columns(table, kinds, given, options.layout == "rows"):
            return _observe_rows(table, periods, kinds, given, options)
    return _observe_columns(table, kinds, given, options)


def _given_columns(table: Table, options: ReadOptions) -> Given:
    """A glob in --target takes only the columns that no other flag names."""
    pooled = as_names(options.id) == ("none",) and "none" not in table.columns
    given = {
        role: () if role == "id" and pooled else table.find(getattr(options, role), f"--{role}")
        for role in _ROLES
    }
    if any("*" in name for name in as_names(options.target)):
        others = {name for role in _ROLES if role != "target" for name in given[role]}
        given["target"] = tuple(
            name
            for name in given["target"]
            if name not in others and column_kind(table, name) is Kind.NUMBER
        )
    owners: dict[str, str] = {}
    for role in _ROLES:
        for name in given[role]:
            if owners.setdefault(name, role) != role and (owners[name], role) != ("id", "static"):
                raise table.fault(
                    f"{quoted(name)} is both --{owners[name]} and --{role}; keep one."
                )
    return given


def _without(kinds: Kinds, names: Sequence[str]) -> Kinds:
    used = set(names)
    return {name: kind for name, kind in kinds.items() if name not in used}


def _observe_columns(
    table: Table, kinds: Kinds, given: Given, options: ReadOptions
) -> Observations:
    time = given["time"] or find_time(table, kinds)
    kinds = _without(kinds, time)
    figures = [*given["target"], *(name for name, kind in kinds.items() if kind is Kind.NUMBER)]
    table = _without_footer(table, time[:1] or figures[:1])
    times = read_times(table, time, options) if time else None
    if options.id is not None:
        keys = {name: read_key(table, name) for name in given["id"]}
    else:
        codes = times.codes if times else np.arange(len(table), dtype=np.int32)
        keys = find_keys(table, kinds, codes, options)
    kinds = _without(kinds, list(keys))
    targets = given["target"] or find_targets(table, kinds, bool(keys), options.layout)
    labels, series = _series(table, keys)
    if times is None:
        times = _row_times(table, series)
    notes = (
        f"time {listed(time)}" if time else "no time column",
        f"target {listed(targets)}"
        if len(targets) == 1
        else f"a series a column: {listed(targets, 3)}",
        *([f"id {listed(list(keys))}"] if keys else []),
        *_unused(_without(kinds, targets)),
    )
    count = len(targets)
    if count > 1:
        distinct = int(series.max()) + 1
        labels = {
            name: key.iloc[np.tile(np.arange(distinct), count)] for name, key in labels.items()
        }
        labels["variable"] = pd.Series(np.repeat(np.array(targets, dtype=object), distinct))
        series = (np.arange(count, dtype=np.int32)[:, None] * distinct + series).ravel()
        times = replace(times, codes=np.tile(times.codes, count))
    return _stacked(table, targets, labels, series, times, given, options, notes)


def _row_times(table: Table, series: Codes) -> Times:
    """With no time column, an empty row between values is a gap."""
    if series.max():
        return counted_times(pd.Series(series).groupby(series).cumcount().to_numpy())
    steps = np.asarray(table.rows) - table.rows[0]
    return counted_times(steps // max(int(np.gcd.reduce(steps)), 1))


def _stacked(
    table: Table,
    columns: Sequence[str],
    keys: Mapping[str, Column],
    series: Codes,
    times: Times,
    given: Given,
    options: ReadOptions,
    notes: tuple[str, ...],
) -> Observations:
    """Observations from the value `columns`, laid end to end."""
    covariates = {}
    for role in ("known", "past", "static"):
        for name in given[role]:
            cells = _covariate_cells(table, name, name in keys, options)
            covariates[name] = Covariate(role, pd.concat([cells] * len(columns)))
    source, rows = table.source, table.rows
    return Observations(
        source,
        keys,
        series,
        times,
        read_numbers(table, columns, options.decimal),
        place=lambda row: f"{source}, row {rows[row % len(rows)]}",
        notes=(*notes, *filter(None, [times.note]), *table.notes),
        covariates=covariates,
        pivoted=len(columns) > 1,
    )


def _covariate_cells(table: Table, name: str, is_key: bool, options: ReadOptions) -> Column:
    categorical = is_key or isinstance(table.columns[name].dtype, pd.CategoricalDtype)
    kind = column_kind(table, name)
    if kind is Kind.EMPTY:
        raise table.fault("it is empty; fill it in or drop its flag.", column=name)
    if kind is Kind.NUMBER and not categorical:
        return pd.Series(read_numbers(table, [name], options.decimal))
    key = read_key(table, name)
    return pd.Series(pd.Categorical.from_codes(key.codes, pd.Index(list(map(str, key.labels)))))


def _series(table: Table, keys: Mapping[str, Key]) -> tuple[dict[str, Column], Codes]:
    """Each series' keys, and each row's series."""
    if not keys:
        return {}, np.zeros(len(table), dtype=np.int32)
    for name, key in keys.items():
        if key.codes.min() < 0:
            row = int(key.codes.argmin())
            raise table.fault("the id is empty; fill it in on every row.", row, name)
        _warn_of_twins(table, name, key)
    series = combine([key.codes for key in keys.values()])
    if len(keys) == 1:
        return {name: key.labels for name, key in keys.items()}, series
    firsts = first_places(series)
    return {name: key.labels.iloc[key.codes[firsts]] for name, key in keys.items()}, series


def _warn_of_twins(table: Table, name: str, key: Key) -> None:
    if len(key.labels) > 10_000:
        return
    seen: dict[str, object] = {}
    for label in key.labels:
        letters = plain(str(label).casefold())
        if (twin := seen.setdefault(letters, label)) != label and re.search(r"[^\d ]", letters):
            notices.warning(
                f"{table.source}: the ids {listed([twin, label])} in column {quoted(name)} differ "
                "only in letter case or punctuation, and are kept as separate series."
            )
            return


def _unused(kinds: Kinds) -> tuple[str, ...]:
    return (f"not used: {listed(list(kinds), 4)}",) if kinds else ()


def _without_footer(table: Table, anchors: Sequence[str]) -> Table:
    """Drop totals and notes: the last rows, if they have no figure in any of the `anchors`."""
    columns = [table.columns[name] for name in anchors]
    count = len(table)
    if not columns or all(column.dtype.kind not in "OU" for column in columns):
        return table
    while count > max(0, len(table) - _FOOTER_ROWS) and not any(
        kind_of(str(column.iloc[count - 1])).is_figure for column in columns
    ):
        count -= 1
    if count in (len(table), 0) or len(table) - count == _FOOTER_ROWS:
        return table
    cells = (column.iloc[count] for column in table.columns.values())
    text = " ".join(str(cell) for cell in cells if not pd.isna(cell)).strip()
    dropped = counted(len(table) - count, "row")
    note = f"skipped {dropped} below the data, from row {table.rows[count]} ({quoted(text, 30)})"
    return replace(table.head(count), notes=(*table.notes, note))


def _period_columns(table: Table, kinds: Kinds, given: Given, declared: bool) -> list[str]:
    """The columns that are periods, if each row is a series."""
    numbers = [name for name, kind in kinds.items() if kind is Kind.NUMBER]
    named = [
        name for name in table.columns if name in kinds or column_kind(table, name) is Kind.EMPTY
    ]
    dated = [
        name for name in named if kind_of(name) is Kind.DATE or re.fullmatch(r"[12]\d{3}", name)
    ]
    timed = given["time"] or any(
        kind is Kind.DATE or plain(name) in vocabulary.TIME for name, kind in kinds.items()
    )
    if declared or not timed or any(kind_of(name) is Kind.DATE for name in dated):
        if len(dated) >= 2 and len(dated) * 2 > len(numbers):
            return dated
        stems = [re.sub(r"\d+$", "#", name) for name in numbers]
        stem = max(set(stems), key=stems.count, default="")
        steps = [name for name, own in zip(numbers, stems, strict=True) if own == stem]
        labelled = given["id"] or any(kind is Kind.TEXT for kind in kinds.values())
        if len(steps) >= 3 and (declared or (labelled and _rows_are_named(table, kinds, given))):
            return steps
    if declared and not numbers:
        raise table.fault("--layout rows needs columns of numbers, and there are none.")
    return numbers if declared else []


def _rows_are_named(table: Table, kinds: Kinds, given: Given) -> bool:
    names = given["id"] or [name for name, kind in kinds.items() if kind is Kind.TEXT]
    return (
        int(combine([read_key(table, name).codes for name in names]).max()) >= len(table) * 0.9 - 1
    )


def _row_keys(
    table: Table, kinds: Kinds, given: Given, options: ReadOptions, times: Codes
) -> dict[str, Key]:
    if options.id is not None:
        return {name: read_key(table, name) for name in given["id"]}
    labels = {
        name: read_key(table, name)
        for name in kinds
        if not vocabulary.is_row_number(name) or kinds[name] is Kind.TEXT
    }
    labels = {
        name: key
        for name, key in labels.items()
        if kinds[name] is Kind.TEXT or vocabulary.suggests(name, vocabulary.KEY) or len(labels) == 1
    }
    for name, key in labels.items():
        if combine([times, key.codes]).max() + 1 == len(table):
            return {name: key}
    return {name: key for name, key in labels.items() if len(key.labels) > 1}


def _observe_rows(
    table: Table, periods: Sequence[str], kinds: Kinds, given: Given, options: ReadOptions
) -> Observations:
    if given["known"] or given["past"] or given["time"] or given["target"]:
        raise table.fault(
            "each row is a series, so --time, --target, --known and --past have no column to name; "
            "drop them, or give --layout long."
        )
    table = _without_footer(table, periods)
    kinds = _without(kinds, periods)
    keys = _row_keys(table, kinds, given, options, np.zeros(len(table), dtype=np.int32))
    if not keys and options.id is None:
        keys = {
            "row": Key(np.arange(len(table), dtype=np.int32), pd.Series(np.asarray(table.rows)))
        }
    labels, series = _series(table, keys)
    if all(kind_of(name).is_figure for name in periods):
        header = Table(
            f"{table.source}, header", {"": as_text(pd.Series(periods))}, range(1, len(periods) + 1)
        )
        times = read_times(header, [""], options)
    else:
        times = counted_times(np.arange(len(periods)))
    notes = ("a series a row", f"id {listed(list(keys))}", *_unused(_without(kinds, list(keys))))
    times = replace(times, codes=np.repeat(times.codes, len(table)))
    return _stacked(
        table, periods, labels, np.tile(series, len(periods)), times, given, options, notes
    )


def _year_column(table: Table, kinds: Kinds, given: Given) -> str | None:
    for name in given["time"] or kinds:
        if np.mean([bool(re.fullmatch(r"[12]\d{3}", cell)) for cell in table.sample(name)]) > 0.5:
            return None if plain(name) in MONTHS else name
    return None


def _observe_years(
    table: Table, year: str, months: Sequence[str], kinds: Kinds, given: Given, options: ReadOptions
) -> Observations:
    table = _without_footer(table, [year])
    years = read_times(table, [year], options)
    kinds = {
        name: kind for name, kind in _without(kinds, [year, *months]).items() if kind is Kind.TEXT
    }
    repeated = len(years.stamps) < len(table)
    keys = _row_keys(table, kinds if repeated else {}, given, options, years.codes)
    labels, series = _series(table, keys)
    places = np.array([MONTHS[plain(name)] - 1 for name in months])[:, None]
    stamps = ((years.stamps - 1970) * 12 + places).astype("datetime64[M]").astype("datetime64[us]")
    codes = np.arange(12, dtype=np.int32)[:, None] * len(years.stamps) + years.codes
    times = Times(codes.ravel(), stamps.ravel())
    notes = (f"a year a row, in {quoted(year)}", *([f"id {listed(list(keys))}"] if keys else []))
    return _stacked(table, months, labels, np.tile(series, 12), times, given, options, notes)
