"""A task with one origin, at the end of the data, and what its stages learnt."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from forecast_bench.backtest import Backtest
from forecast_bench.errors import ModelFailed, Refusal, notices
from forecast_bench.evaluation.engine import Engine, Watcher
from forecast_bench.evaluation.experiment import name_ignored_covariates
from forecast_bench.evaluation.finishing import Member, validation_forecasts
from forecast_bench.evaluation.plan import Plan
from forecast_bench.evaluation.reader import ForecastReader
from forecast_bench.evaluation.selection import Selection
from forecast_bench.evaluation.task import Task
from forecast_bench.execution.executors import Execution
from forecast_bench.forecasting.data import ForecastData
from forecast_bench.model import Forecast, Spec
from forecast_bench.pipeline.combine import Postprocessing
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.records import ReconcilerRecord, UncertaintyRecord
from forecast_bench.store.store import Store


@dataclass(frozen=True)
class FitSettings:
    """All that fixes a fit, beside the model and the data."""

    horizon: int
    gap: int = 0
    seasons: tuple[int, ...] = (1,)
    timezone: str | None = None
    uncertainty: str | None = None
    seed: int = 0
    steps: Mapping[str, Any] = field(default_factory=dict)
    plain: bool = False
    reconciler: str | None = None

    @property
    def wanted(self) -> range:
        """The steps after the origin that are written, from 0."""
        return range(self.gap, self.gap + self.horizon)

    def task(self, data: ForecastData) -> Task:
        total, panel = self.gap + self.horizon, data.panel
        origins = panel.lengths[:, None] - total
        task = Task("data", panel, origins, total, total, self.seasons, timezone=self.timezone)
        task = replace(task, hierarchy=data.hierarchy, reconciler=self.reconciler)
        return task.with_steps(self.steps, self.plain)


class FittedChunk(NamedTuple):
    rows: range  # of the fitted panel
    predictor: bytes  # a pickle that this process's own worker made; empty if all of it fell back


@dataclass(frozen=True, eq=False)
class FittedMember:
    config: ModelConfig
    chunks: tuple[FittedChunk, ...]


@dataclass(frozen=True, eq=False)
class FittedStages:
    """What the stages learnt, with which any later history can be forecast."""

    spec: Spec
    ids: np.ndarray  # of the fitted series
    members: Mapping[str, FittedMember]  # one, unless the model is an ensemble
    postprocessing: Postprocessing
    prober: UncertaintyRecord | None
    reconcilers: Sequence[ReconcilerRecord]
    validation: Backtest  # the final forecasts at earlier origins, of a sample of the series


@dataclass(frozen=True, eq=False)
class Fit:
    label: str
    forecast: Forecast
    steps: str  # what they did
    weights: Mapping[str, float]  # of an ensemble's members
    learnt: FittedStages | None  # if it was to be kept


def fit_model(
    data: ForecastData,
    model: Any,
    settings: FitSettings,
    selection: Selection,
    execution: Execution,
    watcher: Watcher | None = None,
    keep: bool = False,
) -> Fit:
    config, task, store = selection.model(model), settings.task(data), Store.temporary()
    selection.report_problems()
    name_ignored_covariates(task, [config])
    kept: list[FittedStages] = []
    panel = data.panel

    def keeper(plan: Plan, members: Mapping[str, Member], postprocessing: Postprocessing) -> None:
        fitted = {name: _member(plan, name) for name in members}
        validation = validation_forecasts(task, members, postprocessing)
        kept.append(
            FittedStages(
                plan.spec,
                panel.ids,
                fitted,
                postprocessing,
                plan.prober,
                plan.reconcilers,
                validation,
            )
        )

    spec = task.spec(settings.seed, execution.device)
    plan = Plan(task, config, spec, settings.uncertainty, selection, store)
    plan = replace(plan, keeper=keeper) if keep else plan
    [cell] = Engine(store, execution, watcher or Watcher()).run([plan])
    if cell.status == "skipped":
        raise Refusal(f"{config.label} cannot forecast this data: {cell.cause}.")
    if cell.status != "ok":
        log = store.path("logs", cell.log).read_text(encoding="utf-8") if cell.log else ""
        raise ModelFailed(f"{config.label} failed: {cell.cause}.", log)
    for note in cell.notes:
        notices.warning("%s: %s.", config.label, note)
    found = ForecastReader(store, task, cell.parts).read(range(len(panel)))
    details = store.read_fit(cell.fit).details
    weights = details.get("weights", {}) if config.record.scope == "ensemble" else {}
    if data.hierarchy:
        notices.info("Reconciled by %s.", shares(details["reconcilers"]))
    return Fit(
        config.label, found.at(slice(None), 0), cell.steps, weights, kept[-1] if kept else None
    )


def shares(weights: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in weights.items())


def _member(plan: Plan, name: str) -> FittedMember:
    jobs = plan.members[name].scored
    pickles = (plan.store.read_fitted(plan.store.stored(job.part).key).predictor for job in jobs)
    contents = (b"" if content is None else content.tobytes() for content in pickles)
    return FittedMember(
        jobs[0].config, tuple(map(FittedChunk, (j.part.rows for j in jobs), contents))
    )
