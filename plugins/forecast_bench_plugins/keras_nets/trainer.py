"""Runs a Keras model on given weights, a whole run of batches to each call into TensorFlow.

Keras' own `fit` and `predict` cost milliseconds a call and trace again for every model.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import keras
import numpy as np
import tensorflow as tf

from forecast_bench_plugins.shared.networks.network import NetworkConfig, check_outputs
from forecast_bench_plugins.shared.networks.objective import Adam, step_losses
from forecast_bench_plugins.shared.networks.schedule import Batches, Update
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles, Tensor

# Its rewrites order a sum's terms differently from one process to the next, so a seed would not
# repeat its forecasts exactly.
tf.config.optimizer.set_experimental_options({"arithmetic_optimization": False})


class KerasTrainer:
    def __init__(self, config: NetworkConfig) -> None:
        self.config = config
        keras.utils.set_random_seed(config.seed)
        with self._device():
            self.model = config.network.module(config)
        check_outputs(self.model.output_shape, config)
        # The variables that are not trained are seeds, or such as a batch normalisation's means.
        others = self.model.non_trainable_variables
        self._statistics = [at for at, one in enumerate(others) if one.dtype == "float32"]
        kept = self.model.trainable_variables + [others[at] for at in self._statistics]
        first = [variable.numpy() for variable in kept]
        self._shapes, self._sizes = [part.shape for part in first], [part.size for part in first]
        self.first_weights = np.concatenate([part.ravel() for part in first])
        shapes = [self.first_weights.shape, *(given.shape for given in self.model.inputs)]
        self._outputs = tf.function(self._infer, autograph=False).get_concrete_function(
            *map(tf.TensorSpec, shapes)
        )
        # Compiling takes longer than it saves for one fit, and far less for many.
        self._train_one = tf.function(self._run, autograph=False, reduce_retracing=True)
        self._train_many = tf.function(self._run, autograph=False, jit_compile=True)

    def outputs(self, weights: Singles, inputs: Inputs) -> Singles:
        with self._device():
            return np.asarray(self._outputs(*map(tf.constant, (weights, *inputs))))

    def train(self, runs: Sequence[Batches]) -> list[Update]:
        with self._device():
            if len(runs) > 1 and self._can_batch(runs):
                return self._together(runs)
            return [self._alone(run) for run in runs]

    def _device(self) -> AbstractContextManager[object]:
        return tf.device("/CPU:0") if self.config.device == "cpu" else nullcontext()

    def _can_batch(self, runs: Sequence[Batches]) -> bool:
        """Random masks and looped LSTMs do not vectorise; large fits gain nothing by it."""
        looped = any(not getattr(layer, "unroll", True) for layer in self.model.layers)
        largest = max(run.examples.size for run in runs)
        return not (self.config.dropout or looped) and largest * len(self.first_weights) < 2e7

    def _alone(self, run: Batches) -> Update:
        if not len(run.rates):
            return Update(run.state, run.state.weights, np.nan)
        arguments = tf.nest.map_structure(tf.constant, run[:-1])
        return Update(*tf.nest.map_structure(np.asarray, self._train_one(*arguments)))

    def _together(self, runs: Sequence[Batches]) -> list[Update]:
        """Shorter runs are padded with steps at a rate of zero."""
        steps = max(run.most_steps for run in runs)
        windows = max(run.examples.size for run in runs)
        batch = max(run.rows.shape[1] for run in runs)
        states, examples, rows, rates, decays, taken, _ = zip(*runs, strict=True)
        arguments = (
            Adam(*map(np.stack, zip(*states, strict=True))),
            tf.nest.map_structure(lambda *parts: _stack(parts, (windows,)), *examples),
            _stack(rows, (steps, batch), fill=-1),
            _stack(rates, (steps,)),
            _stack(decays, (steps,)),
            np.array(taken),
        )
        done = self._train_many(*tf.nest.map_structure(tf.constant, arguments))
        state, averages, losses = tf.nest.map_structure(np.asarray, done)
        return list(map(Update, map(Adam, *state), averages, losses))

    def _infer(self, weights: Tensor, *inputs: Tensor) -> Tensor:
        return self._apply(weights, inputs, tf.constant(0), training=False)[0]

    def _apply(self, weights: Tensor, inputs: Tensor, step: Tensor, training: bool) -> Tensor:
        """The outputs, and the statistics as the call leaves them."""
        parts = list(map(tf.reshape, tf.split(weights, self._sizes), self._shapes))
        others = [
            tf.cast(tf.stack([self.config.seed ^ index, step]), state.dtype)
            for index, state in enumerate(self.model.non_trainable_variables)
        ]
        for at in reversed(self._statistics):
            others[at] = parts.pop()
        outputs, others = self.model.stateless_call(parts, others, list(inputs), training=training)
        return outputs, [tf.reshape(others[at], [-1]) for at in self._statistics]

    def _gradient(self, step: Tensor, weights: Tensor, batch: Examples, real: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            tape.watch(weights)
            outputs, statistics = self._apply(weights, batch.inputs, step, training=True)
            losses = step_losses(tf, self.config.loss, outputs, batch)
            share = real / (tf.maximum(tf.reduce_sum(real), 1.0) * self.config.horizon)
            loss = tf.reduce_sum(losses * share[:, None])
        return loss, tape.gradient(loss, weights), statistics

    def _run(
        self,
        state: Adam,
        examples: Examples,
        rows: Tensor,
        rates: Tensor,
        decays: Tensor,
        taken: Tensor,
    ) -> tuple[Adam, Tensor, Tensor]:
        """A run's steps. Every argument may have a first axis of fits."""
        fits = rates.shape.rank - 1

        def advance(step: Tensor, state: Adam, total: Tensor, losses: Tensor) -> Tensor:
            chosen = tf.gather(rows, step, axis=fits)
            real, safe = tf.cast(chosen >= 0, tf.float32), tf.maximum(chosen, 0)
            batch = tf.nest.map_structure(lambda a: tf.gather(a, safe, batch_dims=fits), examples)
            rate, decay = (tf.gather(a, step, axis=fits)[..., None] for a in (rates, decays))
            if fits:
                loss, gradient, _ = tf.vectorized_map(
                    lambda one: self._gradient(step, *one), (state.weights, batch, real)
                )
                moved = state.step(tf, gradient, rate, decay)
                state = Adam(
                    *(tf.where(rate > 0, *pair) for pair in zip(moved, state, strict=True))
                )
                return step + 1, state, total + state.weights * tf.sign(rate), losses + loss
            loss, gradient, statistics = self._gradient(step + taken, state.weights, batch, real)
            state = state.step(tf, gradient, rate, decay)
            if statistics:
                trained = state.weights[: -sum(part.shape[0] for part in statistics)]
                state = state._replace(weights=tf.concat([trained, *statistics], 0))
            return step + 1, state, total + state.weights, losses + loss

        count = tf.maximum(tf.reduce_sum(tf.sign(rates), -1), 1.0)
        start = (tf.constant(0), state, tf.zeros_like(state.weights), tf.zeros_like(count))
        _, state, total, losses = tf.while_loop(
            lambda step, *_: step < tf.shape(rates)[-1], advance, start, parallel_iterations=1
        )
        return state, total / count[..., None], losses / count


def _stack(parts: Sequence[Tensor], leading: tuple[int, ...], fill: int = 0) -> Tensor:
    """Arrays on a new first axis, their `leading` axes padded to one size."""
    shape = (len(parts), *leading, *parts[0].shape[len(leading) :])
    stacked = np.full(shape, fill, parts[0].dtype)
    for slot, part in zip(stacked, parts, strict=True):
        slot[tuple(map(slice, part.shape))] = part
    return stacked
