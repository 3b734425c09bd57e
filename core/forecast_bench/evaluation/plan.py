"""The jobs that one cell needs, and the cell that comes of them."""

from __future__ import annotations

import fnmatch
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from forecast_bench.backtest import Ensemble
from forecast_bench.evaluation.finishing import Member, NoQuantiles, finish
from forecast_bench.evaluation.jobs import Job, plan_jobs
from forecast_bench.evaluation.reader import ForecastReader
from forecast_bench.evaluation.selection import Selection
from forecast_bench.evaluation.task import Task
from forecast_bench.execution import main_process
from forecast_bench.execution.shipping.contents import key_of_records
from forecast_bench.model import Spec
from forecast_bench.pipeline.combine import Postprocessing
from forecast_bench.pipeline.config import ModelConfig, construct, loaded
from forecast_bench.pipeline.failure import BadParameter, Failure
from forecast_bench.pipeline.prepare import summary
from forecast_bench.records import ReconcilerRecord, Record, UncertaintyRecord
from forecast_bench.store.archive import Unwritable
from forecast_bench.store.cell import Cell
from forecast_bench.store.keys import key_of
from forecast_bench.store.store import Store

FOR_POINT_FORECASTS = "conformal"
UNCALIBRATED = "native"


class MemberJobs(NamedTuple):
    scored: list[Job]
    validation: list[Job]


