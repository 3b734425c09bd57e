"""The report as one HTML page that needs no network."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass

from forecast_bench.errors import printable
from forecast_bench.evaluation.experiment import NAIVE
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.friedman import mean_ranks
from forecast_bench.evaluation.task import Task
from forecast_bench.registry import Registry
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
from forecast_bench.report.html.page_dataset import (
    FEWEST_SERIES,
    MOST_SERIES,
    dataset_text,
    dataset_view,
)
from forecast_bench.report.html.series import SharedTimes, page_spec
from forecast_bench.report.provenance import Repeat, versions
from forecast_bench.wording import counted

POINTS_IN_ALL = 160_000  # forecasts plotted, at about 35 bytes each
USUAL_POINTS = 48  # of one plot; it has fewer only if the page has no room for three series
FEWEST_POINTS = 24
HISTORY_POINTS = 20  # a series' history takes the room of so many forecasts
_PAST = "as a multiple of the error that repeating the last season made in the series' history"
SCALED = {
    "mase": f"Mean absolute scaled error: the average miss, {_PAST}",
    "rmsse": f"Root mean squared scaled error, in which large misses weigh more, {_PAST}",
    "sql": f"Scaled quantile loss: the error of the forecast with its bands, {_PAST}",
    "crps": "The error of the forecast with its bands, as a share of the actual values",
}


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


def as_page(board: Board, repeat: Repeat) -> str:
    grid, tasks = board.grid, board.evaluation.tasks
    series, most = _room(list(tasks.values()), len(grid.models))
    times, registry = SharedTimes(), Registry()
    plots = [BacktestPlot(task, most) for task in tasks.values()]
    ranked = mean_ranks(board)
    data = {
        "specs": _specs(),
        "models": [printable(standing.model) for standing in board.standings],
        "time": comparisons.time_rows(board),
        "calibration": comparisons.calibration_rows(grid, grid.datasets),
        "ranks": ranks.ranks_rows(ranked) if ranked else [],
        "datasets": [dataset_view(board, plot, series, times) for plot in plots],
        "times": times.lists,
        "baseline": printable(board.evaluation.baseline),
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
        repeat=repeat,
        terms=_terms(board, registry),
        summaries={name: record.summary for name, record in registry.models.items()},
        versions=versions(),
        tables=tables,
        phrases=phrases,
        counted=counted,
        shade=_shade,
        known=lambda figure: not math.isnan(figure),
    )


def _room(tasks: Sequence[Task], models: int) -> tuple[int, int]:
    """How many series of a dataset are plotted, and how many forecasts in each plot."""

    def is_too_large(series: int, points: int) -> bool:
        sizes = ((len(t.panel), min(t.windows * t.horizon, points) + 3) for t in tasks)
        total = sum(min(count, series) * (models * size + HISTORY_POINTS) for count, size in sizes)
        return total > POINTS_IN_ALL

    series = bisect(range(1, MOST_SERIES + 1), False, key=lambda n: is_too_large(n, USUAL_POINTS))
    series = max(series, FEWEST_SERIES)
    points = bisect(range(1, MOST_POINTS + 1), False, key=lambda n: is_too_large(series, n))
    return series, max(points, FEWEST_POINTS)


def _terms(board: Board, registry: Registry) -> dict[str, str]:
    """The metrics and the baseline, in words."""
    found = {
        name: SCALED.get(name) or (name in registry.metrics and registry.metrics[name].summary)
        for name in board.grid.metrics
    }
    terms = {name: f"{text or 'Your own metric'}. Less is better." for name, text in found.items()}
    baseline = board.evaluation.baseline
    does = f"{registry.models[baseline].summary}. " if baseline in registry.models else ""
    return terms | {baseline: f"{does}It is the baseline, which the others are measured against."}


def _specs() -> dict[str, Row]:
    charts = {
        "time": comparisons.time_chart(),
        "calibration": comparisons.calibration_chart(),
        "steps": comparisons.steps_chart(),
        "ranks": ranks.ranks_chart(),
        "narrow ranks": ranks.ranks_chart(longest_name=64),
        "curves": comparisons.curves_chart(),
        "dated": forecast_layers(True, beside=["Actual", "Other"]),
        "counted": forecast_layers(False, beside=["Actual", "Other"]),
    }
    return {name: page_spec(chart) for name, chart in charts.items()}


def _shade(ratio: float) -> int:
    """How strongly the heat map colours a ratio, in percent: fully at a half and at double."""
    return round(60 * abs(math.log2(min(max(ratio, 0.5), 2))))
