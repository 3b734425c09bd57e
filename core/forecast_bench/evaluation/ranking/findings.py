"""What the evidence says about one dataset, or about all of them together."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.evaluation.experiment import BASELINES, Evaluation
from forecast_bench.evaluation.ranking.evidence import FEWEST_UNITS, Evidence, gather
from forecast_bench.evaluation.ranking.grid import Grid
from forecast_bench.evaluation.ranking.significance import LEVEL, beats
from forecast_bench.evaluation.scoring import Scores

AS_GOOD = 0.01  # a baseline that is this close to the best one may be named in its place
UNMISSABLE_LEAD = 0.2  # tests that cannot confirm such a lead are too weak for a tie to mean much


@dataclass(frozen=True, eq=False)
class Findings:
    best: str | None  # None if no model has a score
    basis: str = ""  # what the evidence consists of, in words
    evidence: Evidence | None = None
    errors: Mapping[str, float] = field(default_factory=dict)  # of the evidence's models, in order
    listed: Sequence[str] = ()  # those of them that are on the board, the best first
    baseline: str = ""
    p_values: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # [rival][model]

    @classmethod
    def of(
        cls,
        best: str,
        basis: str,
        evidence: Evidence,
        compared: Sequence[str],
        run: Evaluation,
        finish: Callable[[Floats], Floats] = np.asarray,
    ) -> Findings:
        """`finish` turns the pooled losses into errors."""
        errors = dict(zip(compared, finish(evidence.pooled).tolist(), strict=True))
        ranked = np.argsort(evidence.pooled, kind="stable").tolist()
        places = [at for at in ranked if compared[at] in run.models]  # a baseline may not be
        listed = [compared[at] for at in places]
        found = cls(best, basis, evidence, errors, listed, run.baseline)
        if evidence.units < FEWEST_UNITS or len(listed) < 2:
            return found
        matrix = beats(evidence, places)
        # The other baselines share one level, so that the claims against all of them keep it.
        others = [name in BASELINES and errors[name] != errors.get(run.baseline) for name in errors]
        matrix[:, others] = np.minimum(matrix[:, others] * (len(BASELINES) - 1), 1.0)
        p_values = {
            rival: {model: p for model, p in zip(listed, own, strict=True) if model != rival}
            for rival, own in zip(compared, matrix.T.tolist(), strict=True)
        }
        return replace(found, p_values=p_values)

    @property
    def tested(self) -> bool:
        return bool(self.p_values)

    @property
    def too_little(self) -> bool:
        """Whether there were models to compare, and not the evidence to do it."""
        return self.evidence is not None and self.evidence.units < FEWEST_UNITS

    @property
    def tied(self) -> list[str]:
        """The others that no model beats, the best of them first."""
        return [model for model in self.listed if model != self.best and self.among_best(model)]

    @property
    def is_weak(self) -> bool:
        return self.baseline in self.tied and self.lead_over(self.baseline) > UNMISSABLE_LEAD

    @property
    def best_baseline(self) -> str | None:
        """The simple baseline with the least error, which a claim of skill must hold against."""
        ran = [name for name in BASELINES if name in self.errors]
        return min(ran, key=lambda name: (self.errors[name], name != self.baseline), default=None)

    @property
    def simplest_baseline(self) -> str | None:
        """The simplest that is as good as the best baseline, and that nothing beats."""
        if (best := self.best_baseline) is None or self.beating(best):
            return None
        limit = self.errors[best] + AS_GOOD * abs(self.errors[best])
        near = [name for name in BASELINES if self.errors.get(name, np.inf) <= limit]
        return next(name for name in near if not self.beating(name))

    def beating(self, rival: str) -> list[str]:
        """The best first."""
        return [model for model, p in self.p_values.get(rival, {}).items() if p <= LEVEL]

    def lead_over(self, rival: str) -> float:
        """How much less error than the rival the best model has, as a share."""
        own = self.errors[rival]
        return 1 - self.errors[self.listed[0]] / own if own > 0 else 0.0

    def p_value(self, model: str, rival: str | None) -> float:
        return self.p_values.get(rival or "", {}).get(model, np.nan)

    def among_best(self, model: str) -> bool | None:
        """None if it was not tested."""
        if model in self.p_values:
            return model == self.best or not self.beating(model)
        return None

    def starred(self, model: str) -> bool:
        return bool(self.among_best(model)) and not self.is_weak


def on_dataset(grid: Grid, row: int) -> Findings:
    dataset, errors = grid.datasets[row], grid.bounded_errors[row]
    if np.isnan(errors).all():
        return Findings(None)
    best = grid.models[int(np.nanargmin(errors))]
    counted = {model: _counted(grid, dataset, model) for model in (*grid.models, *BASELINES)}
    usable = {
        model: seeds
        for model, seeds in counted.items()
        if seeds and all(np.isfinite(one.by_window).all() for one in seeds)
    }
    if len(usable) < 2 or best not in usable:
        return Findings(best)
    evidence, basis = gather(
        grid.evaluation.tasks[dataset],
        [_mean([one.by_series for one in seeds]) for seeds in usable.values()],
        [_mean([one.by_window for one in seeds]) for seeds in usable.values()],
    )

    def finish(pooled: Floats) -> Floats:
        sums = np.stack([pooled, np.ones_like(pooled)])
        return grid.evaluation.scorer.finish(grid.metrics[row], sums)

    return Findings.of(best, basis, evidence, list(usable), grid.evaluation, finish)


def _counted(grid: Grid, dataset: str, model: str) -> list[Scores]:
    """A model's scores for each seed, and the baseline's for those of them that failed."""
    own, baseline = (
        [found for cell in grid.cells(dataset, name) if (found := grid.bounded(cell))]
        for name in (model, grid.evaluation.baseline)
    )
    failed = len(grid.cells(dataset, model)) - len(own)
    return own and own + baseline[:1] * failed


def _mean(arrays: list[Floats]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.mean(arrays, axis=0)
