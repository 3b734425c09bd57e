"""Diebold-Mariano tests between models, and the model confidence set built on them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from forecast_bench.arrays import Bools, Floats
from forecast_bench.evaluation.ranking.evidence import Evidence

LEVEL = 0.05
ROUNDING = 1e-9  # a smaller relative difference is no difference
FLIPS = 30_000
MOST_FLIPPED = 32  # more units are flipped in groups


def diebold_mariano(evidence: Evidence) -> Floats:
    """[model, rival], the p-value of "the model is no better than the rival"."""
    from scipy.special import stdtr  # slow to import, and many runs test nothing

    gains = (evidence.pooled - evidence.pooled[:, None]) / evidence.scales
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = gains / np.sqrt(evidence.variances)
    p_values = np.where(np.abs(gains) > ROUNDING, stdtr(evidence.freedom, -statistics), 1.0)
    if evidence.inflation == 1:
        # A few huge gains swell the variance and hide from a t-test; flipping signs finds them.
        # That second look is paid for by doubling its p-value.
        model, rival = np.nonzero((p_values > 1 / FLIPS) & (p_values < 0.5))
        flipped = 2 * sign_flips(evidence.parts[:, rival] - evidence.parts[:, model])
        p_values[model, rival] = np.minimum(p_values[model, rival], flipped)
    return p_values


def sign_flips(gains: Floats) -> Floats:
    """[pair], how often `gains` [unit, pair] sum as high when their signs are drawn at random."""
    groups = min(len(gains), MOST_FLIPPED)
    gains = np.add.reduceat(gains, np.arange(groups) * len(gains) // groups)
    scaled = (gains / np.abs(gains).max(axis=0)).astype(np.float32)
    p_values = np.zeros(scaled.shape[1])
    for flips in (FLIPS // 100, FLIPS):  # a few flips settle most pairs
        small = p_values < LEVEL
        # The sum does not fall if the gains whose sign is turned add up to nothing or less.
        turned = _turned()[:flips, :groups] @ scaled[:, small]
        p_values[small] = (np.count_nonzero(turned <= 0, axis=0) + 1) / (flips + 1)
    return p_values


@cache
def _turned() -> NDArray[np.float32]:
    """[flip, unit], 1 where a sign is turned."""
    drawn = np.random.default_rng(0).integers(2, size=(FLIPS, MOST_FLIPPED), dtype=np.bool_)
    return drawn.astype(np.float32)


def holm(p_values: Floats) -> Floats:
    """P-values corrected for how many there are."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)


def confidence_set(p_values: Floats, easing: bool = False) -> Bools:
    """[model], those not significantly worse than the best (Hansen, Lunde and Nason, 2011).

    While any pair differs, the loser of the clearest pair leaves. Bonferroni's bound stands in
    for their bootstrap, which drops good models too often when there are few units.

    With `easing`, each model that leaves eases the bound, until it counts one model's rivals in
    place of all pairs. That still keeps the best model, but not every one of several equals.
    """
    kept = np.ones(len(p_values), dtype=np.bool_)
    while (count := int(kept.sum())) > 1:
        beaten = np.where(kept, p_values[kept].min(axis=0), np.inf)
        ease = min(len(kept) - count + 1, count - 1) if easing else 1
        if beaten.min() * count * (count - 1) > LEVEL * ease:
            break
        kept[beaten.argmin()] = False
    return kept
