"""Scores a cell's stored forecasts a block at a time, pooling before any root or ratio."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from forecast_bench.arrays import Bools, Floats
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.consistency import mean_figures, mean_sums
from forecast_bench.evaluation.reader import ForecastReader
from forecast_bench.evaluation.task import Task
from forecast_bench.execution import main_process
from forecast_bench.metric import FitMetric, Metric, Outcome
from forecast_bench.model import LEVELS
from forecast_bench.pipeline.failure import Failure
from forecast_bench.records import MetricRecord
from forecast_bench.registry import Shelf
from forecast_bench.store.archive import Damaged, Unwritable
from forecast_bench.store.cell import Cell
from forecast_bench.store.keys import key_of
from forecast_bench.store.store import Store

DEFAULT_METRIC = "mase"
METRIC_FOR_HIERARCHIES = "crps"  # each level has the same say
METRIC_FOR_MOSTLY_ZEROS = "rmsse"  # on MASE, forecasting zero would win


@dataclass(frozen=True, eq=False)
class Scores:
    """Every metric's value, and one metric's (loss, weight) sums in detail."""

    values: dict[str, float]  # NaN where a metric is undefined
    metric: str
    by_series: Floats  # [2, series]
    by_window: Floats  # [2, window]
    by_step: Floats  # [2, horizon]
    below: Floats  # [level], the share of actual values under each quantile
    left_out: int  # series with actual values on which `metric` is undefined
    checked: int  # how many forecasts are behind the next two
    mean_over_median: float  # the ratio of their RMSSEs
    mean_outside: float  # the share of means outside their own 80% band, which skew cannot explain


class Scorer:
    def __init__(self, shelf: Shelf[MetricRecord], store: Store, metric: str | None) -> None:
        self._shelf, self._store, self.asked = shelf, store, metric
        self._faulty: set[str] = set()
        self._references: dict[tuple[str, str], tuple[float, ...]] = {}  # by task and metric
        if metric and not shelf.find(metric).ranks:
            rankable = ", ".join(name for name, record in shelf.items() if record.ranks)
            raise InputError(f"'{metric}' is shown but cannot rank models; choose from {rankable}.")

    @cached_property
    def metrics(self) -> dict[str, Metric | FitMetric]:
        loaded = {}
        for name, record in self._shelf.items():
            try:
                if not record.missing:
                    loaded[name] = record.load()
            except Exception as error:
                self._complain(name, error)
        return loaded

    def ranking_metric(self, task: Task) -> str:
        if named := self.asked or task.metric:
            return named
        if task.hierarchy:
            return METRIC_FOR_HIERARCHIES
        return METRIC_FOR_MOSTLY_ZEROS if task.panel.mostly_zero else DEFAULT_METRIC

    def finish(self, metric: str, sums: Floats) -> Floats:
        """A metric's value from its (loss, weight) sums [2, ...]."""
        definition = self.metrics[metric]
        assert isinstance(definition, Metric)
        with np.errstate(all="ignore"):
            return definition.finish(np.where(sums[1] > 0, sums[0] / sums[1], np.nan))

    def is_scaled(self, metric: str) -> bool:
        definition = self.metrics.get(metric)
        return isinstance(definition, Metric) and definition.scaled

    def is_routine(self, metric: str, task: Task) -> bool:
        """Whether it is computed when another one ranks the board."""
        record = self._shelf[metric]
        return not (record.only_when_named or (record.needs_quantiles and task.points_only))

    @cached_property
    def _code(self) -> str:
        return main_process.code_key([self._shelf[name] for name in self.metrics], self._store)

    def score(
        self, task: Task, cell: Cell, metric: str | None = None, weights: Floats | None = None
    ) -> Scores:
        """With `weights` [series], each series' loss of `metric` is multiplied by its own."""
        metric = metric or self.ranking_metric(task)
        key = f"{cell.fit}-{key_of(self._code, metric, weights, task.scored, task.scale_season)}"
        with suppress(Damaged):
            return Scores(**self._store.read("scores", key))
        scores = self.compute(task, cell, metric, weights)
        if not self._faulty:
            with suppress(Unwritable):  # a read-only store can still be ranked
                self._store.write("scores", key, scores)
        return scores

    def compute(
        self, task: Task, cell: Cell, detailed: str, weights: Floats | None = None
    ) -> Scores:
        reader = ForecastReader(self._store, task, cell.parts, is_final=True)
        pooled = {name: one for name, one in self.metrics.items() if isinstance(one, Metric)}
        totals = {name: np.zeros(2) for name in pooled}
        pooled = {n: one for n, one in pooled.items() if n == detailed or self.is_routine(n, task)}
        by_series = np.zeros((2, len(task.panel)))
        of_means = np.zeros((4, len(task.panel)))
        by_time = np.zeros((2, task.windows, task.horizon))
        below, observed, left_out = np.zeros((2, len(LEVELS))), 0, 0
        absent = np.full(len(LEVELS), task.points_only)  # given forecasts may lack quantiles
        for rows in task.blocks:
            found = reader.read(rows)
            assert found.quantiles is not None
            # Level by level in memory, which is how metrics read them.
            by_level = np.moveaxis(found.quantiles, -1, 0)
            by_level = by_level if task.points_only else np.ascontiguousarray(by_level)
            outcome = Outcome(
                task.truth(rows),
                found.mean,
                found.median,
                np.moveaxis(by_level, 0, -1),
                found.bounds,
            )
            present = ~np.isnan(outcome.actual)
            of_means[:, rows.start : rows.stop] = mean_sums(outcome)
            for name, terms in self._terms(pooled, task, outcome, present):
                if name == detailed and weights is not None:
                    terms[0] *= weights[rows.start : rows.stop, None, None]
                totals[name] += terms.sum(axis=(1, 2, 3))
                if name == detailed:
                    by_series[:, rows.start : rows.stop] = sums = terms.sum(axis=(2, 3))
                    by_time += terms.sum(axis=1)
                    left_out += int((present.any(axis=(1, 2)) & ~sums.any(axis=0)).sum())
            for counts, compare in zip(below, (np.less, np.less_equal), strict=True):
                counts += [np.count_nonzero(compare(outcome.actual, one)) for one in by_level]
            observed += int(np.count_nonzero(present))
            if cell.given:
                absent |= np.isnan(by_level[:, present]).any(axis=1)
        values = {name: self._value(name, totals.get(name), cell) for name in self.metrics}
        windows, steps = by_time.sum(axis=2), by_time.sum(axis=1)
        # A value that equals its quantile, as zeros often do, may count on either side.
        shares = np.clip(LEVELS, *(below / max(observed, 1)))
        shares[absent] = np.nan
        return Scores(
            values, detailed, by_series, windows, steps, shares, left_out, *mean_figures(of_means)
        )

    def _terms(
        self, metrics: Mapping[str, Metric], task: Task, outcome: Outcome, present: Bools
    ) -> Iterator[tuple[str, Floats]]:
        """Each metric's [2, series, window, horizon] loss and weight; 0 where it is not scored."""
        terms = np.empty((2, *present.shape))
        for name, metric in metrics.items():
            try:
                with np.errstate(all="ignore"):
                    own = replace(outcome, reference=self._reference(name, metric, task))
                    terms[0] = metric.loss(own)
                    terms[1] = metric.weight(own) if metric.weight else 1.0
            except Exception as error:
                self._complain(name, error)
                continue
            if (unscored := ~present | np.isnan(terms[0])).any():
                np.copyto(terms, 0.0, where=unscored)
            yield name, terms

    def _reference(self, name: str, metric: Metric, task: Task) -> tuple[float, ...]:
        if metric.reference and (task.key, name) not in self._references:
            sums = []
            for truth in map(task.truth, task.blocks):
                terms = np.where(np.isnan(truth.actual), np.nan, metric.reference(truth))
                sums.append([np.nansum(t, axis=(1, 2, 3)) for t in (terms, ~np.isnan(terms))])
            self._references[task.key, name] = tuple(np.divide(*np.sum(sums, axis=0)).tolist())
        return self._references.get((task.key, name), ())

    def _value(self, name: str, sums: Floats | None, cell: Cell) -> float:
        try:
            if name in self._faulty:
                return np.nan
            if sums is not None:
                return float(self.finish(name, sums))
            metric = self.metrics[name]
            assert isinstance(metric, FitMetric), "it is neither a Metric nor a FitMetric"
            values = metric.value(self._store.read_fit(cell.fit))
            finite = np.empty(0) if values is None else values[np.isfinite(values)]
            return float(finite.mean()) if len(finite) else np.nan
        except Damaged:
            raise
        except Exception as error:
            self._complain(name, error)
            return np.nan

    def _complain(self, name: str, error: Exception) -> None:
        owner = self._shelf.owners.get(name)
        cause = f"The metric '{name}'{f' of {owner}' if owner else ''} failed"
        message = f"{cause} ({Failure.of(error).cause})."
        if name == self.asked:
            raise InputError(message) from error
        if name not in self._faulty:
            self._faulty.add(name)
            notices.warning("%s", message)
