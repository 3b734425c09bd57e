"""Diebold-Mariano tests between models, corrected for how many models take part."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from forecast_bench.arrays import Floats
from forecast_bench.evaluation.ranking.evidence import ROUNDING, Evidence

LEVEL = 0.05
PLAINLY_WORSE = LEVEL / 2
ROTATIONS = 10_000
MOST_GROUPS = 32  # of units; the ratio of two large groups' losses is close to the pooled one
FLOOR = 0.05  # of a typical loss, added before a logarithm so that a faultless unit counts finitely


def beats(evidence: Evidence, challengers: list[int]) -> Floats:
    """[challenger, rival], the two-sided p-value of a win, corrected for the other challengers.

    It is 1 for a challenger with no less loss than the rival. A few huge gains swell the variance
    and hide a plain win, so the logarithms of the losses are tested too, as further tries.
    """
    count = min(evidence.units, MOST_GROUPS)
    groups = [np.add.reduceat(evidence.parts, np.arange(count) * evidence.units // count)]
    single = [plain := diebold_mariano(evidence)]
    if (groups[0] >= 0).all() and (typical := np.median(groups[0])) > 0:
        groups.append(np.log(groups[0] + FLOOR * typical))
        sums = np.stack([groups[1], np.ones_like(groups[1])])
        logs = Evidence(sums, min(evidence.freedom, count - 1), evidence.inflation)
        single.append(diebold_mariano(logs))
    least = np.where(plain < 0.5, np.min(single, axis=0), 1.0)
    losses, corrected = np.stack(groups, axis=1), np.ones_like(plain)  # [group, scale, model]
    differs = np.minimum(plain, plain.T) < 1
    ranked = sorted(challengers, key=evidence.pooled.__getitem__)
    for rival, worse in enumerate(plain <= PLAINLY_WORSE):
        # One that is plainly worse than the rival had no chance of a false win (Hansen, 2005).
        tries = [at for at in ranked if differs[at, rival] and not worse[at]]
        if not tries or least[tries[0], rival] == 1:
            continue
        gains = losses[..., rival, None] - losses[..., tries]
        if len(groups) == 1:  # no size is telling, as across datasets: the clearest win goes first
            order = np.argsort(least[tries, rival], kind="stable")
            tries, gains = [tries[at] for at in order], gains[..., order]
            gains /= np.abs(gains).max(axis=0).clip(min=np.finfo(float).tiny)
            gains /= np.linalg.norm(gains, axis=0).clip(min=1)
        corrected[tries, rival] = step_down(least[tries, rival], gains)
    return np.minimum(2 * corrected[challengers], 1.0)


def diebold_mariano(evidence: Evidence) -> Floats:
    """[model, rival], the p-value of "the model is no better than the rival"."""
    from scipy.special import stdtr  # slow to import, and many runs test nothing

    gains = (evidence.pooled - evidence.pooled[:, None]) / evidence.scales
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = gains / np.sqrt(evidence.variances)
    return np.where(np.abs(gains) > ROUNDING, stdtr(evidence.freedom, -statistics), 1.0)


def step_down(p_values: Floats, gains: Floats) -> Floats:
    """`p_values` [model] of t-tests on `gains` [unit, scale, model], the greatest gain first.

    Each becomes the chance of so small a one for the winner among that model and those after it.
    Models that err alike are then little more than one try, where Holm's bound counts each.
    A t-statistic measures the angle between the gains and a constant, and with no true gain that
    direction is like any other, so random directions take its place: a rotation test.
    """
    from scipy.special import stdtrit

    units, scales, models = gains.shape
    found = p_values * scales * np.arange(models, 0, -1)  # Holm's, enough where no win is near
    close = np.logical_and.accumulate(p_values <= LEVEL / 2) & (found > 1 / ROTATIONS)
    if close.any():
        sizes = np.abs(gains).max(axis=0).clip(min=np.finfo(float).tiny)
        lengths = np.linalg.norm(gains / sizes, axis=0).clip(min=1)
        cosines = (gains / sizes / lengths).T.reshape(-1, units).astype(np.float32)
        cosines = cosines @ _directions(units)
        statistics = -stdtrit(units - 1, p_values.clip(1e-30, LEVEL))
        observed = statistics / np.hypot(statistics, (units - 1) ** 0.5)
        near = np.flatnonzero(cosines.max(axis=0) >= observed[close].min())  # the few that matter
        cosines = cosines.take(near, axis=1).reshape(models, scales, -1)
        turned, nearest = cosines[:, 0] * (sizes * lengths)[0, :, None], cosines.max(axis=1)
        for at in np.flatnonzero(close):
            winners = nearest[at + turned[at:].argmax(axis=0), np.arange(len(near))]
            share = (np.count_nonzero(winners >= observed[at]) + 1) / (ROTATIONS + 1)
            found[at] = min(max(share, p_values[at]), found[at])
    return np.maximum.accumulate(found)


@cache
def _directions(units: int) -> NDArray[np.float32]:
    """[unit, rotation], each of length 1."""
    drawn = np.random.default_rng(0).standard_normal((units, ROTATIONS), dtype=np.float32)
    drawn /= np.linalg.norm(drawn, axis=0)
    return drawn
