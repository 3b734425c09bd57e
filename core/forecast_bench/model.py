"""What a model is given, and what it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any, Protocol, runtime_checkable

import numpy as np

from forecast_bench.arrays import Bools, Floats, Ints
from forecast_bench.panel import Future, Panel

LEVELS = (0.025, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.975)


@dataclass(frozen=True)
class Spec:
    """What is asked of a model."""

    horizon: int
    seasons: tuple[int, ...] = (1,)  # the baseline's first, or 1; those after a 1 few series have
    levels: tuple[float, ...] = LEVELS
    seed: int = 0
    device: str = "auto"  # "auto" takes a GPU if there is one; "cpu" never does
    timezone: str | None = None  # if set, stamps are in UTC and their days are this zone's

    @property
    def season(self) -> int:
        return self.seasons[0]

    @property
    def normal_scores(self) -> Floats:
        """[level], the quantiles of the standard normal distribution."""
        return np.array([NormalDist().inv_cdf(level) for level in self.levels])


@dataclass(frozen=True, eq=False)
class Forecast:
    """Forecasts from one origin. Series marked in `fallback` get seasonal naive and a count."""

    mean: Floats  # [series, horizon], the expected value
    quantiles: Floats | None = None  # [series, horizon, level]
    fallback: Bools | None = None  # [series]
    bounds: Floats | None = None  # [series, horizon, 2], that no later band or average may pass

    @classmethod
    def normal(
        cls, mean: Floats, deviation: Floats, spec: Spec, fallback: Bools | None = None
    ) -> Forecast:
        """A forecast with Gaussian errors of standard `deviation` [series, horizon]."""
        quantiles = deviation[..., None] * spec.normal_scores
        quantiles += mean[..., None]
        return cls(mean, quantiles, fallback)

    def take(self, series: Ints) -> Forecast:
        parts = {name: np.asarray(a)[series] for name, a in vars(self).items() if a is not None}
        return replace(self, **parts)

    def consistent(self) -> Forecast:
        """With the mean inside its 80% band, unless skewed quantiles explain it. Needs `LEVELS`."""
        if self.quantiles is None or self.quantiles.shape[-1] != len(LEVELS):
            return self
        low, high = (self.quantiles[..., LEVELS.index(level)] for level in (0.1, 0.9))
        implied = self.quantiles.mean(axis=-1)
        is_rare = (low == 0) & (high == 0)  # all of its demand may lie beyond the last quantile
        mean = self.mean.clip(np.minimum(low, implied), np.maximum(high, implied))
        return replace(self, mean=np.where(is_rare, self.mean, mean))

    def within(self, bounds: Floats | None) -> Forecast:
        """Cut off at `bounds` [series, horizon, 2], the lowest and the highest possible values."""
        if bounds is None:
            return self
        low, high = bounds[..., :1], bounds[..., 1:]
        quantiles = None if self.quantiles is None else self.quantiles.clip(low, high)
        return Forecast(self.mean.clip(low[..., 0], high[..., 0]), quantiles, self.fallback, bounds)


@dataclass(frozen=True, eq=False)
class FitInfo:
    """What a fit chose. Arrays have one entry a series, NaN where there is none."""

    forms: Sequence[str] = ()  # one a series, such as "ARIMA(0,1,1)(0,1,1)[12]"
    log_likelihood: Floats | None = None
    parameters: Floats | None = None  # the k of AIC, the error variance included
    observations: Floats | None = None  # the n of BIC
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)  # "training", "validation"
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON values about the whole fit
    notes: Sequence[str] = ()  # what the user should be told, such as "it forecasts a constant"


class Forecaster(Protocol):
    """A fitted model, used at many origins. `predict` keeps nothing between calls."""

    def predict(self, history: Panel, future: Future) -> Forecast: ...


@runtime_checkable
class Sampler(Protocol):
    """A forecaster with paths of its own. Only their order at each step is used."""

    def sample(self, history: Panel, future: Future, count: int) -> Floats:
        """[series, path, horizon], the same for the same seed."""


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
