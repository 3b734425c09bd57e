"""Scores, ranks and tests as pandas frames."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats
from forecast_bench.evaluation.experiment import NAIVE, Evaluation
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.levels import level_scores
from forecast_bench.report.bias import ErrorSums, figures
from forecast_bench.report.series_frames import SeriesNames, labelled
from forecast_bench.suites.scoring import SuiteScores


def scores(evaluation: Evaluation) -> pd.DataFrame:
    rows, unscored = [], dict.fromkeys(evaluation.scorer.metrics, np.nan)
    for cell in evaluation.listed():
        task = evaluation.tasks[cell.dataset]
        found = evaluation.scores.get((cell.dataset, cell.model, cell.seed))
        costs = ("uncertainty", "seconds", "wall_seconds", "fallbacks")
        row = {name: getattr(cell, name) for name in ("dataset", "model", "seed", "status")}
        row |= {
            "horizon": task.horizon - task.gap,
            "windows": task.windows,
            "season": task.seasons[0],
        }
        row |= {name: getattr(cell, name) for name in costs}
        values = found.values if found else unscored
        row |= {name + "_metric" * (name in (*row, "steps")): values[name] for name in values}
        rows.append(row | {"steps": cell.steps})
    return pd.DataFrame(rows)


def leaderboard(board: Board) -> pd.DataFrame:
    frame = pd.DataFrame(map(asdict, board.standings))
    among_best = [board.overall.among_best(one.model) for one in board.standings]
    return frame.assign(among_best=pd.array(among_best, dtype="boolean")).set_index("model")


def by_dataset(board: Board, values: Floats) -> pd.DataFrame:
    """A row for each dataset and a column for each model, the best first."""
    grid = board.grid
    index, columns = pd.Index(grid.datasets, name="dataset"), pd.Index(grid.models, name="model")
    return pd.DataFrame(values, index, columns).iloc[:, board.order]


def significance(board: Board) -> pd.DataFrame:
    grid = board.grid
    rows = [
        {
            "dataset": dataset,
            "model": grid.models[at],
            "metric": grid.metrics[row],
            "error": grid.errors[row, at],
            "error_spread": grid.error_spreads[row, at],
            "ratio": grid.ratios[row, at],
            "among_best": found.among_best(grid.models[at]),
            "p_baseline": found.p_value(grid.models[at], grid.evaluation.baseline),
            "p_naive": found.p_value(grid.models[at], NAIVE),
            "best_baseline": found.best_baseline,
            "p_best_baseline": found.p_value(grid.models[at], found.best_baseline),
            "evidence": found.basis,
        }
        for row, (dataset, found) in enumerate(board.findings.items())
        for at in np.argsort(grid.bounded_errors[row], kind="stable")
    ]
    return pd.DataFrame(rows).astype({"among_best": "boolean"})


def levels(board: Board) -> pd.DataFrame:
    rows = []
    for (dataset, task), metric in zip(
        board.evaluation.tasks.items(), board.grid.metrics, strict=True
    ):
        if not task.hierarchy:
            continue
        names, sizes, scores = level_scores(board, dataset)
        for model, own in scores.items():
            rows += [
                (dataset, model, *level, metric, score)
                for *level, score in zip(names, sizes, own, strict=True)
            ]
    return pd.DataFrame(rows, columns=["dataset", "model", "level", "series", "metric", "score"])


def suite_scores(scores: SuiteScores) -> pd.DataFrame:
    metrics = scores.suite.metrics
    return pd.DataFrame(
        {"task": task, "model": row.model, "published": bool(row.source)}
        | {metric: row.values.get((task, metric), np.nan) for metric in metrics}
        | {"source": row.source}
        for task in scores.tasks
        for row in scores.rows
        if any((task, metric) in row.values for metric in metrics)
    )


def summary(scores: SuiteScores) -> pd.DataFrame:
    return pd.DataFrame(scores.summary)


def series_scores(evaluation: Evaluation) -> Iterator[pd.DataFrame]:
    """A frame for each cell: the ranking metric on each series, its share, and its bias."""
    names = SeriesNames(evaluation)
    for cell in evaluation.listed():
        if found := evaluation.scores.get((cell.dataset, cell.model, cell.seed)):
            task, losses = evaluation.tasks[cell.dataset], found.by_series[0]
            with np.errstate(all="ignore"):
                shares = losses / losses.sum()
            score = evaluation.scorer.finish(found.metric, found.by_series)
            ranked = {"metric": found.metric, "score": score, "share": shares}
            plain = figures(ErrorSums.of(evaluation, cell).by_series)
            yield labelled(cell, names.of(task, np.arange(len(losses))) | ranked | plain)


def step_scores(evaluation: Evaluation) -> Iterator[pd.DataFrame]:
    """A frame for each cell: the ranking metric, the error and the bias at each step ahead."""
    for cell in evaluation.listed():
        if found := evaluation.scores.get((cell.dataset, cell.model, cell.seed)):
            task = evaluation.tasks[cell.dataset]
            steps = np.arange(task.gap, task.horizon)
            score = evaluation.scorer.finish(found.metric, found.by_step[:, steps])
            ranked = {"step": steps + 1, "metric": found.metric, "score": score}
            yield labelled(cell, ranked | figures(ErrorSums.of(evaluation, cell).by_step[:, steps]))
