"""`ffnn` and `lstm`, and the base class for a Keras network of one's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import keras

from forecast_bench import Panel, Spec
from forecast_bench_plugins.keras_nets import ENVIRONMENT, layers
from forecast_bench_plugins.keras_nets.trainer import KerasTrainer
from forecast_bench_plugins.shared.networks.network import (
    Network,
    NetworkConfig,
    Patched,
    TrainingDefaults,
    fit_together,
)
from forecast_bench_plugins.shared.windows.model import WindowForecaster


class KerasNetwork(Network):
    """Its `module` returns a `keras.Model`."""

    trainer = KerasTrainer
    environment: ClassVar = ENVIRONMENT


class _SideBySide(KerasNetwork):
    @staticmethod
    def fit_many(
        models: Sequence[Network], histories: Sequence[Panel], spec: Spec
    ) -> list[list[WindowForecaster]]:
        """[model][history]. All fits of one shape train at once, in one compiled loop."""
        fitted = iter(fit_together([(one, part) for one in models for part in histories], spec))
        return [[next(fitted) for _ in histories] for _ in models]


class Ffnn(_SideBySide):
    default_units = 192
    default_layers = 2

    @property
    def defaults(self) -> TrainingDefaults:
        """It has the most weights for its windows, and learns them by heart soonest."""
        alone = self.scaler == "window" and not self.base
        return super().defaults._replace(dropout=0.1 * alone)

    def module(self, config: NetworkConfig) -> keras.Model:
        sequence, context, ahead = inputs = layers.inputs(config)
        hidden = layers.dense(config, sequence, context)
        return keras.Model(inputs, layers.outputs(config, hidden, ahead))


@dataclass(frozen=True, kw_only=True)
class Lstm(_SideBySide, Patched):
    default_units = 48

    def module(self, config: NetworkConfig) -> keras.Model:
        sequence, context, ahead = inputs = layers.inputs(config)
        summary = layers.recurrent(config, sequence, self.patch_size(config))
        return keras.Model(inputs, layers.head(config, summary, context, ahead))
