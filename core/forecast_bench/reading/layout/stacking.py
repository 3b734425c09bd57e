"""The steps that every layout shares on its way to observations."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from forecast_bench.errors import InputError, notices
from forecast_bench.reading.layout.keys import Key, read_key
from forecast_bench.reading.layout.observations import Covariate, Observations
from forecast_bench.reading.layout.roles import Kinds
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.parse.cells import Kind
from forecast_bench.reading.parse.numbers import column_kind, read_numbers
from forecast_bench.reading.parse.times import Times
from forecast_bench.reading.table import Codes, Column, RawTable, combine, first_places
from forecast_bench.reading.vocabulary import TAKINGS, plain, suggests
from forecast_bench.wording import listed, quoted

Given: TypeAlias = Mapping[str, tuple[str, ...]]  # the columns that the user named, by role


class EmptyCovariate(InputError):
    def __init__(self, fault: InputError, column: str = "") -> None:
        super().__init__(str(fault))
        self.column = column


def without(kinds: Kinds, names: Sequence[str]) -> Kinds:
    used = set(names)
    return {name: kind for name, kind in kinds.items() if name not in used}


def stacked(
    table: RawTable,
    columns: Sequence[str],
    keys: Mapping[str, Column],
    series: Codes,
    times: Times,
    given: Given,
    options: ReadOptions,
    notes: tuple[str, ...],
) -> Observations:
    """Observations from the value `columns`, laid end to end."""
    values, mark = read_numbers(table, columns, options.decimal)
    covariates, marks = {}, {mark}
    for role in ("known", "past", "static"):
        for name in given[role]:
            cells, mark = _covariate_cells(table, name, name in keys, options)
            covariates[name] = Covariate(role, pd.concat([cells] * len(columns)))
            marks.add(mark)
    for name in given["compare"]:
        if len(columns) > 1:
            raise table.fault(f"--compare needs one target, not {listed(columns)}; give --target.")
        forecasts, mark = read_numbers(table, [name], options.decimal)
        covariates[name] = Covariate("compare", pd.Series(forecasts))
        marks.add(mark)
    marks.discard(None)
    found: Any = {"decimal": marks.pop() if len(marks) == 1 else None, "date_order": times.order}
    source, rows = table.source, table.rows
    return Observations(
        source,
        keys,
        series,
        times,
        values,
        replace(options, **{name: value for name, value in found.items() if value}),
        place=lambda row: f"{source}, row {rows[row % len(rows)]}",
        notes=(*notes, *filter(None, [times.note]), *table.notes),
        covariates=covariates,
        pivoted=len(columns) > 1,
        adds_up=suggests(columns[0], TAKINGS),
    )


def _covariate_cells(
    table: RawTable, name: str, is_key: bool, options: ReadOptions
) -> tuple[Column, str | None]:
    categorical = is_key or isinstance(table.columns[name].dtype, pd.CategoricalDtype)
    kind = column_kind(table, name)
    if kind is Kind.EMPTY:
        raise EmptyCovariate(
            table.fault("it is empty; fill it in or drop its flag.", column=name), name
        )
    if kind is Kind.NUMBER and not categorical:
        values, mark = read_numbers(table, [name], options.decimal)
        return pd.Series(values), mark
    key = read_key(table, name)
    return pd.Series(
        pd.Categorical.from_codes(key.codes, pd.Index(list(map(str, key.labels))))
    ), None


def series_of(table: RawTable, keys: Mapping[str, Key]) -> tuple[dict[str, Column], Codes]:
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


def _warn_of_twins(table: RawTable, name: str, key: Key) -> None:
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


def key_notes(keys: Mapping[str, Key], kinds: Kinds) -> list[str]:
    """Name the ids, and the columns that are left over."""
    unused = list(without(kinds, list(keys)))
    notes = {f"id {listed(list(keys))}": keys, f"not used: {listed(unused, 4)}": unused}
    return [note for note, names in notes.items() if names]
