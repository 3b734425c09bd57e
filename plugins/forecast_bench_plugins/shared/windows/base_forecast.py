"""A small regression on the guides: the forecast that every learner starts from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.windows.inputs import Examples, Singles, Tensor, ratio
from forecast_bench_plugins.shared.windows.sampling import WindowSample

_MOST_CELLS = 250_000
_MOST_STEPS = 48  # coefficients are estimated from this many steps, and smoothed over all
_PRIOR = 8.0  # the ridge penalty, as a number of errors that no guide explains
_SCARCE = 200  # independent errors, below which the penalty grows faster still
_DECILE = 1.6  # the 90% quantile of a bell-shaped error over its mean size


@dataclass(frozen=True, eq=False)
class BaseForecast:
    coefficients: Singles  # [horizon, guide, 2], for the median and the mean
    band: Singles  # [horizon], half the width of an 80% interval

    @classmethod
    def none(cls, pool: WindowSample) -> BaseForecast:
        _, horizon, guides = pool.inputs.ahead.shape
        return cls(np.zeros((horizon, guides, 2), np.float32), np.ones(horizon, np.float32))

    @classmethod
    def fit(cls, pool: WindowSample, weights: Singles) -> BaseForecast:
        """Least absolute deviations for the median; for the mean, squares short of outliers."""
        problem = _Problem(pool, weights)
        mean = np.zeros((len(problem.steps), problem.guides.shape[2]))
        errors = np.abs(problem.targets)
        for _ in range(3):
            typical = problem.average(errors)
            tame = np.minimum(1, 12 * typical / np.maximum(errors, 1e-9))
            mean = problem.solve(tame / typical**2, problem.average(tame * errors**2) / typical**2)
            errors = problem.errors(mean)
        for floor in (0.3, 0.1, 0.05, 0.03):
            typical = problem.average(errors)
            pull = problem.mase_weights / typical / np.maximum(errors, floor * typical)
            median = problem.solve(pull, np.full_like(typical, 1.5))
            errors = problem.errors(median)
        typical = problem.average(np.minimum(errors, 6 * problem.average(errors)))
        band = _DECILE * problem.spread(typical * problem.optimism)[:, 0]
        both = np.stack([problem.spread(median), problem.spread(mean)], axis=-1)
        return cls(both.astype(np.float32), band.astype(np.float32))

    def forecast(self, ahead: Singles) -> Singles:
        """[window, horizon, 2]"""
        return (ahead.transpose(1, 0, 2) @ self.coefficients).transpose(1, 0, 2)

    def examples(self, pool: WindowSample, weights: Singles) -> Examples:
        """What is left to learn, in bands."""
        left = (pool.targets[..., None] - self.forecast(pool.inputs.ahead)) / self.band[:, None]
        both = np.stack([weights * pool.mase_weights * self.band, weights], axis=-1)
        sizes = np.array([both[..., 0].sum(), weights.sum()]) / max(np.count_nonzero(weights), 1)
        left = np.ascontiguousarray(np.clip(left, -50, 50) * (both > 0))
        return Examples(pool.inputs, left, ratio(both, sizes.astype(np.float32)))


class _Problem:
    """One ridge regression for each step, which borrows from the neighbouring steps."""

    def __init__(self, pool: WindowSample, weights: Singles) -> None:
        self.horizon = weights.shape[1]
        self.steps = np.arange(self.horizon)
        if self.horizon > _MOST_STEPS:
            spaced = np.linspace(0, 1, _MOST_STEPS) ** 2 * (self.horizon - 1)
            self.steps = np.unique(spaced.round().astype(np.int64))
        rows = np.flatnonzero(weights.any(axis=1))
        stride = len(rows) * len(self.steps) // _MOST_CELLS + 1
        cells = rows[None, ::stride], self.steps[:, None]
        self.guides = pool.inputs.ahead[cells]  # [step, window, guide]
        self.targets, self.weights = pool.targets[cells], weights[cells]  # [step, window]
        self.mase_weights = pool.mase_weights[cells[0], 0]
        distance = np.subtract.outer(*[np.log(self.steps + 1.0)] * 2)
        kernel = np.exp(-np.abs(distance) / 0.15)
        self.kernel = kernel / kernel.sum(axis=1, keepdims=True)
        self.mass = np.maximum(self.kernel @ self.weights.sum(axis=1), 1e-30)[:, None]
        # Windows overlap, so the further the step the fewer independent errors there are.
        counts = self.kernel @ np.count_nonzero(self.weights, axis=1) * stride
        self.evidence = (np.maximum(counts, 1) / (self.steps + 1) ** 0.75)[:, None]
        self.optimism = 1 + 1 / np.maximum(self.evidence, 4)
        self.target_size = self.average(np.abs(self.targets))

    def average(self, terms: Singles) -> Singles:
        """[step, 1], never zero."""
        mean = self.kernel @ np.einsum("sw,sw->s", terms, self.weights)[:, None] / self.mass
        floored: Singles = np.maximum(mean, 1e-4).astype(np.float32)
        return floored

    def solve(self, pull: Tensor, noise: Singles) -> Floats:
        """[step, guide]. `noise` [step, 1] is the variance of an error weighted by `pull`."""
        weighted = (self.guides * (self.weights * pull)[..., None]).transpose(0, 2, 1)
        gram = np.tensordot(self.kernel, weighted @ self.guides, 1) / self.mass[..., None]
        moment = self.kernel @ (weighted @ self.targets[..., None])[..., 0] / self.mass
        penalty = (
            _PRIOR * (1 + _SCARCE / self.evidence) * noise / self.evidence / self.target_size**2
        )
        penalty = penalty + 1e-5 * np.einsum("sgg->sg", gram)  # for the rounding of the products
        gram += penalty[..., None] * np.eye(gram.shape[1])
        solution: Floats = np.linalg.solve(gram, moment[..., None])[..., 0]
        return solution

    def errors(self, coefficients: Floats) -> Singles:
        fitted = self.guides @ coefficients.astype(np.float32)[..., None]
        errors: Singles = np.abs(self.targets - fitted[..., 0])
        return errors

    def spread(self, by_step: Floats) -> Floats:
        """[horizon, column], interpolated between the steps that were estimated."""
        every = np.arange(self.horizon)
        return np.column_stack([np.interp(every, self.steps, column) for column in by_step.T])
