"""The stage `fit`, and the work that a worker is sent: one chunk, one fit and its origins."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace

import cloudpickle
import numpy as np

from forecast_bench.arrays import Ints
from forecast_bench.errors import Refusal
from forecast_bench.model import FitInfo, Spec, describe_fit
from forecast_bench.panel import Panel
from forecast_bench.pipeline.config import ModelConfig, construct
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.forecasts import Fitted, merge_fits
from forecast_bench.pipeline.predict import ModelInput, Predictor, RollingOrigins
from forecast_bench.pipeline.prepare import FittedSteps, StepConfig, fit_steps
from forecast_bench.pipeline.stopwatch import Stopwatch
from forecast_bench.pipeline.tuning import candidates, tune
from forecast_bench.records import UncertaintyRecord
from forecast_bench.step import Note


def fit(
    config: ModelConfig, steps: tuple[FittedSteps, ...], history: Panel, spec: Spec
) -> tuple[Predictor, FitInfo]:
    # For models that draw from the global generators: no fit may depend on the one before it.
    random.seed(spec.seed)
    np.random.seed(spec.seed)  # noqa: NPY002
    report: dict[str, object] = {}
    if config.grid:
        chosen, report = tune(config, history, spec)
        if chosen.step_configs() != config.step_configs():
            steps = (fit_steps(chosen.step_configs(), history, spec),)
        config = chosen
    model_input, shown = ModelInput.fit(steps, config.record.gaps, history, spec)
    forecaster = config.build().fit(shown, spec)
    if not hasattr(forecaster, "predict"):
        raise ValueError(f"its fit returned {type(forecaster).__name__}, which has no predict")
    info = describe_fit(forecaster)
    return Predictor(model_input, forecaster, spec), replace(
        info, details={**info.details, **report}
    )


@dataclass(frozen=True)
class StepInquiry:
    """Which steps a model leaves to the pipeline. Only a worker may import it to find out."""

    config: ModelConfig

    def prepare(self) -> None:
        self.config.record.load()

    def __call__(self) -> list[str]:
        return [step.record.name for step in self.config.step_configs()]


@dataclass(frozen=True)
class SerializedSteps:
    """Only workers open it, so that the main process imports no step."""

    content: bytes
    notes: tuple[Note, ...]
    seconds: float


@dataclass(frozen=True, eq=False)
class StepFitting:
    steps: list[StepConfig]
    covariates: tuple[str, ...]
    origins: Ints  # [series]
    spec: Spec

    def prepare(self) -> None:
        for step in self.steps:
            step.build()

    def __call__(self, panel: Panel) -> SerializedSteps:
        begun, timed = np.flatnonzero(self.origins), Stopwatch()
        history = panel.with_covariates(self.covariates).take(begun, self.origins[begun])
        fitted = timed(fit_steps, self.steps if len(begun) else [], history, self.spec)
        return SerializedSteps(cloudpickle.dumps(fitted), fitted.notes, timed.seconds)


@dataclass(frozen=True, eq=False)
class Fitting:
    config: ModelConfig
    steps: tuple[SerializedSteps, ...]
    origins: Ints  # [series, window]
    spec: Spec
    prober: UncertaintyRecord | None = None
    is_part: bool = False  # other jobs hold more of the task, and the model may do better on them

    def prepare(self) -> None:
        """Imports and compilation, which count towards neither the time nor its limit."""
        candidates(self.config)[0].build()
        if self.prober:
            self.prober.load()

    def __call__(self, panel: Panel) -> Fitted:
        record = self.config.record
        panel = panel.with_covariates(record.covariates)
        rolling = RollingOrigins(panel, self.origins, self.spec, record.gaps)
        try:
            return self._fit_and_predict(rolling)
        except Exception as error:
            if not (self.is_part and (isinstance(error, Refusal) or error is rolling.tolerated)):
                raise
            naive = rolling.predict(None, Stopwatch())
            return Fitted(naive, FitInfo(), fallback_reason=Failure.of(error))

    def _fit_and_predict(self, rolling: RollingOrigins) -> Fitted:
        timed = Stopwatch()
        if not len(rolling.fitted):
            return Fitted(rolling.predict(None, timed), FitInfo())
        steps = tuple(cloudpickle.loads(block.content) for block in self.steps)
        predictor, info = timed(fit, self.config, steps, history := rolling.history(), self.spec)
        probe = None
        if self.prober:
            estimator = construct(self.prober, self.prober.parameters)
            any_rows = self.config.record.any_rows
            probe = timed(estimator.attach, predictor, history, self.spec, any_rows)
        forecasts = rolling.predict(predictor, timed, probe)
        if rolling.tolerated and forecasts.all_fell_back():
            raise rolling.tolerated
        info = merge_fits([(rolling.fitted, info)], len(rolling.panel))
        return Fitted(forecasts, info, timed.seconds, timed.wall_seconds, rolling.set_aside)
