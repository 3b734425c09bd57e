"""Fit one series: on its values, on their logarithms, or on both."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from forecast_bench import Floats, Spec
from forecast_bench_plugins.arima.estimation import Engine, Estimator
from forecast_bench_plugins.arima.profile import Profile, fit_profiles, repeat_profiles
from forecast_bench_plugins.arima.selection import Member, Selector, normalised
from forecast_bench_plugins.arima.settings import Settings

_TOLERANCE = 0.02  # of the log-likelihood, during a search
_OBSERVATIONS_PER_COVARIATE = 3


@dataclass(frozen=True, eq=False, slots=True)
class Branch:
    """Models of one series on one scale, to be averaged."""

    logged: bool
    profiles: tuple[Profile, ...]
    members: list[Member]  # the leading one first
    log_jacobian: float = 0.0  # brings the leader's log-likelihood to the data's own scale

    @property
    def log_likelihood(self) -> float:
        leader = self.members[0].estimate
        return leader.log_likelihood + self.log_jacobian if leader.deviation else math.nan

    @property
    def parameters(self) -> int:
        return self.members[0].estimate.parameters + sum(one.terms for one in self.profiles)

    def adjusted(self, values: Floats, window: int) -> Floats:
        """What the ARIMA models see: the latest values on their scale, less the profiles."""
        series = np.log(values[-window:]) if self.logged else values[-window:]
        if self.profiles:
            return series - repeat_profiles(self.profiles, len(values) - len(series), len(values))
        return series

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
        return np.array([centre, np.sqrt(variance) * unit])


class Fitter:
    """Fits series one at a time for one task."""

    def __init__(self, settings: Settings, spec: Spec, engine: Engine) -> None:
        self.settings, self.engine = settings, engine
        self.selector = Selector(settings, settings.polynomial_season(spec), spec.horizon)
        self.profile_seasons = settings.profile_seasons(spec)
        # Without a season, a trend in the logarithm overshoots more often than it helps.
        self.tries_log = settings.transform == "auto" and settings.averages and spec.season > 1

    def fit(self, values: Floats, covariates: Floats) -> list[Branch]:
        """The likelier branch first; none if the series cannot be fitted.

        `covariates` is [observation in the window, covariate].
        """
        logged = self.settings.transform == "log"
        positive = (logged or self.tries_log) and values.min() > 0
        if logged and not positive:
            return []
        if covariates.shape[1] * _OBSERVATIONS_PER_COVARIATE > len(covariates):
            covariates = covariates[:, :0]
        branch, estimator = self._prepare(values, covariates, logged)
        if not (members := self.selector.select(estimator)):
            return []
        first = _with_members(branch, members, values)
        if positive and not logged:
            second = self._on_logarithms(values, covariates, members)
            if second and second.log_likelihood > first.log_likelihood:
                return [second, first]
        return [first]

    def _on_logarithms(
        self, values: Floats, covariates: Floats, members: list[Member]
    ) -> Branch | None:
        """The same orders again, which costs a small part of a second search."""
        branch, estimator = self._prepare(values, covariates, logged=True)
        refits = [(weight, estimator.fit(one.order, one)) for weight, one in members]
        if not refits[0][1]:
            return None
        return _with_members(branch, normalised(Member(w, one) for w, one in refits if one), values)

    def _prepare(
        self, values: Floats, covariates: Floats, logged: bool
    ) -> tuple[Branch, Estimator]:
        profiles: tuple[Profile, ...] = ()
        if self.profile_seasons:
            scaled = np.log(values) if logged else values
            profiles = fit_profiles(scaled, self.profile_seasons, self.selector.season)
        branch = Branch(logged, profiles, [])
        series = branch.adjusted(values, self.settings.window)
        return branch, Estimator(series, covariates, self.engine, _TOLERANCE)


def _with_members(branch: Branch, members: list[Member], values: Floats) -> Branch:
    count = members[0].estimate.observations
    jacobian = -float(np.log(values[-count:]).sum()) if branch.logged else 0.0
    return replace(branch, members=members, log_jacobian=jacobian)
