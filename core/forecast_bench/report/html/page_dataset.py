"""One dataset's part of the page: its statistics, tests, fits and plots."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast_bench.errors import InputError, printable
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.scoring import Scores
from forecast_bench.evaluation.task import Task
from forecast_bench.execution.main_process import code_key
from forecast_bench.model import FitInfo
from forecast_bench.report.board import notes, phrases, verdict
from forecast_bench.report.charts import comparisons
from forecast_bench.report.charts.backtests import BacktestPlot, notable_series
from forecast_bench.report.charts.theme import Row
from forecast_bench.store.archive import Damaged
from forecast_bench.store.cell import Cell
from forecast_bench.store.keys import key_of
from forecast_bench.store.store import Store
from forecast_bench.wording import counted

FEW_SERIES = 8  # of these, all are shown
MOST_FORMS = 4
MOST_FACTS = 24
LONGEST_FACT = 800

Fact = tuple[str, str]


@dataclass(frozen=True)
class Choice:
    """A series that the reader can choose."""

    label: str
    series: int
    caption: str
    rows: list[Row]


@dataclass(frozen=True)
class ModelView:
    facts: list[Fact]
    curves: list[Row]
    choices: list[Choice]


@dataclass(frozen=True)
class DatasetView:
    """What the page's script draws."""

    dated: bool
    sampled: bool  # each model has its own choice of series
    best: int
    observed: dict[int, list[Row]]  # by series
    calibration: list[Row]
    steps: list[Row]
    models: list[ModelView]  # in the leaderboard's order


@dataclass(frozen=True)
class DatasetText:
    setting: str
    verdict: str
    notes: list[str]
    facts: list[Fact]
    forecastability: str


def plotted_series(series: int) -> int:
    return series if series <= FEW_SERIES else 3


def dataset_text(board: Board, name: str) -> DatasetText:
    task = board.evaluation.tasks[name]
    (facts, forecastability), about = _description(board.evaluation.store, task), task.about
    credits = {"Source": about.source, "Credit": about.credit, "Licence": about.licence}
    setting = f"{task.gap + 1} to " * bool(task.gap)
    setting += f"{counted(task.horizon, 'step')} ahead, {counted(task.windows, 'window')}"
    setting += f", {counted(task.step, 'step')} apart" * (task.step != task.horizon - task.gap)
    setting += f", fitted again every {counted(task.refit, 'window')}" if task.refit else ""
    return DatasetText(
        ". ".join(filter(None, [about.summary.rstrip("."), f"Scored {setting}."])),
        verdict.on_dataset(name, board.findings[name]),
        list(notes.on_dataset(board, name)),
        [*facts, *((key, text) for key, text in credits.items() if text)],
        forecastability,
    )


def _description(store: Store, task: Task) -> tuple[list[Fact], str]:
    """Kept in the store, since the statistics take longer than all the rest of the page."""
    key = key_of(code_key([], store), task.data_key, task.seasons, task.timezone)
    with suppress(Damaged):
        facts, sentences = store.read("scores", key)
        return facts, sentences
    from forecast_bench.analysis.statistics import statistics
    from forecast_bench.report import description

    figures = statistics(task.dataset)
    found = description.rows(figures), description.verdict(figures)
    with suppress(InputError):  # a read-only store can still be reported on
        store.write("scores", key, found)
    return found


def dataset_view(board: Board, plot: BacktestPlot) -> DatasetView:
    grid, name = board.grid, plot.task.name
    names = [standing.model for standing in board.standings]
    models = [_model_view(board, plot, model) for model in names]
    shown = {choice.series for model in models for choice in model.choices}
    return DatasetView(
        plot.dated,
        len(plot.task.panel) > FEW_SERIES,
        names.index(board.findings[name].best or names[0]),
        {series: plot.observed(series) for series in sorted(shown)},
        comparisons.calibration_rows(grid, [name]) if len(grid.datasets) > 1 else [],
        comparisons.steps_rows(grid, name) if plot.task.horizon > 1 else [],
        models,
    )


