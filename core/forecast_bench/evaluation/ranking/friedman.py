"""Mean ranks, Friedman's test and Nemenyi's critical difference, as in Demšar (2006)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.significance import LEVEL
from forecast_bench.wording import counted


@dataclass(frozen=True, eq=False)
class MeanRanks:
    models: Sequence[str]  # the best first
    ranks: Floats  # [model], from 1
    basis: str  # what the models were ranked on, in words
    p_value: float  # of Friedman's test that all are alike
    critical_difference: float

    @classmethod
    def of(cls, errors: Floats, models: Sequence[str], noun: str) -> MeanRanks:
        """From `errors` [unit, model]. Equal errors share their ranks."""
        from scipy import stats  # slow to import, and one series needs no ranks

        units, count = errors.shape
        ranks, middle = stats.rankdata(errors, axis=1), (count + 1) / 2
        means = ranks.mean(axis=0)
        # Over the ranks' own variance, which corrects for ties and holds for two models too.
        variance = np.square(ranks - middle).sum() / (units * (count - 1))
        statistic = units * np.square(means - middle).sum() / variance if variance else 0.0
        quantile = stats.studentized_range.ppf(1 - LEVEL, count, np.inf)
        order = np.argsort(means, kind="stable")
        return cls(
            [models[at] for at in order],
            means[order],
            counted(units, noun),
            float(stats.chi2.sf(statistic, count - 1)),
            float(quantile * math.sqrt(count * (count + 1) / (12 * units))),
        )

    @property
    def groups(self) -> list[tuple[int, int]]:
        """The first and the last of each longest run of models that are tied with each other."""
        if self.p_value > LEVEL:  # pairs are compared only once some difference is shown
            return [(0, len(self.models) - 1)]
        lasts = np.searchsorted(self.ranks, self.ranks + self.critical_difference) - 1
        firsts = np.unique(lasts, return_index=True)[1]
        return [(int(first), int(lasts[first])) for first in firsts if lasts[first] > first]


def mean_ranks(board: Board, dataset: str | None = None) -> MeanRanks | None:
    """Over the datasets, or over the series of one. None without two models and two of those."""
    grid = board.grid
    if dataset is None and len(grid.datasets) > 1:
        models = [grid.models[at] for at in board.scored]
        errors, noun = grid.ratios[grid.rated][:, board.scored], "dataset"
    else:
        name, scorer = dataset or grid.datasets[0], board.evaluation.scorer
        models = [grid.models[at] for at in board.scored if grid.scored(name, grid.models[at])]
        by_model = [
            np.mean(
                [scorer.finish(s.metric, s.by_series) for s in grid.scored(name, model)], axis=0
            )
            for model in models
        ]
        errors, noun = np.array(by_model, ndmin=2).T, "series"
        errors = errors[~np.isnan(errors).any(axis=1)]
    return MeanRanks.of(errors, models, noun) if min(errors.shape) > 1 else None
