"""The parts of the Keras networks."""

import keras
from keras import layers, ops

from forecast_bench_plugins.shared.networks.network import NetworkConfig
from forecast_bench_plugins.shared.windows.inputs import Tensor

_MOST_UNROLLED = 8  # beyond this, tracing costs more than the loop saves


def inputs(config: NetworkConfig) -> list[Tensor]:
    """The sequence, the context and what is known ahead, as in `Inputs`."""
    shapes = (config.lags, config.channels), (config.context,), (config.horizon, config.ahead)
    return list(map(keras.Input, shapes))


def head(config: NetworkConfig, summary: Tensor, context: Tensor, ahead: Tensor) -> Tensor:
    """From a `summary` [window, feature] of the sequence to the outputs, by one hidden layer."""
    if config.context:
        joined = ops.concatenate([summary, context], 1)
        summary = _hidden_layer(config, config.head_width)(joined)
    return outputs(config, summary, ahead)


def outputs(config: NetworkConfig, hidden: Tensor, ahead: Tensor) -> Tensor:
    """What is known of a step is added to its first output, at weights that `hidden` sets."""
    direct = config.outputs * config.horizon
    start = "zeros" if config.centred else "glorot_uniform"
    flat = layers.Dense(direct, kernel_initializer=start)(hidden)
    if config.ahead:
        gates = layers.Dense(config.ahead, kernel_initializer=start)(hidden)
        effects = ops.einsum("whf,wf->wh", ahead, gates) / config.ahead**0.5
        flat += ops.pad(effects, ((0, 0), (0, direct - config.horizon)))
    return ops.reshape(flat, (-1, config.outputs, config.horizon))


def dense(config: NetworkConfig, sequence: Tensor, context: Tensor) -> Tensor:
    flat = ops.reshape(sequence, (-1, config.lags * config.channels))
    hidden = ops.concatenate([flat, context], 1)
    for width in config.widths:
        hidden = _dropout(config, _hidden_layer(config, width)(hidden))
    return hidden


def recurrent(config: NetworkConfig, sequence: Tensor, patch: int) -> Tensor:
    if padding := -config.lags % patch:
        sequence = layers.ZeroPadding1D((padding, 0))(sequence)
    steps = (config.lags + padding) // patch
    hidden = ops.reshape(sequence, (-1, steps, patch * config.channels))
    for depth, width in enumerate(config.widths, 1):
        cell = layers.LSTM(
            width,
            return_sequences=depth < len(config.widths),
            unroll=steps <= _MOST_UNROLLED,
            use_cudnn=False,
        )
        hidden = _dropout(config, cell(hidden))
    return hidden


def _hidden_layer(config: NetworkConfig, width: int) -> layers.Dense:
    """Small first weights, as PyTorch's, leave less noise in what little data cannot correct."""
    if not config.centred:
        return layers.Dense(width, config.activation)
    small = keras.initializers.VarianceScaling(1 / 3, "fan_in", "uniform")
    return layers.Dense(width, config.activation, kernel_initializer=small)


def _dropout(config: NetworkConfig, hidden: Tensor) -> Tensor:
    return layers.Dropout(config.dropout)(hidden) if config.dropout else hidden
