"""The steps that every layout shares on its way to observations."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from forecast_bench.data.cells import Kind, kind_of
from forecast_bench.data.keys import Key, read_key
from forecast_bench.data.numbers import column_kind, read_numbers
from forecast_bench.data.observations import Covariate, Observations
from forecast_bench.data.options import ReadOptions
from forecast_bench.data.roles import Kinds
from forecast_bench.data.table import Codes, Column, Table, combine, first_places, plain
from forecast_bench.data.times import Times
from forecast_bench.data.wording import counted, listed, quoted
from forecast_bench.errors import notices

Given: TypeAlias = Mapping[str, tuple[str, ...]]  # the columns that the user named, by role
_FOOTER_ROWS = 50


def without(kinds: Kinds, names: Sequence[str]) -> Kinds:
    used = set(names)
    return {name: kind for name, kind in kinds.items() if name not in used}


def stacked(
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


def series_of(table: Table, keys: Mapping[str, Key]) -> tuple[dict[str, Column], Codes]:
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


def unused(kinds: Kinds) -> tuple[str, ...]:
    return (f"not used: {listed(list(kinds), 4)}",) if kinds else ()


def without_footer(table: Table, anchors: Sequence[str]) -> Table:
    """Drop totals and notes: the last rows, if they have no figure in any of the `anchors`."""
    columns = [table.columns[name] for name in anchors]
    count = len(table)
    if not columns or all(column.dtype.kind not in "OU" for column in columns):
        return table
    while count > max(0, len(table) - _FOOTER_ROWS) and not any(
        _is_figure(str(column.iloc[count - 1])) for column in columns
    ):
        count -= 1
    if count in (len(table), 0) or len(table) - count == _FOOTER_ROWS:
        return table
    cells = (column.iloc[count] for column in table.columns.values())
    text = " ".join(str(cell) for cell in cells if not pd.isna(cell)).strip()
    dropped = counted(len(table) - count, "row")
    note = f"skipped {dropped} below the data, from row {table.rows[count]} ({quoted(text, 30)})"
    return replace(table.head(count), notes=(*table.notes, note))


def _is_figure(cell: str) -> bool:
    """A mistyped date counts too, so that it is refused rather than taken for a note."""
    return kind_of(cell).is_figure or sum(map(str.isdigit, cell)) * 2 > len(cell)
