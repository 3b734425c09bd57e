"""A result's charts, complete with their data, for notebooks and picture files."""

from __future__ import annotations

import altair as alt
import numpy as np

from forecast_bench.errors import InputError, printable
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.friedman import mean_ranks
from forecast_bench.report.charts import comparisons, ranks
from forecast_bench.report.charts.backtests import BacktestPlot, notable_series
from forecast_bench.report.charts.forecasts import forecast_layers
from forecast_bench.report.charts.theme import WIDE, Chart, Row, themed
from forecast_bench.wording import listed, quoted

RANKS_WIDTH = 440
KINDS = ["forecast", "time", "calibration", "steps", "critical-difference"]


def view(board: Board, kind: str, dataset: str | None, model: str | None, series: str) -> Chart:
    grid = board.grid
    _check(kind, KINDS, "kind of chart")
    name = _check(dataset or grid.datasets[0], grid.datasets, "dataset")
    best = board.overall.best if kind == "calibration" and not dataset else None
    model = _check(model or best or board.findings[name].best or grid.models[0], grid.models)
    if kind == "critical-difference":
        return _ranks(board, dataset)
    if kind == "time":
        return _filled(comparisons.time_chart(), comparisons.time_rows(board), "Skill and time")
    if kind == "calibration":
        rows = comparisons.calibration_rows(grid, [name] if dataset else grid.datasets)
        return _filled(comparisons.calibration_chart(model), rows, "Calibration")
    if kind == "steps":
        metric = grid.metrics[grid.datasets.index(name)]
        chart = comparisons.steps_chart(model, metric)
        return _filled(chart, comparisons.steps_rows(grid, name), f"{metric} on {name}")
    return _forecast(board, name, model, str(series))


def _ranks(board: Board, dataset: str | None) -> Chart:
    if not (found := mean_ranks(board, dataset)):
        raise InputError(
            "A critical-difference chart ranks two or more models over two or more datasets or "
            "series; run more of them."
        )
    rows = ranks.ranks_rows(found)
    title = alt.Title(
        ranks.caption(found), orient="bottom", fontSize=11, fontWeight="normal", offset=12
    )
    chart = _filled(ranks.ranks_chart(), rows, "")
    return chart.properties(title=title, width=RANKS_WIDTH, height=rows[-1]["y"])


def _forecast(board: Board, dataset: str, model: str, series: str) -> Chart:
    evaluation = board.evaluation
    cell = next((one for one in board.grid.cells(dataset, model) if one.status == "ok"), None)
    if cell is None:
        raise InputError(f"{model} has no forecasts of {dataset}; choose another model.")
    task, scores = evaluation.tasks[dataset], evaluation.scores[dataset, model, cell.seed]
    places = notable_series(evaluation.scorer.finish(scores.metric, scores.by_series))
    if len(named := np.flatnonzero(task.panel.ids == series)):
        place = int(named[0])
    else:
        place = places[_check(series, [*places, *task.panel.ids.tolist()], "series")]
    plot = BacktestPlot(task)
    rows = [*plot.observed(place), plot.forecasts(evaluation.forecasts(cell), place)]
    title = f"{model} on {dataset}" + f": {task.panel.ids[place]}" * (len(task.panel) > 1)
    return _filled(forecast_layers(plot.dated, plot.quantity), rows, title)


def _check(name: str, known: list[str], noun: str = "model") -> str:
    if name not in known:
        raise InputError(f"The result has no {noun} {quoted(name)}; it has {listed(known, 8)}.")
    return name


def _filled(chart: Chart, rows: list[Row], title: str) -> Chart:
    chart = themed(chart.properties(data=alt.NamedData("rows"), title=printable(title), **WIDE))
    chart.datasets = {"rows": rows}
    return chart
