"""A forecast of what comes next: a task with one origin, at the end of the data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from forecast_bench.arrays import Bools, Floats
from forecast_bench.dataset import Dataset
from forecast_bench.errors import Refusal, notices
from forecast_bench.evaluation.engine import Engine, Watcher
from forecast_bench.evaluation.experiment import name_ignored_covariates
from forecast_bench.evaluation.plan import Plan
from forecast_bench.evaluation.reader import ForecastReader
from forecast_bench.evaluation.selection import Selection
from forecast_bench.evaluation.task import Task
from forecast_bench.execution.executors import Execution
from forecast_bench.model import FitInfo
from forecast_bench.store.store import Store


class ModelFailed(RuntimeError):
    """The model raised, crashed or ran out of time. `log` has the end of its output."""

    def __init__(self, message: str, log: str) -> None:
        super().__init__(message)
        self.log = log


@dataclass(frozen=True, eq=False)
class Prediction:
    model: str
    mean: Floats  # [series, horizon]
    quantiles: Floats  # [series, horizon, level], at `model.LEVELS`
    fallback: Bools  # [series]; these got seasonal naive, or naive if shorter than a season
    fit: FitInfo


def predict(
    dataset: Dataset,
    horizon: int,
    model: Any,
    *,
    uncertainty: str | None = None,
    seed: int = 0,
    steps: Mapping[str, Any] | None = None,
    plain: bool = False,
    execution: Execution | None = None,
    watcher: Watcher | None = None,
) -> Prediction:
    """Forecast each series' last `horizon` places, which hold NaN and the known covariates."""
    selection, store, execution = Selection(), Store.temporary(), execution or Execution()
    config = selection.model(model)
    selection.report_problems()
    origins = dataset.panel.lengths[:, None] - horizon
    seasons, zone = tuple(dataset.seasons), dataset.timezone
    task = Task("data", dataset.panel, origins, horizon, horizon, seasons, timezone=zone)
    task = task.with_steps(selection.step_keywords(steps, {})[0], plain)
    name_ignored_covariates(task, [config])
    spec = task.spec(seed, execution.device)
    plan = Plan(task, config, spec, uncertainty, selection, store)
    [cell] = Engine(store, execution, watcher or Watcher()).run([plan])
    if cell.status == "skipped":
        raise Refusal(f"{config.label} cannot forecast this data: {cell.cause}.")
    if cell.status != "ok":
        log = store.path("logs", cell.log).read_text(encoding="utf-8") if cell.log else ""
        raise ModelFailed(f"{config.label} failed: {cell.cause}.", log)
    if cell.steps:
        notices.info("Prepared: %s.", cell.steps)
    for note in cell.notes:
        notices.warning("%s: %s.", config.label, note)
    found = ForecastReader(store, task, cell.parts).read(range(len(task.panel)))[:, 0]
    assert found.quantiles is not None
    fit = store.read_fit(cell.fit)
    if weights := config.record.scope == "ensemble" and fit.details.get("weights"):
        shares = ", ".join(f"{name} {share:.0%}" for name, share in weights.items())
        notices.info("%s averages %s.", config.label, shares)
    return Prediction(config.label, found.mean, found.quantiles, found.fallback, fit)
