"""Scored cells with their tasks: from a run, or from the store with no fitting."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.engine import Engine, Watcher
from forecast_bench.evaluation.given.cells import GivenForecasts
from forecast_bench.evaluation.own_data import OwnData
from forecast_bench.evaluation.plan import Plan
from forecast_bench.evaluation.reader import ForecastReader
from forecast_bench.evaluation.scoring import Scorer, Scores
from forecast_bench.evaluation.selection import Selection, by_label
from forecast_bench.evaluation.task import About, Task
from forecast_bench.execution.executors import Execution
from forecast_bench.model import FitInfo
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.selector import matching
from forecast_bench.store.archive import Damaged
from forecast_bench.store.cell import Cell
from forecast_bench.store.store import Store

DEFAULT_BASELINE = "seasonal-naive"
NAIVE = "naive"
BASELINES = (NAIVE, DEFAULT_BASELINE, "drift", "mean")  # the simplest first


@dataclass(eq=False)
class Evaluation:
    store: Store
    scorer: Scorer
    tasks: dict[str, Task]
    models: list[str]  # those on the board; `cells` may also hold the `BASELINES`, to test against
    seeds: list[int]
    baseline: str
    cells: dict[tuple[str, str, int], Cell] = field(default_factory=dict)  # dataset, model, seed
    scores: dict[tuple[str, str, int], Scores] = field(default_factory=dict)  # of the ok cells
    broken_datasets: list[str] = field(default_factory=list)  # they failed to load
    own_data: OwnData | None = None
    is_incomplete: bool = False  # a suite's summary lacks a row that it should have

    @property
    def succeeded(self) -> bool:
        failed = any(cell.status in ("failed", "timeout") for cell in self.listed())
        return not (failed or self.broken_datasets or self.is_incomplete)

    def add(self, cell: Cell) -> None:
        where = (cell.dataset, cell.model, cell.seed)
        if cell.status == "ok":
            try:
                self.scores[where] = self.scorer.score(self.tasks[cell.dataset], cell)
            except Damaged as damage:
                cell = replace(cell, status="failed", cause=str(damage).rstrip("."))
        self.cells[where] = cell

    def listed(self) -> list[Cell]:
        """The board's cells, by dataset, model and seed. From a store, some may never have run."""
        wanted = ((d, m, s) for d in self.tasks for m in self.models for s in self.seeds)
        return [self.cells[where] for where in wanted if where in self.cells]

    def forecasts(self, cell: Cell) -> ForecastReader:
        return ForecastReader(self.store, self.tasks[cell.dataset], cell.parts, is_final=True)

    def fit(self, cell: Cell) -> FitInfo:
        return self.store.read_fit(cell.fit)


@dataclass(frozen=True)
class Experiment:
    """Everything that a run is asked to do."""

    selection: Selection
    tasks: Sequence[Task]
    configs: Sequence[ModelConfig]
    baseline: ModelConfig | str  # a model, or the label of given forecasts
    seeds: Sequence[int]
    uncertainty: str | None
    given: Sequence[GivenForecasts] = ()  # a model with the label of one of these is not run


