"""`fb.describe`: what a file or a registered dataset holds, and whether it can be forecast."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from forecast_bench.analysis.returns import as_returns
from forecast_bench.analysis.statistics import Statistics, statistics
from forecast_bench.dataset import Dataset
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.selection import Selection, on_returns
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.paths import AnyPath
from forecast_bench.reading.read import read_data
from forecast_bench.records import NAME
from forecast_bench.report.description import as_series
from forecast_bench.report.output import CHART_SUFFIXES, check_output
from forecast_bench.selector import Selector


def describe(data: Any, *, plot: AnyPath | None = None, **options: Any) -> pd.Series[Any]:
    """Statistics and a verdict for a registered dataset, a file, several files or a data frame.

    `options` are those of `ReadOptions`, such as `target="sales"`. `plot` names a file to draw.
    """
    if plot is not None:
        sources = data if isinstance(data, list | tuple) else [data]
        check_output(plot, CHART_SUFFIXES, [s for s in sources if isinstance(s, str | os.PathLike)])
    found = examine(data, ReadOptions.from_keywords(options, describe))
    if plot is not None:
        found.plot(plot)
    return as_series(found.title, found.figures)


@dataclass(frozen=True, eq=False)
class Description:
    title: str
    dataset: Dataset
    figures: Statistics

    def plot(self, path: AnyPath) -> None:
        from forecast_bench.report.charts.description import description_chart
        from forecast_bench.report.charts.saving import save_chart

        save_chart(description_chart(self.title, self.dataset, self.figures), path)


def examine(data: Any, options: ReadOptions) -> Description:
    title, dataset = _load(data, options)
    return Description(title, dataset, statistics(dataset))


def _load(data: Any, options: ReadOptions) -> tuple[str, Dataset]:
    if isinstance(data, Dataset):
        return "data", _with_seasons(
            as_returns(data) if options.returns else data, options, "a Dataset"
        )
    selection = Selection()
    if not _names_a_dataset(data, selection):
        reading = read_data(data, options)
        notices.info("%s.", reading.summary.rstrip("."))
        return reading.name, reading.dataset
    selector = Selector.parse(on_returns(data, options.returns))
    record = selection.registry.datasets.find(selector.name)
    try:
        dataset = selection.dataset(selector)
    except InputError as error:
        raise InputError(f"{selector}: {error}") from error
    return f"{selector}: {record.summary}", _with_seasons(dataset, options, f"'{record.name}'")


def _names_a_dataset(data: Any, selection: Selection) -> bool:
    """A bare word that is no file counts as a name, so that a misspelling gets a suggestion."""
    if not isinstance(data, str) or Path(data).is_file():
        return False
    name = data.partition("(")[0].strip()
    is_bare = "." not in name and not data.partition("(")[2].rpartition(")")[2]  # not "a (1).csv"
    return bool(NAME.fullmatch(name)) and (is_bare or name in selection.registry.datasets)


def _with_seasons(dataset: Dataset, options: ReadOptions, name: str) -> Dataset:
    if options.needs_a_file:
        raise InputError(
            f"Of the flags for reading a file, only --season and --returns apply to {name}."
        )
    return replace(dataset, seasons=options.seasons or dataset.seasons)
