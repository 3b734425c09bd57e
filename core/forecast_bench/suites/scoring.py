"""A suite's results in its own metrics, beside the published ones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast_bench.errors import notices
from forecast_bench.evaluation.experiment import Evaluation
from forecast_bench.evaluation.task import Task
from forecast_bench.metric import Outcome
from forecast_bench.pipeline.failure import Failure
from forecast_bench.store.cell import Cell
from forecast_bench.suites.definition import Submission, Suite, SuiteTask
from forecast_bench.suites.loading import LoadedSuite


@dataclass(frozen=True)
class SuiteRow:
    model: str
    source: str  # empty unless it is published
    values: Mapping[tuple[str, str], float]  # by task and metric; a mean over seeds


@dataclass(frozen=True)
class SuiteScores:
    suite: Suite
    tasks: Sequence[str]  # those that were run
    rows: Sequence[SuiteRow]  # this run's, then the published
    summary: Sequence[Mapping[str, Any]]  # for each model, seed and task that has forecasts
    plain: Sequence[str]  # the outside models

    @classmethod
    def of(cls, loaded: LoadedSuite, evaluation: Evaluation, plain: Sequence[str]) -> SuiteScores:
        suite, tasks = loaded.suite, [task.name for task in loaded.splits]
        rows, summary = [], []
        for model in evaluation.models:
            values = defaultdict(list)
            for task, row in _summaries(loaded, evaluation, model):
                summary.append(row)
                for metric in suite.metrics:
                    values[task, metric].append(row.get(metric, np.nan))
            rows.append(SuiteRow(model, "", {at: float(np.mean(v)) for at, v in values.items()}))
        published: dict[tuple[str, str], dict[tuple[str, str], float]] = defaultdict(dict)
        for one in suite.published:
            if one.task in tasks:
                published[one.model, one.source][one.task, one.metric] = one.value
        rows += [SuiteRow(*who, own) for who, own in published.items()]
        return cls(suite, tasks, rows, summary, plain)


def _summaries(
    loaded: LoadedSuite, evaluation: Evaluation, model: str
) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for seed in evaluation.seeds:
        label = model + f" (seed {seed})" * (seed != evaluation.seeds[0])
        for task, splits in loaded.splits.items():
            cells = [evaluation.cells[split.name, model, seed] for split in splits]
            if any(cell.status != "ok" for cell in cells):
                continue
            if not task.summarise:
                row = {"task": task.name, "model": model, "seed": seed}
                yield task.name, row | _scores(evaluation, splits[0], cells[0], loaded.suite)
            elif own := _own_summary(evaluation, task, label, cells):
                yield task.name, own


def _scores(evaluation: Evaluation, task: Task, cell: Cell, suite: Suite) -> dict[str, float]:
    scorer, routine = evaluation.scorer, evaluation.scores[cell.dataset, cell.model, cell.seed]
    return {
        name: (routine if scorer.is_routine(name, task) else scorer.score(task, cell, name)).values[
            name
        ]
        for name in suite.metrics
    }


def _own_summary(
    evaluation: Evaluation, task: SuiteTask, label: str, cells: Sequence[Cell]
) -> Mapping[str, Any] | None:
    """The forecasts were costly, so a failure here costs only this row."""
    assert task.summarise
    outcomes = []
    for cell in cells:
        split = evaluation.tasks[cell.dataset]
        found = evaluation.forecasts(cell).read(everyone := range(len(split.panel)))
        assert found.quantiles is not None
        outcomes.append(
            Outcome(split.truth(everyone), found.mean, found.median, found.quantiles, found.bounds)
        )
    seconds, seen = sum(c.wall_seconds for c in cells), any(c.may_have_seen for c in cells)
    try:
        return task.summarise(Submission(label, outcomes, seconds, seen))
    except Exception as error:
        notices.warning("No summary of %s on %s: %s.", label, task.name, Failure.of(error).cause)
        evaluation.is_incomplete = True
        return None
