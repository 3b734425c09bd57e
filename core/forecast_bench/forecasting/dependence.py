"""How errors go together, over steps and across series, as a Gaussian copula."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from forecast_bench.arrays import Floats, Ints
from forecast_bench.backtest import Backtest
from forecast_bench.distribution import variance
from forecast_bench.hierarchies.structure import Hierarchy
from forecast_bench.model import Forecast
from forecast_bench.panel import Panel

_MEMORIES = (0.5, 0.9)  # of errors that fade
# The shares of a random walk, a lasting offset and those, with no errors to go by.
_UNTESTED = (0.3, 0.0, 0.3, 0.0)
_WINDOWS_FOR_HALF = 4  # at so many, a series' own dependence counts as much as its peers'
_STEPS_COMPARED = 48
_MOST_FACTORS, _FACTOR_ROUNDS = 20, 8


@dataclass(frozen=True, eq=False)
class StepDependence:
    """An error is a sum of a random walk, a lasting offset, two that fade, and fresh noise."""

    shares: Floats  # [series, kind], of the variance; the noise has the rest

    @classmethod
    def fit(cls, validation: Backtest, panel: Panel, groups: Ints) -> StepDependence:
        """Series of one of `groups`, such as a hierarchy's levels, are taken to be alike."""
        shares = np.tile(_UNTESTED, (len(panel), 1))
        horizon, places = validation.truth.spec.horizon, panel.locate(validation.truth.panel.ids)
        if not validation.windows or horizon == 1:
            return cls(shares)
        steps = np.unique(np.linspace(0, horizon - 1, _STEPS_COMPARED).round().astype(np.int64))
        scores, pairs = _scores(validation)[..., steps], np.triu_indices(len(steps), 1)
        seen, scores = np.isfinite(scores).astype(np.float64), np.nan_to_num(scores)
        kinds = _correlations(steps)[:, pairs[0], pairs[1]].T  # [pair, kind]
        for group in np.unique(groups):
            tested = np.flatnonzero((groups == group) & (places >= 0))
            own, counted = scores[places[tested]], seen[places[tested]]
            products, counts = (np.tensordot(a, a, ([0, 1], [0, 1]))[pairs] for a in (own, counted))
            if not counts.any():
                continue
            roots = np.sqrt(counts)
            usual = nnls(kinds * roots[:, None], products / np.maximum(roots, 1))[0]
            shares[groups == group] = usual
            # One factor for each series, from the variance of its sums.
            expected = np.tensordot(usual, _correlations(steps), 1) * (1 - np.eye(len(steps)))
            typical = np.einsum("swi,swi->s", counted @ expected, counted)
            found = (np.square(own.sum(axis=2)) - np.square(own).sum(axis=2)).sum(axis=1)
            spans = (
                validation.truth.panel.lengths - validation.truth.origins[:, 0]
            ).mean() / horizon
            factors = np.divide(found, typical, out=np.ones_like(found), where=typical > 0).clip(0)
            # The less of a sum's variance the dependence makes, the less the sums say about it.
            evidence = spans * np.square(typical / np.maximum(typical + counted.sum((1, 2)), 1))
            trust = evidence / (evidence + _WINDOWS_FOR_HALF)
            shares[tested] *= 1 + ((factors - 1) * trust)[:, None]
        return cls(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1))

    def mixed(self, series: slice, sources: list[Floats]) -> Floats:
        """[series, path, step] standard normals, from those of `sources`, one for each kind."""
        shares = self.shares[series]
        weights = np.sqrt(np.column_stack([shares, (1 - shares.sum(axis=1)).clip(0)]))
        return np.asarray(
            sum(w[:, None, None] * one for w, one in zip(weights.T, sources, strict=True))
        )


def in_kinds(noise: Floats) -> list[Floats]:
    """Independent normals [kind, ..., step], given each kind's dependence over the last axis."""
    walk, offset, *fading, fresh = noise
    for errors, memory in zip(fading, _MEMORIES, strict=True):
        errors[..., 1:] *= np.sqrt(1 - memory**2)
        for step in range(1, errors.shape[-1]):
            errors[..., step] += memory * errors[..., step - 1]
    walk = walk.cumsum(axis=-1) / np.sqrt(np.arange(1, walk.shape[-1] + 1))
    return [walk, offset[..., :1], *fading, fresh]


