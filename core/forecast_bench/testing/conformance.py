"""Runs the checks on one model or step, in workers."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from forecast_bench.errors import InputError, Refusal
from forecast_bench.evaluation.selection import Selection
from forecast_bench.execution.pool import WorkerPool, WorkRequest
from forecast_bench.execution.worker import Limits
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.prepare import StepConfig
from forecast_bench.records import StepRecord
from forecast_bench.registry import Plugin
from forecast_bench.selector import parse_keyword
from forecast_bench.testing import outputs, registration
from forecast_bench.testing.checks import CHECKS, COPY_FIRST
from forecast_bench.testing.finding import Fault, Finding, NotApplicable
from forecast_bench.testing.step_checks import CONTRACT, STEP_CHECKS, STEP_MENDS, StepTrial
from forecast_bench.testing.trial import Subject, Trial

DEFAULT_TIMEOUT = 600.0
_FIRST_CHECK = "shapes"  # the others need its forecast
_MENDS = {  # for an exception in the model's own code
    **dict.fromkeys(("constant", "short", "negative", "gaps"), outputs.FALL_BACK),
    "other-tasks": "Allow for series with no dates, a horizon of 1 or longer than the season, a "
    "season of 1, and several seasons; or raise Refusal from fit.",
}
_USUAL_MEND = (
    "It must forecast a few positive monthly series of different lengths, from the origin of its "
    "fit and from later ones."
)

_trials: dict[str, Any] = {}  # in a worker, by model or step


def check_model(model: Any, *, timeout: float = DEFAULT_TIMEOUT) -> list[Finding]:
    """Run the conformance checks of `forecast-bench check`, and return what each found.

    `model` is anything that `run` takes as one model; or a step, as its name, "name=value" or a
    `StepRecord`. It runs in a worker process, with `timeout` seconds for each check.
    """
    return list(findings(model, timeout))


def assert_conforms(model: Any, *, timeout: float = DEFAULT_TIMEOUT) -> None:
    """For a test: raise an `AssertionError` that lists each failed check and its mend."""
    __tracebackhide__ = True
    if failed := [one for one in check_model(model, timeout=timeout) if one.status == "failed"]:
        raise AssertionError("\n".join(["It does not conform.", *map(str, failed)]))


def findings(model: Any, timeout: float = DEFAULT_TIMEOUT) -> Iterator[Finding]:
    """One for each check, as it ends."""
    if not timeout > 0:
        raise InputError(f"--timeout must be above 0, not {timeout}.")
    selection = Selection()
    limits = Limits(timeout)
    if step := _step(selection, model):
        owner = None if step.record is model else selection.registry.steps.owners[step.record.name]
        packed = {name: cloudpickle.dumps(_Check(step, name)) for name in STEP_CHECKS}
        requests = {name: WorkRequest(work, "step", {}, limits) for name, work in packed.items()}
    else:
        try:
            config = selection.model(model).with_steps(selection.steps, {}, plain=True)
        except InputError:
            selection.report_problems()  # a plugin that failed to load may be why it is not there
            raise
        selection.estimator(config.record.uncertainty)
        subject = Subject(config, selection.available)
        owner = selection.registry.models.owners[config.record.name] if config.package else None
        requests = {name: WorkRequest.of(_Check(subject, name), config, limits) for name in CHECKS}
    with closing(WorkerPool()) as pool:
        yield _registration(owner, pool, limits)
        blocker = None
        for name, request in requests.items():
            if blocker:
                found = blocker if blocker.check == name else _not_run(name, blocker)
            else:
                found = _told(name, pool.run(request))
            if name == _FIRST_CHECK and found.status == "failed":
                blocker = found
            yield found if found.check == name else _reassigned(name, found)


def _step(selection: Selection, named: Any) -> StepConfig | None:
    """None if `named` is no step. A model keeps a name that both have."""
    if isinstance(named, StepRecord):
        step = StepConfig(named, named.default)
    else:
        name = named.partition("=")[0].strip() if isinstance(named, str) else ""
        if name not in selection.registry.steps or named in selection.registry.models:
            return None
        record = selection.registry.steps.find(name)
        step = StepConfig(record, parse_keyword(named)[1] if "=" in named else record.default)
    if step.value is None or step.value is False:
        raise InputError(f"Give the step a value to check it with: {step.record.name}=VALUE.")
    return step


def _registration(owner: Plugin | None, pool: WorkerPool, limits: Limits) -> Finding:
    if owner is None:
        return Finding(registration.CHECK, "skipped", "no plugin offers it")
    work = partial(registration.check_registration, owner.name, owner.package)
    return _told(registration.CHECK, pool.run(WorkRequest(cloudpickle.dumps(work), "", {}, limits)))


def _not_run(name: str, blocker: Finding) -> Finding:
    return Finding(name, "skipped", f"'{blocker.check}' must pass first")


def _reassigned(name: str, found: Finding) -> Finding:
    if name == _FIRST_CHECK:
        return _not_run(name, found)
    return Finding(name, found.status, found.detail, found.mend)


def _told(name: str, result: Finding | Failure) -> Finding:
    if isinstance(result, Finding):
        return result
    if result.kind in ("misnamed", "input"):
        raise InputError(result.cause + "." * (not result.cause.endswith("?")))
    mends = {
        "timeout": "End whatever loops or waits: these panels hold only a few short series.",
        "died": "Raise an exception in place of ending the process, and keep within its memory.",
    }
    mend = mends.get(result.kind, "It must import, construct with these parameters and not exit.")
    return Finding(name, "failed", result.cause, mend)


@dataclass(frozen=True)
class _Check:
    subject: Subject | StepConfig
    name: str

    def prepare(self) -> None:
        self.subject.build()

    def __call__(self) -> Finding:
        checks: Mapping[str, Callable[[Any], None]]
        if isinstance(self.subject, StepConfig):
            checks, trial = (
                STEP_CHECKS,
                _trials.setdefault(repr(self.subject), StepTrial(self.subject)),
            )
        else:
            identity = repr(self.subject.config.identity)
            checks, trial = CHECKS, _trials.setdefault(identity, Trial(self.subject))
        try:
            _ = trial.first
            checks[self.name](trial)
        except NotApplicable as reason:
            return Finding(self.name, "skipped", str(reason))
        except Fault as fault:
            return Finding(self.name, "failed", fault.detail, fault.mend)
        except Exception as error:
            is_about_parameters = isinstance(error, InputError) and not isinstance(error, Refusal)
            if is_about_parameters and self.name == _FIRST_CHECK:
                raise
            return self._raised(error)
        return Finding(self.name, "passed")

    def _raised(self, error: Exception) -> Finding:
        detail = Failure.of(error).cause + (place := _place(error))
        if "read-only" in detail or "readonly" in detail:
            return Finding("inputs", "failed", f"it writes to its input ({detail})", COPY_FIRST)
        if isinstance(self.subject, StepConfig):
            return Finding(self.name, "failed", detail, STEP_MENDS.get(self.name, CONTRACT))
        # If no line of the model raised it, the fault is in what it takes or returns.
        mend = _MENDS.get(self.name, _USUAL_MEND) if place else outputs.SIGNATURES + outputs.SHAPES
        return Finding(self.name, "failed", detail, mend)


def _place(error: Exception) -> str:
    """The last line that ran in the file that a check called, which is the model's."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = (here := Path(__file__).parent, here.with_name("pipeline") / "adapter.py")
    last = max(at for at, f in enumerate(frames) if any(map(Path(f.filename).is_relative_to, ours)))
    own = [frame for frame in frames[last + 1 :] if frame.filename == frames[last + 1].filename]
    return f" at {own[-1].filename}:{own[-1].lineno}" if own else ""
