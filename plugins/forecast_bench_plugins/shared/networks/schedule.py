"""Which windows a network sees, at what rate, and when it stops.

It trains without the end of the history, and is checked on that end after each run of
batches. When the
checks stop improving it returns to its best weights, and settles on all the windows at a falling
rate, so that the latest values are learnt from too.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecast_bench import Floats, InputError, Ints
from forecast_bench_plugins.shared.networks.objective import Adam, step_losses
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles
from forecast_bench_plugins.shared.windows.model import TrainingData

_CHECKS = 10
_SETTLING = 0.4  # the share of the steps that is taken on all the windows


@dataclass(frozen=True)
class Budget:
    steps: int
    batch: int  # in groups of windows
    rate: float
    decay: float
    shuffle: bool
    patience: int  # checks without a new best


class Batches(NamedTuple):
    """A run of optimiser steps. It has none once its fit is finished."""

    state: Adam
    examples: Examples
    rows: Ints  # [step, window]; -1 pads an epoch's last batch
    rates: Singles  # [step]
    decays: Singles  # [step]
    taken: int  # steps before this run, to seed dropout with
    most_steps: int  # in any run of this fit


class Update(NamedTuple):
    state: Adam
    average: Singles  # the weights' mean over the run, which is steadier than their last value
    loss: float


class Schedule:
    paces: Floats  # of the steps still to take in this phase, as shares of the full rate

    def __init__(self, data: TrainingData, budget: Budget, weights: Singles, loss: str) -> None:
        self.data, self.budget, self.loss = data, budget, loss
        self.state = self.best = Adam(weights, np.zeros_like(weights), np.zeros_like(weights))
        self.curves: dict[str, list[float]] = {"training": [], "validation": []}
        self.unseen: Singles | None = None
        self.taken = 0
        self.searching = data.validation is not None
        steps = max(round(budget.steps * (1 - _SETTLING)), 1) if self.searching else budget.steps
        self.run_steps = -(-steps // _CHECKS)
        warming = np.arange(1, steps + 1) / (self.run_steps / 2 if self.searching else 1)
        self._begin(data.training, np.minimum(warming, 1))

    @property
    def finished(self) -> bool:
        return not len(self.paces)

    def next_batches(self) -> Batches:
        rates = self.budget.rate * self.paces[: self.run_steps]
        count = np.arange(1, len(rates) + 1) + self.taken
        corrected = rates * np.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        return Batches(
            self.state,
            self.examples,
            self._batches(len(rates)),
            corrected.astype(np.float32),
            (self.budget.decay * rates).astype(np.float32),
            self.taken,
            self.run_steps,
        )

    def review(self, update: Update, outputs: Callable[[Singles, Inputs], Singles]) -> None:
        if self.finished:
            return
        if not np.isfinite(update.state.weights).all():
            raise InputError("Training diverged: lower 'learning_rate'.")
        self.taken += min(self.run_steps, len(self.paces))
        self.paces = self.paces[self.run_steps :]
        self.state = update.state
        self.curves["training"].append(float(update.loss))
        if self.searching and (validation := self.data.validation):
            self._check(update, outputs(update.average, validation.inputs), validation)

    def _check(self, update: Update, outputs: Singles, validation: Examples) -> None:
        losses = step_losses(np, self.loss, outputs, validation)
        curve = self.curves["validation"]
        curve.append(float(losses.sum() / validation.weights[..., 1].sum()))
        best = int(np.argmin(curve)) + 1
        if best == len(curve):
            self.best, self.unseen = update.state._replace(weights=update.average), outputs
        if self.finished or len(curve) - best >= self.budget.patience:
            self.state, self.searching = self.best, False
            steps = round(best * self.run_steps * _SETTLING / (1 - _SETTLING))
            self._begin(self.data.complete, np.linspace(1, 0, steps, endpoint=False))

    def _begin(self, examples: Examples, paces: Floats) -> None:
        self.examples, self.paces = examples, paces
        self.groups = self.data.groups(examples)
        self.queue = np.empty((0, self.budget.batch * self.data.group), np.int64)

    def _batches(self, steps: int) -> Ints:
        """The next batches of whole epochs."""
        count, batch = len(self.groups), self.budget.batch
        epochs = -(-max(steps - len(self.queue), 0) // -(-count // batch))
        order = np.tile(np.arange(count), (epochs, 1))
        if self.budget.shuffle:
            order = self.data.rng.permuted(order, axis=1)
        rows = np.full((epochs, count + -count % batch, self.data.group), -1)
        rows[:, :count] = self.groups[order]
        queue = np.vstack([self.queue, rows.reshape(-1, self.queue.shape[1])])
        self.queue = queue[steps:]
        return queue[:steps]
