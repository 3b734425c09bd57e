"""Loads the data that a catalogue entry names."""

import pkgutil
from dataclasses import asdict, replace
from pathlib import Path

from forecast_bench.data import catalogue_selection as selection
from forecast_bench.data.catalogue import Source
from forecast_bench.data.catalogue_entry import Entry
from forecast_bench.data.downloads import downloaded_path
from forecast_bench.dataset import Dataset, Windows


def load(source: Source, entry: Entry) -> Dataset:
    paths = [downloaded_path(download, source.name) for download in source.downloads]
    paths += [source.catalogue.parent / Path(name).expanduser() for name in entry.file]
    dataset = _from_loader(source, entry, paths) if entry.loader else _from_files(entry, paths)
    if entry.series:
        dataset = selection.with_series(dataset, entry.series)
    if entry.start or entry.end:
        dataset = selection.between(dataset, entry.start, entry.end)
    return _with_windows(dataset, entry)


def _from_loader(source: Source, entry: Entry, paths: list[Path]) -> Dataset:
    """A loader gives a panel with all its covariates as past ones, for the entry to choose from."""
    panel = pkgutil.resolve_name(f"{source.package}.{entry.loader}")(*paths, **entry.arguments)
    known, past = (selection.columns(panel.past, names) for names in (entry.known, entry.past))
    return Dataset(replace(panel, known=known, past=past), entry.season or (1,))


def _from_files(entry: Entry, paths: list[Path]) -> Dataset:
    from forecast_bench.data.read import read_data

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
    )
    given = {key: value for key, value in asdict(declared).items() if value is not None}
    return replace(dataset, windows=replace(dataset.windows, **given))
