"""The base forecast of the window models, with nothing added to it."""

from dataclasses import dataclass

import numpy as np

from forecast_bench import Panel, Spec
from forecast_bench_plugins.shared.windows.inputs import Inputs, Singles
from forecast_bench_plugins.shared.windows.model import Learnt, TrainingData, WindowForecaster
from forecast_bench_plugins.shared.windows.settings import WindowSettings


@dataclass(frozen=True)
class NoCorrection:
    def __call__(self, inputs: Inputs) -> Singles:
        count, horizon, _ = inputs.ahead.shape
        return np.zeros((count, 1, horizon), np.float32)


@dataclass(frozen=True, kw_only=True)
class Blend:
    transform: str = "auto"
    calendar: bool = True

    takes_keyword = staticmethod(WindowSettings.takes_keyword)

    def fit(self, history: Panel, spec: Spec) -> WindowForecaster:
        settings = WindowSettings(base="blend", transform=self.transform, calendar=self.calendar)
        data, nothing = TrainingData(history, spec, settings), NoCorrection()
        return data.forecaster(Learnt(nothing, data.validation and nothing(data.validation.inputs)))
