"""The stage `fit`, and the work that a worker is sent: one chunk, one fit and its origins."""

from __future__ import annotations

import random
from collections.abc import Collection
from dataclasses import dataclass, replace

import cloudpickle
import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.errors import Refusal
from forecast_bench.model import FitInfo, Sampler, Spec, describe_fit
from forecast_bench.panel import Panel
from forecast_bench.pipeline.config import ModelConfig, construct
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.forecasts import Fitted, Forecasts, merge_fits
from forecast_bench.pipeline.predict import ModelInput, Predictor, RollingOrigins
from forecast_bench.pipeline.prepare import FittedSteps, StepConfig, fit_steps, prepare
from forecast_bench.pipeline.stopwatch import Stopwatch
from forecast_bench.pipeline.tuning import candidates, tune
from forecast_bench.records import UncertaintyRecord
from forecast_bench.step import Note


def fit(
    config: ModelConfig, steps: tuple[FittedSteps, ...], history: Panel, spec: Spec
) -> tuple[Predictor, FitInfo]:
    _seed(spec)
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
    steps: tuple[SerializedSteps, ...] | None  # None to learn them here
    origins: Ints  # [series, window]
    spec: Spec
    prober: UncertaintyRecord | None = None
    is_part: bool = False  # other jobs hold more of the task, and the model may do better on them
    keep: bool = False  # the fitted model comes back too
    without: Collection[str] = ()  # steps that restore nothing
    is_validation: bool = False
    training: int | None = None  # at most so many first values are fitted
    points_only: bool = False

    def prepare(self) -> None:
        """Imports and compilation, which count towards neither the time nor its limit."""
        candidates(self.config)[0].build()
        if self.prober:
            self.prober.load()

    def __call__(self, panel: Panel) -> Fitted:
        record = self.config.record
        panel = panel.with_covariates(record.covariates)
        # Never at scored origins: one origin's history holds another's future.
        stack = self.is_validation and record.any_rows
        rolling = RollingOrigins(
            panel, self.origins, self.spec, record.gaps, stack, self.points_only
        )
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
        history = rolling.history()
        if self.training:
            history = history.until(history.lengths.clip(0, self.training))
        if self.steps is None:
            steps: tuple[FittedSteps, ...] = (
                fit_steps(self.config.step_configs(), history, self.spec),
            )
        else:
            steps = tuple(cloudpickle.loads(block.content) for block in self.steps)
        predictor, info = timed(fit, self.config, steps, history, self.spec)
        # Before it predicts, as a model may keep something from that.
        kept = np.frombuffer(cloudpickle.dumps(predictor), np.uint8) if self.keep else None
        predictor = replace(predictor, without=self.without)
        forecasts = _predict(self.config, predictor, self.prober, rolling, timed)
        if rolling.tolerated and forecasts.all_fell_back():
            raise rolling.tolerated
        info = merge_fits([(rolling.fitted, info)], len(rolling.panel))
        costs = (timed.seconds, timed.wall_seconds)
        return Fitted(forecasts, info, *costs, rolling.set_aside, predictor=kept)


@dataclass(frozen=True, eq=False)
class Predicting:
    """The same work with a model that an earlier `Fitting` kept."""

    config: ModelConfig
    predictor: bytes
    origins: Ints  # [series, window]
    prober: UncertaintyRecord | None
    without: Collection[str]

    def prepare(self) -> None:
        self.config.record.load()

    def __call__(self, panel: Panel) -> Fitted:
        record, predictor = self.config.record, cloudpickle.loads(self.predictor)
        _seed(predictor.spec)
        panel = panel.with_covariates(record.covariates)
        rolling = RollingOrigins(panel, self.origins, predictor.spec, record.gaps)
        predictor = replace(predictor, without=self.without)
        forecasts = _predict(self.config, predictor, self.prober, rolling, Stopwatch())
        return Fitted(forecasts, FitInfo(), set_aside=rolling.set_aside)

    def sample(self, count: int, panel: Panel) -> Floats | None:
        """[series, path, horizon] from the first origin, if the model has paths of its own."""
        predictor, origins = cloudpickle.loads(self.predictor), self.origins[:, 0]
        if not isinstance(predictor.forecaster, Sampler):
            return None
        _seed(predictor.spec)
        panel = panel.with_covariates(self.config.record.covariates)
        history, future = panel.until(origins), panel.future(origins, predictor.spec.horizon)
        shown = predictor.input.shown(history, prepare(predictor.input.steps, history).values)
        paths = np.asarray(predictor.forecaster.sample(shown, future, count), np.float64)
        if paths.shape != (shape := (len(panel), count, predictor.spec.horizon)):
            raise ValueError(f"the shape of its paths is {paths.shape}, not {shape}")
        return paths


def _predict(
    config: ModelConfig,
    predictor: Predictor,
    prober: UncertaintyRecord | None,
    rolling: RollingOrigins,
    timed: Stopwatch,
) -> Forecasts:
    probe = None
    if prober:
        attach = construct(prober, prober.parameters).attach
        probe = timed(attach, predictor, rolling.history(), predictor.spec, config.record.any_rows)
    return rolling.predict(predictor, timed, probe)


def _seed(spec: Spec) -> None:
    """For models that draw from the global generators: no job may depend on the one before it."""
    random.seed(spec.seed)
    np.random.seed(spec.seed)  # noqa: NPY002
