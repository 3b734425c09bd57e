"""One dataset's part of the page: its statistics, tests, fits and plots."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.errors import InputError, printable
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.scoring import Scores
from forecast_bench.evaluation.task import Task
from forecast_bench.execution.main_process import code_key
from forecast_bench.model import FitInfo
from forecast_bench.report.board import notes, phrases, verdict
from forecast_bench.report.charts import comparisons
from forecast_bench.report.charts.backtests import BacktestPlot, notable_series
from forecast_bench.report.charts.forecasts import plain_numbers
from forecast_bench.report.charts.theme import Row
from forecast_bench.report.html.series import SharedTimes, listed_series
from forecast_bench.store.archive import Damaged
from forecast_bench.store.cell import Cell
from forecast_bench.store.keys import key_of
from forecast_bench.store.store import Store
from forecast_bench.wording import counted

MOST_SERIES = 2_000  # listed, of one dataset
FEWEST_SERIES = 3  # plotted
MOST_FORMS = 4
MOST_FACTS = 24
LONGEST_FACT = 800

MEANINGS = {
    "Form": "the model's structure",
    "AIC": "for comparing forms of one model; less is better",
    "BIC": "as AIC, with more cost for each parameter",
    "Preparation": "what was done to the history before fitting",
    "Intervals": "how the bands were made",
    "Fallbacks": "series on which it failed, where the past was repeated",
    "Weights": "each member's share",
    "Shrinkage": "the share of the learnt correction that tests on the history discarded",
    "Parameters": "how many numbers it learnt",
    "Steps": "of training",
    "Lags": "past values that it reads",
    "Windows": "stretches of history that it learnt from",
    "Mixed series": "series that it reads together",
    "Alpha": "the strength of the penalty on large coefficients",
}

Fact = tuple[str, str]


@dataclass(frozen=True)
class ModelView:
    facts: list[tuple[str, str, str]]  # each with what it means
    curves: list[Row]
    errors: list[float | None]  # [listed series]
    plots: dict[int, Row]  # by place in the list


@dataclass(frozen=True)
class DatasetView:
    """What the page's script draws."""

    name: str
    dated: bool
    quantity: str
    metric: str
    scope: str  # what the page leaves out
    windows: str
    best: int
    first: int  # the series to begin with
    series: list[Row]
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


def dataset_view(board: Board, plot: BacktestPlot, most: int, times: SharedTimes) -> DatasetView:
    """With plots of at `most` so many series."""
    grid, task, name = board.grid, plot.task, plot.task.name
    names = [standing.model for standing in board.standings]
    best = names.index(board.findings[name].best or names[0])
    errors = [_errors(board, name, model) for model in names]
    order = _by_interest(task, errors[best])
    listed = np.sort(order[:MOST_SERIES])
    plotted = {int(np.searchsorted(listed, one)): int(one) for one in np.sort(order[:most])}
    series = listed_series(task.panel.ids[listed], task.panel.rows[listed], task.hierarchy)
    for at, one in plotted.items():
        series[at]["observed"] = list(map(times.shared, plot.observed(one)))
    shown = len(plot.windows)
    return DatasetView(
        *(printable(name), plot.dated, printable(plot.quantity) or "Value"),
        grid.metrics[grid.datasets.index(name)],
        _scope(task, len(listed), len(plotted)),
        f"{shown} of {task.windows} windows shown" * (shown < task.windows),
        *(best, int(np.searchsorted(listed, order[0])), series),
        comparisons.calibration_rows(grid, [name]) if len(grid.datasets) > 1 else [],
        comparisons.steps_rows(grid, name) if task.horizon > 1 else [],
        [
            _model_view(board, plot, model, own[listed], plotted, times)
            for model, own in zip(names, errors, strict=True)
        ],
    )


def _errors(board: Board, dataset: str, model: str) -> Floats:
    """[series], over all seeds."""
    if not (seeds := board.grid.scored(dataset, model)):
        return np.full(len(board.evaluation.tasks[dataset].panel), np.nan)
    sums = np.sum([one.by_series for one in seeds], axis=0)
    return board.evaluation.scorer.finish(seeds[0].metric, sums)


def _by_interest(task: Task, errors: Floats) -> Ints:
    """A hierarchy from the top. Else the typical, the best and the worst, and then a sample."""
    if task.hierarchy:
        return np.arange(len(errors))
    notable = list(dict.fromkeys(notable_series(errors).values()))
    sample = np.random.default_rng(0).permutation(len(errors))
    return np.concatenate([notable, sample[~np.isin(sample, notable)]])


def _scope(task: Task, listed: int, plotted: int) -> str:
    if plotted == len(task.panel):
        return ""
    which = "the top levels" if task.hierarchy else "the best model's best and worst, and a sample"
    return (
        f"Of {len(task.panel):,} series, this page lists {listed:,} and has room to plot "
        f"{plotted:,}: {which}. A page with fewer datasets or models plots up to {MOST_SERIES:,}. "
        "--series-scores and --forecasts write them all."
    )


def _model_view(
    board: Board,
    plot: BacktestPlot,
    model: str,
    errors: Floats,
    plotted: Mapping[int, int],
    times: SharedTimes,
) -> ModelView:
    evaluation, cells = board.evaluation, board.grid.cells(plot.task.name, model)
    facts = [
        (f"Seed {one.seed}" if len(cells) > 1 else "Status", f"{one.status}: {one.cause}")
        for one in cells
        if one.status != "ok"
    ]
    cell = next((one for one in cells if one.status == "ok"), None)
    if cell is None:
        return ModelView([(*fact, "") for fact in facts or [("Status", "not run")]], [], [], {})
    fit, scores = evaluation.fit(cell), evaluation.scores[cell.dataset, model, cell.seed]
    facts += [("Seed shown", str(cell.seed))] * (len(cells) > 1)
    facts += [*_fit_facts(fit, scores), *_cell_facts(cell), *_details(fit.details)]
    short = [
        (key, text[:LONGEST_FACT] + "…" * (len(text) > LONGEST_FACT), _meaning(key))
        for key, text in facts[:MOST_FACTS]
    ]
    reader, plots = evaluation.forecasts(cell), {}
    for at, series in plotted.items():
        plots[at] = times.shared(plot.forecasts(reader, series))
        if len(fit.forms) and fit.forms[series]:
            plots[at]["form"] = fit.forms[series]
    return ModelView(
        short, comparisons.curves_rows(fit.curves), plain_numbers(errors, ".4g"), plots
    )


def _meaning(key: str) -> str:
    return MEANINGS.get(key.removesuffix(" (mean)"), "")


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
    yield "Preparation", cell.steps or "none"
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
