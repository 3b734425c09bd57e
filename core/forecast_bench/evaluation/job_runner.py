"""Runs a job after the steps that it needs, each learnt once for all the jobs that share it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from forecast_bench.evaluation.jobs import Job
from forecast_bench.execution.executors import Executor
from forecast_bench.execution.pool import Chunk
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.fit import Fitting, SerializedSteps, StepFitting, StepInquiry
from forecast_bench.pipeline.forecasts import Fitted
from forecast_bench.pipeline.prepare import StepConfig
from forecast_bench.records import ModelRecord
from forecast_bench.store.keys import key_of


class JobRunner:
    """May be called from many threads."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self._results: dict[str, Any] = {}
        self._locks: dict[str, threading.Lock] = {}

    def run(self, job: Job, used: dict[str, str] | None = None) -> Fitted | Failure:
        """`used` receives the dependencies of the job and of its steps."""
        if isinstance(blocks := self._steps(job, used), Failure):
            return blocks
        origins = job.origins
        is_part = origins.shape != job.task.origins.shape
        work = Fitting(
            job.config, tuple(blocks.values()), origins, job.spec, job.prober, is_part, job.keep
        )
        work = replace(
            work,
            is_validation=bool(job.serves),
            training=job.task.training,
            points_only=job.task.points_only,
        )
        chunk = _chunk(job, job.part.rows)
        result: Fitted | Failure = self.executor.run(work, job.config, chunk, used)
        if isinstance(result, Failure):
            return result
        # Of the jobs that share a block's steps, the one with its first series tells of them.
        own = [steps for rows, steps in blocks.items() if rows.start in job.part.rows]
        notes = [note for steps in own for note in steps.notes]
        return replace(result, step_notes=notes, step_seconds=sum(steps.seconds for steps in own))

    def _steps(
        self, job: Job, used: dict[str, str] | None
    ) -> dict[range, SerializedSteps] | Failure:
        config, task, rows = job.config, job.task, job.part.rows
        if not (possible := config.possible_steps()):
            return {}
        names = self._once(key_of(config.identity), None, StepInquiry(config), config, None)
        if isinstance(names, Failure):
            return names
        steps = [step for step in possible if step.record.name in names]
        # A covariate can explain a spike or mark a holiday only to a model that is given it.
        known = ("known",) * ("known" in config.record.covariates and bool(task.panel.known))
        blocks = {}
        for block in task.blocks if steps else ():
            if block.start < rows.stop and rows.start < block.stop:
                origins = task.origins[block.start : block.stop, job.part.windows.start]
                work = StepFitting(steps, known, origins.clip(0, task.training), task.spec())
                settings = [(step.record.name, step.value) for step in steps]
                key = key_of(task.question_key, work.spec, block, job.part.windows, known, settings)
                blocks[block] = self._once(key, used, work, _host(steps), _chunk(job, block))
                if isinstance(failure := blocks[block], Failure):
                    return failure
        return blocks

    def _once(
        self,
        key: str,
        used: dict[str, str] | None,
        work: Callable[..., Any],
        config: ModelConfig,
        chunk: Chunk | None,
    ) -> Any:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._results:
                own: dict[str, str] | None = None if used is None else {}
                self._results[key] = self.executor.run(work, config, chunk, own), own
        result, own = self._results[key]
        if used is not None:
            used.update(own or {})
        return result


def _host(steps: list[StepConfig]) -> ModelConfig:
    """Steps run in their own package's workers, so that one model's inputs reach no other's."""
    last = steps[-1].record
    record = ModelRecord(last.name, "", last.implementation, requires=last.requires)
    values = {step.record.name: (step.value, step.record.parameters) for step in steps}
    return ModelConfig(last.name, record, values, fingerprint=last.name)


def _chunk(job: Job, rows: range) -> Chunk:
    return Chunk((job.task.data_key, rows), partial(job.task.part, rows))
