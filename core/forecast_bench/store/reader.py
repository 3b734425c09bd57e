"""Reads a task's stored forecasts by rows, holding only the entries in hand."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from forecast_bench.backtest import Backtest
from forecast_bench.evaluation.task import Task
from forecast_bench.execution.jobs import Part
from forecast_bench.model import FitInfo
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.fitting import Fitted
from forecast_bench.pipeline.forecasts import Forecasts, merge_fits
from forecast_bench.store.store import Store


class ForecastReader:
    """Quickest when the rows are asked for in order."""

    def __init__(self, store: Store, task: Task, parts: Sequence[Part]) -> None:
        self.store, self.task, self.parts = store, task, tuple(parts)
        self._held: dict[str, Forecasts] = {}
        self._costs: dict[str, tuple[float, float]] = {}
        self._first_fits: dict[Part, FitInfo] = {}
        self._excuses: dict[str, Failure | None] = {}

    def _load(self, part: Part) -> Forecasts:
        fitted: Fitted = self.store.read_fitted(part.key)
        self._costs[part.key] = (fitted.seconds, fitted.wall_seconds)
        self._excuses[part.key] = fitted.excuse
        if part.windows.start == 0:
            self._first_fits[part] = fitted.fit
        return fitted.forecasts

    def read(self, rows: range) -> Forecasts:
        parts = [p for p in self.parts if p.rows.start < rows.stop and rows.start < p.rows.stop]
        self._held = {p.key: self._held.get(p.key) or self._load(p) for p in parts}
        if len(parts) == 1:
            offset = parts[0].rows.start
            return self._held[parts[0].key][rows.start - offset : rows.stop - offset]
        banded = all(held.quantiles is not None for held in self._held.values())
        merged = Forecasts.blank(len(rows), self.task.windows, self.task.horizon, banded)
        for part in parts:
            first, stop = max(part.rows.start, rows.start), min(part.rows.stop, rows.stop)
            piece = self._held[part.key][first - part.rows.start : stop - part.rows.start]
            windows = slice(part.windows.start, part.windows.stop)
            merged[first - rows.start : stop - rows.start, windows] = piece
        return merged

    def backtest(self) -> Backtest:
        """All of it at once, for a task that is another's `earlier`. No parts give no windows."""
        rows = range(len(self.task.panel))
        truth = self.task.truth(rows)
        if self.parts:
            found = self.read(rows)
        else:
            truth = type(truth)(truth.panel, truth.origins[:, :0], truth.spec)
            found = Forecasts.blank(len(rows), 0, self.task.horizon, quantiles=False)
        return Backtest(truth, found.mean, found.quantiles, found.fallback)

    def cost(self) -> tuple[float, float]:
        """CPU and wall seconds of the entries read so far."""
        return sum(c[0] for c in self._costs.values()), sum(c[1] for c in self._costs.values())

    def excuse(self) -> Failure | None:
        """Why the model answered nothing, if it failed so on every entry read."""
        excuses = list(self._excuses.values())
        return excuses[0] if excuses and all(excuses) else None

    def first_fit(self) -> FitInfo:
        """The description of the first fit, as far as it has been read."""
        fits = self._first_fits.items()
        pieces = [(np.arange(part.rows.start, part.rows.stop), fit) for part, fit in fits]
        return merge_fits(pieces, len(self.task.panel))
