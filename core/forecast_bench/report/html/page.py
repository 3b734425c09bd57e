"""The report as one HTML page that needs no network."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import altair as alt

from forecast_bench.evaluation.experiment import NAIVE
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.friedman import mean_ranks
from forecast_bench.evaluation.task import Task
from forecast_bench.report.board import phrases, tables
from forecast_bench.report.board.given import given_tables
from forecast_bench.report.board.notes import notes
from forecast_bench.report.board.suite import suite_tables
from forecast_bench.report.board.verdict import verdict
from forecast_bench.report.charts import comparisons, ranks
from forecast_bench.report.charts.backtests import MOST_POINTS, BacktestPlot
from forecast_bench.report.charts.forecasts import forecast_layers
from forecast_bench.report.charts.saving import as_html
from forecast_bench.report.charts.theme import Row
from forecast_bench.report.html.page_dataset import dataset_text, dataset_view, plotted_series
from forecast_bench.report.provenance import versions
from forecast_bench.wording import counted

POINTS_IN_ALL = 70_000  # forecasts plotted, at about 50 bytes each
FEWEST_POINTS = 24


@dataclass(frozen=True)
class SkillAxis:
    """Places skills along the leaderboard's bars, from 0 to 100."""

    low: float
    high: float

    @classmethod
    def of(cls, board: Board) -> SkillAxis:
        ends = [s for one in board.standings for s in (one.skill, one.skill_low, one.skill_high)]
        ends = [0.0, *filter(math.isfinite, ends)]
        high = max(*ends, 0.01)
        return cls(max(min(ends), -max(high, 0.1)), high)

    def place(self, skill: float) -> float:
        return round(100 * min(max((skill - self.low) / (self.high - self.low), 0), 1), 1)


def as_page(board: Board, command: str) -> str:
    grid, tasks = board.grid, board.evaluation.tasks
    most = _points_a_plot(tasks.values(), len(grid.models))
    plots = [BacktestPlot(task, most) for task in tasks.values()]
    ranked = mean_ranks(board)
    data = {
        "specs": _specs(),
        "models": [standing.model for standing in board.standings],
        "time": comparisons.time_rows(board),
        "calibration": comparisons.calibration_rows(grid, grid.datasets),
        "ranks": ranks.ranks_rows(ranked) if ranked else [],
        "datasets": [dataset_view(board, plot) for plot in plots],
    }
    return as_html(
        "page.html",
        data,
        board=board,
        grid=grid,
        plots=plots,
        texts=[dataset_text(board, name) for name in tasks],
        verdict=verdict(board),
        notes=notes(board),
        ranks_caption=ranks.caption(ranked) if ranked else "",
        suite=suite_tables(board),
        levels=tables.level_tables(board),
        given=list(given_tables(board)),
        axis=SkillAxis.of(board),
        coverages=[grid.values("coverage_80"), grid.values("coverage_95")],
        rivals=list(dict.fromkeys([board.evaluation.baseline, NAIVE])),
        command=command,
        versions=versions(),
        tables=tables,
        phrases=phrases,
        counted=counted,
        shade=_shade,
        known=lambda figure: not math.isnan(figure),
    )


def _points_a_plot(tasks: Iterable[Task], models: int) -> int:
    """As many as keep the page small."""
    wanted = [(plotted_series(len(t.panel)) * models, t.windows * t.horizon) for t in tasks]
    for most in range(MOST_POINTS, FEWEST_POINTS, -8):
        if sum(plots * min(points, most) for plots, points in wanted) <= POINTS_IN_ALL:
            return most
    return FEWEST_POINTS


def _specs() -> dict[str, Row]:
    charts = {
        "time": comparisons.time_chart(),
        "calibration": comparisons.calibration_chart(),
        "steps": comparisons.steps_chart(),
        "ranks": ranks.ranks_chart(),
        "narrow ranks": ranks.ranks_chart(longest_name=64),
        "curves": comparisons.curves_chart(),
        "dated": forecast_layers(dated=True),
        "counted": forecast_layers(dated=False),
    }
    return {
        name: chart.properties(data=alt.NamedData("rows")).to_dict(validate=False)
        for name, chart in charts.items()
    }


def _shade(ratio: float) -> int:
    """How strongly the heat map colours a ratio, in percent: fully at a half and at double."""
    return round(60 * abs(math.log2(min(max(ratio, 0.5), 2))))
