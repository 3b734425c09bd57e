"""From a history to a forecaster, around whichever learner a model brings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from forecast_bench import Bools, FitInfo, Floats, Forecast, Future, Ints, Panel, Refusal, Spec
from forecast_bench_plugins.shared.numerics.extent import plausible
from forecast_bench_plugins.shared.windows.base_forecast import BaseForecast
from forecast_bench_plugins.shared.windows.calibration import MEAN_WEIGHTS, Calibration
from forecast_bench_plugins.shared.windows.covariates import SeriesScales
from forecast_bench_plugins.shared.windows.cutter import Cutter
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles, Standardiser
from forecast_bench_plugins.shared.windows.sampling import (
    draw_sample,
    refuse_if_short,
    shortest_length,
)
from forecast_bench_plugins.shared.windows.settings import WindowSettings

_MOST_CHECKED_CELLS = 50_000
_MOST_RANGES = 6  # beyond the history: on a window unlike any other, a learner can say anything


class Regressor(Protocol):
    def __call__(self, inputs: Inputs) -> Singles:
        """[window, output, horizon], with one output or the four of `networks.objective`."""


@dataclass(frozen=True, eq=False)
class Learnt:
    """What a learner hands back."""

    regressor: Regressor
    unseen: Singles | None  # outputs on the validation windows, from before it trained on them
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()


class TrainingData:
    """The examples of one fit: `training` stops where `validation` starts; `complete` has both."""

    def __init__(self, history: Panel, spec: Spec, settings: WindowSettings, joint: bool = False):
        settings.check()
        refuse_if_short(history, spec.horizon)
        self.spec = spec
        self.rng = np.random.default_rng(spec.seed)
        self.cutter = Cutter.plan(history, spec, settings)
        sample = draw_sample(history, self.cutter, joint, self.rng)
        self.group = sample.group
        self.standardiser = None
        if own_scale := self.cutter.scaler == "window":
            self.standardiser = Standardiser.measure(sample.inputs, sample.target_size)
            self.standardiser.apply(sample.inputs)

        def base_for(weights: Singles) -> BaseForecast:
            if self.cutter.based and weights.any():
                return BaseForecast.fit(sample, weights)
            return BaseForecast.none(sample, banded=own_scale)

        self.base = base_for(sample.weights)
        self.complete = self.training = self.base.examples(sample, sample.weights)
        self.validation: Examples | None = None
        earlier, later = sample.earlier, sample.weights * sample.held
        if settings.early_stopping and earlier.any() and later.any():
            base = base_for(earlier) if self.cutter.based else self.base
            self.training = base.examples(sample, earlier)
            self.validation = self.some(base.examples(sample, later))

    def groups(self, examples: Examples) -> Ints:
        """[group, window], the rows of every group that has something to learn."""
        rows = np.arange(examples.size).reshape(-1, self.group)
        useful = examples.weights.reshape(len(rows), -1).any(axis=1)
        return rows[useful] if useful.any() else rows

    def some(self, examples: Examples) -> Examples:
        groups = self.groups(examples)
        most = max(min(_MOST_CHECKED_CELLS // self.spec.horizon, 4000) // self.group, 16)
        if len(groups) > most:
            groups = groups[self.rng.choice(len(groups), most, replace=False)]
        return examples.take(groups.ravel())

    def forecaster(self, learnt: Learnt) -> WindowForecaster:
        examples, outputs = self.validation, learnt.unseen
        if examples is None or outputs is None:
            examples = self.some(self.complete)
            outputs = learnt.regressor(examples.inputs)
        calibration = Calibration.measure(outputs, examples, self.spec.levels, self.cutter.based)
        details = {
            **learnt.details,
            "lags": self.cutter.lags,
            "windows": self.complete.size,
            "mixed_series": self.group,
        }
        if self.cutter.based:
            details["shrinkage"] = round(1 - calibration.kept[0], 1)
        return WindowForecaster(
            self.cutter,
            self.standardiser,
            self.base,
            learnt.regressor,
            calibration,
            self.group,
            FitInfo(curves=learnt.curves, details=details, notes=learnt.notes),
        )


@dataclass(frozen=True, eq=False)
class WindowForecaster:
    cutter: Cutter
    standardiser: Standardiser | None
    base: BaseForecast
    regressor: Regressor
    calibration: Calibration
    group: int
    info: FitInfo

    def describe(self) -> FitInfo:
        return self.info

    def predict(self, history: Panel, future: Future) -> Forecast:
        count, horizon = len(history), self.cutter.horizon
        mean = np.empty((count, horizon))
        quantiles = np.empty((count, horizon, len(self.calibration.multiples) - len(MEAN_WEIGHTS)))
        empty = np.empty(count, np.bool_)
        order, scales = self._order(history), self.cutter.scales_of(history)
        for series in (order[chunk] for chunk in self.cutter.chunks(count, self.group)):
            mean[series], quantiles[series], empty[series] = self._predict_chunk(
                history, scales, series, future.take(series)
            )
        return near_history(history, mean, quantiles, empty)

    def _order(self, history: Panel) -> Ints:
        """Mixed series go in as they stood in the fit."""
        if self.group == 1:
            return np.arange(len(history))
        places = history.locate(self.cutter.ids)
        if not np.array_equal(np.sort(places), np.arange(self.group)):
            raise Refusal(
                f"It mixes the {self.group} series that it was fitted on, and needs exactly "
                "those: fit it again, or with mix=False."
            )
        return np.argsort(places)

    def _predict_chunk(
        self, history: Panel, scales: SeriesScales, series: Ints, future: Future
    ) -> tuple[Floats, Floats, Bools]:
        windows = self.cutter.cut(history, scales, series, history.lengths[series], future)
        if self.standardiser:
            self.standardiser.apply(windows.inputs)
        centres = self.base.forecast(windows.inputs.ahead, windows.sparse) * windows.unit[..., None]
        centres += windows.level[..., None]
        band = windows.unit * self.base.band
        outputs = self.regressor(windows.inputs)
        learnt, offsets = self.calibration.apply(outputs)
        mean = centres[..., 1] + band * learnt
        quantiles = centres[..., :1] + band[..., None] * offsets
        if self.cutter.based or outputs.shape[1] > 1:  # a lone output is the mean already
            implied = quantiles[..., -len(MEAN_WEIGHTS) :] @ MEAN_WEIGHTS
            mean += (1 - windows.sparse) * (implied - mean)
        # With a base forecast, a unit is the size of a difference of two values.
        noise = np.minimum(windows.unit / np.sqrt(1 + self.cutter.based), _deviation(quantiles))
        mean, quantiles = windows.roots.undo(mean, quantiles, noise)
        return mean, quantiles[..., : -len(MEAN_WEIGHTS)], windows.empty


def near_history(history: Panel, mean: Floats, quantiles: Floats, empty: Bools) -> Forecast:
    """Series whose windows were `empty`, or that are too short for one, fall back."""
    fallback = empty | (history.lengths < shortest_length(mean.shape[1]))
    ends = (f.reduceat(history.values, history.offsets[:-1]) for f in (np.fmin, np.fmax))
    low, high = (end[:, None, None] for end in ends)
    margin = _MOST_RANGES * (high - low)
    return plausible(Forecast(mean, quantiles.clip(low - margin, high + margin), fallback), history)


def _deviation(quantiles: Floats) -> Floats:
    """From the last three, which are the 10%, 50% and 90% ones."""
    return (quantiles[..., -1] - quantiles[..., -3]) / 2.56