def _model_view(board: Board, plot: BacktestPlot, model: str) -> ModelView:
    evaluation, cells = board.evaluation, board.grid.cells(plot.task.name, model)
    facts = [
        (f"Seed {one.seed}" if len(cells) > 1 else "Status", f"{one.status}: {one.cause}")
        for one in cells
        if one.status != "ok"
    ]
    cell = next((one for one in cells if one.status == "ok"), None)
    if cell is None:
        return ModelView(facts or [("Status", "not run")], [], [])
    fit, scores = evaluation.fit(cell), evaluation.scores[cell.dataset, model, cell.seed]
    facts += [("Seed shown", str(cell.seed))] * (len(cells) > 1)
    facts += [*_fit_facts(fit, scores), *_cell_facts(cell), *_details(fit.details)]
    short = [
        (key, text[:LONGEST_FACT] + "…" * (len(text) > LONGEST_FACT))
        for key, text in facts[:MOST_FACTS]
    ]
    choices = _choices(board, plot, cell, scores, fit)
    return ModelView(short, comparisons.curves_rows(fit.curves), choices)


def _choices(
    board: Board, plot: BacktestPlot, cell: Cell, scores: Scores, fit: FitInfo
) -> list[Choice]:
    ids, reader = plot.task.panel.ids, board.evaluation.forecasts(cell)
    errors = board.evaluation.scorer.finish(scores.metric, scores.by_series)
    roles: dict[int, list[str]] = {}
    for role, series in notable_series(errors).items():
        roles.setdefault(series, []).append(role)
    if len(ids) <= FEW_SERIES:
        roles |= {series: [] for series in range(len(ids)) if series not in roles}
    choices = {}
    for series in sorted(roles):  # the order in which they are stored
        role = (
            f"{', '.join(roles[series]).capitalize()}: " if roles[series] and len(ids) > 1 else ""
        )
        caption = f"{scores.metric} {phrases.number(errors[series])}"
        caption += f" · {fit.forms[series]}" if len(fit.forms) and fit.forms[series] else ""
        rows = plot.forecasts(reader, series)
        choices[series] = Choice(role + printable(ids[series]), series, caption, rows)
    return [choices[series] for series in roles]


def _fit_facts(fit: FitInfo, scores: Scores) -> Iterator[Fact]:
    forms = Counter(filter(None, fit.forms))
    if len(forms) == 1:
        yield "Form", next(iter(forms))
    elif forms:
        commonest = (f"{count:,} × {form}" for form, count in forms.most_common(MOST_FORMS))
        yield counted(len(forms), "form"), "\n".join(commonest) + "\n…" * (len(forms) > MOST_FORMS)
    mean = " (mean)" * (scores.by_series.shape[1] > 1)
    for criterion in ("aic", "bic"):
        if np.isfinite(value := scores.values.get(criterion, np.nan)):
            yield criterion.upper() + mean, f"{value:,.1f}"


def _cell_facts(cell: Cell) -> Iterator[Fact]:
    yield "Steps", cell.steps or "none changed anything"
    yield "Intervals", cell.uncertainty
    yield "CPU time", phrases.duration(cell.seconds)
    yield "Fallbacks", counted(cell.fallbacks, "series") if cell.fallbacks else "none"
    if cell.notes:
        yield "Notes", "; ".join(cell.notes)


def _details(details: Any) -> Iterator[Fact]:
    return ((key.replace("_", " ").capitalize(), _plain(value)) for key, value in details.items())


def _plain(value: Any) -> str:
    """Any JSON value in words."""
    if isinstance(value, dict):
        return ", ".join(f"{key} {_plain(one)}" for key, one in value.items())
    if isinstance(value, list):
        between = "\n" if any(isinstance(one, dict) for one in value[:1]) else ", "
        return between.join(map(_plain, value[:LONGEST_FACT]))
    return f"{value:.4g}" if isinstance(value, float) else "none" if value is None else str(value)
