"""The Keras model for a blueprint."""

import keras
from keras import layers, ops

from forecast_bench_plugins.shared.networks.network import NetworkConfig
from forecast_bench_plugins.shared.windows.inputs import Tensor

_MOST_UNROLLED = 8  # beyond this, tracing costs more than the loop saves


def build(plan: NetworkConfig) -> keras.Model:
    """From the three parts of `Inputs` to [window, output, horizon]."""
    sequence = keras.Input((plan.lags, plan.channels))
    context = keras.Input((plan.context,))
    ahead = keras.Input((plan.horizon, plan.guides))
    hidden = (_dense if plan.body == "dense" else _recurrent)(plan, sequence, context)
    return keras.Model([sequence, context, ahead], _head(plan, hidden, ahead))


def _dense(plan: NetworkConfig, sequence: Tensor, context: Tensor) -> Tensor:
    hidden = ops.concatenate([ops.reshape(sequence, (-1, plan.lags * plan.channels)), context], 1)
    for width in plan.widths:
        hidden = _dropout(plan, layers.Dense(width, plan.activation)(hidden))
    return hidden


def _recurrent(plan: NetworkConfig, sequence: Tensor, context: Tensor) -> Tensor:
    if padding := -plan.lags % plan.stride:
        sequence = layers.ZeroPadding1D((padding, 0))(sequence)
    hidden = ops.reshape(sequence, (-1, plan.patches, plan.stride * plan.channels))
    for depth, width in enumerate(plan.widths, 1):
        cell = layers.LSTM(
            width,
            return_sequences=depth < len(plan.widths),
            unroll=plan.patches <= _MOST_UNROLLED,
            use_cudnn=False,
        )
        hidden = _dropout(plan, cell(hidden))
    if plan.context:
        hidden = ops.concatenate([hidden, context], 1)
        hidden = layers.Dense(plan.head_width, plan.activation)(hidden)
    return hidden


def _dropout(plan: NetworkConfig, hidden: Tensor) -> Tensor:
    return layers.Dropout(plan.dropout)(hidden) if plan.dropout else hidden


def _head(plan: NetworkConfig, hidden: Tensor, ahead: Tensor) -> Tensor:
    """Outputs for each step, with the guides added to the first at weights that it chooses."""
    direct = plan.outputs * plan.horizon
    start = "zeros" if plan.anchored else "glorot_uniform"
    outputs = layers.Dense(direct, kernel_initializer=start)(hidden)
    if plan.guides:
        gates = layers.Dense(plan.guides, kernel_initializer=start)(hidden)
        guided = ops.einsum("whg,wg->wh", ahead, gates) / plan.guides**0.5
        outputs += ops.pad(guided, ((0, 0), (0, direct - plan.horizon)))
    return ops.reshape(outputs, (-1, plan.outputs, plan.horizon))
