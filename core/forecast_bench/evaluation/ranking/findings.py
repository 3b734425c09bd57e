"""What the evidence says about one dataset, or about all of them together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.evaluation.experiment import NAIVE, Evaluation
from forecast_bench.evaluation.ranking.evidence import FEWEST_UNITS, Evidence, gather
from forecast_bench.evaluation.ranking.grid import Grid
from forecast_bench.evaluation.ranking.significance import (
    LEVEL,
    confidence_set,
    diebold_mariano,
    holm,
)
from forecast_bench.evaluation.scoring import Scores


@dataclass(frozen=True, eq=False)
class Findings:
    best: str | None  # None if no model has a score
    basis: str = ""  # what the evidence consists of, in words
    evidence: Evidence | None = None
    compared: Sequence[str] = ()  # the models of the evidence
    tested: bool = False
    tied: Sequence[str] = ()  # the others in the confidence set, the best of them first
    p_values: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # [rival][model]

    @classmethod
    def of(
        cls,
        best: str,
        basis: str,
        evidence: Evidence,
        compared: Sequence[str],
        run: Evaluation,
        easing: bool = False,
    ) -> Findings:
        ranked = np.argsort(evidence.pooled, kind="stable")
        listed = [at for at in ranked if compared[at] in run.models]  # naive may not be
        if evidence.units < FEWEST_UNITS or len(listed) < 2:
            return cls(best, basis, evidence, compared)
        p_values, by_rival = diebold_mariano(evidence), {}
        for rival in dict.fromkeys([run.baseline, NAIVE]):
            if rival in compared:
                others = [at for at in listed if compared[at] != rival]
                # Two-sided, like the intervals; so the two rivals together keep the level.
                found = holm(2 * p_values[others, compared.index(rival)]).tolist()
                by_rival[rival] = {compared[at]: p for at, p in zip(others, found, strict=True)}
        names = [compared[at] for at in listed]
        kept = dict(
            zip(names, confidence_set(p_values[np.ix_(listed, listed)], easing), strict=True)
        )
        # A rival's own test decides on it, so that the verdict cannot contradict itself.
        kept |= {rival: min(found.values()) > LEVEL for rival, found in by_rival.items()}
        tied = [name for name in names if kept[name] and name != best]
        return cls(best, basis, evidence, compared, True, tied, by_rival)

    @property
    def too_little(self) -> bool:
        """Whether there were models to compare, and not the evidence to do it."""
        return self.evidence is not None and self.evidence.units < FEWEST_UNITS

    def beating(self, rival: str) -> list[str]:
        """The best first."""
        return [model for model, p in self.p_values[rival].items() if p <= LEVEL]

    def lead_over(self, rival: str) -> float:
        """How much less loss than the rival the best of the compared has, as a share."""
        assert self.evidence is not None
        own = self.evidence.pooled[self.compared.index(rival)]
        return float(1 - self.evidence.pooled.min() / own) if own > 0 else 0.0

    def p_value(self, model: str, rival: str) -> float:
        return self.p_values.get(rival, {}).get(model, np.nan)

    def among_best(self, model: str) -> bool | None:
        """None if it was not tested."""
        if self.tested and model in self.compared:
            return model == self.best or model in self.tied
        return None


def on_dataset(grid: Grid, row: int) -> Findings:
    dataset, errors = grid.datasets[row], grid.bounded_errors[row]
    if np.isnan(errors).all():
        return Findings(None)
    best = grid.models[int(np.nanargmin(errors))]
    counted = {model: _counted(grid, dataset, model) for model in (*grid.models, NAIVE)}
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
    return Findings.of(best, basis, evidence, list(usable), grid.evaluation)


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
