"""Fit one series: on its values, on their logarithms, or on both."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from forecast_bench import Floats, Spec
from forecast_bench_plugins.arima.differencing import can_difference
from forecast_bench_plugins.arima.estimation import Engine, Estimate, Estimator
from forecast_bench_plugins.arima.orders import Order
from forecast_bench_plugins.arima.selection import OrderSelector, WeightedEstimate, normalised
from forecast_bench_plugins.arima.settings import ArimaSettings
from forecast_bench_plugins.shared.numerics.logarithms import compounds
from forecast_bench_plugins.shared.numerics.profile import (
    Profile,
    fit_profiles,
    repeat_profiles,
    widening,
)

_TOLERANCE = 0.02  # of the log-likelihood, during a search
_OBSERVATIONS_PER_COVARIATE = 3


@dataclass(frozen=True, eq=False, slots=True)
class Branch:
    """Models of one series on one scale, to be averaged."""

    logged: bool
    profiles: tuple[Profile, ...]
    members: list[WeightedEstimate]  # the leading one first
    log_likelihood: float  # the leader's, on the data's own scale; NaN for a perfect fit

    @property
    def parameters(self) -> int:
        return self.members[0].estimate.parameters + sum(one.terms for one in self.profiles)

    def adjusted(self, values: Floats, window: int) -> Floats:
        """What the ARIMA models see: the latest values on their scale, less the profiles."""
        return _adjusted(values, self.logged, self.profiles, window)

    def forecast(self, values: Floats, covariates: Floats, window: int, horizon: int) -> Floats:
        """[2, horizon] means and standard deviations of the members' mixture, on this scale."""
        series = self.adjusted(values, window)
        weights, estimates = zip(*self.members, strict=True)
        each = np.array([one.forecast(series, covariates, horizon) for one in estimates])
        means, deviations = each[:, 0], np.array([one.deviation for one in estimates])
        unit = deviations.max() or 1.0  # squares of the data's own units could overflow
        centre = np.dot(weights, means)
        variances = each[:, 1] * np.square(deviations / unit)[:, None]
        variance = np.dot(weights, variances + np.square((means - centre) / unit))
        if self.profiles:
            centre += repeat_profiles(self.profiles, len(values), len(values) + horizon)
        return np.array([centre, np.sqrt(variance) * unit * widening(self.profiles)])


@dataclass(frozen=True, eq=False)
class _Scale:
    """One series, plain or logged, ready for ARIMA models."""

    logged: bool
    profiles: tuple[Profile, ...]
    estimator: Estimator
    scaled: Floats  # with the profiles still in

    def log_likelihood(self, estimate: Estimate) -> float:
        jacobian = -float(self.scaled[-estimate.observations :].sum()) if self.logged else 0.0
        return estimate.log_likelihood + jacobian

    def branch(self, members: list[WeightedEstimate]) -> Branch:
        leader = members[0].estimate
        likelihood = self.log_likelihood(leader) if leader.deviation else math.nan
        return Branch(self.logged, self.profiles, members, likelihood)


class Fitter:
    """Fits series one at a time for one task."""

    def __init__(self, settings: ArimaSettings, spec: Spec, engine: Engine) -> None:
        self.settings, self.spec, self.engine = settings, spec, engine
        self.selector = OrderSelector(settings, settings.polynomial_season(spec), spec.horizon)
        self.may_log = settings.transform == "auto" and settings.averages

    def fit(self, values: Floats, covariates: Floats) -> list[Branch]:
        """The leading branch first; none if the series cannot be fitted."""
        window, logged = self.settings.window, self.settings.transform == "log"
        # Without a season, a trend in the logarithm overshoots more often than it helps.
        tries_log = self.may_log and (self.spec.season > 1 or compounds(values))
        positive = (logged or tries_log) and values.min() > 0
        if logged and not positive:
            return []
        if covariates.shape[1] * _OBSERVATIONS_PER_COVARIATE > min(len(values), window):
            covariates = covariates[:, :0]
        scales = [self._scale(values, covariates, logged)]
        if positive and not logged:
            candidate = self._scale(values, covariates, logged=True)
            if self._probe(candidate) > self._probe(scales[0]) + _TOLERANCE:
                scales.insert(0, candidate)
        if not (members := self.selector.select(scales[0].estimator)):
            return []
        # The same orders on the other scale cost a small part of a second search.
        others = [(scale, _refitted(scale.estimator, members)) for scale in scales[1:]]
        return [scale.branch(some) for scale, some in [(scales[0], members), *others] if some]

    def _scale(self, values: Floats, covariates: Floats, logged: bool) -> _Scale:
        window, scaled = self.settings.window, np.log(values) if logged else values
        estimator = Estimator(scaled[-window:], covariates[-window:], self.engine, _TOLERANCE)
        rest = scaled - covariates @ estimator.rough_coefficients()
        if profiles := fit_profiles(rest, self.spec.seasons, self._covered_season(len(values))):
            estimator = estimator.on(_adjusted(values, logged, profiles, window))
        return _Scale(logged, profiles, estimator, scaled)

    def _covered_season(self, length: int) -> int:
        """The season that needs no profile: the user gave its order, or the search will."""
        if self.settings.seasonal_order is not None:
            return self.spec.season
        season = self.selector.season
        return season if can_difference(min(length, self.settings.window), season) else 1

    def _probe(self, scale: _Scale) -> float:
        """How likely the data is on this scale, under the airline model, which fits most."""
        season = self.selector.season
        seasonal = int(can_difference(len(scale.estimator.series), season))
        estimate = scale.estimator.fit(Order(0, 1, 1, 0, seasonal, seasonal, season))
        return scale.log_likelihood(estimate) if estimate else math.nan


def _refitted(estimator: Estimator, members: list[WeightedEstimate]) -> list[WeightedEstimate]:
    refits = [(weight, estimator.fit(one.order, one)) for weight, one in members]
    return normalised(WeightedEstimate(weight, one) for weight, one in refits if one)


def _adjusted(values: Floats, logged: bool, profiles: tuple[Profile, ...], window: int) -> Floats:
    series = np.log(values[-window:]) if logged else values[-window:]
    if profiles:
        return series - repeat_profiles(profiles, len(values) - len(series), len(values))
    return series
