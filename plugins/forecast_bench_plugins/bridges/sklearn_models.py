"""Any scikit-learn regressor, predicting one step from a window of lags, over and over."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import is_regressor
from sklearn.utils import all_estimators

from forecast_bench import FitInfo, Floats, Forecast, Future, InputError, Panel, Refusal, Spec
from forecast_bench_plugins.bridges.choice import Bridge, Library, input_window
from forecast_bench_plugins.bridges.local import with_fallbacks


@cache
def _regressors(wanted: str) -> Mapping[str, type]:
    return dict(all_estimators("regressor"))


_WILDEST = 1e6  # standard deviations; a recursion that gets so far has exploded


class Sklearn(Bridge):
    """One regressor for the panel, trained on at most `rows` windows.

    A window and its target have the window's mean taken off and are divided by their series'
    standard deviation. The known covariates of the target's step follow the lags.
    """

    LIBRARY = Library("scikit-learn", _regressors)

    def __init__(
        self,
        model: str = "RandomForestRegressor",
        lags: int | None = None,
        rows: int = 20_000,
        **parameters: Any,
    ) -> None:
        for name, value in (("lags", 1 if lags is None else lags), ("rows", rows)):
            if not (isinstance(value, int) and value >= 1):
                raise InputError(f"{name} must be a whole number above 0, not {value!r}.")
        self.choice, self.lags, self.rows = self.LIBRARY.choose(model, parameters), lags, rows
        if not is_regressor(self.choice.build()):
            raise InputError(f"'{model}' is not a regressor.")

    def fit(self, history: Panel, spec: Spec) -> _Recursive:
        lags = self.lags or input_window(history, spec)
        targets = np.flatnonzero(history.positions >= lags)
        if not len(targets):
            raise Refusal(f"it needs a series of over {lags} values")
        if len(targets) > self.rows:
            targets = np.sort(np.random.default_rng(spec.seed).choice(targets, self.rows, False))
        scales = _scales(history)[np.searchsorted(history.offsets, targets, "right") - 1]
        windows = history.values[targets[:, None] + np.arange(-lags, 0)]
        features = _features(windows, scales, history.known.values[targets])
        regressor = self.choice.build(random_state=spec.seed % 2**32)
        regressor.fit(features, (history.values[targets] - windows.mean(axis=1)) / scales)
        return _Recursive(regressor, lags, spec)


@dataclass(frozen=True)
class _Recursive:
    regressor: Any
    lags: int
    spec: Spec

    def predict(self, history: Panel, future: Future) -> Forecast:
        path = np.pad(history.tail(self.lags), ((0, 0), (0, self.spec.horizon)))
        scales, lost = _scales(history), history.lengths < self.lags
        for step in range(self.spec.horizon):
            path[lost] = 0.0
            windows = path[:, step : step + self.lags]
            features = _features(windows, scales, future.known.values[:, step])
            change = np.ravel(self.regressor.predict(features))
            lost |= ~(np.abs(change) < _WILDEST)
            path[:, step + self.lags] = windows.mean(axis=1) + scales * change
        path[lost] = np.nan
        return with_fallbacks(path[:, self.lags :], None)

    def describe(self) -> FitInfo:
        return FitInfo(details={"lags": self.lags})


def _scales(history: Panel) -> Floats:
    centred = history.values - np.repeat(history.means(history.values), history.lengths)
    deviations = np.sqrt(history.means(np.square(centred)))
    return np.where(deviations > 0, deviations, 1.0)


def _features(windows: Floats, scales: Floats, known: Floats) -> Floats:
    lags = (windows - windows.mean(axis=1, keepdims=True)) / scales[:, None]
    return np.hstack([lags, np.nan_to_num(known)])
