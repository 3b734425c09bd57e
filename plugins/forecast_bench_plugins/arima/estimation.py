"""Estimate ARIMA models of one series, with regression on covariates."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.arima import kernels
from forecast_bench_plugins.arima.differencing import ROUNDING, difference
from forecast_bench_plugins.arima.orders import Order

Engine: TypeAlias = Callable[[Floats, Floats, kernels.Counts, Floats, float], tuple[float, float]]
"""Something that does the work of `kernels.maximise_likelihood`."""

_NOTHING = np.empty(0)
_GRID = 2.0**26


class Estimate(NamedTuple):
    """One fitted model, in the units of the series that it was fitted to."""

    order: Order
    partials: Floats  # as in a kernel's point
    constant: float
    coefficients: Floats  # [covariate]
    deviation: float  # of the innovations; 0 for a perfect fit
    log_likelihood: float
    parameters: int  # the variance included
    observations: int  # after differencing

    def forecast(self, series: Floats, covariates: Floats, horizon: int) -> Floats:
        """[2, horizon] means, and variances as multiples of the innovations'.

        `covariates` is [observation + horizon, covariate].
        """
        order, out = self.order, np.empty((2, horizon))
        effect = covariates @ self.coefficients if len(self.coefficients) else None
        if effect is not None:
            series = series - effect[:-horizon]
        kernels.extrapolate(
            series, order.differencing, self.constant, order.counts, self.partials, out
        )
        if effect is not None:
            out[0] += effect[-horizon:]
        return out

    def criterion(self, name: str) -> float:
        k, n = self.parameters, self.observations
        if name == "bic":
            return k * math.log(n) - 2 * self.log_likelihood
        small_sample = 2 * k * (k + 1) / max(n - k - 1, 0.5) if name == "aicc" else 0.0
        return 2 * k + small_sample - 2 * self.log_likelihood


class _Detrended:
    """A differenced series less its least-squares fit, at unit size, and orthonormal regressors.

    The optimiser thus meets the same well-scaled problem whatever the data's units.
    """

    def __init__(self, series: Floats, covariates: Floats, order: Order) -> None:
        size = float(np.abs(series).max()) or 1.0
        target = difference(series / size, order.d, order.D, order.season)
        self.design, self.to_coefficients = _orthonormal(covariates, order)
        self.start = self.design @ target / len(target)
        target = target - self.start @ self.design
        spread = math.sqrt(target @ target / len(target))
        self.perfect = spread < ROUNDING
        spread = max(spread, ROUNDING)
        # Rounding makes the problem the same to the last bit, so units cannot sway the search.
        self.target, self.scale = np.rint(target / spread * _GRID) / _GRID, size * spread
        self.start /= spread
        self.constant = order.constant

    def coefficients(self, shifts: Floats) -> tuple[float, Floats]:
        """The constant and the covariates' coefficients, from the optimiser's own."""
        if not len(self.to_coefficients):
            return 0.0, _NOTHING
        weights = self.to_coefficients.dot(shifts + self.start) * self.scale
        return (float(weights[0]), weights[1:]) if self.constant else (0.0, weights)


def _orthonormal(covariates: Floats, order: Order) -> tuple[Floats, Floats]:
    """A design [column, observation], and the map from its coefficients to the regressors'.

    Columns that repeat others, or that differencing wipes out, add nothing to the design.
    """
    count = len(covariates) - order.lost
    ones = np.ones((int(order.constant), count))
    if not covariates.shape[1]:
        return ones, np.eye(len(ones))
    sizes = np.abs(covariates).max(axis=0)
    sizes[sizes == 0] = 1.0
    columns = difference(covariates / sizes, order.d, order.D, order.season).T
    # Centred, a column that never varied takes no share of the constant, in case it varies later.
    centres = columns.mean(axis=1, keepdims=True) * order.constant
    left, singular, right = np.linalg.svd((columns - centres) / count**0.5, full_matrices=False)
    kept = singular > 1e-9
    slopes = left[:, kept] / singular[kept]  # [covariate, column]
    design, mapping = np.vstack([ones, right[kept] * count**0.5]), slopes / sizes[:, None]
    if order.constant:
        mapping = np.block([[np.ones((1, 1)), -centres.T @ slopes], [centres * 0, mapping]])
    return np.ascontiguousarray(design), mapping


class Estimator:
    """Fits any number of orders to one series, until a step gains less than `tolerance`."""

    def __init__(
        self, series: Floats, covariates: Floats, engine: Engine, tolerance: float
    ) -> None:
        self.series, self.covariates = series, covariates
        self.engine, self.tolerance = engine, tolerance
        self._regressions: dict[tuple[int, int, bool], _Detrended] = {}

    def on(self, series: Floats) -> Estimator:
        """The same for another series, which starts where this one does."""
        return Estimator(series, self.covariates[: len(series)], self.engine, self.tolerance)

    def unexplained(self) -> Floats:
        """The series at unit size, less what covariates explain of its changes."""
        rest = self.series - self.covariates @ self.rough_coefficients()
        return rest / float(np.abs(self.series).max() or 1.0)

    def rough_coefficients(self) -> Floats:
        """The covariates' coefficients under random-walk errors."""
        columns = self.covariates.shape[1]
        walk = self.fit(Order(0, 1, 0, constant=True)) if columns else None
        return walk.coefficients if walk else np.zeros(columns)

    def fit(self, order: Order, near: Estimate | None = None) -> Estimate | None:
        """None if the series is too short for this order, or the likelihood is not finite."""
        count, terms = len(self.series) - order.lost, order.terms
        if count < 2:
            return None
        key = order.d, order.D, order.constant
        if key not in self._regressions:
            self._regressions[key] = _Detrended(self.series, self.covariates, order)
        regression = self._regressions[key]
        point = np.zeros(terms + len(regression.design))
        if count <= len(point):
            return None
        likelihood, variance = 0.0, 0.0
        if not regression.perfect:
            if near:
                _copy_partials(near, order, point)
            likelihood, variance = self.engine(
                regression.target, regression.design, order.counts, point, self.tolerance
            )
        if not math.isfinite(likelihood):
            return None
        return Estimate(
            order,
            point[:terms],
            *regression.coefficients(point[terms:]),
            deviation=math.sqrt(variance) * regression.scale,
            log_likelihood=likelihood - count * math.log(regression.scale),
            parameters=len(point) + 1,
            observations=count,
        )


def _copy_partials(near: Estimate, order: Order, point: Floats) -> None:
    """Start at a neighbour's optimum: a further partial of 0 leaves the model as it was."""
    here = there = 0
    for wanted, had in zip(order.counts[:4], near.order.counts[:4], strict=True):
        if shared := min(wanted, had):
            point[here : here + shared] = near.partials[there : there + shared]
        here, there = here + wanted, there + had
