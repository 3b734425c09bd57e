"""Paired bootstrap intervals: every draw gives all models the same units."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.evaluation.ranking.evidence import Evidence
from forecast_bench.evaluation.ranking.significance import LEVEL
from forecast_bench.evaluation.ranking.skill import (
    GREATEST_RATIO,
    LEAST_RATIO,
    log_clipped,
    relative,
    skill,
    wins,
)

DRAWS = 1_000
FEWEST_UNITS = 3
TAILS = (LEVEL / 2, 1 - LEVEL / 2)
LOG_LIMITS = (math.log(LEAST_RATIO), math.log(GREATEST_RATIO))


@dataclass(frozen=True, eq=False)
class Intervals:
    skill: Floats  # [2, model], low and high
    win_rate: Floats


def across_datasets(log_ratios: Floats, families: Ints) -> Intervals:
    """Draws whole families of datasets. `log_ratios` is [dataset, model]."""
    count = int(families.max()) + 1
    weights = _counts(count, np.random.default_rng(0))[:, families]
    weights /= weights.sum(axis=1, keepdims=True)

    def interval(terms: Floats) -> Floats:
        mean = terms.mean(axis=0)
        ends = np.quantile(weights @ terms, TAILS, axis=0)
        widened: Floats = mean + (ends - mean) * _widening(count, count - 1)
        return widened

    skills = 1 - np.exp(interval(log_ratios).clip(*LOG_LIMITS))
    return Intervals(skills[::-1], interval(wins(log_ratios)).clip(0, 1))


def deviations(
    evidence: Evidence, finish: Callable[[Floats], Floats], baseline: int, seed: int
) -> Floats:
    """[draw, model], how the log of each ratio to the baseline moves as the units are drawn."""

    def log_ratios(sums: Floats) -> Floats:
        errors = finish(sums)
        return log_clipped(relative(errors, errors[..., baseline, None]))

    drawn = _counts(evidence.units, np.random.default_rng(seed)) @ evidence.sums
    moved = np.nan_to_num(log_ratios(drawn) - log_ratios(evidence.sums.sum(axis=1)))
    return moved * _widening(evidence.units, evidence.freedom) * math.sqrt(evidence.inflation)


def within_datasets(log_ratios: Floats, moves: Sequence[Floats], families: Ints) -> Intervals:
    """Keeps the datasets, and draws within each: `moves` are their `deviations`."""
    # Related datasets are one piece of evidence, so their errors must not average out.
    relatives = np.sqrt(np.bincount(families)[families])[:, None]
    drawn = (log_ratios + np.stack(moves, axis=1) * relatives).clip(*LOG_LIMITS)
    return Intervals(
        np.quantile(skill(drawn), TAILS, axis=0),
        np.quantile(wins(drawn).mean(axis=1), TAILS, axis=0),
    )


def _counts(units: int, random: np.random.Generator) -> Floats:
    """[draw, unit], how often each unit is drawn."""
    drawn = random.integers(units, size=(DRAWS, units)) + units * np.arange(DRAWS)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=DRAWS * units)
    return counts.reshape(DRAWS, units).astype(np.float64)


def _widening(units: int, freedom: int) -> float:
    """Percentile intervals from few units are too narrow, by as much as z is less than t."""
    from scipy.special import ndtri, stdtrit

    return float(stdtrit(freedom, TAILS[1]) / ndtri(TAILS[1])) * math.sqrt(units / (units - 1))
