"""A model's fit and predict under pytest-benchmark, with the model in a worker."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

import cloudpickle

from forecast_bench.dataset import Dataset
from forecast_bench.errors import InputError, ModelFailed
from forecast_bench.evaluation.selection import Selection
from forecast_bench.execution.worker import Limits, Worker
from forecast_bench.model import Spec
from forecast_bench.panel import Future, Panel
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.vetting import vetted
from forecast_bench.selector import Selector
from forecast_bench.testing import samples
from forecast_bench.testing.trial import Subject

_held: list[_Timed] = []  # in the worker


def time_model(
    benchmark: Any,
    model: Any,
    data: str | Dataset | None = None,
    *,
    step: Literal["fit", "predict", "both"] = "both",
    horizon: int | None = None,
    rounds: int = 5,
) -> None:
    """Time a model with pytest-benchmark's `benchmark` fixture.

    `model` is anything that `run` takes as one model. `data` is a registered dataset's name or a
    `Dataset`, whose last `horizon` steps are forecast; by default it is four short monthly series.
    The model runs in a single-threaded worker, so no framework enters the test's process. Imports,
    sending the data and a first fit and predict are not timed; each round includes one message to
    the worker and back. An ensemble is timed without its members.
    """
    if step not in ("fit", "predict", "both"):
        raise InputError(f"step must be 'fit', 'predict' or 'both', not {step!r}.")
    selection = Selection()
    subject = Subject(
        selection.model(model).with_steps(selection.steps, {}, plain=True), selection.available
    )
    if isinstance(data, str):
        data = selection.dataset(Selector.parse(data))
    dataset = data or Dataset(samples.ordinary(), samples.SPEC.seasons)
    horizon = horizon or dataset.windows.horizon or samples.SPEC.horizon
    spec = Spec(horizon, dataset.seasons, timezone=dataset.timezone)
    if not 0 < spec.horizon < dataset.panel.lengths.min():
        raise InputError(f"horizon must be above 0 and below {dataset.panel.lengths.min()}.")
    limits = Limits()
    with closing(Worker(subject.config.record.environment)) as worker:

        def call(packed_work: bytes, *arguments: Any) -> None:
            if isinstance(result := worker.run(packed_work, arguments, limits), Failure):
                raise ModelFailed(f"{subject.config.label} failed: {result.cause}.", result.log)

        call(cloudpickle.dumps(_hold), subject, dataset.panel, spec)
        benchmark.pedantic(call, args=(cloudpickle.dumps(_repeat), step), rounds=rounds)


@dataclass
class _Timed:
    subject: Subject
    history: Panel
    future: Future
    spec: Spec
    forecaster: Any = None

    def run(self, step: str) -> Any:
        if step != "predict":
            self.forecaster = self.subject.build().fit(self.history, self.spec)
        return self.forecaster.predict(self.history, self.future) if step != "fit" else None


def _hold(subject: Subject, panel: Panel, spec: Spec) -> None:
    declared = panel.with_covariates(subject.config.record.covariates)
    _held[:] = [_Timed(subject, *subject.history(declared, spec, spec.horizon), spec)]
    vetted(_held[0].run("both"), len(panel), spec)


def _repeat(step: str) -> None:
    _held[0].run(step)
