"""One model, one chunk and one fit, with all the origins that it predicts. Runs in a worker."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace

import numpy as np

from forecast_bench.arrays import Ints
from forecast_bench.errors import Refusal
from forecast_bench.model import FitInfo, Spec, describe_fit
from forecast_bench.panel import Covariates, Panel
from forecast_bench.pipeline.config import ModelConfig, construct
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.forecasts import Forecasts, merge_fits
from forecast_bench.pipeline.rolling import Roller, Stopwatch
from forecast_bench.pipeline.tuning import candidates, tune
from forecast_bench.records import ModelRecord, UncertaintyRecord


@dataclass(frozen=True, eq=False)
class Fitted:
    """Arrays only: no fitted model is ever stored."""

    forecasts: Forecasts
    fit: FitInfo
    seconds: float = 0.0
    wall_seconds: float = 0.0
    excuse: Failure | None = None  # why all of it fell back


@dataclass(frozen=True, eq=False)
class Fitting:
    config: ModelConfig
    origins: Ints  # [series, window]
    spec: Spec
    prober: UncertaintyRecord | None = None
    is_part: bool = False  # other jobs hold more of the task, and the model may do better on them

    def prepare(self) -> None:
        """Imports and compilation, which count towards neither the time nor its limit."""
        self.config.build(**candidates(self.config)[0])
        if self.prober:
            self.prober.load()

    def __call__(self, panel: Panel) -> Fitted:
        record = self.config.record
        roller = Roller(only_declared(panel, record), self.origins, self.spec, record.gaps)
        try:
            return self._fit_and_roll(roller)
        except Exception as error:
            if not (self.is_part and (isinstance(error, Refusal) or error is roller.excused)):
                raise
            return Fitted(roller.roll(None, Stopwatch()), FitInfo(), excuse=Failure.of(error))

    def _fit_and_roll(self, roller: Roller) -> Fitted:
        record, timed = self.config.record, Stopwatch()
        if not len(roller.fitted):
            return Fitted(roller.roll(None, timed), FitInfo())
        # For models that draw from the global generators: no job may depend on the one before it.
        random.seed(self.spec.seed)
        np.random.seed(self.spec.seed)  # noqa: NPY002
        parameters, report = {}, {}
        if self.config.grid:
            choice = timed(tune, self.config, roller.raw_history(), self.spec)
            parameters, report = choice.parameters, choice.report
        forecaster = timed(self.config.build(**parameters).fit, roller.history(), self.spec)
        if not hasattr(forecaster, "predict"):
            raise ValueError(f"its fit returned {type(forecaster).__name__}, which has no predict")
        probe = None
        if self.prober:
            estimator = construct(self.prober, self.prober.parameters)
            probe = timed(
                estimator.attach, forecaster, roller.history(), self.spec, record.any_rows
            )
        forecasts = roller.roll(forecaster, timed, probe)
        if roller.excused and forecasts.all_fell_back():
            raise roller.excused
        fit = merge_fits([(roller.fitted, describe_fit(forecaster))], len(roller.panel))
        fit = replace(fit, details={**fit.details, **report})
        return Fitted(forecasts, fit, timed.seconds, timed.wall_seconds)


def only_declared(panel: Panel, record: ModelRecord) -> Panel:
    """The panel without the covariates that the model does not use."""
    used, observations = record.covariates, len(panel.values)
    return replace(
        panel,
        past=panel.past if "past" in used else Covariates.none(observations),
        known=panel.known if "known" in used else Covariates.none(observations),
        static=panel.static if "static" in used else Covariates.none(len(panel)),
    )
