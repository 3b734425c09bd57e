"""One set of trees for all steps, and a smaller one for the size of its errors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from forecast_bench import FitInfo, Floats, Forecaster, Ints, Panel, Spec
from forecast_bench_plugins.regression.table import TableInputs
from forecast_bench_plugins.regression.targets import tamed_targets
from forecast_bench_plugins.regression.training import TrainingTable
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles
from forecast_bench_plugins.shared.windows.model import Learnt, TrainingData
from forecast_bench_plugins.shared.windows.settings import WindowSettings

_ROWS = 40_000
_HELD_OUT = 0.2  # of the rows, the latest
_HUBER = 0.3  # of a typical target; larger errors count by their size, as for a median
_LEAF_EVIDENCE = 5  # independent errors in a leaf
_FEATURE_SHARE = 0.3  # that each tree sees
_PATIENCE = 25  # trees
_FEWEST_TREES = 20  # one short stretch of history can make every tree look useless
_WINDOW_LAGS = 4  # of each channel, unless asked for more: the base forecast sums up the rest


class _Sample(NamedTuple):
    values: Singles  # [row, feature]
    targets: Singles
    weights: Singles


class Trees(NamedTuple):
    text: str  # in LightGBM's format

    def __call__(self, values: Singles) -> Singles:
        return np.asarray(_parsed(self.text).predict(values, num_threads=1), np.float32)


@lru_cache(maxsize=4)
def _parsed(text: str) -> lightgbm.Booster:
    return lightgbm.Booster(model_str=text)


@dataclass(frozen=True, eq=False)
class TreeQuantiles:
    centres: Trees
    sizes: Trees
    errors: Floats  # [level], in units of their size

    def __call__(self, inputs: TableInputs, steps: Ints) -> Singles:
        values = np.ascontiguousarray(inputs.values)
        offsets = self.sizes(values)[:, None] * self.errors.astype(np.float32)
        return self.centres(values)[:, None] + offsets


@dataclass(frozen=True, eq=False)
class TreeWindows:
    trees: Trees
    lags: int

    def __call__(self, inputs: Inputs) -> Singles:
        count, horizon, _ = inputs.ahead.shape
        outputs = self.trees(_window_rows(inputs, np.arange(count * horizon), self.lags))
        return outputs.reshape(count, 1, horizon)


@dataclass(frozen=True, kw_only=True)
class Boosting(WindowSettings):
    trees: int = 300
    leaves: int = 31
    learning_rate: float = 0.2

    def check(self) -> None:
        super().check()
        self.check_count("trees", most=10_000)
        self.check_count("leaves", least=2, most=4096)
        self.check_number("learning_rate", 1e-8, 1)

    def fit(self, history: Panel, spec: Spec) -> Forecaster:
        self.check()
        if self.base or self.scaler != "window":
            return self._fit_on_windows(TrainingData(history, spec, self))
        table = TrainingTable(history, spec, self.lags, self.calendar, effects=True)
        if (rows := table.draw(_ROWS)) is None:
            return table.forecaster(None, FitInfo())
        every = _Sample(rows.inputs.values, rows.targets, rows.weights)
        # Overlapping windows repeat one another, so a leaf needs more of them.
        leaf = _LEAF_EVIDENCE * max(len(rows.targets) / table.evidence, 1)
        options = {"min_data_in_leaf": int(min(leaf, len(rows.targets) / 8)) + 1, "seed": spec.seed}
        median = {
            "objective": "huber",
            "alpha": _HUBER * np.abs(rows.targets).mean() + 1e-6,
        }
        held = rows.ages <= np.quantile(rows.ages, _HELD_OUT)
        if self.early_stopping and not held.all():
            earlier, later = (_Sample(*(part[some] for part in every)) for some in (~held, held))
            trial, curve = self._grow(earlier, options | median, self.trees, later)
            count = min(max(int(np.argmin(curve)) + 1, _FEWEST_TREES), self.trees)
        else:
            count, curve = self.trees, []
        centres = self._grow(every, options | median, count)[0]
        errors = rows.targets - centres(every.values)
        sizes = np.abs(errors) + 0.02 * np.abs(errors).mean() + 1e-6
        spread = {"objective": "gamma", "num_leaves": 12, "learning_rate": 0.15}
        expected = self._grow(every._replace(targets=sizes), options | spread, 40)[0]
        scaled = rows.quantiles(errors / expected(every.values))
        if curve:  # errors are larger on what the trees have not seen
            unseen = np.abs(later.targets - trial(later.values)).mean()
            scaled *= np.clip(unseen / sizes[held].mean(), 1, 3)
        info = FitInfo(curves={"validation": curve} if curve else {}, details={"trees": count})
        return table.forecaster(TreeQuantiles(centres, expected, scaled), info)

    def _fit_on_windows(self, data: TrainingData) -> Forecaster:
        """The networks' windows, for a base forecast or a fixed scale."""
        lags, count, unseen = self.lags or _WINDOW_LAGS, self.trees, None
        curve: list[float] = []
        every = _window_sample(data, data.complete, lags)
        leaf = int(np.clip(len(every.targets) ** 0.5 / 2, 5, 200))
        options = {"min_data_in_leaf": leaf, "seed": data.spec.seed}
        if data.validation:
            earlier, later = (
                _window_sample(data, e, lags) for e in (data.training, data.validation)
            )
            trial, curve = self._grow(earlier, options, count, later)
            count = int(np.argmin(curve)) + 1
            unseen = TreeWindows(trial, lags)(data.validation.inputs)
        trees = TreeWindows(self._grow(every, options, count)[0], lags)
        curves = {"validation": curve} if curve else {}
        return data.forecaster(Learnt(trees, unseen, curves, {"trees": count}))

    def _grow(
        self, sample: _Sample, options: dict[str, Any], count: int, held: _Sample | None = None
    ) -> tuple[Trees, list[float]]:
        """With the mean absolute error on `held` after each tree, until it stops falling."""
        options = {
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "feature_fraction": _FEATURE_SHARE,
            "extra_trees": True,
            "max_bin": 63,
            "bin_construct_sample_cnt": 5000,
            "feature_pre_filter": False,
            "metric": "l1",
            "early_stopping_round": _PATIENCE if held else 0,
            "force_col_wise": True,
            "num_threads": 1,
            "verbosity": -1,
        } | options
        data = lightgbm.Dataset(
            sample.values, sample.targets, weight=sample.weights, params=options
        )
        checked = [data.create_valid(held.values, held.targets, held.weights)] if held else []
        scores: dict[str, Any] = {}
        record = lightgbm.record_evaluation(scores)
        booster = lightgbm.train(
            options, data, count, checked, callbacks=[record], keep_training_booster=True
        )
        return Trees(booster.model_to_string()), scores["valid_0"]["l1"] if held else []


def _window_sample(data: TrainingData, examples: Examples, lags: int) -> _Sample:
    weights = examples.weights[..., 1].ravel()
    cells = np.flatnonzero(weights) if weights.any() else np.arange(len(weights))
    if len(cells) > 2 * _ROWS:
        cells = np.sort(data.rng.choice(cells, 2 * _ROWS, replace=False))
    targets = tamed_targets(examples).ravel()[cells]
    return _Sample(_window_rows(examples.inputs, cells, lags), targets, weights[cells] + 1e-9)


def _window_rows(inputs: Inputs, cells: Ints, lags: int) -> Singles:
    """`cells` count through [window, horizon]."""
    rows, steps = np.divmod(cells, inputs.ahead.shape[1])
    recent = inputs._replace(sequence=inputs.sequence[:, -lags:]).flat()
    return np.hstack([recent[rows], inputs.ahead[rows, steps], steps[:, None]], dtype=np.float32)
