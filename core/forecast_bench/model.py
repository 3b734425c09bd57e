"""What a model is given, and what it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, Protocol, runtime_checkable

import numpy as np

from forecast_bench.arrays import Bools, Floats
from forecast_bench.panel import Future, Panel

LEVELS = (0.025, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.975)


@dataclass(frozen=True)
class Spec:
    """What is asked of a model."""

    horizon: int
    seasons: tuple[int, ...] = (1,)  # the main season first; (1,) when there is none
    levels: tuple[float, ...] = LEVELS
    seed: int = 0
    device: str = "auto"  # "auto" takes a GPU if there is one; "cpu" never does
    timezone: str | None = None  # if set, stamps are in UTC and their days are this zone's

    @property
    def season(self) -> int:
        return self.seasons[0]


@dataclass(frozen=True, eq=False)
class Forecast:
    """Forecasts from one origin. Series marked in `fallback` get seasonal naive and a count."""

    mean: Floats  # [series, horizon], the expected value
    quantiles: Floats | None = None  # [series, horizon, level]
    fallback: Bools | None = None  # [series]

    @classmethod
    def normal(
        cls, mean: Floats, deviation: Floats, spec: Spec, fallback: Bools | None = None
    ) -> Forecast:
        """A forecast with Gaussian errors of standard `deviation` [series, horizon]."""
        quantiles = deviation[..., None] * np.array([NormalDist().inv_cdf(p) for p in spec.levels])
        quantiles += mean[..., None]
        return cls(mean, quantiles, fallback)


@dataclass(frozen=True, eq=False)
class FitInfo:
    """What a fit chose. Arrays have one entry a series, NaN where there is none."""

    forms: Sequence[str] = ()  # one a series, such as "ARIMA(0,1,1)(0,1,1)[12]"
    log_likelihood: Floats | None = None
    parameters: Floats | None = None  # the k of AIC, the error variance included
    observations: Floats | None = None  # the n of BIC
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)  # "training", "validation"
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON values about the whole fit


class Forecaster(Protocol):
    """A fitted model, used at many origins. `predict` keeps nothing between calls."""

    def predict(self, history: Panel, future: Future) -> Forecast: ...


class Model(Protocol):
    """The constructor only stores parameters."""

    def fit(self, history: Panel, spec: Spec) -> Forecaster: ...


@runtime_checkable
class Described(Protocol):
    """A forecaster that can say what its fit chose."""

    def describe(self) -> FitInfo: ...


def describe_fit(fitted: object) -> FitInfo:
    """What a fit says of itself, or an empty description."""
    return fitted.describe() if isinstance(fitted, Described) else FitInfo()
