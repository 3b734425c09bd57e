"""The error of each model on each dataset, with the baseline standing in for what is missing."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from forecast_bench.arrays import Bools, Floats
from forecast_bench.evaluation.experiment import Evaluation
from forecast_bench.evaluation.influence import capped, series_weights
from forecast_bench.evaluation.ranking.skill import log_clipped, relative, skill, wins
from forecast_bench.evaluation.scoring import Scores
from forecast_bench.store.cell import Cell


class Grid:
    """Arrays are [dataset, model], or [model] for the whole board; each is a mean over seeds."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.datasets, self.models = list(evaluation.tasks), evaluation.models
        self.baseline = self.models.index(evaluation.baseline)
        self.metrics = [evaluation.scorer.ranking_metric(t) for t in evaluation.tasks.values()]
        self._bounded: dict[tuple[str, str, int], Scores] = {}

    def cells(self, dataset: str, model: str) -> list[Cell]:
        """One for each seed that was run."""
        wanted = ((dataset, model, seed) for seed in self.evaluation.seeds)
        return [self.evaluation.cells[where] for where in wanted if where in self.evaluation.cells]

    def scores(self, cell: Cell) -> Scores | None:
        """None unless the cell has a value of the metric that ranks it."""
        found = self.evaluation.scores.get((cell.dataset, cell.model, cell.seed))
        return None if found is None or np.isnan(found.values.get(found.metric, np.nan)) else found

    def scored(self, dataset: str, model: str) -> list[Scores]:
        return [found for cell in self.cells(dataset, model) if (found := self.scores(cell))]

    def weights(self, cell: Cell) -> Floats:
        """[series] of a scored cell: 1, but for those whose say in the ranking is bounded."""
        own = self.evaluation.scores[cell.dataset, cell.model, cell.seed]
        baseline = self.scored(cell.dataset, self.evaluation.baseline)
        if not (baseline and self.evaluation.scorer.is_scaled(own.metric)):
            return np.ones(own.by_series.shape[1])
        reference = np.mean([one.by_series for one in baseline], axis=0)
        return capped(series_weights(reference), own.by_series, reference)

    def bounded(self, cell: Cell) -> Scores | None:
        """The scores that rank a cell: its own, under its `weights`."""
        if (own := self.scores(cell)) is None:
            return None
        if (where := (cell.dataset, cell.model, cell.seed)) not in self._bounded:
            if ((weights := self.weights(cell)) < 1).any():
                task = self.evaluation.tasks[cell.dataset]
                own = self.evaluation.scorer.score(task, cell, weights=weights)
            self._bounded[where] = own
        return self._bounded[where]

    @cached_property
    def _ranking(self) -> Floats:
        """As `_own`, with each series' say bounded."""
        return self._by_seed(
            lambda cell, _: one.values[one.metric] if (one := self.bounded(cell)) else np.nan
        )

    @cached_property
    def _own(self) -> Floats:
        """[seed, dataset, model]; NaN where a cell has no score."""
        return self._by_seed(lambda _, scores: scores.values.get(scores.metric, np.nan))

    @cached_property
    def _ran(self) -> Bools:
        ran = np.zeros(self._own.shape, dtype=np.bool_)
        for place, _ in self._placed():
            ran[place] = True
        return ran

    def _counted(self, own: Floats) -> Floats:
        """[seed, dataset, model]; NaN only for a seed that was not run, or with no baseline."""
        reference = _mean(own[..., self.baseline, None])
        missing = np.isnan(own) & (self._ran | ~self._ran.any(axis=0))
        return np.where(missing, reference, own)

    @cached_property
    def errors(self) -> Floats:
        """The metric as it is defined. NaN where no seed has a score."""
        return np.where(np.isnan(self._own).all(axis=0), np.nan, _mean(self._counted(self._own)))

    @cached_property
    def bounded_errors(self) -> Floats:
        """Those behind ratios, ranks and tests: the same, unless a series' say is bounded."""
        return np.where(np.isnan(self.errors), np.nan, _mean(self._counted(self._ranking)))

    @cached_property
    def error_spreads(self) -> Floats:
        return _spread(self._own)

    @cached_property
    def complete(self) -> Bools:
        """Whether the baseline stands in for no seed."""
        unscored = self._ran & np.isnan(self._own)
        return np.asarray(self._ran.any(axis=0) & ~unscored.any(axis=0))

    @cached_property
    def rated(self) -> Bools:
        """[dataset], whether the baseline has an error to divide by."""
        reference = self.errors[:, self.baseline]
        rated: Bools = np.isfinite(reference) & (reference >= 0)
        return rated

    @cached_property
    def ratios(self) -> Floats:
        """Unclipped. 1 where the baseline stands in, and NaN on a dataset that is not rated."""
        ratios = relative(self.bounded_errors, self.bounded_errors[:, self.baseline, None])
        return np.where(self.rated[:, None], np.where(np.isnan(ratios), 1.0, ratios), np.nan)

    @cached_property
    def log_ratios(self) -> Floats:
        """[rated dataset, model]"""
        return log_clipped(self.ratios[self.rated])

    @cached_property
    def skill(self) -> Floats:
        return skill(self.log_ratios) if self.rated.any() else np.full(len(self.models), np.nan)

    @cached_property
    def skill_spread(self) -> Floats:
        """The standard deviation over the seeds that a model was run with."""
        if not self.rated.any():
            return self.skill
        ratios = relative(self._counted(self._ranking), self.bounded_errors[:, self.baseline, None])
        ratios = np.where(np.isnan(ratios), self.ratios, ratios)[:, self.rated]
        return _spread(np.where(self._ran.any(axis=1), skill(log_clipped(ratios)), np.nan))

    @cached_property
    def win_rate(self) -> Floats:
        if np.isnan(self.errors).all():
            return self.skill
        # With no baseline at all, the errors themselves still give an order.
        errors = self.log_ratios if self.rated.any() else np.nan_to_num(self.errors, nan=np.inf)
        rates: Floats = wins(errors).mean(axis=0)
        return rates

    @cached_property
    def seconds(self) -> Floats:
        return _mean(self._by_seed(lambda cell, _: cell.seconds))

    @cached_property
    def has_forecasts(self) -> Bools:
        return ~np.isnan(_mean(self._by_seed(lambda *_: 0.0)))

    def values(self, metric: str) -> Floats:
        return _mean(self._by_seed(lambda _, scores: scores.values.get(metric, np.nan)))

    def overall(self, metric: str) -> Floats:
        """[model], the mean over the datasets on which it has a value."""
        return _mean(self.values(metric))

    def _placed(self) -> Iterator[tuple[tuple[int, int, int], Cell]]:
        for row, dataset in enumerate(self.datasets):
            for column, model in enumerate(self.models):
                for cell in self.cells(dataset, model):
                    yield (self.evaluation.seeds.index(cell.seed), row, column), cell

    def _by_seed(self, figure: Callable[[Cell, Scores], float]) -> Floats:
        shape = (len(self.evaluation.seeds), len(self.datasets), len(self.models))
        figures = np.full(shape, np.nan)
        for place, cell in self._placed():
            if scores := self.evaluation.scores.get((cell.dataset, cell.model, cell.seed)):
                figures[place] = figure(cell, scores)
        return figures


def _mean(values: Floats) -> Floats:
    """Along the first axis, leaving NaN out. Equal values keep their last digit, and so a tie."""
    with np.errstate(invalid="ignore"):
        means = np.nansum(values, axis=0) / np.count_nonzero(~np.isnan(values), axis=0)
    least = np.fmin.reduce(values)
    return np.asarray(np.where(least == np.fmax.reduce(values), least, means))


def _spread(values: Floats) -> Floats:
    count = np.count_nonzero(~np.isnan(values), axis=0)
    with np.errstate(all="ignore"):
        squares = np.nansum(np.square(values - _mean(values)), axis=0)
        return np.where(count > 1, np.sqrt(squares / (count - 1)), np.nan)
