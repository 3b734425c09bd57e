"""The board's tables as text, for the terminal, Markdown and notebooks to lay out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from forecast_bench.evaluation.ranking.board import Board, Standing
from forecast_bench.evaluation.ranking.findings import Findings
from forecast_bench.evaluation.ranking.grid import Grid
from forecast_bench.evaluation.ranking.levels import level_scores
from forecast_bench.report.board import phrases
from forecast_bench.report.board.phrases import ABSENT, interval, number, percent
from forecast_bench.wording import counted

AMONG_BEST, STOOD_IN, SEEN = "*", "!", "^"
MARKS = {
    AMONG_BEST: "tied for best: no model beats it by more than chance",
    STOOD_IN: "failed or not run, and counted as the baseline",
    SEEN: "may have been trained on the data",
}


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    numeric: bool = True


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]  # the first names the rows
    legend: Sequence[str] = ()

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def metric_names(grid: Grid) -> str:
    return " or ".join(dict.fromkeys(grid.metrics))


def title(grid: Grid) -> str:
    scope = grid.datasets[0] if len(grid.datasets) == 1 else counted(len(grid.datasets), "dataset")
    return f"Skill on {metric_names(grid)} against {grid.evaluation.baseline}: {scope}"


def marks(board: Board, standing: Standing) -> str:
    grid, model = board.grid, standing.model
    applies = {
        AMONG_BEST: board.overall.starred(model),
        STOOD_IN: standing.failures,
        SEEN: any(c.may_have_seen for name in grid.datasets for c in grid.cells(name, model)),
    }
    return "".join(mark for mark, holds in applies.items() if holds)


def interval_basis(board: Board) -> str:
    """What the intervals were drawn from, or why there are none."""
    if math.isnan(board.standings[0].skill_low):
        return "There is too little evidence for intervals." if board.is_comparison else ""
    if board.spans_datasets:
        return "The 95% intervals resample datasets, related ones together."
    if len(board.findings) == 1:
        return f"The 95% intervals resample {board.overall.basis}."
    return "The 95% intervals resample within each dataset, so they speak of these alone."


def leaderboard(board: Board) -> Table:
    grid, standings = board.grid, board.standings
    single = len(grid.datasets) == 1

    def column(heading: str, text: Callable[[Standing], str]) -> Column:
        return Column(heading, [text(standing) for standing in standings])

    marked = [marks(board, standing) for standing in standings]
    names = [f"{one.model} {mark}".rstrip() for one, mark in zip(standings, marked, strict=True)]
    columns = [Column("model", names, numeric=False)]
    if single:
        columns.append(Column(grid.metrics[0], [number(grid.errors[0, at]) for at in board.order]))
        columns.append(Column("ratio", [phrases.ratio(grid.ratios[0, at]) for at in board.order]))
    optional = [
        column("skill", lambda one: percent(one.skill, 1)),
        column("seed sd", lambda one: percent(one.skill_spread, 1)),
        column("interval", lambda one: interval(one.skill_low, one.skill_high)),
        column("win rate", lambda one: ABSENT if single else percent(one.win_rate)),
        column("interval", lambda one: ABSENT if single else win_interval(one)),
        column("cover", _coverage),
        column("time", lambda one: phrases.duration(one.seconds)),
    ]
    columns += [one for one in optional if set(one.cells) != {ABSENT}]
    legend = [f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in "".join(marked)]
    legend.append("cover: how many actual values in 100 the 80% and the 95% band held; time: CPU")
    return Table(title(grid), columns, [*legend, *filter(None, [interval_basis(board)])])


def win_interval(standing: Standing) -> str:
    low, high = (round(end, 2) for end in (standing.win_rate_low, standing.win_rate_high))
    return interval(low, high)


def _coverage(standing: Standing) -> str:
    shares = (standing.coverage_80, standing.coverage_95)
    texts = [ABSENT if math.isnan(share) else f"{100 * share:.0f}" for share in shares]
    return ABSENT if set(texts) == {ABSENT} else "/".join(texts)


def status(grid: Grid, dataset: str, model: str) -> str:
    """Why the baseline stands in for a cell; empty if it does not."""
    cells = grid.cells(dataset, model)
    unscored = [cell.status for cell in cells if grid.scores(cell) is None]
    return "".join(unscored[:1]).replace("ok", "undefined") if cells else "not run"


def errors(board: Board) -> Table:
    """The metric and its ratio to the baseline, for each dataset and model."""
    grid = board.grid

    def cell(row: int, at: int) -> str:
        if math.isnan(error := grid.errors[row, at]):
            return status(grid, grid.datasets[row], grid.models[at])
        mark = "" if grid.complete[row, at] else STOOD_IN
        return f"{mark}{number(error)} ({phrases.ratio(grid.ratios[row, at])})"

    columns = [Column("model", [grid.models[at] for at in board.order], numeric=False)]
    for row, dataset in enumerate(grid.datasets):
        columns.append(Column(dataset, [cell(row, at) for at in board.order]))
    return Table(f"{metric_names(grid)}, and its ratio to {grid.evaluation.baseline}", columns)


def winners(board: Board) -> Table:
    grid, findings = board.grid, list(board.findings.values())
    places = [
        (row, grid.models.index(one.best or grid.models[0])) for row, one in enumerate(findings)
    ]
    return Table(
        "The best model for each dataset",
        [
            Column("dataset", grid.datasets, numeric=False),
            Column("best", [one.best or ABSENT for one in findings], numeric=False),
            Column(metric_names(grid), [number(grid.errors[place]) for place in places]),
            Column("ratio", [phrases.ratio(grid.ratios[place]) for place in places]),
            Column("tied with", [_tied(one) for one in findings], numeric=False),
        ],
    )


def _tied(findings: Findings) -> str:
    if findings.too_little or findings.is_weak:
        return "(too little evidence)"
    if not findings.tested:
        return ABSENT
    names = ", ".join(findings.tied) or "none"
    return names if len(names) <= 22 else counted(len(findings.tied), "other")


def _by_level(board: Board, name: str) -> Table:
    """A row for each level of a hierarchy, and a column for each model, the best first."""
    grid, models = board.grid, [standing.model for standing in board.standings]
    levels, sizes, scores = level_scores(board, name)
    columns = [Column("level", levels, numeric=False), Column("series", [f"{n:,}" for n in sizes])]
    columns += [Column(model, [*map(number, scores[model])]) for model in models if model in scores]
    return Table(f"{grid.metrics[grid.datasets.index(name)]} by level: {name}", columns)


def level_tables(board: Board) -> list[Table]:
    return [_by_level(board, name) for name, t in board.evaluation.tasks.items() if t.hierarchy]


def all_tables(board: Board, with_errors: bool = True) -> list[Table]:
    """For one dataset the leaderboard says it all."""
    levels = level_tables(board)
    if len(board.grid.datasets) == 1:
        return [leaderboard(board), *levels]
    return [leaderboard(board), *[errors(board)] * with_errors, winners(board), *levels]
