"""A suite's own metrics, with the published results among this run's."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.skill import log_clipped, relative, skill
from forecast_bench.report.board.phrases import listing, number, percent
from forecast_bench.report.board.tables import Column, Table
from forecast_bench.suites.scoring import SuiteRow, SuiteScores
from forecast_bench.wording import counted

MOST_TASKS = 8  # with a column each; more are summed up as skill
MOST_PUBLISHED = 16


def suite_tables(board: Board) -> list[Table]:
    """A table for each task or for each metric, whichever are fewer."""
    if (scores := board.suite) is None:
        return []
    baseline = board.evaluation.baseline
    tasks, metrics, title = scores.tasks, scores.suite.metrics, scores.suite.title
    rows, legend = _shown(scores, baseline)

    def values(heading: str, task: str, metric: str) -> Column:
        return Column(heading, [_figure(row.values.get((task, metric), np.nan)) for row in rows])

    if len(tasks) > MOST_TASKS:
        skills = {metric: _skills(scores, rows, metric, baseline) for metric in metrics}
        columns = [Column(m, [percent(one, 1) for one in own]) for m, own in skills.items()]
        grids = {f"skill against {baseline} on {counted(len(tasks), 'task')}": columns}
        legend.insert(0, "A model has a skill only if it has a score on every task.")
    elif len(tasks) <= len(metrics):
        grids = {task: [values(metric, task, metric) for metric in metrics] for task in tasks}
    else:
        grids = {metric: [values(task, task, metric) for task in tasks] for metric in metrics}
    tables = []
    for place, (name, columns) in enumerate(grids.items(), 1):
        order = _order(scores, rows, baseline, name)
        names = [row.model + " (published)" * bool(row.source) for row in rows]
        ordered = [
            Column(column.heading, [column.cells[at] for at in order], column.numeric)
            for column in (Column("model", names, numeric=False), *columns)
        ]
        tables.append(Table(f"{title}: {name}", ordered, legend * (place == len(grids))))
    return tables


def _shown(scores: SuiteScores, baseline: str) -> tuple[list[SuiteRow], list[str]]:
    """This run's rows and the best of the published, with the legend that credits them."""
    ranked = [scores.rows[at] for at in _order(scores, scores.rows, baseline)]
    published = [row for row in ranked if row.source]
    legend = [*_credits(published[:MOST_PUBLISHED])]
    if len(published) > MOST_PUBLISHED:
        legend.append(f"The best {MOST_PUBLISHED} of {len(published)} published results are shown.")
    if scores.plain:
        legend.append(
            f"As outside models, these got no steps unless named: {listing(scores.plain)}."
        )
    legend += filter(None, [scores.suite.note])
    return [row for row in ranked if not row.source] + published[:MOST_PUBLISHED], legend


def _credits(rows: Sequence[SuiteRow]) -> Iterator[str]:
    sources = dict.fromkeys(row.source for row in rows)
    for source in sources:
        models = [row.model for row in rows if row.source == source]
        whose = f" for {listing(models, len(models))}" * (len(sources) > 1)
        yield f"Published results{whose} are copied, not run here, from {source}."


def _order(
    scores: SuiteScores, rows: Sequence[SuiteRow], baseline: str, only: str = ""
) -> list[int]:
    """Those with a score in the table of that task or metric, or in all; the best first."""
    tasks = [only] if only in scores.tasks else scores.tasks
    metrics = [only] if only in scores.suite.metrics else scores.suite.metrics
    keys = [-_skills(scores, rows, metric, baseline, tasks) for metric in reversed(metrics)]
    has_any = [any((t, m) in row.values for t in tasks for m in metrics) for row in rows]
    return [at for at in np.lexsort(keys).tolist() if has_any[at] or not rows[at].source]


def _skills(
    scores: SuiteScores,
    rows: Sequence[SuiteRow],
    metric: str,
    baseline: str,
    tasks: Sequence[str] = (),
) -> Floats:
    """[row]; NaN for one that lacks a task on which the baseline has a score."""
    own = next(row for row in scores.rows if row.model == baseline and not row.source)
    errors = np.array(
        [
            [row.values.get((t, metric), np.nan) for row in (own, *rows)]
            for t in tasks or scores.tasks
        ]
    )
    if not len(errors := errors[np.isfinite(errors[:, 0])]):
        return np.full(len(rows), np.nan)
    found = skill(log_clipped(relative(errors[:, 1:], errors[:, :1])))
    return np.where(np.isnan(errors[:, 1:]).any(axis=0), np.nan, found)


def _figure(value: float) -> str:
    """With three decimals, as results are usually published."""
    return f"{value:.3f}" if math.isfinite(value) and 0.1 <= abs(value) < 1000 else number(value)
