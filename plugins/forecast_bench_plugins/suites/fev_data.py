"""A fev task's data and windows, as splits. The package reads and checks the files."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecast_bench import (
    Bools,
    Covariates,
    Dataset,
    Floats,
    InputError,
    Ints,
    Panel,
    Split,
    Windows,
)

MOST_CATEGORIES = 20  # of a text covariate that get a column each: the commonest


class FevData:
    """The series run through fev's items for each target column in turn."""

    def __init__(self, task: Any) -> None:
        self.task = task
        self.table = task.load_full_dataset(num_proc=1).data.table
        stamps = self.table[task.timestamp_column]
        self.lengths: Ints = pc.list_value_length(stamps).to_numpy().astype(np.int64)
        self.stamps = pc.list_flatten(stamps).to_numpy()
        self.cuts: Ints = np.column_stack([*map(self._before, task.cutoffs)])  # [item, window]
        self.kept: Bools = (self.cuts >= task.min_context_length) & (
            self.cuts + task.horizon <= self.lengths[:, None]
        )
        if not self.kept.any(axis=0).all():
            raise InputError("Every series is too short for one of its windows.")

    def _before(self, cutoff: int | str) -> Ints:
        if isinstance(cutoff, int):
            return np.clip(cutoff + self.lengths * (cutoff < 0), 0, self.lengths)
        is_past = self.stamps <= pd.Timestamp(cutoff).to_datetime64()
        return np.add.reduceat(is_past, np.cumsum(self.lengths) - self.lengths, dtype=np.int64)

    def splits(self) -> list[tuple[Split, Ints, range]]:
        """Each with the places of its series among all, and its windows.

        A limit on the context gives each window another start, and so a split of its own.
        """
        panel, every, limit = (
            self._panel(),
            range(self.task.num_windows),
            self.task.max_context_length,
        )
        if limit is None or self.cuts.max() <= limit:
            return [(*self._split(panel, every, None), every)]
        return [(*self._split(panel, one, limit), one) for one in (every[w : w + 1] for w in every)]

    def _split(self, panel: Panel, windows: range, limit: int | None) -> tuple[Split, Ints]:
        task, repeats = self.task, (len(self.task.target_columns), 1)
        cuts = np.tile(self.cuts[:, windows], repeats)
        kept = np.tile(self.kept[:, windows], repeats)
        # A series starts with its first value within the context; fev keeps the gaps before it.
        starts = panel.offsets[:-1] + (np.maximum(cuts[:, 0] - limit, 0) if limit else 0)
        present = np.append(np.flatnonzero(~np.isnan(panel.values)), len(panel.values))
        firsts = present[np.searchsorted(present, starts)] - panel.offsets[:-1]
        origins = np.where(cuts >= task.min_context_length, cuts - firsts[:, None], 0).clip(0)
        if not len(rows := np.flatnonzero((kept & (origins > 0)).any(axis=1))):
            raise InputError("No series has a value before its cutoffs.")
        ends = np.minimum(cuts[rows, -1] + task.horizon, panel.lengths[rows])
        panel = replace(panel.take(rows, ends).since(firsts[rows]), rows=np.arange(len(rows)))
        origins, step = origins[rows], task.window_step_size
        # One fit could not forecast the series that begin after its origin.
        refit = None if origins[:, 0].all() else 1
        placed = Windows(task.horizon, step=step if isinstance(step, int) else None, refit=refit)
        dataset = Dataset(panel, (task.seasonality,), placed, seasons_inferred=True)
        return Split(dataset, origins, kept[rows], season=task.seasonality), rows

    def _panel(self) -> Panel:
        task, count = self.task, len(self.task.target_columns)
        items = self.table[task.id_column].to_pylist()
        ids = [item + f":{name}" * (count > 1) for name in task.target_columns for item in items]
        values = [_numbers(pc.list_flatten(self.table[name])) for name in task.target_columns]
        clock, ticks = np.unique(self.stamps, return_inverse=True)
        firsts = np.cumsum(self.lengths) - self.lengths
        starts = ticks[firsts]
        # Series on different grids, such as weeks that end on different days, share no clock.
        dated = bool((ticks[firsts + self.lengths - 1] - starts == self.lengths - 1).all())
        whole = clock.astype("datetime64[s]")
        dated = dated and bool((whole == clock).all())
        return Panel.from_flat(
            np.concatenate(values),
            np.tile(self.lengths, count),
            ids=ids,
            clock=whole if dated else None,
            starts=np.tile(starts, count) if dated else None,
            dated=dated,
            past=self._covariates(task.past_dynamic_columns),
            known=self._covariates(task.known_dynamic_columns),
            static=self._covariates(task.static_columns, dynamic=False),
        )

    def _covariates(self, names: list[str], dynamic: bool = True) -> Covariates | None:
        columns: dict[str, Floats] = {}
        for name in names:
            cells = pc.list_flatten(self.table[name]) if dynamic else self.table[name]
            if pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type):
                columns[name] = _numbers(cells)
                continue
            texts = cells.to_pandas().astype("string")
            for text in sorted(texts.value_counts().index[:MOST_CATEGORIES]):
                columns[f"{name}={text}"] = (texts == text).to_numpy(np.float64, na_value=np.nan)
        if not columns:
            return None
        values = np.column_stack([*columns.values()])
        return Covariates(tuple(columns), np.tile(values, (len(self.task.target_columns), 1)))


def _numbers(cells: Any) -> Floats:
    values = np.asarray(cells.to_numpy(zero_copy_only=False), np.float64)
    return np.where(np.isfinite(values), values, np.nan)
