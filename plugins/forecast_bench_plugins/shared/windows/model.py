"""From a history to a forecaster, around whichever learner a model brings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from forecast_bench import Bools, FitInfo, Floats, Forecast, Future, Ints, Panel, Spec
from forecast_bench_plugins.shared.windows.base_forecast import BaseForecast
from forecast_bench_plugins.shared.windows.calibration import Calibration
from forecast_bench_plugins.shared.windows.cutter import Cutter
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles, Standardiser
from forecast_bench_plugins.shared.windows.sampling import (
    draw_sample,
    refuse_if_short,
    shortest_length,
)
from forecast_bench_plugins.shared.windows.settings import WindowSettings

_MOST_CHECKED_CELLS = 50_000


class Regressor(Protocol):
    def __call__(self, inputs: Inputs) -> Singles:
        """[window, output, horizon], as in `objective.OUTPUTS`."""


@dataclass(frozen=True, eq=False)
class Learnt:
    """What a learner hands back."""

    regressor: Regressor
    unseen: Singles | None  # outputs on the validation windows, from before it trained on them
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)


class TrainingData:
    """The examples of one fit: `training` stops where `validation` starts; `complete` has both."""

    def __init__(self, history: Panel, spec: Spec, settings: WindowSettings, joint: bool = False):
        settings.check()
        refuse_if_short(history, spec.horizon)
        self.spec = spec
        self.rng = np.random.default_rng(spec.seed)
        self.cutter = Cutter.plan(history, spec, settings)
        self.floored = not (history.values < 0).any()
        pool = draw_sample(history, self.cutter, joint, self.rng)
        self.group = pool.group
        self.standardiser = None
        if self.cutter.based:
            self.standardiser = Standardiser.measure(pool.inputs, pool.target_size)
            self.standardiser.apply(pool.inputs)

        def anchor_for(weights: Singles) -> BaseForecast:
            usable = self.cutter.based and weights.any()
            return BaseForecast.fit(pool, weights) if usable else BaseForecast.none(pool)

        self.anchor = anchor_for(pool.weights)
        self.complete = self.training = self.anchor.examples(pool, pool.weights)
        self.validation: Examples | None = None
        earlier, later = pool.weights * ~pool.held, pool.weights * pool.held[:, :1]
        if settings.early_stopping and earlier.any() and later.any():
            anchor = anchor_for(earlier)
            self.training = anchor.examples(pool, earlier)
            self.validation = self._sample(anchor.examples(pool, later))

    def groups(self, examples: Examples) -> Ints:
        """[group, window], the rows of every group that has something to learn."""
        rows = np.arange(examples.size).reshape(-1, self.group)
        useful = examples.weights.reshape(len(rows), -1).any(axis=1)
        return rows[useful] if useful.any() else rows

    def _sample(self, examples: Examples) -> Examples:
        groups = self.groups(examples)
        most = max(min(_MOST_CHECKED_CELLS // self.spec.horizon, 4000) // self.group, 16)
        if len(groups) > most:
            groups = groups[self.rng.choice(len(groups), most, replace=False)]
        return examples.take(groups.ravel())

    def forecaster(self, learnt: Learnt) -> WindowForecaster:
        examples, outputs = self.validation, learnt.unseen
        if examples is None or outputs is None:
            examples = self._sample(self.complete)
            outputs = learnt.regressor(examples.inputs)
        calibration = Calibration.measure(outputs, examples, self.spec.levels, self.cutter.based)
        details = {
            **learnt.details,
            "lags": self.cutter.lags,
            "windows": self.complete.size,
            "mixed_series": self.group,
            "trust": calibration.trust[0],
        }
        return WindowForecaster(
            self.cutter,
            self.standardiser,
            self.anchor,
            learnt.regressor,
            calibration,
            self.group,
            self.floored,
            FitInfo(curves=learnt.curves, details=details),
        )


@dataclass(frozen=True, eq=False)
class WindowForecaster:
    cutter: Cutter
    standardiser: Standardiser | None
    anchor: BaseForecast
    regressor: Regressor
    calibration: Calibration
    group: int
    floored: bool  # the history was never negative, so neither is a forecast
    info: FitInfo

    def describe(self) -> FitInfo:
        return self.info

    def predict(self, history: Panel, future: Future) -> Forecast:
        count, horizon = len(history), self.cutter.horizon
        mean = np.empty((count, horizon))
        quantiles = np.empty((count, horizon, len(self.calibration.multiples)))
        empty = np.empty(count, np.bool_)
        every, fitted = np.arange(count), self.cutter.places(history)
        for chunk in self.cutter.chunks(count, self.group):
            mean[chunk], quantiles[chunk], empty[chunk] = self._predict_chunk(
                history, future, every[chunk], fitted[chunk]
            )
        return Forecast(mean, quantiles, empty | (history.lengths < shortest_length(horizon)))

    def _predict_chunk(
        self, history: Panel, future: Future, series: Ints, fitted: Ints
    ) -> tuple[Floats, Floats, Bools]:
        coming = Future(future.stamps[series], future.known.take(series))
        windows = self.cutter.cut(history, series, history.lengths[series], fitted, coming)
        if self.standardiser:
            self.standardiser.apply(windows.inputs)
        centres = self.anchor.forecast(windows.inputs.ahead) * windows.unit[..., None]
        centres += windows.level[..., None]
        band = windows.unit * self.anchor.band
        correction, offsets = self.calibration.apply(self.regressor(windows.inputs))
        mean, quantiles = windows.roots.undo(
            centres[..., 1] + band * correction,
            centres[..., :1] + band[..., None] * offsets,
            windows.unit / np.sqrt(2),  # a unit is the size of a difference of two values
        )
        floor = np.where(self.floored & ~windows.signed, 0, -np.inf)[:, None]
        return np.maximum(mean, floor), np.maximum(quantiles, floor[..., None]), windows.empty
