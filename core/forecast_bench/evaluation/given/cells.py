"""A row of the board whose forecasts are given, kept in the store as any model's are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.evaluation.task import Task
from forecast_bench.model import LEVELS, FitInfo
from forecast_bench.pipeline.forecasts import Fitted, Forecasts
from forecast_bench.store.cell import Cell, Part
from forecast_bench.store.keys import key_of
from forecast_bench.store.store import Store


@dataclass(frozen=True, eq=False)
class GivenForecasts:
    """At a task's scored points."""

    dataset: str
    label: str
    places: Ints  # [point], ascending, in the flattened [series, window, horizon]
    mean: Floats  # [point]
    median: Floats
    quantiles: Mapping[float, Floats] = field(default_factory=dict)  # none is ever made up
    seed: int | None = None  # None if they hold for every seed
    notes: tuple[str, ...] = ()
    cause: str = ""  # why they cannot be ranked

    def cells(self, task: Task, store: Store, seeds: Sequence[int]) -> list[Cell]:
        seeds = seeds if self.seed is None else [self.seed]
        if self.cause:
            return [
                Cell(task.name, self.label, s, "skipped", self.cause, given=True) for s in seeds
            ]
        figures = (self.mean, self.median, *self.quantiles, *self.quantiles.values())
        key = key_of(task.key, self.places, *figures)
        parts = tuple(Part(key_of(key, rows), rows, range(task.windows)) for rows in task.blocks)
        for part in parts:
            store.write("forecasts", part.key, Fitted(self._block(task, part.rows), FitInfo()))
        store.write("fits", key, FitInfo())
        return [
            Cell(
                *(task.name, self.label, seed, "ok"),
                notes=self.notes,
                uncertainty="given" if self.quantiles else "none",
                seconds=np.nan,
                wall_seconds=np.nan,
                parts=parts,
                fit=key,
                given=True,
            )
            for seed in seeds
        ]

    def _block(self, task: Task, rows: range) -> Forecasts:
        block = Forecasts.blank(len(rows), task.windows, task.horizon, quantiles=True)
        assert block.quantiles is not None
        ends = np.array([rows.start, rows.stop]) * task.windows * task.horizon
        within = slice(*np.searchsorted(self.places, ends))
        where = np.unravel_index(self.places[within] - ends[0], block.mean.shape)
        block.mean[where], block.median[where] = self.mean[within], self.median[within]
        for level in self.quantiles.keys() & set(LEVELS):
            block.quantiles[..., LEVELS.index(level)][where] = self.quantiles[level][within]
        return block


def free_label(label: str, taken: Sequence[str]) -> str:
    """A model's row is the method that it names, so given forecasts give way."""
    return f"{label} (given)" if label in taken else label
