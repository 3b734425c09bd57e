"""Reads a task's stored forecasts by rows, holding only the entries in hand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.evaluation.task import Task
from forecast_bench.model import LEVELS, FitInfo
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.forecasts import NEVER, Fitted, Forecasts, merge_fits
from forecast_bench.step import Note
from forecast_bench.store.cell import Part
from forecast_bench.store.store import Store

_NONE = Forecasts.blank(0, 0, 0, quantiles=False)


class ForecastReader:
    """Quickest when the rows are asked for in order."""

    def __init__(
        self, store: Store, task: Task, parts: Sequence[Part], is_final: bool = False
    ) -> None:
        """Final forecasts always have quantiles: NaN, in no memory, if the task keeps none."""
        self._adds_quantiles = is_final and task.points_only
        self.store, self.task, self.parts = store, task, tuple(parts)
        self._held: dict[Part, Fitted] = {}
        self._read: dict[Part, Fitted] = {}  # without their arrays

    def _load(self, part: Part) -> Fitted:
        fitted = self.store.read_fitted(part.key)
        fit = fitted.fit if part.windows.start == 0 else FitInfo()
        self._read[part] = replace(fitted, forecasts=_NONE, fit=fit, set_aside=None)
        return fitted

    def _hold(self, rows: range) -> dict[Part, Fitted]:
        parts = [p for p in self.parts if p.rows.start < rows.stop and rows.start < p.rows.stop]
        self._held = {part: self._held.get(part) or self._load(part) for part in parts}
        return self._held

    def read(self, rows: range) -> Forecasts:
        found = self._merged(rows)
        if not self._adds_quantiles:
            return found
        return replace(found, quantiles=np.broadcast_to(np.nan, (*found.mean.shape, len(LEVELS))))

    def _merged(self, rows: range) -> Forecasts:
        held = {part: fitted.forecasts for part, fitted in self._hold(rows).items()}
        if len(held) == 1:
            [(part, found)] = held.items()
            return found[rows.start - part.rows.start : rows.stop - part.rows.start]
        banded = bool(held) and all(found.quantiles is not None for found in held.values())
        bounded = any(found.bounds is not None for found in held.values())
        merged = Forecasts.blank(len(rows), self.task.windows, self.task.horizon, banded, bounded)
        for part, found in held.items():
            first, stop = max(part.rows.start, rows.start), min(part.rows.stop, rows.stop)
            piece = found[first - part.rows.start : stop - part.rows.start]
            windows = slice(part.windows.start, part.windows.stop)
            merged[first - rows.start : stop - rows.start, windows] = piece
        return merged

    def set_aside(self, rows: range) -> Ints | None:
        """[observation of `rows`], the window from which the steps set it aside, or `NEVER`."""
        offsets, merged = self.task.panel.offsets, None
        for part, fitted in self._hold(rows).items():
            if fitted.set_aside is not None:
                if merged is None:
                    merged = np.full(offsets[rows.stop] - offsets[rows.start], NEVER)
                ends = offsets[[max(part.rows.start, rows.start), min(part.rows.stop, rows.stop)]]
                own = fitted.set_aside[slice(*ends - offsets[part.rows.start])].astype(np.int64)
                within = merged[slice(*ends - offsets[rows.start])]
                np.minimum(within, own + part.windows.start, out=within)
        return merged

    def cost(self) -> Floats:
        """Of the entries read so far: the model's CPU and wall seconds, and the steps'."""
        costs = [(f.seconds, f.wall_seconds, f.step_seconds) for f in self._read.values()]
        return np.asarray(np.sum([(0.0, 0.0, 0.0), *costs], axis=0))

    def fallback_reason(self) -> Failure | None:
        """Why the model answered nothing, if it failed so on every entry read."""
        reasons = [fitted.fallback_reason for fitted in self._read.values()]
        return reasons[0] if reasons and all(reasons) else None

    def first_fit(self) -> FitInfo:
        """The description of the first fit, as far as it has been read."""
        pieces = [(np.asarray(part.rows), fitted.fit) for part, fitted in self._first()]
        return merge_fits(pieces, len(self.task.panel))

    def step_notes(self) -> list[Note]:
        return [note for _, fitted in self._first() for note in fitted.step_notes]

    def _first(self) -> list[tuple[Part, Fitted]]:
        return [(part, fitted) for part, fitted in self._read.items() if part.windows.start == 0]
