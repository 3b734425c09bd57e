"""neuralforecast's networks, trained once on the whole panel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import neuralforecast
import numpy as np
import pandas as pd
from neuralforecast import models
from neuralforecast.losses import pytorch as losses

from forecast_bench import Forecast, Future, InputError, Panel, Refusal, Spec
from forecast_bench_plugins.bridges.choice import (
    Bridge,
    Library,
    LibraryModel,
    input_window,
    parameters_of,
)
from forecast_bench_plugins.bridges.local import with_fallbacks
from forecast_bench_plugins.shared.devices import lightning_settings

_POINT_LOSSES = ("MAE", "MSE", "RMSE", "MAPE", "SMAPE", "HuberLoss")


class NeuralForecast(Bridge):
    """Trains on the quantile loss if it can, unless `loss` names a point loss or a distribution."""

    LIBRARY = Library.of_module("neuralforecast", models)

    def __init__(self, model: str = "NHITS", loss: str | None = None, **parameters: Any) -> None:
        self.choice, self.loss = self.LIBRARY.choose(model, parameters), loss
        if getattr(self.choice.kind, "MULTIVARIATE", False):
            raise InputError(f"{model} mixes series, which this bridge does not; name another.")

    def fit(self, history: Panel, spec: Spec) -> _Trained:
        try:
            network = self._network(history, spec, loss=self._loss(spec))
        except InputError:
            if self.loss is not None:
                raise
            network = self._network(history, spec)  # DeepNPTS takes only a point loss
        held_out = spec.horizon if network.early_stop_patience_steps > 0 else 0
        # The library rejects a panel with one short series in training, and pads it in predicting.
        needed = 1 + held_out + (1 if network.start_padding_enabled else network.input_size)
        if not len(usable := np.flatnonzero(history.lengths >= needed)):
            raise Refusal(f"it needs a series of {needed} values")
        trained = neuralforecast.NeuralForecast([network], freq=1)
        trained.fit(_frame(history.take(usable)), val_size=held_out)
        return _Trained(trained, spec)

    def _network(self, history: Panel, spec: Spec, **loss: Any) -> Any:
        given = {**loss, **lightning_settings(spec.device), **self.choice.given, "h": spec.horizon}
        offered = {"input_size": input_window(history, spec), "random_seed": spec.seed}
        return LibraryModel(self.choice.kind, given).build(**offered)

    def _loss(self, spec: Spec) -> Any:
        levels = list(spec.levels)
        if self.loss is None:
            own: Any = getattr(parameters_of(self.choice.kind).get("loss"), "default", None)
            if getattr(own, "is_distribution_output", False):  # DeepAR trains on nothing else
                return losses.DistributionLoss(own.distribution, quantiles=levels)
            return losses.MQLoss(quantiles=levels)
        if self.loss in _POINT_LOSSES:
            return getattr(losses, self.loss)()
        try:
            return losses.DistributionLoss(self.loss, quantiles=levels)
        except AssertionError:
            raise InputError(
                f"loss must be a distribution such as 'StudentT', or one of: "
                f"{', '.join(_POINT_LOSSES)}."
            ) from None


@dataclass(frozen=True)
class _Trained:
    trained: Any
    spec: Spec

    def predict(self, history: Panel, future: Future) -> Forecast:
        loss, levels = self.trained.models[0].loss, self.spec.levels
        asked = {"quantiles": list(levels)} if loss.is_distribution_output else {}
        table = self.trained.predict(_frame(history), **asked).drop(columns=["unique_id", "ds"])
        outputs = table.to_numpy(np.float64).reshape(len(history), self.spec.horizon, -1)
        if outputs.shape[-1] == 1:
            return with_fallbacks(outputs[..., 0], None)
        # A distribution's mean comes before its quantiles; the quantile loss has only a median.
        mean = outputs[..., 0 if loss.is_distribution_output else levels.index(0.5)]
        return with_fallbacks(mean, outputs[..., -len(levels) :])


def _frame(history: Panel) -> pd.DataFrame:
    ids = np.repeat(np.arange(len(history)), history.lengths)
    return pd.DataFrame({"unique_id": ids, "ds": history.positions, "y": history.values})
