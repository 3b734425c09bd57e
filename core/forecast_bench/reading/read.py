"""The one reader: files, standard input and pandas objects to a dataset."""

import io
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import is_binary

from forecast_bench.analysis.returns import as_returns
from forecast_bench.analysis.seasons import (
    SIGNIFICANCE,
    find_seasons,
    seasons_text,
    with_longer_seasons,
)
from forecast_bench.arrays import Ints
from forecast_bench.dataset import Dataset, Windows
from forecast_bench.errors import InputError, notices
from forecast_bench.panel import Covariates, Panel
from forecast_bench.reading.formats.delimited import read_delimited
from forecast_bench.reading.formats.frames import foreign_table, frame_table, read_parquet
from forecast_bench.reading.formats.sources import File, decode, load_file
from forecast_bench.reading.formats.tsf import read_tsf
from forecast_bench.reading.formats.workbooks import read_workbook
from forecast_bench.reading.layout import covariates
from forecast_bench.reading.layout.codes import without_codes
from forecast_bench.reading.layout.grid import lay_out
from forecast_bench.reading.layout.layouts import observe
from forecast_bench.reading.layout.observations import Observations, merge
from forecast_bench.reading.layout.ticks import in_zone, place
from forecast_bench.reading.layout.trading import on_trading_days
from forecast_bench.reading.options import ReadOptions, as_names
from forecast_bench.reading.paths import expanded
from forecast_bench.reading.table import DATES, Column, RawTable
from forecast_bench.timeindex.calendars import DAY
from forecast_bench.timeindex.clock import Clock
from forecast_bench.timeindex.exchanges import TradingSteps
from forecast_bench.wording import counted, listed, quoted

Source: TypeAlias = Any  # a path, several paths, or a frame or series of pandas, Polars or Arrow
# HTML is often named .xls, and piped JSON has no name at all.
_MARKUP = rb'(?i)\W{0,9}<(\?xml|!doctype|html|table)|[\s\[]*\{\s*"|\s*\[\s*\['


@dataclass(frozen=True, eq=False)
class Reading:
    name: str
    source: str  # how messages name it
    dataset: Dataset
    summary: str  # what was inferred, in one line
    keys: Mapping[str, Column]  # [series] each, with their own types, under their output names
    clock: Clock
    shifts: Ints | None  # [series], microseconds from the clock to a series' own stamps
    ahead: covariates.Ahead | None
    options: ReadOptions  # with what was inferred, to read a later file in the same way
    library: Any  # of the frame that was read, unless it was pandas
    days: bool  # that frame's times were dates with no time of day
    compared: Covariates  # [observation, column], existing forecasts that are kept from the panel
    prices: Panel | None  # if the dataset holds their returns

    def like_source(self, result: pd.DataFrame) -> Any:
        """A result in the kind of frame that was read; pandas for a file."""
        if self.library is None:
            return result
        import narwhals as nw

        if self.days and "ds" in result and not result["ds"].dt.hour.any():
            result = result.astype({"ds": DATES})
        table = pa.Table.from_pandas(result, preserve_index=False).replace_schema_metadata()
        return nw.from_arrow(table, backend=self.library).to_native()


