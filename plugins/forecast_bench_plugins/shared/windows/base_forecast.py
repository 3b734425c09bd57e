"""A small regression on the features: the model `blend`, which a learner may start from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.windows.calibration import DECILE, growth
from forecast_bench_plugins.shared.windows.inputs import Examples, Singles, Tensor, ratio
from forecast_bench_plugins.shared.windows.sampling import WindowSample

_MOST_CELLS = 250_000
_MOST_STEPS = 48  # coefficients are estimated from this many steps, and smoothed over all
_PRIOR = 8.0  # the ridge penalty, as a number of errors that no feature explains
_SCARCE = 200  # independent errors, below which the penalty grows faster still


@dataclass(frozen=True, eq=False)
class BaseForecast:
    coefficients: Singles  # [horizon, feature, 2], for the median and the mean
    band: Singles  # [horizon], half the width of an 80% interval

    @classmethod
    def none(cls, sample: WindowSample, banded: bool) -> BaseForecast:
        """No forecast. If `banded`, the targets are still brought near unit size at each step."""
        weights, horizon = sample.earlier, sample.targets.shape[1]
        band = DECILE * growth(np.abs(sample.targets), weights) if banded else np.ones(horizon)
        return cls(np.zeros((horizon, 0, 2), np.float32), band.astype(np.float32))

    @classmethod
    def fit(cls, sample: WindowSample, weights: Singles) -> BaseForecast:
        """Least absolute deviations for the median; for the mean, squares short of outliers."""
        problem = _Problem(sample, weights)
        mean = np.zeros((len(problem.steps), problem.features.shape[2]))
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
        band = DECILE * problem.spread(typical * problem.optimism)[:, 0]
        both = np.stack([problem.spread(median), problem.spread(mean)], axis=-1)
        return cls(both.astype(np.float32), band.astype(np.float32))

    def forecast(self, ahead: Singles, sparse: Singles) -> Singles:
        """[window, horizon, 2]. Squares chase disruptions, so only zeros set the mean apart."""
        used = ahead[..., : self.coefficients.shape[1]].transpose(1, 0, 2)
        centres = (used @ self.coefficients).transpose(1, 0, 2)
        centres[..., 1] += (1 - sparse) * (centres[..., 0] - centres[..., 1])
        return centres

    def examples(self, sample: WindowSample, weights: Singles) -> Examples:
        """What is left to learn, in bands."""
        left = sample.targets[..., None] - self.forecast(sample.inputs.ahead, sample.sparse)
        both = np.stack([weights * sample.mase_weights * self.band, weights], axis=-1)
        sizes = np.array([both[..., 0].sum(), weights.sum()]) / max(np.count_nonzero(weights), 1)
        left = np.ascontiguousarray(np.clip(left / self.band[:, None], -50, 50) * (both > 0))
        return Examples(sample.inputs, left, ratio(both, sizes.astype(np.float32)), sample.sparse)


class _Problem:
    """One ridge regression for each step, which borrows from the neighbouring steps."""

    def __init__(self, sample: WindowSample, weights: Singles) -> None:
        self.horizon = weights.shape[1]
        self.steps = np.arange(self.horizon)
        if self.horizon > _MOST_STEPS:
            spaced = np.linspace(0, 1, _MOST_STEPS) ** 2 * (self.horizon - 1)
            self.steps = np.unique(spaced.round().astype(np.int64))
        rows = np.flatnonzero(weights.any(axis=1))
        stride = len(rows) * len(self.steps) // _MOST_CELLS + 1
        cells = rows[None, ::stride], self.steps[:, None]
        self.features = sample.inputs.ahead[cells]  # [step, window, feature]
        self.targets, self.weights = sample.targets[cells], weights[cells]  # [step, window]
        self.mase_weights = sample.mase_weights[cells[0], 0]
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
        """[step, feature]. `noise` [step, 1] is the variance of an error weighted by `pull`."""
        weighted = (self.features * (self.weights * pull)[..., None]).transpose(0, 2, 1)
        gram = np.tensordot(self.kernel, weighted @ self.features, 1) / self.mass[..., None]
        moment = self.kernel @ (weighted @ self.targets[..., None])[..., 0] / self.mass
        penalty = (
            _PRIOR * (1 + _SCARCE / self.evidence) * noise / self.evidence / self.target_size**2
        )
        penalty = penalty + 1e-5 * np.einsum("sgg->sg", gram)  # for the rounding of the products
        gram += penalty[..., None] * np.eye(gram.shape[1])
        solution: Floats = np.linalg.solve(gram, moment[..., None])[..., 0]
        return solution

    def errors(self, coefficients: Floats) -> Singles:
        fitted = self.features @ coefficients.astype(np.float32)[..., None]
        errors: Singles = np.abs(self.targets - fitted[..., 0])
        return errors

    def spread(self, by_step: Floats) -> Floats:
        """[horizon, column], interpolated between the steps that were estimated."""
        every = np.arange(self.horizon)
        return np.column_stack([np.interp(every, self.steps, column) for column in by_step.T])
