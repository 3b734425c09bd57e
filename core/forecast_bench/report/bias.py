"""Bias and error by series and by step, in the data's own units."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.evaluation.experiment import Evaluation
from forecast_bench.store.cell import Cell


@dataclass(frozen=True, eq=False)
class ErrorSums:
    """Of the points, the actual values' sizes, the errors' sizes, and the errors."""

    by_series: Floats  # [4, series]
    by_step: Floats  # [4, horizon]

    @classmethod
    def of(cls, evaluation: Evaluation, cell: Cell) -> ErrorSums:
        task, reader = evaluation.tasks[cell.dataset], evaluation.forecasts(cell)
        sums = cls(np.zeros((4, len(task.panel))), np.zeros((4, task.horizon)))
        for rows in task.blocks:
            found, actual = reader.read(rows), task.truth(rows).actual
            present = ~np.isnan(actual)
            terms = [present, np.abs(actual), np.abs(found.median - actual), found.mean - actual]
            sums.by_series[:, rows.start : rows.stop] = np.sum(terms, axis=(2, 3), where=present)
            sums.by_step[:] += np.sum(terms, axis=(1, 2), where=present)
        return sums


def figures(sums: Floats) -> dict[str, Floats]:
    """From sums [4, ...], defined as the metrics of the same names are."""
    points, size, absolute, signed = sums
    count, size = (np.where(one > 0, one, np.nan) for one in (points, size))
    return {
        "points": points.astype(np.int64),
        "mae": absolute / count,
        "wape": absolute / size,
        "bias": signed / count,
        "relative_bias": signed / size,
    }