def read_data(
    source: Source,
    options: ReadOptions | None = None,
    season_significance: float = SIGNIFICANCE,
    compare: Sequence[str] = (),
) -> Reading:
    """Read a path, several paths, "-" for standard input, or a data frame or series."""
    options = (options or ReadOptions()).with_hierarchy_ids()
    if options.returns and compare:
        raise InputError("--compare's columns forecast prices; drop it or --returns.")
    library, days = None, False
    if paths := source_paths(source):
        name, rows = _read_files(paths, options, compare)
    else:
        is_pandas = isinstance(source, pd.DataFrame | pd.Series)
        table, library = (frame_table(source), None) if is_pandas else foreign_table(source)
        name, rows = "data", observe(table, options, compare)
        days = any(column.dtype == DATES for column in table.columns.values())
    rows = without_codes(rows)
    if options.timezone is not None:
        rows = in_zone(rows, options.timezone)
    observed = ~np.isnan(rows.values)
    if not observed.any():
        raise InputError(
            f"{rows.about('target')}: the target has no values; name another with --target."
        )
    if options.returns:  # a series with one price has none
        several = observed & (np.bincount(rows.series, observed) > 1)[rows.series]
        observed = several if several.any() else observed
    placement = on_trading_days(rows, observed, place(rows, observed, options), options)
    grid, values = lay_out(rows, observed, placement, options)
    kept = np.flatnonzero(grid.lengths)
    if len(kept) < rows.count:
        empty = [rows.name(series) for series in np.flatnonzero(grid.lengths == 0)[:5]]
        count = counted(rows.count - len(kept), "series")
        lacking = "returns" if options.returns else "values"
        notices.warning(f"Left out {count} with no {lacking}, such as {listed(empty)}.")
    keys = _output_keys(rows, kept, name)
    texts = {key: labels.to_numpy(object).astype(np.str_) for key, labels in keys.items()}
    known, past = (covariates.numeric_columns(rows, role) for role in ("known", "past"))
    merging = "last" if options.aggregate == "last" else "mean"  # prices are never summed
    starts, lengths, clock = grid.starts[kept], grid.lengths[kept], placement.clock
    panel = Panel.from_flat(
        values,
        lengths,
        ids=reduce(lambda ids, key: np.strings.add(np.strings.add(ids, "/"), key), texts.values()),
        clock=clock.stamps(),
        starts=starts,
        dated=rows.times.dated and not (rows.own_ends and np.ptp(starts + lengths) > 0),
        known=covariates.on_grid(known, grid, merging),
        past=covariates.on_grid(past, grid, merging),
        static=covariates.by_series(rows, kept),
    )
    _tell_of_early_ends(panel, clock)
    dataset = Dataset(
        panel,
        with_longer_seasons(panel, options.seasons, season_significance)
        if options.seasons
        else find_seasons(panel, season_significance),
        Windows(horizon=rows.horizon),
        keys=texts if len(texts) > 1 else {},
        timezone=clock.zone.name if clock.zone else None,
        seasons_inferred=not options.seasons,
        hierarchy=_chains(options, rows, list(keys)),
    )
    dataset = as_returns(dataset, season_significance) if options.returns else dataset
    return Reading(
        name,
        rows.source,
        dataset,
        _summary(rows, dataset, clock, options),
        keys,
        clock,
        None if placement.shifts is None else placement.shifts[kept],
        covariates.rows_ahead(rows, placement.ticks, grid, known, merging),
        _settled(rows, clock, panel),
        library,
        days and clock.has_dates and not clock.zone,
        covariates.compared(rows, grid, options.aggregate or "mean"),
        panel if options.returns else None,
    )


def source_paths(source: Source) -> list[str]:
    """The files to read; none for a frame."""
    given = source if isinstance(source, list | tuple) else [source]
    return expanded(given) if all(isinstance(one, str | os.PathLike) for one in given) else []


def _read_files(
    paths: Sequence[str], options: ReadOptions, compare: Sequence[str]
) -> tuple[str, Observations]:
    stems, parts = zip(*(_read_file(path, options, compare) for path in paths), strict=True)
    if len(parts) == 1:
        return stems[0], parts[0]
    return "data", merge(parts, stems if len(set(stems)) == len(stems) else paths, options.pooled)


def _read_file(path: str, options: ReadOptions, compare: Sequence[str]) -> tuple[str, Observations]:
    file = load_file(path)
    stem = file.name.stem
    if file.name.suffix.lower() == ".tsf" or b"\n@data" in file.content[:20_000]:
        return stem, read_tsf(decode(file, options.encoding)[0].decode(), file.source, options)
    table = _file_table(file, options)
    del file  # as large as the table
    return stem, observe(table, options, compare)


def read_table(path: str, options: ReadOptions) -> RawTable:
    """A file's columns, before any has a role."""
    return _file_table(load_file(path), options)


