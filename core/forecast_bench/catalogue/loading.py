"""Loads the data that a catalogue entry names, narrowed to its series, dates and covariates."""

import pkgutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from forecast_bench.analysis.returns import as_returns
from forecast_bench.arrays import Ints
from forecast_bench.catalogue.entry import Entry
from forecast_bench.dataset import Dataset, Windows
from forecast_bench.errors import InputError
from forecast_bench.panel import Covariates, Panel
from forecast_bench.timeindex.ticks import tick_at
from forecast_bench.wording import listed, quoted

SHOWN = 10


def load(entry: Entry, paths: list[Path], package: str | None) -> Dataset:
    """`paths` are the entry's files, and `package` holds its loader if it has one."""
    dataset = _from_loader(package, entry, paths) if entry.loader else _from_files(entry, paths)
    if entry.series:
        dataset = _with_series(dataset, entry.series)
    if entry.start or entry.end:
        dataset = between(dataset, entry.start, entry.end)
    return _with_windows(as_returns(dataset) if entry.returns else dataset, entry)


def _from_loader(package: str | None, entry: Entry, paths: list[Path]) -> Dataset:
    """A loader gives a panel with all its covariates as past ones, for the entry to choose from."""
    panel = pkgutil.resolve_name(f"{package}.{entry.loader}")(*paths, **entry.arguments)
    known, past = (_columns(panel.past, names) for names in (entry.known, entry.past))
    return Dataset(replace(panel, known=known, past=past), entry.season or (1,))


def _from_files(entry: Entry, paths: list[Path]) -> Dataset:
    from forecast_bench.reading.read import read_data

    options = replace(entry.reading, known=entry.known, past=entry.past, season=entry.season)
    return read_data(paths, options).dataset


def _with_windows(dataset: Dataset, entry: Entry) -> Dataset:
    declared = Windows(
        horizon=entry.horizon,
        windows=entry.windows,
        step=entry.step,
        test_size=entry.test_size,
        test_start=entry.test_start,
        end=entry.test_end,
        refit=entry.refit,
        gap=entry.gap,
    )
    given = {key: value for key, value in asdict(declared).items() if value is not None}
    steps = entry.model_dump(mode="json", include={"steps"})["steps"]  # dates become text
    return replace(dataset, windows=replace(dataset.windows, **given), steps=steps)


def _columns(covariates: Covariates, names: Sequence[str]) -> Covariates:
    if absent := [name for name in names if name not in covariates.names]:
        offered = listed(covariates.names, SHOWN) or "none"
        raise InputError(f"There is no covariate {quoted(absent[0])}; there are {offered}.")
    places = [covariates.names.index(name) for name in names]
    return Covariates(tuple(names), covariates.values.take(places, axis=1))


def _with_series(dataset: Dataset, ids: Sequence[str]) -> Dataset:
    panel = dataset.panel
    places = {str(one): row for row, one in enumerate(panel.ids)}
    if absent := [one for one in ids if one not in places]:
        raise InputError(
            f"There is no series {quoted(absent[0])}; there are {listed(panel.ids, SHOWN)}."
        )
    rows = np.array([places[one] for one in dict.fromkeys(ids)])
    return _holding(dataset, replace(panel.take(rows), rows=np.arange(len(rows))), rows)


def between(dataset: Dataset, start: str | None, end: str | None) -> Dataset:
    """The values from `start` to `end`, both included. A series with none is left out."""
    panel = dataset.panel
    first = 0 if start is None else tick_at(dataset, start, "start", after=False)
    stop = len(panel.clock) if end is None else tick_at(dataset, end, "end", after=True)
    ticks = panel.positions + np.repeat(panel.starts, panel.lengths)
    usable = (ticks >= first) & (ticks < stop) & ~np.isnan(panel.values)
    begins = np.minimum.reduceat(np.where(usable, ticks, stop), panel.offsets[:-1])  # [series]
    alive = np.flatnonzero(begins < stop)
    if not len(alive):
        raise InputError(
            f"No value lies from {start or 'the start'} to {end or 'the end'}; widen that."
        )
    kept = (ticks >= np.repeat(begins, panel.lengths)) & (ticks < stop)
    narrowed = Panel.from_flat(
        panel.values[kept],
        (np.minimum(panel.ends, stop) - begins)[alive],
        ids=panel.ids[alive],
        clock=panel.clock[first:stop],
        starts=begins[alive] - first,
        dated=panel.dated,
        past=panel.past.take(kept),
        known=panel.known.take(kept),
        static=panel.static.take(alive),
    )
    return _holding(dataset, narrowed, alive)


def _holding(dataset: Dataset, panel: Panel, rows: Ints) -> Dataset:
    return replace(dataset, panel=panel, keys={key: own[rows] for key, own in dataset.keys.items()})
