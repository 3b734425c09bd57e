"""A ridge regression for each group of steps, with a second one for the size of its errors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from forecast_bench import FitInfo, Floats, Forecaster, Ints, Panel, Spec
from forecast_bench_plugins.regression.table import TableInputs
from forecast_bench_plugins.regression.targets import squared_error, tamed_targets
from forecast_bench_plugins.regression.training import Rows, TrainingTable
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles
from forecast_bench_plugins.shared.windows.model import Learnt, TrainingData
from forecast_bench_plugins.shared.windows.settings import WindowSettings

_ROWS = 12_000  # for each group
_GROUPS_PER_DOUBLING = 1.5  # of the step
_PENALTY = 70.0  # over the square of a typical error
_UNSIGNED_PENALTY = 10.0  # times that, for volatility, the calendar and static covariates
_SIZE_PENALTY = 100.0
_FLOORS = (1.0, 0.5, 0.25, 0.15)  # of a typical error: each round comes nearer to absolute errors
_WINDOW_ALPHAS = (10.0, 100.0, 1e3, 1e4, 1e5)


@dataclass(frozen=True, eq=False)
class LinearQuantiles:
    """Each array has a row for each step."""

    centres: Singles  # [step, feature]
    coefficients: Singles  # [step, feature + 1], of the median
    spreads: Singles  # [step, unsigned feature], of the logarithm of an error's size
    errors: Singles  # [step, level], in units of that size

    def __call__(self, inputs: TableInputs, steps: Ints) -> Singles:
        values = inputs.values - self.centres[steps - 1]
        medians = np.einsum("rf,rf->r", _with_ones(values), self.coefficients[steps - 1])
        sizes = _size(np.einsum("rf,rf->r", values[:, inputs.signed :], self.spreads[steps - 1]))
        return np.asarray(medians[:, None] + sizes[:, None] * self.errors[steps - 1])


@dataclass(frozen=True, kw_only=True)
class Ridge(WindowSettings):
    alpha: float | None = None  # None takes it from the size and the number of the errors

    def check(self) -> None:
        super().check()
        self.check_number("alpha", 1e-9, 1e12, optional=True)

    def fit(self, history: Panel, spec: Spec) -> Forecaster:
        self.check()
        if self.base or self.scaler != "window":
            return self._fit_on_windows(TrainingData(history, spec, self))
        table = TrainingTable(history, spec, self.lags, self.calendar, effects=True)
        steps = np.arange(1, spec.horizon + 1)
        groups = np.ceil(_GROUPS_PER_DOUBLING * np.log2(steps))
        fits: list[tuple[Floats, ...]] = []
        for group in np.unique(groups):
            some = steps[groups == group]
            if (rows := table.draw(_ROWS, some)) is not None:
                evidence = min(len(rows.targets), table.values / some.mean() ** 0.5)
                fits += [self._regress(rows, evidence)] * len(some)
            else:
                fits += fits[-1:] * len(some)
        if len(fits) < spec.horizon:
            return table.forecaster(None, FitInfo())
        linear = LinearQuantiles(*(np.array(part, np.float32) for part in zip(*fits, strict=True)))
        return table.forecaster(linear, FitInfo(details={"features": linear.coefficients.shape[1]}))

    def _regress(self, rows: Rows, evidence: float) -> tuple[Floats, ...]:
        values, signed = rows.inputs
        unsigned = np.arange(values.shape[1]) >= signed
        centres = values.mean(axis=0) * unsigned
        values, errors = _with_ones(values - centres), rows.targets
        penalties = np.append(np.where(unsigned, _UNSIGNED_PENALTY, 1), 1) / evidence
        for floor in _FLOORS:
            typical = float(np.average(np.abs(errors), weights=rows.weights)) + 1e-6
            weights = rows.weights / np.maximum(np.abs(errors), floor * typical)
            alpha = self.alpha or _PENALTY * typical**2
            coefficients, used = _ridge(values, rows.targets, weights, alpha * penalties)
            errors = rows.targets - values @ coefficients.astype(np.float32)
        # The added share keeps a few tiny errors from deciding the fit, but flattens it.
        sizes, others = np.log(np.abs(errors) + 0.2 * typical), values[:, signed:-1]
        penalties = np.full(others.shape[1], _SIZE_PENALTY / evidence)
        spreads = 1.3 * _ridge(others, sizes - sizes.mean(), rows.weights, penalties)[0]
        optimism = max(1 - 2 * used / evidence, 0.5)  # of errors that were fitted to
        quantiles = rows.quantiles(errors / _size(others @ spreads)) / optimism
        return centres, coefficients, spreads, quantiles

    def _fit_on_windows(self, data: TrainingData) -> Forecaster:
        """The networks' windows, for a base forecast or a fixed scale."""
        alphas = tuple(alpha / (1 if self.base else 1e4) for alpha in _WINDOW_ALPHAS)
        alpha, unseen = self.alpha or alphas[1], None
        if validation := data.validation:
            alphas = (self.alpha,) if self.alpha else alphas
            outputs = [linear(validation.inputs) for linear in _solve(data.training, alphas)]
            errors = np.array([squared_error(one[:, 0], validation) for one in outputs])
            # Of those that the evidence cannot tell apart, the most cautious.
            best = np.flatnonzero(errors <= errors.min() * (1 + 2 / validation.evidence))[-1]
            alpha, unseen = alphas[best], outputs[best]
        (linear,) = _solve(data.complete, (alpha,))
        details = {"parameters": linear.coefficients.size, "alpha": alpha}
        return data.forecaster(Learnt(linear, unseen, details=details))


def _size(logarithm: Singles | Floats) -> Floats:
    return np.asarray(np.exp(logarithm.clip(-5, 2)), np.float64)


def _with_ones(values: Singles) -> Singles:
    return np.hstack([values, np.ones((len(values), 1), np.float32)])


def _ridge(
    values: Singles, targets: Singles, weights: Singles | Floats, penalties: Floats
) -> tuple[Floats, float]:
    """The coefficients, and the degrees of freedom that they use. `penalties` are for one row."""
    weighted = values.T * (weights / weights.sum())
    gram = (weighted @ values).astype(np.float64)
    inverse = np.linalg.inv(gram + np.diag(penalties + 1e-6 * gram.max() + 1e-12))
    return inverse @ (weighted @ targets), float(np.sum(inverse * gram))


@dataclass(frozen=True, eq=False)
class LinearWindows:
    coefficients: Singles  # [feature, horizon]

    def __call__(self, inputs: Inputs) -> Singles:
        return (_with_ones(inputs.flat()) @ self.coefficients)[:, None]


def _solve(examples: Examples, alphas: tuple[float, ...]) -> Iterator[LinearWindows]:
    """One fit for each penalty. A step that was not observed counts as needing no correction."""
    roots = np.sqrt(examples.weights[..., 1].max(axis=1, keepdims=True), dtype=np.float64)
    features, targets = _with_ones(examples.inputs.flat()) * roots, tamed_targets(examples) * roots
    variances, axes = np.linalg.eigh(features.T @ features)
    moments = axes.T @ (features.T @ targets)
    for alpha in alphas:
        yield LinearWindows(
            (axes @ (moments / (variances.clip(0) + alpha)[:, None])).astype(np.float32)
        )
