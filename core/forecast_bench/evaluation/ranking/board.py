"""The leaderboard: the models in order, with intervals and what the tests found."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.evaluation.experiment import BASELINES, Evaluation
from forecast_bench.evaluation.ranking import bootstrap
from forecast_bench.evaluation.ranking.evidence import FEWEST_UNITS, by_family
from forecast_bench.evaluation.ranking.findings import Findings, on_dataset
from forecast_bench.evaluation.ranking.grid import Grid
from forecast_bench.evaluation.ranking.skill import log_clipped, relative

if TYPE_CHECKING:
    from forecast_bench.suites.scoring import SuiteScores


@dataclass(frozen=True)
class Standing:
    """One model's row. NaN wherever a figure does not apply."""

    model: str
    skill: float
    skill_low: float
    skill_high: float
    skill_spread: float  # the standard deviation over seeds
    win_rate: float
    win_rate_low: float
    win_rate_high: float
    coverage_80: float
    coverage_95: float
    seconds: float
    failures: int  # datasets on which the baseline stands in for it


class Board:
    def __init__(self, evaluation: Evaluation, suite: SuiteScores | None = None) -> None:
        self.evaluation, self.suite = evaluation, suite
        self.grid = Grid(evaluation)

    @cached_property
    def order(self) -> list[int]:
        """The grid's models, best first. Of equals, one that really ran comes first."""
        grid = self.grid
        unclipped = np.nansum(grid.ratios, axis=0)
        keys = (self._failures, unclipped, -grid.win_rate, -grid.skill)  # the last decides first
        return [int(at) for at in np.lexsort(keys)]

    @cached_property
    def scored(self) -> list[int]:
        """Those of `order` that have a score anywhere."""
        return [at for at in self.order if not np.isnan(self.grid.errors[:, at]).all()]

    @property
    def is_comparison(self) -> bool:
        """Whether there are two models to compare, and a baseline to measure them by."""
        return len(self.scored) > 1 and bool(self.grid.rated.any())

    @cached_property
    def standings(self) -> list[Standing]:
        grid, unknown = self.grid, np.full((2, len(self.grid.models)), np.nan)
        found = self._intervals or bootstrap.Intervals(unknown, unknown)
        ran = ~np.isnan(grid.seconds).all(axis=0)
        figures = np.column_stack(
            [
                *(grid.skill, *found.skill, grid.skill_spread, grid.win_rate, *found.win_rate),
                *(grid.overall("coverage_80"), grid.overall("coverage_95")),
                np.where(ran, np.nansum(grid.seconds, axis=0), np.nan),
            ]
        )
        return [
            Standing(grid.models[at], *figures[at].tolist(), failures=int(self._failures[at]))  # type: ignore[misc]
            for at in self.order
        ]

    @cached_property
    def findings(self) -> dict[str, Findings]:
        return {name: on_dataset(self.grid, row) for row, name in enumerate(self.grid.datasets)}

    @cached_property
    def overall(self) -> Findings:
        """For several datasets, tests that take each family of them as one observation."""
        grid = self.grid
        if len(grid.datasets) == 1:
            return self.findings[grid.datasets[0]]
        names = [grid.models[at] for at in self.scored]
        if not (self.is_comparison and self.spans_datasets):
            return Findings(next(iter(names), None))
        rated = list(compress(self.findings.values(), grid.rated))
        unlisted = [
            name
            for name in BASELINES
            if name not in grid.models and any(name in one.errors for one in rated)
        ]
        columns = [[_log_ratio(one, name) for one in rated] for name in unlisted]
        losses = np.column_stack([grid.log_ratios[:, self.scored], *columns])
        evidence = by_family(losses, self._families)
        basis = f"{evidence.units} unrelated datasets or groups of them"
        return Findings.of(names[0], basis, evidence, names + unlisted, self.evaluation, np.exp)

    @property
    def spans_datasets(self) -> bool:
        """Whether there are enough unrelated datasets to speak of others like them."""
        return len(np.unique(self._families)) >= FEWEST_UNITS

    @cached_property
    def _failures(self) -> Ints:
        """[model]. A metric that is undefined for all is nobody's failure."""
        failed = ~self.grid.complete & ~np.isnan(self.grid.errors).all(axis=1, keepdims=True)
        failures: Ints = np.count_nonzero(failed | ~self.grid.has_forecasts, axis=0)
        return failures

    @cached_property
    def _families(self) -> Ints:
        """[rated dataset], numbered from 0. One dataset under other parameters is related too."""
        names = [
            task.about.family or (name.partition("(")[0] if task.about.summary else name)
            for name, task in self.evaluation.tasks.items()
        ]
        return np.unique(np.array(names)[self.grid.rated], return_inverse=True)[1]

    @cached_property
    def _intervals(self) -> bootstrap.Intervals | None:
        grid = self.grid
        if not self.is_comparison:
            return None
        if self.spans_datasets:
            return bootstrap.across_datasets(grid.log_ratios, self._families)
        rows = np.flatnonzero(grid.rated).tolist()
        moves = [move for row in rows if (move := self._deviations(row)) is not None]
        if len(moves) < len(rows):
            return None
        return bootstrap.within_datasets(grid.log_ratios, moves, self._families)

    def _deviations(self, row: int) -> Floats | None:
        grid, found = self.grid, self.findings[self.grid.datasets[row]]
        places = {model: at for at, model in enumerate(found.errors)}
        baseline = places.get(self.evaluation.baseline)
        if baseline is None or not found.evidence or found.evidence.units < bootstrap.FEWEST_UNITS:
            return None
        finish = partial(self.evaluation.scorer.finish, grid.metrics[row])
        moved = bootstrap.deviations(found.evidence, finish, baseline, seed=row)
        return moved[:, [places.get(model, baseline) for model in grid.models]]


def _log_ratio(findings: Findings, model: str) -> float:
    """To the baseline, which stands in for a model with no score."""
    reference = findings.errors.get(findings.baseline, 1.0)
    ratio = relative(np.array(findings.errors.get(model, reference)), np.array(reference))
    return float(log_clipped(ratio))
