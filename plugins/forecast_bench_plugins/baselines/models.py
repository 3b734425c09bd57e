"""Baselines with their textbook intervals. They have nothing to fit, so each origin starts anew."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Floats, Forecast, Future, Panel, Spec, seasonal_naive
from forecast_bench_plugins.shared.naive2 import naive2
from forecast_bench_plugins.shared.numerics.extent import plausible


@dataclass(frozen=True)
class _Bound:
    model: _Baseline
    spec: Spec

    def predict(self, history: Panel, future: Future) -> Forecast:
        return self.model.forecast(history, self.spec)


@dataclass(frozen=True)
class _Baseline:
    def fit(self, history: Panel, spec: Spec) -> _Bound:
        return _Bound(self, spec)

    def forecast(self, history: Panel, spec: Spec) -> Forecast:
        raise NotImplementedError


class Naive(_Baseline):
    def forecast(self, history: Panel, spec: Spec) -> Forecast:
        return seasonal_naive(history, spec, 1)


class SeasonalNaive(_Baseline):
    def forecast(self, history: Panel, spec: Spec) -> Forecast:
        return seasonal_naive(history, spec, spec.season)


class Naive2(_Baseline):
    def forecast(self, history: Panel, spec: Spec) -> Forecast:
        return naive2(history, spec)


class Drift(_Baseline):
    def forecast(self, history: Panel, spec: Spec) -> Forecast:
        observed = np.flatnonzero(~np.isnan(history.values))
        first = history.offsets[:-1]
        last = observed[np.searchsorted(observed, history.offsets[1:]) - 1]
        span = np.maximum(last - first, 1)[:, None]
        slope = (history.values[last] - history.values[first])[:, None] / span
        ahead = (history.offsets[1:] - last)[:, None] + np.arange(spec.horizon)
        variance, _ = _variance_about(history, history.differences(1), slope[:, 0])
        mean = history.values[last, None] + slope * ahead
        deviation = np.sqrt(variance[:, None] * ahead * (1 + ahead / span))
        return plausible(Forecast.normal(mean, deviation, spec), history)


class Mean(_Baseline):
    def forecast(self, history: Panel, spec: Spec) -> Forecast:
        level = history.means(history.values)
        variance, count = _variance_about(history, history.values, level)
        deviation = np.sqrt(variance * (1 + 1 / count))
        steps = np.ones(spec.horizon)
        return Forecast.normal(np.outer(level, steps), np.outer(deviation, steps), spec)


def _variance_about(history: Panel, terms: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """Each series' sample variance of `terms`, and how many terms it rests on."""
    count = history.means(np.isfinite(terms).astype(np.float64)) * history.lengths
    squares = history.means(np.square(terms - np.repeat(centre, history.lengths)))
    return np.nan_to_num(squares) * count / np.maximum(count - 1, 1), count