@dataclass(frozen=True, eq=False)
class Plan:
    task: Task
    config: ModelConfig
    spec: Spec
    uncertainty: str | None  # None for the model's own choice
    selection: Selection
    store: Store
    is_only_task: bool = True
    replaces: str = ""  # the key of a plan that came to nothing, as its model has no quantiles
    # Given what was learnt, for a fitted model. Its jobs then return their predictors.
    keeper: Callable[[Plan, Mapping[str, Member], Postprocessing], None] | None = None

    def start(self) -> Cell | Plan:
        """The cell, if it is stored or cannot be planned. Or else this plan, to run its jobs."""
        return self._guarded(lambda: self._stored() or self)

    def finish(self, failures: Mapping[str, Failure]) -> Cell | Plan:
        """Once its jobs have ended, with `failures` by batch: the cell, or another plan for it."""
        try:
            return self._guarded(lambda: self._cell(failures))
        except NoQuantiles:
            return replace(self, uncertainty=FOR_POINT_FORECASTS, replaces=self._key)

    @property
    def jobs(self) -> list[Job]:
        return [job for jobs in self.members.values() for job in (*jobs.scored, *jobs.validation)]

    @cached_property
    def members(self) -> dict[str, MemberJobs]:
        """One model, unless it is an ensemble."""
        is_validated = (
            self._ensemble
            or self.keeper
            or self.task.hierarchy
            or self._estimator.needs == "backtest"
        )
        members = {}
        for name, config in self._configs().items():
            growth = self.config.record.refit_growth
            scored = plan_jobs(self.task, config, self.spec, self.prober, growth)
            scored = [replace(job, keep=bool(self.keeper)) for job in scored]
            earlier = plan_jobs(self.task.validation, config, self.spec) if is_validated else []
            members[name] = MemberJobs(
                scored, [replace(j, serves=scored[0].batch) for j in earlier]
            )
        return members

    @property
    def prober(self) -> UncertaintyRecord | None:
        return self._estimator if self._estimator.needs == "forecaster" else None

    @property
    def reconcilers(self) -> list[ReconcilerRecord]:
        return self.selection.reconcilers(self.task.reconciler) if self.task.hierarchy else []

    def _guarded(self, action: Callable[[], Cell | Plan]) -> Cell | Plan:
        try:
            with main_process.watching(self._records_here, self.store):
                return action()
        except (BadParameter, Unwritable, NoQuantiles):
            raise
        except Exception as error:  # in an ensemble or an estimator, which run in this process
            self._end_run_if_misnamed(self.config.label, failure := Failure.of(error))
            return self._failed(failure)

    def _end_run_if_misnamed(self, name: str, failure: Failure) -> None:
        """A user's parameter that one dataset rejects may suit the others, so those go on."""
        rejected = failure.kind == "input" and self.is_only_task
        has_parameters = "(" in name or self._config.step_keywords
        if has_parameters and (rejected or failure.kind == "misnamed"):
            raise BadParameter(f"{name}: {failure.cause}.")

    @cached_property
    def _config(self) -> ModelConfig:
        return self.config.with_steps(self.selection.steps, self.task.steps, self.task.plain)

    @cached_property
    def _ensemble(self) -> Ensemble | None:
        return self._config.build() if self.config.record.scope == "ensemble" else None

    @cached_property
    def _estimator(self) -> UncertaintyRecord:
        if self.task.points_only:
            return self.selection.estimator(UNCALIBRATED)
        own = self.config.record.uncertainty
        estimator = self.selection.estimator(self.uncertainty or own)
        if estimator.needs == "forecaster" and self._ensemble:
            return self.selection.estimator(own)  # an ensemble has no live forecaster to probe
        return estimator

    def _configs(self) -> dict[str, ModelConfig]:
        if not self._ensemble:
            return {self.config.label: self._config}
        history = self.task.first_history()
        names = self._ensemble.choose_members(history, self.spec, self.selection.available)
        if not names:
            raise BadParameter(f"'{self.config.label}' needs at least one member.")
        steps = (self.selection.steps, self._config.step_keywords, self.task.plain)
        return {name: self.selection.member(name).with_steps(*steps) for name in names}

    @property
    def _records_here(self) -> list[Record]:
        """Those whose code may run in this process."""
        estimator = self.selection.estimator(self.uncertainty or self.config.record.uncertainty)
        ensemble = [self.config.record] * (self.config.record.scope == "ensemble")
        return [estimator, *ensemble, *self.reconcilers]

    @property
    def _sources(self) -> tuple[str, ...]:
        return tuple(self.store.stored(job.part).key for job in self.jobs)

    @cached_property
    def _key(self) -> str:
        jobs = [job.part.key for job in self.jobs]
        return key_of(
            key_of_records(self._estimator, *self.reconcilers),
            self._config.identity,
            jobs,
            self.task.gap,
        )

    def _stored(self) -> Cell | None:
        key, cell = (
            self._key,
            self.store.read_cell(self.task.key, self.config.label, self.spec.seed),
        )
        if cell is None or cell.plan != key or not self.store.intact("fits", cell.fit):
            return None
        if not all(map(self.store.is_current, cell.dependencies)):
            return None
        return cell if all(self.store.intact("forecasts", p.key) for p in cell.parts) else None

    def _cell(self, failures: Mapping[str, Failure]) -> Cell:
        members, notes, met = {}, [], []
        for name, jobs in self.members.items():
            scored, earlier = (failures.get(some[0].batch) if some else None for some in jobs)
            if failure := scored or earlier:
                met.append(failure)
                self._end_run_if_misnamed(name, failure)
                # A model may well be unable to use a shorter history; a crash is never tolerated.
                if scored or len(self.members) > 1 or failure.kind in ("died", "timeout"):
                    when = "" if scored else ", on the shorter history of the validation forecasts"
                    notes.append(f"left out {name}{when}: {failure.cause.rstrip('.')}")
                    continue
                notes.append(f"no errors at earlier origins to calibrate on: {failure.cause}")
            members[name] = Member(
                self._reader(self.task, jobs.scored),
                self._reader(
                    self.task.validation if jobs.validation else self.task,
                    [] if earlier else jobs.validation,
                ),
            )
        if not members:
            return replace(self._failed(met[0]), sources=self._sources)
        cell = self._finished(members)
        if not self._ensemble and (reason := members[self.config.label].scored.fallback_reason()):
            self.store.to_delete.update(self._sources)  # so that the next run tries again
            return self._failed(reason)
        is_final = all(failure.kind == "refused" for failure in met)  # the rest is tried again
        key = (self.replaces or self._key) if is_final else ""
        return replace(cell, notes=(*notes, *cell.notes), plan=key)

    def _reader(self, task: Task, jobs: list[Job]) -> ForecastReader:
        return ForecastReader(self.store, task, [self.store.stored(job.part) for job in jobs])

    def _finished(self, members: Mapping[str, Member]) -> Cell:
        estimator, calibrator = self._estimator, None
        if estimator.needs == "backtest":
            calibrator = construct(estimator, estimator.parameters)
        counts = [(name, len(member.validation.parts)) for name, member in members.items()]
        key = key_of(self._key, self._sources, counts)
        done = finish(
            self.task,
            members,
            self._ensemble,
            calibrator,
            loaded(self.reconcilers),
            self.store,
            key,
        )
        if self.keeper:
            self.keeper(self, members, done.postprocessing)
        here = main_process.dependencies(self._records_here, self.store, self._config.parameters)
        used = {self.store.dependencies_of(job.part) for job in self.jobs} - {""}
        used.add(own := self.store.keep_dependencies(here))
        self.store.write("fits", key := key_of(key, own), done.fit)
        dataset = self.task.name.partition("(")[0] if self.task.about.summary else ""
        records = [self.config.record, *(self.members[n].scored[0].config.record for n in members)]
        seen = [pattern for record in records for pattern in record.may_have_seen]
        steps = max((member.scored.step_notes() for member in members.values()), key=len)
        return Cell(
            *(self.task.name, self.config.label, self.spec.seed, "ok"),
            notes=tuple(done.fit.notes),
            steps=summary(steps, len(self.task.panel)),
            uncertainty="none" if self.task.points_only else estimator.name,
            seconds=done.seconds,
            wall_seconds=done.wall_seconds,
            fallbacks=done.fallbacks,
            may_have_seen=any(fnmatch.fnmatchcase(dataset, pattern) for pattern in seen),
            parts=done.parts,
            fit=key,
            dependencies=tuple(sorted(used)),
            sources=self._sources,
            flags=self._flags,
        )

    def _failed(self, failure: Failure) -> Cell:
        log = self.store.write_log(failure.log) if failure.log else ""
        label, seed = self.config.label, self.spec.seed
        return Cell(
            self.task.name, label, seed, failure.status, failure.cause, log, flags=self._flags
        )

    @property
    def _flags(self) -> str:
        asked = (
            ["--uncertainty", self.uncertainty] if self.uncertainty and not self.replaces else []
        )
        return shlex.join(["-m", self.config.selector, *asked])