KINDS = len(_UNTESTED) + 1


def series_loadings(validation: Backtest, panel: Panel) -> Any:
    """[series, factor] on errors that series share: the strongest, or else one for all."""
    places = panel.locate(validation.truth.panel.ids)
    scores = np.nan_to_num(_scores(validation).reshape(len(validation.mean), -1))
    sizes = np.linalg.norm(scores, axis=1, keepdims=True)
    unit, count = scores / np.maximum(sizes, 1e-300), np.count_nonzero(sizes)
    if count < 2:
        return np.zeros((len(panel), 0))
    common = np.clip((np.square(unit.sum(axis=0)).sum() - count) / (count * (count - 1)), 0, 1)
    times = (validation.truth.panel.lengths - validation.truth.origins[:, 0]).mean()
    strengths = np.linalg.svd(unit, compute_uv=False)
    # What chance alone gives, after Marchenko and Pastur. Errors of overlapping windows are akin.
    chance = (1 + np.sqrt(count / max(times / validation.truth.spec.horizon**0.5, 1))) ** 2
    beyond = np.flatnonzero(np.square(strengths[:_MOST_FACTORS]) > min(chance, count * 0.75))
    if not len(beyond):
        return np.full((len(panel), 1), np.sqrt(common))
    # Factor analysis, as principal components take in some of each series' own noise.
    own = np.full((len(unit), 1), 0.5)
    for _round in range(_FACTOR_ROUNDS):
        axes, strengths, _ = np.linalg.svd(unit / np.sqrt(own), full_matrices=False)
        loadings = (
            np.sqrt(own) * axes[:, beyond] * np.sqrt((np.square(strengths[beyond]) - 1).clip(0))
        )
        own = (1 - np.square(loadings).sum(axis=1, keepdims=True)).clip(0.01)
    return np.where(places[:, None] >= 0, loadings[places], loadings.mean(axis=0))


def level_loadings(hierarchy: Hierarchy, forecast: Forecast) -> Any:
    """[bottom series, factor]. Each total has a factor that its parts share, as strong as it takes
    for their sums to spread as the totals' own bands do.
    """
    spreads = variance(forecast).sum(axis=1)
    scaled = hierarchy.summing @ sparse.diags_array(np.sqrt(spreads[hierarchy.bottom]))
    levels = [hierarchy.summing[hierarchy.levels == level] for level in range(len(hierarchy.names))]
    implied = np.column_stack([(scaled @ groups.T).power(2).sum(axis=1) for groups in levels])
    counts = np.bincount(hierarchy.levels)[hierarchy.levels]
    weights = (spreads > 0) / np.sqrt(counts)
    shares = nnls(implied * (weights / np.maximum(spreads, 1e-300))[:, None], weights)[0]
    shares /= max(shares.sum(), 1)
    return sparse.hstack(
        [np.sqrt(s) * groups.T for s, groups in zip(shares[:-1], levels, strict=False)],
        format="csr",
    )


def _scores(validation: Backtest) -> Floats:
    """[series, window, step], the errors in deviations, with a mean square of 1 in each series."""
    errors = validation.truth.actual - validation.mean
    with np.errstate(all="ignore"):
        if validation.quantiles is None:
            variances = np.nansum(np.square(errors), axis=1) / np.isfinite(errors).sum(axis=1)
            scores = errors / np.sqrt(variances)[:, None]
        else:
            scores = errors / np.sqrt(variance(Forecast(validation.mean, validation.quantiles)))
        scores = np.where(np.isfinite(scores), scores.clip(-6, 6), np.nan)
        squares = np.nansum(np.square(scores), axis=(1, 2)) / np.isfinite(scores).sum(axis=(1, 2))
        return np.asarray(scores / np.sqrt(squares)[:, None, None])


def _correlations(steps: Ints) -> Floats:
    """[kind, step, step]"""
    first, last = np.minimum.outer(steps, steps) + 1, np.maximum.outer(steps, steps) + 1
    fading = [memory ** (last - first) for memory in _MEMORIES]
    return np.array([np.sqrt(first / last), np.ones(first.shape), *fading])