def _file_table(file: File, options: ReadOptions) -> RawTable:
    suffix = file.name.suffix.lower()
    # Piped input has no name to go by, and text is often named .xls.
    binary = suffix in ("", ".xls", ".xlsx") and is_binary(file.content, enable_fallback=True)
    if zipfile.is_zipfile(io.BytesIO(file.content)) or (binary and suffix):
        return read_workbook(file, options.sheet)
    if suffix in (".parquet", ".parq", ".pq") or binary:
        return read_parquet(file)
    if suffix in (".json", ".jsonl", ".xml", ".html", ".pdf") or re.match(_MARKUP, file.content):
        raise InputError(f"{file.source} is not CSV, Excel, Parquet or .tsf; save it as one.")
    text, notes = decode(file, options.encoding)
    try:
        return read_delimited(text, file.source, options, notes)
    except pa.ArrowInvalid:
        raise InputError(f"{file.source}: a row never ends; close its quotation mark.") from None


def _settled(rows: Observations, clock: Clock, panel: Panel) -> ReadOptions:
    """The separator and the encoding are left open, since each file shows its own."""
    given = rows.options
    # A step of days would put a clock that follows UTC on local time.
    in_utc = clock.zone and not clock.zone.on_wall and np.ptp(clock.moments(np.arange(2))) >= DAY
    return replace(
        given,
        freq=given.freq or (None if rows.freq or in_utc else clock.calendar.alias),
        exchange=clock.calendar.exchanges if isinstance(clock.calendar, TradingSteps) else "none",
        timezone=rows.times.zone,
        missing=given.missing or ("gap" if np.isnan(panel.values).any() else None),
    )


def _output_keys(rows: Observations, kept: Ints, name: str) -> dict[str, Column]:
    keys = {key: labels.iloc[kept].reset_index(drop=True) for key, labels in rows.keys.items()}
    if len(keys) > 1:
        reserved = ("ds", "forecast", "model")
        return {f"{key}_id" if key in reserved else key: labels for key, labels in keys.items()}
    return {"unique_id": next(iter(keys.values())) if keys else pd.Series([name])}


def _chains(
    options: ReadOptions, rows: Observations, keys: list[str]
) -> tuple[tuple[str, ...], ...]:
    """The hierarchy's columns under their output names."""
    named = {read.casefold(): key for read, key in zip(rows.keys, keys, strict=False)}
    if absent := [n for chain in options.chains for n in chain if n.casefold() not in named]:
        raise InputError(
            f"{rows.source}: --hierarchy needs an id column named {quoted(absent[0])}."
        )
    if options.chains and len(keys) > len(as_names(options.id)):
        raise InputError(f"{rows.source}: --hierarchy sums one quantity; name it with --target.")
    return tuple(tuple(named[name.casefold()] for name in chain) for chain in options.chains)


def _tell_of_early_ends(panel: Panel, clock: Clock) -> None:
    ends = panel.ends
    early = np.flatnonzero(ends < ends.max())
    if panel.dated and len(early):
        named = ", ".join(
            f"{quoted(panel.ids[one])} ({clock.text(ends[one] - 1)})" for one in early[:5]
        )
        more = f" and {len(early) - 5:,} more" if len(early) > 5 else ""
        verb = "stops" if len(early) == 1 else "stop"
        notices.warning(
            f"{counted(len(early), 'series')} {verb} before {clock.text(ends.max() - 1)}: "
            f"{named}{more}."
        )


def _summary(rows: Observations, dataset: Dataset, clock: Clock, options: ReadOptions) -> str:
    panel = dataset.panel
    gaps = int(np.count_nonzero(np.isnan(panel.values)))
    values = counted(len(panel.values) - gaps, "log return" if options.returns else "value")
    size = f"{counted(len(panel), 'series')}, {values}"
    size += f" and {counted(gaps, 'gap')}" if gaps else ""
    parts = [
        f"{size}, {clock.calendar}, {clock.text(0)} to {clock.text(len(clock.numbers) - 1)}",
        seasons_text(dataset.seasons),
        *([f"zone {dataset.timezone}"] if dataset.timezone else []),
        *([f"{options.aggregate} of each period's rows"] if options.aggregate else []),
        *(["absent rows are zeros"] if options.missing == "zero" else []),
        *rows.notes,
    ]
    return f"{rows.source}: {'; '.join(parts)}."
