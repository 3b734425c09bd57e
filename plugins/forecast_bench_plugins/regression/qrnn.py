"""A quantile regression neural network on the table's rows, small enough to train in NumPy.

Its two hidden layers choose, row by row, how much of each signed feature to follow and where the
quantiles lie around that. So it can copy a level or a season exactly, however far out they are.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecast_bench import FitInfo, Floats, Ints, Panel, Spec
from forecast_bench_plugins.regression.table import TableInputs
from forecast_bench_plugins.regression.training import (
    GRID,
    SCORES,
    Rows,
    TableForecaster,
    TrainingTable,
)
from forecast_bench_plugins.shared.windows.inputs import Singles
from forecast_bench_plugins.shared.windows.settings import Settings

_ROWS = 150_000
_BATCH = 256
_STEPS = (30, 3000)  # the fewest and the most
_STEPS_PER_ROOT = 10  # of the number of independent errors
_LEARNING_RATE = 0.005
_LINEAR_PENALTY = 50.0
_GATE = 0.04  # slows the learning of coefficients beside that of offsets
_MIRRORED = 38  # rows of a batch that are turned upside down: what goes for rises goes for falls
# At 10,000 independent errors, none of which a linear fit explains.
_WEIGHT_DECAY = 4.0
_INPUT_NOISE = 0.4


class _Layers(NamedTuple):
    first: Singles  # [feature, unit]
    first_bias: Singles
    second: Singles  # [unit, unit]
    second_bias: Singles
    last: Singles  # [unit, signed feature + level]
    last_bias: Singles

    def forward(self, values: Singles, signed: Singles) -> tuple[Singles, Singles, Singles]:
        """The two hidden layers, and the quantiles."""
        first = np.maximum(values @ self.first + self.first_bias, 0)
        second = np.maximum(first @ self.second + self.second_bias, 0)
        outputs = second @ self.last + self.last_bias
        followed = _GATE * np.einsum("rf,rf->r", outputs[:, : -len(GRID)], signed)
        return first, second, outputs[:, -len(GRID) :] + followed[:, None]


@dataclass(frozen=True, eq=False)
class QuantileNetwork:
    centres: Singles  # [feature]
    units: Singles  # [feature]
    size: float  # of the targets
    layers: _Layers

    def __call__(self, inputs: TableInputs, steps: Ints) -> Singles:
        values = (inputs.values - self.centres) / self.units
        return self.size * self.layers.forward(values, values[:, : inputs.signed])[-1]


@dataclass(frozen=True, kw_only=True)
class Qrnn(Settings):
    lags: int | None = None
    calendar: bool = True
    units: int = 64
    penalty: float = 1.0  # multiplies the weight decay and the noise that the data call for

    def fit(self, history: Panel, spec: Spec) -> TableForecaster:
        self.check_count("lags", most=10_000, optional=True)
        self.check_choice("calendar", (True, False))
        self.check_count("units", most=1024)
        self.check_number("penalty", 0, 10)
        table = TrainingTable(history, spec, self.lags, self.calendar, effects=False)
        if (rows := table.draw(_ROWS)) is None:
            return table.forecaster(None, FitInfo())
        values, signed = rows.inputs
        centres = values.mean(axis=0) * (np.arange(values.shape[1]) >= signed)
        values -= centres
        units = np.maximum(np.sqrt(np.square(values).mean(axis=0)), 0.5)
        values /= units
        size = float(np.abs(rows.targets).mean()) + 1e-6
        rows = rows._replace(targets=rows.targets / size)
        layers, losses = self._train(rows, table.evidence, table.rng)
        details = {"parameters": sum(layer.size for layer in layers)}
        info = FitInfo(curves={"training": losses}, details=details)
        return table.forecaster(QuantileNetwork(centres, units, size, layers), info)

    def _train(
        self, rows: Rows, evidence: float, rng: np.random.Generator
    ) -> tuple[_Layers, list[float]]:
        """AdamW on the pinball loss. Scarce and noisy data get more decay and noisier inputs."""
        (values, signed), levels = rows.inputs, np.array(GRID, np.float32)
        (linear, unexplained), scarcity = _linear_fit(rows, evidence), (1e4 / evidence) ** 0.5
        decay = min(self.penalty * _WEIGHT_DECAY * scarcity * unexplained**2, 100)
        noise = rng.standard_normal((16 * _BATCH, values.shape[1]), np.float32)
        noise *= min(self.penalty**0.5 * _INPUT_NOISE * scarcity * unexplained, 3)
        steps = int(np.clip(_STEPS_PER_ROOT * (evidence / max(self.penalty, 0.1)) ** 0.5, *_STEPS))
        totals = np.cumsum(rows.weights, dtype=np.float64)
        drawn = np.searchsorted(totals, np.linspace(0, totals[-1], steps * _BATCH, endpoint=False))

        weights, layers = self._blank(rows.inputs)
        gradient, slopes = self._blank(rows.inputs)
        for matrix in (layers.first, layers.second):
            matrix[:] = rng.normal(size=matrix.shape) / len(matrix) ** 0.5
        # It starts nearer to the linear fit the more that explains.
        start = max(1 - unexplained, 0)
        layers.last_bias[:] = np.append(start * linear / _GATE, SCORES * unexplained**start)
        mean, square, losses = np.zeros_like(weights), np.zeros_like(weights), []
        for step, batch in enumerate(rng.permutation(drawn).reshape(steps, -1), 1):
            clean, targets = values[batch], rows.targets[batch, None]
            clean[:_MIRRORED, :signed] *= -1
            targets[:_MIRRORED] *= -1
            noisy = clean + noise[rng.integers(len(noise) - _BATCH) :][:_BATCH]
            first, second, quantiles = layers.forward(noisy, clean[:, :signed])
            misses = (quantiles > targets) - levels
            back = np.hstack([clean[:, :signed] * (_GATE * misses.sum(axis=1))[:, None], misses])
            for at, below in ((4, second), (2, first), (0, noisy)):
                np.matmul(below.T, back, out=slopes[at])
                back.sum(axis=0, out=slopes[at + 1])
                if at:
                    back = (back @ layers[at].T) * (below > 0)
            rate = _LEARNING_RATE * min(20 * step / steps, 1 - (step - 1) / steps)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weights[: -layers.last_bias.size] *= 1 - rate * decay
            rate *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            weights -= rate * mean / (np.sqrt(square) + 1e-6)
            if step % (steps // 20) == 0:
                losses.append(float(np.mean(misses * (quantiles - targets))))
        return layers, losses

    def _blank(self, inputs: TableInputs) -> tuple[Singles, _Layers]:
        """One flat array of zeros, and the layers as views of it."""
        units, outputs = self.units, inputs.signed + len(GRID)
        shapes = [(inputs.values.shape[1], units), (units,), (units, units), (units,)]
        shapes += [(units, outputs), (outputs,)]
        edges = np.cumsum([np.prod(shape) for shape in shapes])
        flat = np.zeros(edges[-1], np.float32)
        return flat, _Layers(*map(np.reshape, np.split(flat, edges[:-1]), shapes))


def _linear_fit(rows: Rows, evidence: float) -> tuple[Floats, float]:
    """Cautious coefficients to start from, and the share of the targets' size that they leave."""
    some = slice(None, None, len(rows.targets) // 20_000 + 1)
    values = rows.inputs.values[some, : rows.inputs.signed].astype(np.float64)
    targets = rows.targets[some].clip(-6, 6)
    gram = values.T @ values + _LINEAR_PENALTY * len(values) / evidence * np.eye(values.shape[1])
    coefficients = np.linalg.solve(gram, values.T @ targets)
    errors = targets - values @ coefficients
    return coefficients, float(np.abs(errors).mean() / (np.abs(targets).mean() + 1e-9))
