"""A model fitted and asked as the harness would, with its answers left as they came."""

from __future__ import annotations

import copy
import pickle
import random
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from forecast_bench.errors import Refusal
from forecast_bench.model import Forecast, Spec
from forecast_bench.panel import Future, Panel
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.tuning import candidates
from forecast_bench.testing import samples
from forecast_bench.testing.finding import Fault, NotApplicable
from forecast_bench.testing.samples import HELD_BACK, SPEC, USUAL_LENGTH
from forecast_bench.testing.stand_ins import EnsembleAsModel

LENGTHS = (USUAL_LENGTH, 10 * USUAL_LENGTH)
BATCH_ROUNDING = 1e-4  # single precision sums differ with the size of a batch
UNSTEADY = "it cannot be told while two fits differ"


@dataclass(frozen=True)
class Subject:
    config: ModelConfig
    available: Collection[str]  # the models that an ensemble may choose from

    def build(self) -> Any:
        model = candidates(self.config)[0].build()
        is_ensemble = self.config.record.scope == "ensemble"
        return EnsembleAsModel(model, self.available) if is_ensemble else model

    def history(self, panel: Panel, spec: Spec, held_back: int) -> tuple[Panel, Future]:
        record, origins = self.config.record, panel.lengths - held_back
        history = panel.until(origins)
        if not (record.gaps or record.scope == "ensemble"):
            history = history.filled(spec.season)
        return history, panel.future(origins, spec.horizon)


@dataclass
class Trial:
    """Holds the fit that most checks share."""

    subject: Subject
    length: int = USUAL_LENGTH
    altered: list[str] = field(default_factory=list)  # the methods that changed their input

    @property
    def panel(self) -> Panel:
        return samples.ordinary(self.length)

    @cached_property
    def first(self) -> tuple[Any, Any]:
        """The fit and its forecast, on longer series if the model can use none of the usual."""
        for length in LENGTHS:
            self.length = length
            try:
                forecaster = self.fit(self.panel)
            except Refusal:
                if length == LENGTHS[-1]:
                    raise
                continue
            forecast = self.predict(forecaster, self.panel)
            if not np.any(getattr(forecast, "fallback", None)):
                break
        return forecaster, forecast

    @property
    def forecaster(self) -> Any:
        return self.first[0]

    @property
    def forecast(self) -> Forecast:
        forecast: Forecast = self.first[1]
        return forecast

    @cached_property
    def of_a_later_fit(self) -> Forecast:
        forecaster = self.fit(self.panel, later=samples.LATER)
        forecast: Forecast = self.predict(forecaster, self.panel, later=samples.LATER)
        return forecast

    @cached_property
    def after_a_later_fit(self) -> Forecast:
        """The first forecast made anew, once another fit has seen further."""
        _ = self.of_a_later_fit
        return self.anew(self.panel)

    def require_steady(self) -> None:
        """A difference says nothing of a model whose forecasts differ anyway."""
        if differ(self.forecast, self.after_a_later_fit):
            raise NotApplicable(UNSTEADY)

    def anew(self, panel: Panel, spec: Spec = SPEC) -> Forecast:
        forecast: Forecast = self.predict(self.fit(panel, spec), panel, spec)
        return forecast

    def fit(self, panel: Panel, spec: Spec = SPEC, later: int = 0) -> Any:
        history, _ = self.subject.history(panel, spec, HELD_BACK - later)
        forecaster = self._call(self.subject.build().fit, spec.seed, history, spec)
        if not hasattr(forecaster, "predict"):
            raise Fault(
                f"fit returned {type(forecaster).__name__}, which has no predict",
                "End fit by returning an object with predict(history, future); it may be self.",
            )
        return forecaster

    def predict(self, forecaster: Any, panel: Panel, spec: Spec = SPEC, later: int = 0) -> Any:
        history, future = self.subject.history(panel, spec, HELD_BACK - later)
        forecast = self._call(forecaster.predict, spec.seed, history, future)
        return copy.deepcopy(forecast)  # a model may use one buffer for every answer

    def _call(self, method: Callable[..., Any], seed: int, history: Panel, other: object) -> Any:
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        return watched(self.altered, method, history, other)


def watched(altered: list[str], method: Callable[..., Any], *inputs: Any) -> Any:
    """Calls `method`, and adds its name to `altered` if it changes its inputs."""
    before = _snapshot(*inputs)
    try:
        return method(*inputs)
    finally:
        if _snapshot(*inputs) != before:
            altered.append(getattr(method, "__name__", "the model"))


def _snapshot(*inputs: Any) -> list[bytes]:
    return [pickle.dumps(getattr(one, part.name)) for one in inputs for part in fields(one)]


def differ(one: Forecast, other: Forecast, tolerance: float = 1e-9) -> bool:
    """By more than `tolerance` of each series' size."""
    if (one.quantiles is None) != (other.quantiles is None):
        return True
    ours, theirs = _numbers(one), _numbers(other)
    sizes = np.abs(np.nan_to_num(ours)).max(axis=1, keepdims=True)
    return ours.shape != theirs.shape or not np.allclose(
        ours, theirs, rtol=0, atol=tolerance * sizes, equal_nan=True
    )


def _numbers(forecast: Forecast) -> Any:
    """[series, number], and NaN for a series that falls back."""
    parts = [
        np.asarray(p, np.float64) for p in (forecast.mean, forecast.quantiles) if p is not None
    ]
    numbers = np.hstack([part.reshape(len(part), -1) for part in parts])
    if forecast.fallback is not None:
        numbers[np.asarray(forecast.fallback, np.bool_)] = np.nan
    return numbers
