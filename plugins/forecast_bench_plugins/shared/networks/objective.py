"""The loss and the optimiser, in arithmetic that NumPy, TensorFlow and PyTorch all speak.

`xp` is the library: `numpy`, `tensorflow` or `torch`.
"""

from types import ModuleType
from typing import NamedTuple

from forecast_bench_plugins.shared.windows.calibration import width
from forecast_bench_plugins.shared.windows.inputs import Examples, Tensor

OUTPUTS = {"quantile": 4, "mae": 1, "mse": 1}
"""Numbers for each step. The four are the median, the way down to the 10% quantile and up to the
90% one, and the mean's distance from the median, which only windows with zeros need."""


def step_losses(xp: ModuleType, loss: str, outputs: Tensor, batch: Examples) -> Tensor:
    """[window, horizon], weighted. `outputs` is [window, output, horizon]."""
    _, targets, weights, sparse = batch
    centre = outputs[:, 0]
    if loss == "mse":
        return weights[..., 1] * xp.square(targets[..., 1] - centre)
    error = targets[..., 0] - centre
    if loss == "mae":
        return weights[..., 0] * xp.abs(error)
    below, above = error + width(xp, outputs[:, 1]), error - width(xp, outputs[:, 2])
    tails = xp.abs(below) + xp.abs(above) + 0.8 * (above - below)  # twice the pinball losses
    miss = targets[..., 1] - centre - outputs[:, 3]
    squared = xp.sqrt(miss * miss + 36) - 6  # a square, until the miss is extreme
    return weights[..., 0] * (xp.abs(error) + 0.5 * tails) + 2 * sparse * weights[..., 1] * squared


class Adam(NamedTuple):
    """All of a network's weights as one vector, with their optimiser's state."""

    weights: Tensor
    momentum: Tensor
    variance: Tensor

    def step(self, xp: ModuleType, gradient: Tensor, rate: Tensor, decay: Tensor) -> "Adam":
        """`rate` includes the correction for the moments' start at zero."""
        gradient = gradient + 1e-15  # or a dead unit's moments sink into slow denormal numbers
        momentum = 0.9 * self.momentum + 0.1 * gradient
        variance = 0.999 * self.variance + 0.001 * gradient * gradient
        change = rate * momentum / (xp.sqrt(variance) + 1e-7)
        return Adam(self.weights * (1 - decay) - change, momentum, variance)
