"""The ranking metric at each level of a hierarchy."""

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.evaluation.ranking.board import Board

ALL_LEVELS = "all levels"


def level_scores(board: Board, dataset: str) -> tuple[list[str], Ints, dict[str, Floats]]:
    """The levels and then all of them: their names, their sizes, and each model's scores."""
    task, scorer = board.evaluation.tasks[dataset], board.evaluation.scorer
    assert task.hierarchy
    levels, count = task.hierarchy.levels[task.panel.rows], len(task.hierarchy.names)

    def summed(terms: Floats) -> Floats:
        return np.append(np.bincount(levels, terms, count), terms.sum())

    scores = {
        model: scorer.finish(
            seeds[0].metric,
            np.array([*map(summed, np.sum([one.by_series for one in seeds], axis=0))]),
        )
        for model in board.grid.models
        if (seeds := board.grid.scored(dataset, model))
    }
    return (
        [*task.hierarchy.names, ALL_LEVELS],
        summed(np.ones(len(levels))).astype(np.int64),
        scores,
    )
