"""One linear regression for each step, on the whole window."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import ridge_regression

from forecast_bench import Panel, Spec
from forecast_bench_plugins.regression.targets import squared_error, tamed_targets
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles
from forecast_bench_plugins.shared.windows.model import Learnt, TrainingData, WindowForecaster
from forecast_bench_plugins.shared.windows.settings import WindowSettings

_ALPHAS = (10.0, 100.0, 1e3, 1e4, 1e5)


@dataclass(frozen=True, eq=False)
class _Linear:
    coefficients: Singles  # [feature, horizon]

    def __call__(self, inputs: Inputs) -> Singles:
        return (_features(inputs) @ self.coefficients)[:, None]


@dataclass(frozen=True, kw_only=True)
class Ridge(WindowSettings):
    base: str | None = "blend"
    alpha: float | None = None  # chosen on the end of the history

    def check(self) -> None:
        super().check()
        self.check_number("alpha", 1e-9, 1e12, optional=True)

    def fit(self, history: Panel, spec: Spec) -> WindowForecaster:
        data = TrainingData(history, spec, self)
        alphas = _ALPHAS if data.cutter.based else tuple(alpha / 1e4 for alpha in _ALPHAS)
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


def _features(inputs: Inputs) -> Singles:
    return np.pad(inputs.flat(), ((0, 0), (0, 1)), constant_values=1)


def _solve(examples: Examples, alphas: tuple[float, ...]) -> Iterator[_Linear]:
    """One fit for each penalty. A step that was not observed counts as needing no correction."""
    roots = np.sqrt(examples.weights[..., 1].max(axis=1, keepdims=True), dtype=np.float64)
    features, targets = _features(examples.inputs) * roots, tamed_targets(examples) * roots
    # A square problem with the same solutions, so that each penalty costs nothing more.
    variances, axes = np.linalg.eigh(features.T @ features)
    sizes = np.sqrt(np.maximum(variances, 1e-12))[:, None]
    small = (sizes * axes.T, axes.T @ (features.T @ targets) / sizes)
    for alpha in alphas:
        coefficients = ridge_regression(*small, alpha, solver="cholesky")
        yield _Linear(coefficients.reshape(targets.shape[1], -1).T.astype(np.float32))
