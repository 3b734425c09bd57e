"""Turns stored job results into a cell's final forecasts: combined, then given intervals."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.backtest import Backtest, Calibrator, Combination, Ensemble
from forecast_bench.evaluation.task import Task
from forecast_bench.execution.jobs import Part
from forecast_bench.metric import Truth
from forecast_bench.model import FitInfo, Forecast, describe_fit
from forecast_bench.panel import Panel
from forecast_bench.pipeline.fitting import Fitted
from forecast_bench.pipeline.forecasts import Forecasts, merge_fits
from forecast_bench.pipeline.rolling import Stopwatch, rebanded, vetted
from forecast_bench.store.keys import key_of
from forecast_bench.store.reader import ForecastReader
from forecast_bench.store.store import Store


class NoQuantiles(Exception):
    """The model's own intervals were wanted, and it has none."""


@dataclass(frozen=True)
class Member:
    """A model's stored forecasts at the scored origins, and at the earlier ones."""

    scored: ForecastReader
    earlier: ForecastReader


@dataclass(frozen=True)
class Finished:
    parts: tuple[Part, ...]
    fit: FitInfo
    fallbacks: int
    seconds: float
    wall_seconds: float


class Finisher:
    """`members` is one model, unless there is an `ensemble`."""

    def __init__(
        self,
        task: Task,
        members: Mapping[str, Member],
        ensemble: Ensemble | None,
        calibrator: Calibrator | None,
    ) -> None:
        self._task, self._members = task, members
        self._first = next(iter(members.values()))
        self._timed = Stopwatch(time.thread_time)  # other threads are busy with other cells
        self._combination: Combination | None = None
        self._band: Callable[[Panel, Forecast], Floats] | None = None
        if not (ensemble or calibrator):
            return
        backtests = {label: member.earlier.backtest() for label, member in members.items()}
        if ensemble:
            self._combination = self._timed(ensemble.learn, backtests)
        if calibrator:
            self._band = self._timed(calibrator.calibrate, self._own_backtest(backtests))

    def finish(self, store: Store, recipe: str) -> Finished:
        parts, fallbacks = [], 0
        derived = bool(self._combination or self._band)
        for rows in self._task.chunks():
            found = {label: member.scored.read(rows) for label, member in self._members.items()}
            final = next(iter(found.values()))
            if derived:
                truth = self._task.truth(rows)
                final = self._with_intervals(truth, self._combined(truth, found))
            if final.quantiles is None:
                raise NoQuantiles
            fallbacks += int(np.count_nonzero(final.fallback.any(axis=1)))
            if derived:
                parts.append(Part(key_of(recipe, rows), rows, range(self._task.windows)))
                store.write("forecasts", parts[-1].key, Fitted(final, FitInfo()))
        costs = [(self._timed.seconds, self._timed.wall_seconds)]
        costs += [r.cost() for m in self._members.values() for r in (m.scored, m.earlier)]
        seconds, wall_seconds = map(sum, zip(*costs, strict=True))
        kept = tuple(parts) or self._first.scored.parts
        return Finished(kept, self._fit(), fallbacks, seconds, wall_seconds)

    def _fit(self) -> FitInfo:
        if self._combination is None:
            return self._first.scored.first_fit()
        series = len(self._task.panel)
        return merge_fits([(np.arange(series), describe_fit(self._combination))], series)

    def _own_backtest(self, backtests: Mapping[str, Backtest]) -> Backtest:
        first = next(iter(backtests.values()))
        if self._combination is None or not first.windows:
            return first
        found = {
            label: Forecasts(one.mean, one.mean, one.quantiles, one.fallback)
            for label, one in backtests.items()
        }
        combined = self._combined(first.truth, found)
        return Backtest(first.truth, combined.mean, combined.quantiles, combined.fallback)

    def _combined(self, truth: Truth, found: Mapping[str, Forecasts]) -> Forecasts:
        if self._combination is None:
            return next(iter(found.values()))
        combined = None
        for window, rows, history in _histories(truth):
            given = {label: forecasts.at(rows, window) for label, forecasts in found.items()}
            made = self._timed(self._combination.combine, history, given)
            forecast = vetted(made, len(rows), truth.spec)
            combined = combined or _blank(truth, quantiles=forecast.quantiles is not None)
            combined.put(rows, window, forecast)
        return combined or _blank(truth, quantiles=True)

    def _with_intervals(self, truth: Truth, forecasts: Forecasts) -> Forecasts:
        if self._band is None:
            return forecasts
        banded = _blank(truth, quantiles=True)
        for window, rows, history in _histories(truth):
            forecast = forecasts.at(rows, window)
            band = self._timed(self._band, history, forecast)
            banded[rows, window] = rebanded(forecasts.at(rows, window), band, truth.spec)
        return banded


def _blank(truth: Truth, quantiles: bool) -> Forecasts:
    series, windows = truth.origins.shape
    return Forecasts.blank(series, windows, truth.spec.horizon, quantiles)


def _histories(truth: Truth) -> Iterator[tuple[int, Ints, Panel]]:
    """For each window, the series that have begun and their history, as a model would get it."""
    for window, origins in enumerate(truth.origins.T):
        rows = np.flatnonzero(origins)
        if len(rows) == len(origins):
            yield window, rows, truth.panel.until(origins)
        elif len(rows):
            yield window, rows, truth.panel.take(rows, origins[rows])
