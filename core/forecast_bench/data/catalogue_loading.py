"""Loads the data that a catalogue entry names."""

import pkgutil
from dataclasses import asdict, replace
from pathlib import Path

from forecast_bench.data import catalogue_selection as selection
from forecast_bench.data.catalogue import Source
from forecast_bench.data.catalogue_entry import Entry
from forecast_bench.data.downloads import downloaded_path
from forecast_bench.dataset import Dataset, Windows
from forecast_bench.errors import InputError


def load(source: Source, entry: Entry) -> Dataset:
    paths = [downloaded_path(download, source.name) for download in source.downloads]
    paths += [source.catalogue.parent / path.expanduser() for path in entry.file]
    try:
        dataset = _from_loader(source, entry, paths)
        return _with_windows(_narrowed(dataset, entry), entry)
    except InputError as error:
        raise InputError(f"The dataset '{source.name}': {error}") from None


def _from_loader(source: Source, entry: Entry, paths: list[Path]) -> Dataset:
    loader = pkgutil.resolve_name(f"{source.package}.{entry.loader}")
    covariates = {kind: names for kind in ("known", "past") if (names := getattr(entry, kind))}
    return Dataset(loader(*paths, **entry.arguments, **covariates), entry.season or (1,))


def _narrowed(dataset: Dataset, entry: Entry) -> Dataset:
    panel, keys = dataset.panel, dataset.keys
    if entry.series:
        rows = selection.rows_of(panel, entry.series)
        panel, keys = selection.only(panel, rows), {key: keys[key][rows] for key in keys}
    if entry.start or entry.end:
        panel, rows = selection.between(panel, entry.start, entry.end)
        keys = {key: keys[key][rows] for key in keys}
    return replace(dataset, panel=panel, keys=keys)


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
