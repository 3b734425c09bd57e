"""`fb.download`: the only function that fetches data."""

from pathlib import Path

from forecast_bench.catalogue.downloads import data_folder, fetch, is_in_place
from forecast_bench.errors import InputError, notices
from forecast_bench.records import DatasetRecord
from forecast_bench.registry import Registry, Shelf
from forecast_bench.selector import Selector


def download(*datasets: str) -> dict[str, list[Path]]:
    """Fetch whatever those datasets still lack, and return where each one's files lie.

    Globs are allowed. With no name, it fetches all but the datasets that run only when named.
    """
    shelf = Registry().datasets
    records = [record for text in datasets for record in _named(shelf, Selector.parse(text))]
    if not datasets:
        records = [one for one in shelf.values() if one.downloads and not one.only_when_named]
    for record in records:
        for file in record.downloads:
            if not is_in_place(file):
                notices.info(f"Downloading {file.file} for {record.name}.")
                fetch(file)
    return {one.name: [data_folder() / file.file for file in one.downloads] for one in records}


def _named(shelf: Shelf[DatasetRecord], selector: Selector) -> list[DatasetRecord]:
    if not selector.is_glob:
        return [shelf.find(selector.name)]
    if matches := [record for name, record in shelf.items() if selector.matches(name)]:
        return matches
    raise InputError(f"No dataset matches '{selector.name}'; see: forecast-bench list datasets")
