"""Diebold-Mariano tests between models, and the model confidence set built on them."""

import numpy as np

from forecast_bench.arrays import Bools, Floats
from forecast_bench.harness.ranking.evidence import Evidence

LEVEL = 0.05
ROUNDING = 1e-9  # a smaller relative difference is no difference


def diebold_mariano(evidence: Evidence) -> Floats:
    """[model, rival], the p-value of "the model is no better than the rival"."""
    from scipy.special import stdtr  # slow to import, and many runs test nothing

    gains = (evidence.pooled - evidence.pooled[:, None]) / evidence.scales
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = gains / np.sqrt(evidence.variances)
    p_values = stdtr(evidence.freedom, -statistics)
    if evidence.inflation == 1:
        # A wild model's own variance hides it from a t-test, but not from the sign test.
        loss = evidence.sums[0]
        always = np.array([(own[:, None] < loss).all(axis=0) for own in loss.T])
        p_values[always] = np.minimum(p_values[always], 2 * 0.5**evidence.units)
    return np.where(np.abs(gains) > ROUNDING, p_values, 1.0)


def holm(p_values: Floats) -> Floats:
    """P-values corrected for how many there are."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)


def confidence_set(p_values: Floats) -> Bools:
    """[model], those that cannot be told from the best (Hansen, Lunde and Nason, 2011).

    While any pair differs, the loser of the clearest pair leaves. Bonferroni's bound stands in
    for their bootstrap, which drops good models too often when there are few units.
    """
    kept = np.ones(len(p_values), dtype=np.bool_)
    while (count := int(kept.sum())) > 1:
        beaten = np.where(kept, p_values[kept].min(axis=0), np.inf)
        if beaten.min() * count * (count - 1) > LEVEL:
            break
        kept[beaten.argmin()] = False
    return kept
