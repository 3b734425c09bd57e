"""What one cell needs, and how it is made once its jobs have run."""

from __future__ import annotations

import fnmatch
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from forecast_bench.backtest import Ensemble
from forecast_bench.evaluation.selection import Selection
from forecast_bench.evaluation.task import Task
from forecast_bench.execution.jobs import Job, plan_backtest, plan_jobs
from forecast_bench.execution.shipping.fingerprint import core_fingerprint
from forecast_bench.model import Spec
from forecast_bench.pipeline.config import ModelConfig, construct
from forecast_bench.pipeline.failure import BadParameter, Failure
from forecast_bench.pipeline.finishing import Finisher, Member, NoQuantiles
from forecast_bench.records import UncertaintyRecord
from forecast_bench.selector import Selector
from forecast_bench.store.archive import Unwritable
from forecast_bench.store.cell import Cell
from forecast_bench.store.keys import key_of
from forecast_bench.store.reader import ForecastReader
from forecast_bench.store.store import Store

FINISHING_CODE = ("backtest.py", "metric.py", "pipeline/finishing.py")
FOR_POINT_FORECASTS = "conformal"

# Yields the jobs that it waits for, is told the failures by batch, and returns the cell.
Making: TypeAlias = Generator[Sequence[Job], Mapping[str, Failure], Cell]


@dataclass(frozen=True)
class _Jobs:
    scored: list[Job]
    earlier: list[Job]


@dataclass(frozen=True, eq=False)
class Recipe:
    task: Task
    config: ModelConfig
    spec: Spec
    uncertainty: str | None  # None for the model's own choice
    selection: Selection
    store: Store
    is_only_task: bool = True

    def make(self) -> Making:
        try:
            cell = self._reused() or (yield from self._compute())
        except NoQuantiles:
            calibrated = yield from replace(self, uncertainty=FOR_POINT_FORECASTS).make()
            cell = replace(calibrated, recipe=calibrated.recipe and self._key)
        except (BadParameter, Unwritable):
            raise
        except Exception as error:  # in an ensemble or an estimator, which run in this process
            self._end_run_if_misnamed(self.config.label, failure := Failure.of(error))
            cell = self._failed(failure)
        return cell

    def _end_run_if_misnamed(self, name: str, failure: Failure) -> None:
        """A user's parameter that one dataset rejects may suit the others, so those go on."""
        rejected = failure.kind == "input" and self.is_only_task
        if "(" in name and (rejected or failure.kind == "misnamed"):
            raise BadParameter(f"{name}: {failure.cause}.")

    @cached_property
    def _ensemble(self) -> Ensemble | None:
        return self.config.build() if self.config.record.scope == "ensemble" else None

    @cached_property
    def _estimator(self) -> UncertaintyRecord:
        own = self.config.record.uncertainty
        estimator = self.selection.estimator(self.uncertainty or own)
        if estimator.needs == "forecaster" and self._ensemble:
            return self.selection.estimator(own)  # an ensemble has no live forecaster to probe
        return estimator

    def _members(self) -> dict[str, ModelConfig]:
        if not self._ensemble:
            return {self.config.label: self.config}
        history = self.task.first_history()
        names = self._ensemble.choose_members(history, self.spec, self.selection.available)
        if not names:
            raise BadParameter(f"'{self.config.label}' needs at least one member.")
        return {name: self.selection.member(name) for name in names}

    @cached_property
    def _jobs(self) -> dict[str, _Jobs]:
        prober = self._estimator if self._estimator.needs == "forecaster" else None
        backtest = self._ensemble or self._estimator.needs == "backtest"
        jobs = {}
        for name, member in self._members().items():
            scored = plan_jobs(self.task, member, self.spec, prober)
            jobs[name] = _Jobs(scored, plan_backtest(scored[0]) if backtest else [])
        return jobs

    @property
    def _all_jobs(self) -> list[Job]:
        return [job for jobs in self._jobs.values() for job in (*jobs.scored, *jobs.earlier)]

    @property
    def _sources(self) -> tuple[str, ...]:
        return tuple(job.part.key for job in self._all_jobs)

    @cached_property
    def _key(self) -> str:
        code = (core_fingerprint(*FINISHING_CODE), self.selection.key_of(self._estimator))
        return key_of(code, self.config.key, self._sources)

    def _reused(self) -> Cell | None:
        cell = self.store.read_cell(self.task.key, self.config.label, self.spec.seed)
        if cell is None or cell.recipe != self._key or not self.store.intact("fits", cell.fit):
            return None
        return cell if all(self.store.intact("forecasts", p.key) for p in cell.parts) else None

    def _compute(self) -> Making:
        failures = yield self._all_jobs
        members, notes, met = {}, [], []
        for name, jobs in self._jobs.items():
            scored, earlier = _failure(jobs.scored, failures), _failure(jobs.earlier, failures)
            if failure := scored or earlier:
                met.append(failure)
                self._end_run_if_misnamed(name, failure)
                # A model may well be unable to use a shorter history; a crash is never excused.
                if scored or len(self._jobs) > 1 or failure.kind in ("died", "timeout"):
                    when = "" if scored else ", on the shorter history of the backtest"
                    notes.append(f"left out {name}{when}: {failure.cause.rstrip('.')}")
                    continue
                notes.append(f"no errors at earlier origins to calibrate on: {failure.cause}")
            members[name] = Member(
                self._reader(self.task, jobs.scored),
                self._reader(self.task.earlier, [] if earlier else jobs.earlier),
            )
        if not members:
            return replace(self._failed(met[0]), sources=self._sources)
        is_final = all(failure.kind == "refused" for failure in met)  # the rest is tried again
        cell = self._finish(members)
        if not self._ensemble and (excuse := members[self.config.label].scored.excuse()):
            self.store.doomed.update(self._sources)  # so that the next run tries again
            return self._failed(excuse)
        return replace(cell, notes=tuple(notes), recipe=self._key if is_final else "")

    def _reader(self, task: Task, jobs: list[Job]) -> ForecastReader:
        return ForecastReader(self.store, task, [job.part for job in jobs])

    def _finish(self, members: Mapping[str, Member]) -> Cell:
        estimator, calibrator = self._estimator, None
        if estimator.needs == "backtest":
            calibrator = construct(estimator, estimator.parameters)
        key = key_of(self._key, [(name, len(one.earlier.parts)) for name, one in members.items()])
        done = Finisher(self.task, members, self._ensemble, calibrator).finish(self.store, key)
        self.store.write("fits", key, done.fit)
        dataset = Selector.parse(self.task.name).name if self.task.about.summary else ""
        records = [self.config.record, *(self._jobs[n].scored[0].config.record for n in members)]
        seen = [pattern for record in records for pattern in record.may_have_seen]
        return Cell(
            *(self.task.name, self.config.label, self.spec.seed, "ok"),
            uncertainty=estimator.name,
            seconds=done.seconds,
            wall_seconds=done.wall_seconds,
            fallbacks=done.fallbacks,
            may_have_seen=any(fnmatch.fnmatchcase(dataset, pattern) for pattern in seen),
            parts=done.parts,
            fit=key,
            sources=self._sources,
        )

    def _failed(self, failure: Failure) -> Cell:
        log = self.store.write_log(failure.log) if failure.log else ""
        label, seed = self.config.label, self.spec.seed
        return Cell(self.task.name, label, seed, failure.status, failure.cause, log)


def _failure(jobs: list[Job], failures: Mapping[str, Failure]) -> Failure | None:
    return failures.get(jobs[0].batch) if jobs else None
