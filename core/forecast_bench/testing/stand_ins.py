"""An ensemble as a plain model, over quick stand-ins for its members.

The members are models in their own right, to be checked as such, and may need other processes.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from forecast_bench.arrays import Ints
from forecast_bench.backtest import Backtest, Combination, Ensemble
from forecast_bench.metric import Truth
from forecast_bench.model import FitInfo, Forecast, Spec, describe_fit
from forecast_bench.panel import Future, Panel
from forecast_bench.pipeline.forecasts import Forecasts
from forecast_bench.pipeline.naive import seasonal_naive
from forecast_bench.pipeline.validation import place_validation


@dataclass(frozen=True)
class EnsembleAsModel:
    ensemble: Ensemble
    available: Collection[str]

    def fit(self, history: Panel, spec: Spec) -> _Combining:
        members = list(self.ensemble.choose_members(history, spec, self.available))
        placed = place_validation(history, history.lengths, spec.horizon)
        truth = Truth(placed.panel, placed.origins, spec)
        backtests = {name: _backtest(place, truth) for place, name in enumerate(members)}
        return _Combining(self.ensemble.learn(backtests), members, spec)


@dataclass(frozen=True)
class _Combining:
    combination: Combination
    members: Sequence[str]
    spec: Spec

    def predict(self, history: Panel, future: Future) -> Forecast:
        given = {name: _stand_in(at, history, self.spec) for at, name in enumerate(self.members)}
        return self.combination.combine(history, given)

    def describe(self) -> FitInfo:
        return describe_fit(self.combination)


def _stand_in(place: int, history: Panel, spec: Spec) -> Forecast:
    """Seasonal naive at a different lag for each member."""
    return seasonal_naive(history, spec, max(spec.season - place, 1))


def _backtest(place: int, truth: Truth) -> Backtest:
    series, windows = truth.origins.shape
    found = Forecasts.blank(series, windows, truth.spec.horizon, quantiles=windows > 0)
    everyone: Ints = np.arange(series)
    for window in range(windows):
        history = truth.panel.until(truth.origins[:, window])
        found.put(everyone, window, _stand_in(place, history, truth.spec))
    return Backtest(truth, found.mean, found.quantiles, found.fallback)
