"""A metric is a pure function whose sums add up across chunks and windows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.distribution import quantiles_at
from forecast_bench.model import FitInfo, Forecast, Spec
from forecast_bench.panel import Panel

LARGEST_SAY = 4.0  # of one series in a pooled loss, in typical series


@dataclass(frozen=True, eq=False)
class Truth:
    """What happened to some series after each origin, and the history before it."""

    panel: Panel
    origins: Ints  # [series, window], how many values precede each origin
    spec: Spec
    gap: int = 0  # so many first steps of the horizon are not wanted

    @cached_property
    def actual(self) -> Floats:
        """[series, window, horizon]; NaN at gaps, and wherever a series has no history yet."""
        actual = self.panel.window(self.origins, self.spec.horizon)
        actual[self.origins == 0] = actual[..., : self.gap] = np.nan
        return actual

    @cached_property
    def scale(self) -> Floats:
        """[series, window, 1], the history's mean absolute seasonal difference; NaN if zero."""
        return self._history_mean(np.abs)

    @cached_property
    def squared_scale(self) -> Floats:
        """[series, window, 1], the history's mean squared seasonal difference; NaN if zero."""
        return self._history_mean(np.square)

    def scaled_errors(self, mean: Floats, median: Floats) -> Floats:
        """Signed, in MASE's units; in RMSSE's on a mostly-zero panel, where zero would win.

        They are for pooling, so those of a series that dwarfs the others are scaled down.
        """
        squared = self.panel.mostly_zero
        scale = np.sqrt(self.squared_scale) if squared else self.scale
        errors: Floats = (self.actual - (mean if squared else median)) / scale
        power, counts = 1 + squared, np.isfinite(errors).sum(axis=(1, 2))
        if not counts.any():
            return errors
        sums = np.nansum(np.abs(errors) ** power, axis=(1, 2))
        sizes = (sums / np.maximum(counts, 1)) ** (1 / power)
        # A scaled error of 1 is ordinary, however many series are forecast without fault.
        typical = max(float(np.quantile(sizes[counts > 0], 0.5, method="lower")), 1.0)
        errors /= np.maximum(sizes / (LARGEST_SAY * typical), 1.0)[:, None, None]
        return errors

    def _history_mean(self, loss: Callable[[Floats], Floats]) -> Floats:
        means = self.panel.means(loss(self.panel.differences(self.spec.season)), self.origins)
        return np.where(means > 0, means, np.nan)[..., None]


@dataclass(frozen=True, eq=False)
class Outcome:
    """Forecasts beside the truth, for a metric to score."""

    truth: Truth
    mean: Floats  # [series, window, horizon]
    median: Floats  # the model's own median, or its point forecast if it has no quantiles
    quantiles: Floats  # [series, window, horizon, level]; NaN at a level that a user's file lacks
    bounds: Floats | None = None  # [series, window, horizon, 2]
    reference: tuple[float, ...] = ()  # the means of the metric's `reference` over the whole task

    @property
    def actual(self) -> Floats:
        return self.truth.actual

    def quantile(self, level: float) -> Floats:
        """At any level from 0.001 to 0.999."""
        if level in (levels := self.truth.spec.levels):
            return self.quantiles[..., levels.index(level)]
        return quantiles_at(Forecast(self.mean, self.quantiles, None, self.bounds), [level])[..., 0]


@dataclass(frozen=True)
class Metric:
    """score = finish(sum of loss / sum of weight), over the points where the loss is a number.

    `loss` and `weight` give [series, window, horizon]. The default weight is 1. `scaled` says that
    the loss is divided by a figure of each series' own, so that the board must bound one's say.
    `reference` gives such arrays too, for a loss that needs their means over the whole task.
    """

    loss: Callable[[Outcome], Floats]
    weight: Callable[[Outcome], Floats] | None = None
    finish: Callable[[Floats], Floats] = np.asarray
    scaled: bool = False
    reference: Callable[[Truth], Sequence[Floats]] | None = None


@dataclass(frozen=True)
class FitMetric:
    """A figure of the first fit, such as AIC: the mean over series of `value`, if there is one."""

    value: Callable[[FitInfo], Floats | None]
