"""Stored forecasts as pandas frames, a block of series at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from forecast_bench.arrays import Ints
from forecast_bench.evaluation.experiment import Evaluation
from forecast_bench.evaluation.task import Task
from forecast_bench.model import LEVELS
from forecast_bench.pipeline.forecasts import MEDIAN, Forecasts
from forecast_bench.report.stamps import local_times, stamps_as_text
from forecast_bench.store.cell import Cell

QUANTILES = [f"q{level}" for level in LEVELS]
TAKEN = {"dataset", "model", "seed", "cutoff", "ds", "y", "forecast", "metric", "score", "share"}
TAKEN |= {"median", "points", "mae", "wape", "bias", "relative_bias"}
BLOCK_SIZE = 250_000


class SeriesNames:
    """The columns that name a series, the same for all of an evaluation's datasets."""

    def __init__(self, evaluation: Evaluation) -> None:
        tasks = evaluation.tasks.values()
        self._columns = {key: None for task in tasks for key in task.keys or ["unique_id"]}

    def of(self, task: Task, series: Ints) -> dict[str, Any]:
        """`series` ascends, and may repeat."""
        span = slice(series.min(initial=len(task.panel)), series.max(initial=0) + 1)
        own = {key: names[task.panel.rows[span]] for key, names in task.keys.items()}
        own = own or {"unique_id": task.panel.ids[span]}
        blank = np.full(len(task.panel.ids[span]), "")
        return {
            key + "_id" * (key in TAKEN): pd.Index(own.get(key, blank)).take(series - span.start)
            for key in self._columns
        }


def labelled(cell: Cell, columns: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {"dataset": cell.dataset, "model": cell.model, "seed": cell.seed, **columns}
    )


def joined(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([*frames] or [pd.DataFrame()], ignore_index=True)


def forecast_blocks(evaluation: Evaluation) -> Iterator[pd.DataFrame]:
    """Every forecast beside its actual value. Times are text if the datasets' clocks differ."""
    names = SeriesNames(evaluation)
    clocks = {(task.panel.clock.dtype.kind, task.timezone) for task in evaluation.tasks.values()}
    cells = [cell for cell in evaluation.listed() if cell.status == "ok"]
    with_median = any(_has_own_median(evaluation, cell) for cell in cells)
    for cell in cells:
        task, reader = evaluation.tasks[cell.dataset], evaluation.forecasts(cell)
        for rows in task.chunks(BLOCK_SIZE):
            series, columns = forecast_columns(task, rows, reader.read(rows), with_median)
            if len(clocks) > 1:
                columns |= {name: _as_text(columns[name]) for name in ("cutoff", "ds")}
            if len(series):
                yield labelled(cell, names.of(task, series) | columns)


def forecast_columns(
    task: Task, rows: range, found: Forecasts, with_median: bool
) -> tuple[Ints, dict[str, Any]]:
    """The series of each forecast that falls within its life, and that forecast's figures."""
    assert found.quantiles is not None
    panel, origins = task.panel, task.origins[rows.start : rows.stop, :, None]
    lengths = panel.lengths[rows.start : rows.stop, None, None]
    within = (origins > 0) & (origins + np.arange(task.horizon) < lengths)
    within[..., : task.gap] = False
    if task.scored is not None:
        within &= task.scored[rows.start : rows.stop]
    series, window, step = np.nonzero(within)
    series = series + rows.start
    origin = task.origins[series, window]
    first = panel.starts[series] + origin
    columns = {
        "cutoff": local_times(panel.clock[first - 1], task.timezone),
        "ds": local_times(panel.clock[first + step], task.timezone),
        "y": panel.values[panel.offsets[series] + origin + step],
        "forecast": found.mean[within],
    }
    columns |= dict(zip(QUANTILES, found.quantiles[within].T, strict=True))
    return series, columns | ({"median": found.median[within]} if with_median else {})


def _has_own_median(evaluation: Evaluation, cell: Cell) -> bool:
    """Whether its absolute errors score what no other column holds, as when q0.5 was calibrated."""
    if cell.uncertainty == "native":
        return False
    reader = evaluation.forecasts(cell)
    for found in map(reader.read, evaluation.tasks[cell.dataset].blocks):
        assert found.quantiles is not None
        middle = found.quantiles[..., MEDIAN]
        if not np.array_equal(found.median, np.where(np.isnan(middle), found.mean, middle), True):
            return True
    return False


def _as_text(column: pd.Series[Any]) -> pd.Series[Any]:
    return stamps_as_text(column) if column.dtype.kind == "M" else column.astype(str)
