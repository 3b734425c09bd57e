"""Squared error, as both regression models minimise it."""

import numpy as np

from forecast_bench_plugins.shared.windows.inputs import Examples, Singles

_LIMIT = 6  # bands


def tamed_targets(examples: Examples) -> Singles:
    """[window, horizon], clipped so that one wild value does not steer a fit."""
    return np.clip(examples.targets[..., 1], -_LIMIT, _LIMIT)


def squared_error(corrections: Singles, examples: Examples) -> float:
    errors = np.square(corrections - tamed_targets(examples))
    return float(np.average(errors, weights=examples.weights[..., 1]))
