"""From a table to observations: long, one column a series, or one row a series."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from forecast_bench.errors import InputError
from forecast_bench.reading.layout.keys import check_not_time, find_keys, read_key
from forecast_bench.reading.layout.margins import (
    tell_of_summed_totals,
    without_footer,
    without_other_periods,
    without_totals,
)
from forecast_bench.reading.layout.observations import Observations
from forecast_bench.reading.layout.pivots import observe_pivot
from forecast_bench.reading.layout.roles import Kinds, find_measured, find_targets, find_time
from forecast_bench.reading.layout.stacking import Given, key_notes, series_of, stacked, without
from forecast_bench.reading.options import ReadOptions, as_names
from forecast_bench.reading.parse.cells import Kind
from forecast_bench.reading.parse.numbers import check_units, column_kind
from forecast_bench.reading.parse.times import Times, counted_times, read_times
from forecast_bench.reading.table import Codes, RawTable, filled_down
from forecast_bench.reading.vocabulary import STEP, TIME, is_key, is_named, suggests
from forecast_bench.wording import listed, quoted

_ROLES = ("time", "target", "id", "known", "past", "static")


def observe(table: RawTable, options: ReadOptions, compare: Sequence[str] = ()) -> Observations:
    """The columns in `compare` hold forecasts of the target, and take no other role."""
    if not len(table) or not table.columns:
        raise table.fault("there are no rows of data; check the export.")
    name, *others = table.columns
    if not others and column_kind(table, name) is not Kind.NUMBER:
        raise table.fault(
            f"its only column, {quoted(name)}, has no numbers; give --separator if it is several."
        )
    given = _given_columns(table, options, compare)
    taken = {name for names in given.values() for name in names}
    kinds = {name: _kind(table, name) for name in table.columns if name not in taken}
    kinds = {name: kind for name, kind in kinds.items() if kind is not Kind.EMPTY}
    may_pivot = (options.layout == "rows" and not compare) or not (
        options.layout or given["target"] or compare
    )
    if may_pivot and (pivot := observe_pivot(table, kinds, given, options)):
        return pivot
    return _observe_columns(table, kinds, given, options)


def _kind(table: RawTable, name: str) -> Kind:
    """Ids are labels even if they look like dates, or like marks for a missing number."""
    kind = column_kind(table, name)
    if kind is Kind.NUMBER or not (is_key(name) or (kind is Kind.DATE and _is_code(table, name))):
        return kind
    cells = table.sample(name)
    return Kind.TEXT if len(set(cells)) < len(cells) else kind


def _is_code(table: RawTable, name: str) -> bool:
    """Beside a column of steps, 'Gen 10' and 'Gen 11' are no Januaries."""
    stepped = any(is_named(other, STEP) for other in table.columns)
    words = {re.sub(r"\W*\d\d?$", "", cell) for cell in table.sample(name) if stepped}
    return len(words) == 1 and words.pop().isalpha() and not suggests(name, TIME)


def _given_columns(table: RawTable, options: ReadOptions, compare: Sequence[str]) -> Given:
    """A glob in --target takes only the columns that no other flag names."""
    flags = replace(options, id=None) if options.pooled else options
    given = {role: table.find(getattr(flags, role), f"--{role}") for role in _ROLES}
    compared = table.find(compare, "--compare")
    for role in (
        _ROLES if compared else ()
    ):  # no glob hands a model the forecasts that it is up against
        spelled = [name for name in as_names(getattr(flags, role)) if not re.search(r"[*?[]", name)]
        if both := [name for name in table.find(spelled, f"--{role}") if name in compared]:
            raise table.fault(f"{quoted(both[0])} is both --compare and --{role}; keep one.")
        given[role] = tuple(name for name in given[role] if name not in compared)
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
    return given | {"compare": compared}


def _observe_columns(
    table: RawTable, kinds: Kinds, given: Given, options: ReadOptions
) -> Observations:
    time = given["time"] or find_time(table, kinds, bool(given["target"]))
    kinds = without(kinds, time)
    figures = [*given["target"], *(name for name, kind in kinds.items() if kind is Kind.NUMBER)]
    leading = takewhile(lambda name: kinds.get(name) is Kind.TEXT, table.columns)
    ids = given["id"] or [*(leading if time else ()), *filter(is_key, kinds)]
    grouped = time if ids or Kind.TEXT in kinds.values() else time[:-1]
    table = without_footer(filled_down(table, [*grouped, *ids]), time[:1] or figures)
    try:
        times = read_times(table, time, options) if time else None
    except InputError:  # looking for totals first would slow every large file
        table = without_totals(table, time[-1])
        table = without_other_periods(table, time[-1], options.freq) if len(time) == 1 else table
        times = read_times(table, time, options)
    measured = find_measured(table, kinds, times) if times and not options.aggregate else []
    if options.id is not None:
        keys = {name: read_key(table, name) for name in given["id"]}
    else:
        codes = times.codes if times else np.arange(len(table), dtype=np.int32)
        keys = find_keys(table, without(kinds, measured), codes, options)
        check_not_time(table, keys, bool(times and times.dated and times.stamps.dtype.kind == "i"))
    kinds = without(kinds, list(keys))
    if options.aggregate == "sum":
        tell_of_summed_totals(table, [name for name in kinds if kinds[name] is Kind.TEXT])
    targets = given["target"] or find_targets(table, kinds, measured, bool(keys), options.layout)
    labels, series = series_of(table, keys)
    for name in targets[:100]:
        check_units(table, name, one_series=not series.any())
    if times is None:
        times = _row_times(table, series)
    count = len(targets)
    options = replace(options, time=time or None, id=options.id or tuple(keys))
    if not given["target"]:  # another file may have more columns of series
        options = (
            replace(options, layout="columns") if count > 1 else replace(options, target=targets)
        )
    notes = (
        f"time {listed(time)}" if time else "no time column",
        f"{'target' if count == 1 else 'a series a column:'} {listed(targets, 3)}",
        *key_notes(keys, without(kinds, targets)),
    )
    if count > 1:
        distinct = int(series.max()) + 1
        labels = {
            name: key.iloc[np.tile(np.arange(distinct), count)] for name, key in labels.items()
        }
        labels["variable"] = pd.Series(np.repeat(np.array(targets, dtype=object), distinct))
        series = (np.arange(count, dtype=np.int32)[:, None] * distinct + series).ravel()
        times = replace(times, codes=np.tile(times.codes, count))
    return stacked(table, targets, labels, series, times, given, options, notes)


def _row_times(table: RawTable, series: Codes) -> Times:
    """With no time column, an empty row between values is a gap."""
    if series.max():
        return counted_times(np.asarray(pd.Series(series).groupby(series).cumcount()))
    steps = np.asarray(table.rows) - table.rows[0]
    return counted_times(steps // max(int(np.gcd.reduce(steps)), 1))
