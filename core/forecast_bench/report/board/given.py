"""Where the given forecasts went wrong: bias and error by step and by series."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.report.bias import ErrorSums, figures
from forecast_bench.report.board.phrases import ABSENT, percent
from forecast_bench.report.board.tables import Column, Table
from forecast_bench.wording import counted

MOST_GIVEN = 3  # beside the baseline, so that the columns fit a terminal
MOST_STEPS = 14
MOST_SERIES = 10
LEGEND = "error: absolute errors over actual values (wape); bias: positive where it was too high"


def given_tables(board: Board) -> Iterator[Table]:
    grid, evaluation = board.grid, board.evaluation
    for name, task in evaluation.tasks.items():
        cells = {
            model: ok[0]
            for model in (grid.models[at] for at in board.order)
            if (ok := [cell for cell in grid.cells(name, model) if cell.status == "ok"])
        }
        if not (given := [model for model in cells if cells[model].given][:MOST_GIVEN]):
            continue
        shown = [model for model in dict.fromkeys([*given, evaluation.baseline]) if model in cells]
        sums = {model: ErrorSums.of(evaluation, cells[model]) for model in shown}
        width = math.ceil((task.horizon - task.gap) / MOST_STEPS)
        starts = np.arange(task.gap, task.horizon, width)
        ends = np.minimum(starts + width, task.horizon)
        steps = [f"{a + 1}" + f"-{b}" * bool(b > a + 1) for a, b in zip(starts, ends, strict=True)]
        by_step = {m: np.add.reduceat(one.by_step, starts, axis=1) for m, one in sums.items()}
        if len(steps) > 1:
            steps.append("all")
            by_step = {m: np.column_stack([one, one.sum(axis=1)]) for m, one in by_step.items()}
        yield _table(f"Error (and bias) by step: {name}", "step", steps, by_step, [LEGEND])
        if len(task.panel) > 1:
            worst = np.argsort(-sums[given[0]].by_series[2], kind="stable")[:MOST_SERIES]
            by_series = {model: one.by_series[:, worst] for model, one in sums.items()}
            some = (
                f"The {len(worst)} of {counted(len(task.panel), 'series')} that {given[0]} missed "
                "by most in all; --series-scores writes each."
            )
            ids, legend = task.panel.ids[worst].tolist(), [some] * (len(worst) < len(task.panel))
            yield _table(f"Error (and bias) by series: {name}", "series", ids, by_series, legend)


def _table(
    title: str, heading: str, names: list[str], sums: Mapping[str, Floats], legend: list[str]
) -> Table:
    points = next(iter(sums.values()))[0]
    columns = [
        Column(heading, names, numeric=False),
        Column("points", [f"{n:,.0f}" for n in points]),
    ]
    for model, own in sums.items():
        found = figures(own)
        columns.append(Column(model, list(map(_cell, found["wape"], found["relative_bias"]))))
    return Table(title, columns, legend)


def _cell(error: float, bias: float) -> str:
    if math.isnan(error):
        return ABSENT
    return f"{percent(error, 1)} ({'+' * bool(bias >= 0.0005)}{percent(bias, 1)})"
