"""Choose the orders for one series, and their weights in the forecast."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecast_bench_plugins.arima import kernels, search
from forecast_bench_plugins.arima.differencing import ROUNDING, can_difference, differencings
from forecast_bench_plugins.arima.estimation import Estimate, Estimator
from forecast_bench_plugins.arima.orders import Order, Space
from forecast_bench_plugins.arima.settings import ArimaSettings

_ROOT_MARGIN = 0.01
_LONG_SERIES = 500  # from here on, second seasonal terms are worth their cost
_LAST_RESORT = 1e9  # added to the score of a model that is taken only if there is no other
_MOST_AVERAGED = 4
_LEAST_WEIGHT = 0.15  # beside the leader's
_MOST_HOLDOUT_ORIGINS = 50


class WeightedEstimate(NamedTuple):
    weight: float
    estimate: Estimate


@dataclass(frozen=True)
class OrderSelector:
    settings: ArimaSettings
    season: int  # of the polynomial
    horizon: int

    def select(self, estimator: Estimator) -> list[WeightedEstimate]:
        """The models to average, the leading one first. Empty if none could be fitted."""
        space = self._space(len(estimator.series))
        if space.least == space.most and space.constant is not None:
            return _alone(_fit_thoroughly(estimator, space.nearest(space.most)))
        if self.settings.criterion == "rmse":
            order = self._best_on_holdout(estimator, space)
            return _alone(_fit_thoroughly(estimator, order)) if order else []
        # Likelihoods of differently differenced data do not compare, so tests settle d and D.
        members = [
            WeightedEstimate(share * weight, estimate)
            for share, part in differencings(estimator.unexplained(), space, self.settings.averages)
            for weight, estimate in self._best_by_likelihood(estimator, part)
        ]
        return normalised(one for one in members if one.weight > _LEAST_WEIGHT * members[0].weight)

    def _space(self, length: int) -> Space:
        """What the user allows, cut down to what a series of this length can support."""
        settings, season, constant = self.settings, self.season, self.settings.constant
        p, d, q = settings.order or settings.max_order
        P, D, Q = settings.seasonal_order or self._largest_seasonal_order(length)
        if settings.order is None:
            # A plain lag of a whole season would repeat the seasonal polynomial's first.
            p = min(p, length // 3, season - 1 if P else p)
            q = min(q, length // 3, season - 1 if Q else q)
        elif constant is None and (season == 1 or settings.seasonal_order):
            constant = d + D == 0
        most = Order(p, d, q, P, D, Q, season)
        least = most if settings.order else most._replace(p=0, d=0, q=0)
        least = least if settings.seasonal_order else least._replace(P=0, D=0, Q=0)
        return Space(least, most, constant)

    def _largest_seasonal_order(self, length: int) -> list[int]:
        if not can_difference(length, self.season):
            return [0, 0, 0]
        usual = (2, 1, 2) if length >= _LONG_SERIES else (1, 1, 1)
        supported = max(length // (3 * self.season), 1)
        return [min(most, supported) for most in self.settings.max_seasonal_order or usual]

    def _best_by_likelihood(self, estimator: Estimator, space: Space) -> list[WeightedEstimate]:
        estimates: dict[Order | None, Estimate] = {}

        def score(order: Order, near: Order | None) -> float:
            if not (estimate := estimator.fit(order, estimates.get(near))):
                return math.inf
            estimates[order] = estimate
            return estimate.criterion(self.settings.criterion) + _handicap(estimate)

        ranked = self._ranked(space, score)[: _MOST_AVERAGED if self.settings.averages else 1]
        # Akaike's weights, flattened because the winner of a search flatters itself.
        return normalised(
            WeightedEstimate(math.exp((ranked[0][0] - s) / 4), estimates[o]) for s, o in ranked
        )

    def _best_on_holdout(self, estimator: Estimator, space: Space) -> Order | None:
        """Fit on the start of the history, and forecast its end a horizon at a time."""
        series, covariates, length = estimator.series, estimator.covariates, len(estimator.series)
        usual = min(max(self.horizon, self.season, length // 10), length // 3)
        cut = max(length - (self.settings.holdout or usual), 0)
        early = estimator.on(series[:cut])
        step = max(self.horizon, (length - cut) // _MOST_HOLDOUT_ORIGINS)
        spans = [(start, min(start + self.horizon, length)) for start in range(cut, length, step)]
        size = np.abs(series).max() or 1.0
        estimates: dict[Order | None, Estimate] = {}

        def score(order: Order, near: Order | None) -> float:
            if not spans or not (estimate := early.fit(order, estimates.get(near))):
                return math.inf
            estimates[order] = estimate
            errors = [
                series[a:b] - estimate.forecast(series[:a], covariates[:b], b - a)[0]
                for a, b in spans
            ]
            squares = float(np.square(np.concatenate(errors) / size).sum())
            return math.log(squares + ROUNDING**2) + _handicap(estimate)

        return next((order for _, order in self._ranked(space, score)), None)

    def _ranked(self, space: Space, score: search.Score) -> list[tuple[float, Order]]:
        walk = search.grid if self.settings.search == "grid" else search.stepwise
        return sorted((s, order) for order, s in walk(space, score).items() if math.isfinite(s))


def normalised(members: Iterable[WeightedEstimate]) -> list[WeightedEstimate]:
    listed = list(members)
    total = sum(member.weight for member in listed)
    return [WeightedEstimate(weight / total, estimate) for weight, estimate in listed]


def _alone(estimate: Estimate | None) -> list[WeightedEstimate]:
    return [WeightedEstimate(1.0, estimate)] if estimate else []


def _handicap(estimate: Estimate) -> float:
    """Avoid models with too few observations for their terms, or a root near the unit circle."""
    if estimate.observations <= estimate.parameters + 1:
        return _LAST_RESORT * estimate.parameters
    radius = 1 + min(_ROOT_MARGIN, 1 / estimate.observations)  # more data can tell a closer root
    clear = kernels.clear_of_unit_circle(estimate.order.counts, estimate.partials, radius)
    return 0.0 if clear else _LAST_RESORT


def _fit_thoroughly(estimator: Estimator, order: Order) -> Estimate | None:
    """Take the best of several starts, since a likelihood with MA terms has local maxima."""
    exact = Estimator(estimator.series, estimator.covariates, estimator.engine, tolerance=1e-7)
    starts: list[Estimate | None] = [None]
    if order.p + order.P and order.q + order.Q:
        starts += [estimator.fit(order._replace(q=0, Q=0)), estimator.fit(order._replace(p=0, P=0))]
    if order.p and order.q and (pair := estimator.fit(order._replace(p=1, q=1, P=0, Q=0))):
        # An AR and an MA root that cancel, near each end of the ridge that they form.
        starts += [pair._replace(partials=np.full(2, end)) for end in (-0.9, 0.9)]
    fits = filter(None, (exact.fit(order, start) for start in starts))
    return max(fits, key=lambda estimate: estimate.log_likelihood, default=None)
