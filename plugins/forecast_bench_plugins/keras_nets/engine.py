"""Runs a Keras model on given weights, a whole lesson to each call into TensorFlow.

Keras' own `fit` and `predict` cost milliseconds a call and trace again for every model.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache

import keras
import numpy as np
import tensorflow as tf

from forecast_bench_plugins.keras_nets.layers import build
from forecast_bench_plugins.shared.networks.network import NetworkConfig
from forecast_bench_plugins.shared.networks.objective import Adam, step_losses
from forecast_bench_plugins.shared.networks.schedule import Batches, Progress
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles, Tensor


class KerasEngine:
    def __init__(self, plan: NetworkConfig) -> None:
        self.plan = plan
        keras.utils.set_random_seed(plan.seed)
        with self._device():
            self.model = build(plan)
        first = [variable.numpy() for variable in self.model.trainable_variables]
        self._shapes, self._sizes = [part.shape for part in first], [part.size for part in first]
        self._first = np.concatenate([part.ravel() for part in first])
        shapes = [self._first.shape, *(given.shape for given in self.model.inputs)]
        self._outputs = tf.function(self._infer, autograph=False).get_concrete_function(
            *map(tf.TensorSpec, shapes)
        )
        # Compiling takes longer than it saves for one fit, and far less for many.
        self._teach_one = tf.function(self._run, autograph=False, reduce_retracing=True)
        self._teach_many = tf.function(self._run, autograph=False, jit_compile=True)

    def first_weights(self) -> Singles:
        return self._first

    def outputs(self, weights: Singles, inputs: Inputs) -> Singles:
        with self._device():
            return np.asarray(self._outputs(*map(tf.constant, (weights, *inputs))))

    def teach(self, lessons: Sequence[Batches]) -> list[Progress]:
        with self._device():
            if len(lessons) > 1 and self._can_batch(lessons):
                return self._together(lessons)
            return [self._alone(lesson) for lesson in lessons]

    def _device(self) -> AbstractContextManager[object]:
        return tf.device("/CPU:0") if self.plan.device == "cpu" else nullcontext()

    def _can_batch(self, lessons: Sequence[Batches]) -> bool:
        """Random masks and looped LSTMs do not vectorise; large fits gain nothing by it."""
        looped = any(not getattr(layer, "unroll", True) for layer in self.model.layers)
        largest = max(lesson.examples.size for lesson in lessons)
        return not (self.plan.dropout or looped) and largest * len(self._first) < 2e7

    def _alone(self, lesson: Batches) -> Progress:
        if not len(lesson.rates):
            return Progress(lesson.state, lesson.state.weights, np.nan)
        arguments = tf.nest.map_structure(tf.constant, lesson[:-1])
        return Progress(*tf.nest.map_structure(np.asarray, self._teach_one(*arguments)))

    def _together(self, lessons: Sequence[Batches]) -> list[Progress]:
        """Shorter lessons are padded with steps at a rate of zero."""
        steps = max(lesson.most_steps for lesson in lessons)
        windows = max(lesson.examples.size for lesson in lessons)
        batch = max(lesson.rows.shape[1] for lesson in lessons)
        states, examples, rows, rates, decays, taken, _ = zip(*lessons, strict=True)
        arguments = (
            Adam(*map(np.stack, zip(*states, strict=True))),
            tf.nest.map_structure(lambda *parts: _stack(parts, (windows,)), *examples),
            _stack(rows, (steps, batch), fill=-1),
            _stack(rates, (steps,)),
            _stack(decays, (steps,)),
            np.array(taken),
        )
        done = self._teach_many(*tf.nest.map_structure(tf.constant, arguments))
        state, averages, losses = tf.nest.map_structure(np.asarray, done)
        return list(map(Progress, map(Adam, *state), averages, losses))

    def _infer(self, weights: Tensor, *inputs: Tensor) -> Tensor:
        return self._apply(weights, inputs, tf.constant(0), training=False)

    def _apply(self, weights: Tensor, inputs: Tensor, step: Tensor, training: bool) -> Tensor:
        parts = map(tf.reshape, tf.split(weights, self._sizes), self._shapes)
        seeds = [
            tf.cast(tf.stack([self.plan.seed ^ index, step]), state.dtype)
            for index, state in enumerate(self.model.non_trainable_variables)
        ]
        return self.model.stateless_call(list(parts), seeds, list(inputs), training=training)[0]

    def _gradient(self, step: Tensor, weights: Tensor, batch: Examples, real: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            tape.watch(weights)
            outputs = self._apply(weights, batch.inputs, step, training=True)
            losses = step_losses(tf, self.plan.loss, outputs, batch.targets, batch.weights)
            share = real / (tf.maximum(tf.reduce_sum(real), 1.0) * self.plan.horizon)
            loss = tf.reduce_sum(losses * share[:, None])
        return loss, tape.gradient(loss, weights)

    def _run(
        self,
        state: Adam,
        examples: Examples,
        rows: Tensor,
        rates: Tensor,
        decays: Tensor,
        taken: Tensor,
    ) -> tuple[Adam, Tensor, Tensor]:
        """A lesson's steps. Every argument may have a first axis of fits."""
        fits = rates.shape.rank - 1

        def advance(step: Tensor, state: Adam, total: Tensor, losses: Tensor) -> Tensor:
            chosen = tf.gather(rows, step, axis=fits)
            real, safe = tf.cast(chosen >= 0, tf.float32), tf.maximum(chosen, 0)
            batch = tf.nest.map_structure(lambda a: tf.gather(a, safe, batch_dims=fits), examples)
            rate, decay = (tf.gather(a, step, axis=fits)[..., None] for a in (rates, decays))
            if fits:
                loss, gradient = tf.vectorized_map(
                    lambda one: self._gradient(step, *one), (state.weights, batch, real)
                )
                moved = state.step(tf, gradient, rate, decay)
                state = Adam(
                    *(tf.where(rate > 0, *pair) for pair in zip(moved, state, strict=True))
                )
                return step + 1, state, total + state.weights * tf.sign(rate), losses + loss
            loss, gradient = self._gradient(step + taken, state.weights, batch, real)
            state = state.step(tf, gradient, rate, decay)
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


@lru_cache(maxsize=8)
def engine_for(blueprint: NetworkConfig) -> KerasEngine:
    return KerasEngine(blueprint)