def evaluate(
    experiment: Experiment,
    store: Store,
    scorer: Scorer,
    execution: Execution,
    watcher: Watcher,
    on_cell: Callable[[Evaluation, Cell], None],
) -> Evaluation:
    selection, baseline = experiment.selection, experiment.baseline
    given = list(dict.fromkeys(one.label for one in experiment.given))
    configs = by_label([*([] if isinstance(baseline, str) else [baseline]), *experiment.configs])
    evaluation = Evaluation(
        store,
        scorer,
        {task.name: task for task in experiment.tasks},
        list(dict.fromkeys([*configs, *given])),
        list(experiment.seeds),
        baseline if isinstance(baseline, str) else baseline.label,
        broken_datasets=selection.broken_datasets,
    )
    if len(evaluation.models) > 1:
        # A suite of point forecasts has so many of them that each further baseline is costly.
        is_huge = any(task.points_only for task in experiment.tasks)
        unlisted = [
            name for name in ([NAIVE] if is_huge else BASELINES) if name not in evaluation.models
        ]
        configs |= {name: selection.model(name) for name in unlisted}
        by_label([*configs.values(), selection.model(NAIVE)])  # no other model may pass for it
    for task in experiment.tasks:
        if not store.intact("tasks", task.key):
            store.write("tasks", task.key, task)
        name_ignored_covariates(task, experiment.configs)
    settings = (experiment.uncertainty, selection, store, len(experiment.tasks) == 1)
    answered = {(one.dataset, one.label) for one in experiment.given}
    plans = [
        Plan(
            task,
            config,
            task.spec(seed, execution.device, config.plain or config.record.baseline),
            *settings,
        )
        for config in configs.values()
        for task in experiment.tasks
        for seed in experiment.seeds
        if (task.name, config.label) not in answered
    ]
    for one in experiment.given:
        task = evaluation.tasks[one.dataset]
        for cell in one.cells(task, store, experiment.seeds):
            store.write_cell(task.key, cell := replace(cell, flags=task.about.command))
            evaluation.add(cell)
            on_cell(evaluation, cell)
    asked_for, unshown = {config.label for config in experiment.configs}, dict(evaluation.tasks)
    with closing(Engine(store, execution, watcher).run(plans)) as cells:
        for cell in cells:
            # Only now, so that a mistyped or interrupted run hides no earlier results.
            if cell.model in asked_for and cell.dataset in unshown:
                store.make_latest(cell.dataset, unshown.pop(cell.dataset).key)
            evaluation.add(cell)
            on_cell(evaluation, cell)
    for name, task in unshown.items() if given else ():  # every row may be given
        store.make_latest(name, task.key)
    return evaluation


def name_ignored_covariates(task: Task, configs: Iterable[ModelConfig]) -> None:
    """Only for a user's own data: a catalogue's covariates were nobody's request."""
    if task.about.summary:
        return
    ignoring: dict[str, list[str]] = {}
    for config in configs:
        kinds = [kind for kind in ("known", "past", "static") if getattr(task.panel, kind)]
        unused = [kind for kind in kinds if kind not in config.record.covariates]
        if unused and config.record.scope != "ensemble":
            ignoring.setdefault(" and ".join(unused), []).append(config.label)
    for unused_kinds, labels in ignoring.items():
        notices.info("The %s covariates are ignored by %s.", unused_kinds, ", ".join(labels))


def recall(
    store: Store,
    scorer: Scorer,
    models: Sequence[str],
    datasets: Sequence[str],
    seeds: Sequence[int],
    baseline: str,
) -> Evaluation:
    """Each dataset's most recent task, with every cell stored for that very task."""
    latest, tasks, cells = store.latest_tasks(), {}, []
    for name in matching(datasets, list(latest), "dataset"):
        try:
            tasks[name] = Task.from_entry(store.read("tasks", latest[name]))
        except Damaged as damage:
            notices.warning("Left out %s: %s", name, damage)
            continue
        cells += [cell for cell in store.cells(latest[name]) if not seeds or cell.seed in seeds]
    if not cells:
        raise InputError(f"The store at {store.folder} holds no such results; run them first.")
    stored = list(dict.fromkeys(cell.model for cell in cells))
    baseline = matching([baseline], stored, "model")[0]
    listed = list(dict.fromkeys([baseline, *matching(models, stored, "model")]))
    found_seeds = sorted({cell.seed for cell in cells})
    evaluation = Evaluation(store, scorer, tasks, listed, found_seeds, baseline)
    if len(own := [name for name, task in tasks.items() if task.about == About()]) == 1:
        evaluation.own_data = OwnData(own[0])
    for cell in cells:
        if cell.model in (*listed, *BASELINES):
            evaluation.add(cell)
    return evaluation
