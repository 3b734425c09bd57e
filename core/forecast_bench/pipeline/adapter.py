"""A plain function of one series as a model."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast_bench.model import Forecast, Spec
from forecast_bench.panel import Future, Panel

_FROM_SPEC = ("horizon", "season", "seasons", "levels", "seed")


class PerSeries:
    """Calls `function(y, ...)` on each series' history at each origin.

    The function is also given whichever of `horizon`, `season`, `seasons`, `levels` and `seed` it
    names, and `parameters`. It returns the forecast [horizon], or a pair of that and the quantiles
    [horizon, level]. A series on which it raises or is not finite falls back and is counted.
    """

    def __init__(self, function: Callable[..., Any], /, **parameters: Any) -> None:
        inspect.signature(function).bind_partial(**parameters)
        self.function = function
        self.parameters = parameters

    def fit(self, history: Panel, spec: Spec) -> SeriesLoop:
        named = inspect.signature(self.function).parameters
        wanted = {name: getattr(spec, name) for name in _FROM_SPEC if name in named}
        return SeriesLoop(self.function, wanted | self.parameters, spec)


@dataclass(frozen=True)
class SeriesLoop:
    function: Callable[..., Any]
    arguments: dict[str, Any]
    spec: Spec

    def predict(self, history: Panel, future: Future) -> Forecast:
        mean = np.full((len(history), self.spec.horizon), np.nan)
        quantiles = None
        errors: list[Exception] = []
        for index in range(len(history)):
            try:
                result = self.function(history.series(index).copy(), **self.arguments)
            except Exception as error:
                errors.append(error)
                continue
            if isinstance(result, tuple) and len(result) == 2 and np.ndim(result[1]) == 2:
                if quantiles is None:
                    quantiles = np.full((*mean.shape, len(self.spec.levels)), np.nan)
                result, quantiles[index] = result
            if result is None:
                raise TypeError("it returned None, not a forecast")
            if np.shape(result) not in ((), (self.spec.horizon,)):
                raise ValueError(
                    f"it returned shape {np.shape(result)} for a horizon of {self.spec.horizon}"
                )
            mean[index] = result
        if len(errors) == len(history):
            raise errors[0]  # the harness judges whether that is the function's fault
        if errors:
            traceback.print_exception(errors[0])
        fallback = ~np.isfinite(mean).all(axis=1)
        if quantiles is not None:
            fallback |= ~np.isfinite(quantiles).all(axis=(1, 2))
        return Forecast(mean, quantiles, fallback)
