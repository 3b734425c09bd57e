"""Several forecasts of one origin made into one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from forecast_bench import Floats, Forecast, Spec

_CANCELLED_ERROR = 0.1  # an average errs less than its members do, by about this share
_DEVIATIONS_PER_DISTANCE = 1.25
_WIDEST = 2.0  # times the members' median width
_OUTLYING = 2.0  # this many times the usual distance from the average halves a member's weight


def average(members: Sequence[Forecast], weights: Floats, spec: Spec) -> Forecast:
    """Means and medians averaged by `weights` [series, member], leaving out fallbacks."""
    worked = np.ones(weights.shape, dtype=np.bool_)
    for index, member in enumerate(members):
        if member.fallback is not None:
            worked[:, index] = ~member.fallback
    fallback = np.count_nonzero(worked, axis=1) == 0
    middle = spec.levels.index(0.5)
    medians = np.array(
        [m.mean if m.quantiles is None else m.quantiles[..., middle] for m in members]
    )
    # The floor leaves some weight to a member with none, for a series on which it alone works.
    shares = _shares(np.maximum(weights, 1e-100) * (worked | fallback[:, None]))
    shares = _without_outliers(shares, medians)
    narrowing = _narrowing(members)
    skews = (np.array([member.mean for member in members]) - medians) * narrowing
    quantiles = _quantiles(members, medians, shares, narrowing, spec)
    return Forecast(_weighted(shares, medians + skews), quantiles, fallback)


def _narrowing(members: Sequence[Forecast]) -> Floats:
    """[member, series, horizon], below 1 where a band is far wider than the other members'.

    One such band, and the mean that goes with it, would be most of an average.
    """
    factors = np.ones((len(members), *members[0].mean.shape))
    bands = {at: one.quantiles for at, one in enumerate(members) if one.quantiles is not None}
    if bands:
        widths = np.array([band[..., -1] - band[..., 0] for band in bands.values()])
        widest = _WIDEST * np.sort(widths, axis=0)[len(widths) // 2]
        too_wide = (widths > widest) & (widest > 0)
        factors[list(bands)] = np.divide(widest, widths, out=np.ones_like(widths), where=too_wide)
    return factors


def _without_outliers(shares: Floats, medians: Floats) -> Floats:
    robust = shares
    for _ in range(2):
        distances = np.abs(medians - _weighted(robust, medians)).mean(axis=-1).T
        usual = (distances * robust).sum(axis=1, keepdims=True)
        relative = np.divide(distances, usual, out=np.zeros_like(distances), where=usual > 0)
        robust = _shares(shares / (1 + np.square(relative.clip(max=1e6) / _OUTLYING)))
    return robust


def _quantiles(
    members: Sequence[Forecast], medians: Floats, shares: Floats, narrowing: Floats, spec: Spec
) -> Floats | None:
    """The mean band of the members that have one, widened by how much all of them disagree."""
    banded = {at: one.quantiles for at, one in enumerate(members) if one.quantiles is not None}
    if not banded:
        return None
    offsets = np.zeros((*medians.shape[1:], len(spec.levels)))
    for share, at in zip(_shares(shares[:, list(banded)] + 1e-200).T, banded, strict=True):
        offsets += (share[:, None] * narrowing[at])[..., None] * (
            banded[at] - medians[at, ..., None]
        )
    centre = _weighted(shares, medians)
    disagreement = _DEVIATIONS_PER_DISTANCE * _weighted(shares, np.abs(medians - centre))
    scores = spec.normal_scores
    widths = np.hypot((1 - _CANCELLED_ERROR) * offsets, disagreement[..., None] * scores)
    return np.asarray(centre[..., None] + np.sign(scores) * widths)


def _weighted(shares: Floats, values: Floats) -> Floats:
    """[series, horizon], from `shares` [series, member] and `values` [member, series, horizon]."""
    return np.asarray(np.einsum("sm,msh->sh", shares, values))


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
