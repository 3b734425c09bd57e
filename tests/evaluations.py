"""Results made from forecasts of known quality, through the real store and scorer."""

from dataclasses import replace

import numpy as np

import forecast_bench as fb
from forecast_bench.evaluation.experiment import Evaluation
from forecast_bench.evaluation.scoring import Scorer
from forecast_bench.evaluation.task import About, Task
from forecast_bench.pipeline.forecasts import Fitted, Forecasts
from forecast_bench.registry import Registry
from forecast_bench.store.cell import Cell, Part
from forecast_bench.store.keys import key_of
from forecast_bench.store.store import Store

BASELINE = "seasonal-naive"
METRICS = Registry().metrics


def walks(name="walks", series=1, horizon=1, windows=1, family=None, length=30, **fields):
    """A task of random walks. `fields` are the panel's."""
    random = np.random.default_rng(list(name.encode()))
    values = 100 + random.normal(size=(series, length + horizon * windows)).cumsum(axis=1)
    return task_of(name, values, horizon, windows, About(family=family), **fields)


def task_of(name, values, horizon=1, windows=1, about=None, **fields):
    dataset = fb.Dataset(fb.Panel.from_series(values, **fields))
    return Task.of(name, dataset, fb.Windows(horizon, windows), about=about)


class Experiment:
    def __init__(self, *tasks, metric=None, seeds=(0,), baseline=BASELINE):
        store = Store("store")
        scorer, by_name = Scorer(METRICS, store, metric), {task.name: task for task in tasks}
        self.evaluation = Evaluation(store, scorer, by_name, [baseline], list(seeds), baseline)

    def enter(self, model, size, *, on=None, seeds=None, noise=None, fit=None, **fields):
        """Forecasts that miss by `size` times a normal noise. Equal `noise` gives equal draws."""
        for task, cell in self._cells(model, on, seeds):
            key = key_of(task.key, model, cell.seed, size, noise)
            random = np.random.default_rng(
                list(f"{task.name}{noise or (model, cell.seed)}".encode())
            )
            actual = np.nan_to_num(task.truth(rows := range(len(task.panel))).actual)
            mean = actual + size * random.normal(size=actual.shape)
            quantiles = fb.Forecast.normal(mean, np.full(mean.shape, size), task.spec()).quantiles
            made = Forecasts(mean, mean, quantiles, np.zeros(mean.shape[:2], dtype=bool))
            self.evaluation.store.write("forecasts", key, Fitted(made, fb.FitInfo()))
            self.evaluation.store.write("fits", key, fit or fb.FitInfo())
            done = {"parts": (Part(key, rows, range(task.windows)),), "fit": key, "seconds": 1.0}
            self.evaluation.add(replace(cell, **done | fields))
        return self

    def fail(self, model, *, on=None, seeds=None, status="failed", cause="it broke", log=""):
        kept = log and self.evaluation.store.write_log(log)
        for _, cell in self._cells(model, on, seeds):
            self.evaluation.add(replace(cell, status=status, cause=cause, log=kept))
        return self

    def _cells(self, model, on, seeds):
        evaluation = self.evaluation
        evaluation.models += [model] * (model not in evaluation.models)
        for name in on or evaluation.tasks:
            for seed in seeds or evaluation.seeds:
                yield evaluation.tasks[name], Cell(name, model, seed, "ok", uncertainty="native")

    @property
    def result(self):
        return fb.Result(self.evaluation)


def words(result):
    """The terminal's text with its line breaks undone."""
    return " ".join(repr(result).split())
