"""Intermittent demand: smooth the size of demands apart from how often they come."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import FitInfo, Floats, Forecast, Future, InputError, Ints, Panel, Spec

_VARIANTS = {"tsb": "TSB", "sba": "SBA", "classic": "Croston"}
_QUANTILE_VALUES = 120


@dataclass(frozen=True)
class Croston:
    variant: str = "tsb"
    alpha: float = 0.15

    def fit(self, history: Panel, spec: Spec) -> _Rates:
        if self.variant not in list(_VARIANTS):
            raise InputError(f"'variant' must be one of {list(_VARIANTS)}, not {self.variant!r}.")
        if not (isinstance(self.alpha, int | float) and 0 < self.alpha < 1):
            raise InputError(f"'alpha' must be between 0 and 1, not {self.alpha!r}.")
        return _Rates(self.variant, self.alpha, spec, len(history))


@dataclass(frozen=True)
class _Rates:
    variant: str
    alpha: float
    spec: Spec
    series: int

    def describe(self) -> FitInfo:
        return FitInfo([f"{_VARIANTS[self.variant]}({self.alpha:g})"] * self.series)

    def predict(self, history: Panel, future: Future) -> Forecast:
        steps = self.spec.horizon
        mean = np.repeat(self._rate(history)[:, None], steps, axis=1)
        return Forecast(mean, np.repeat(self._quantiles(history)[:, None], steps, axis=1))

    def _rate(self, history: Panel) -> Floats:
        """[series], the expected demand in one period."""
        demanded = history.values != 0
        places = np.flatnonzero(demanded)
        counts = np.diff(np.searchsorted(places, history.offsets))
        size = self._smooth(history.values[places], counts)
        if self.variant == "tsb":
            return size * self._smooth(demanded.astype(np.float64), history.lengths)
        # The first interval of a series runs from its start, not from its neighbour's last demand.
        intervals = np.minimum(np.diff(places, prepend=-1), history.positions[places] + 1)
        rate = size / np.maximum(self._smooth(intervals.astype(np.float64), counts), 1)
        return rate * (1 - self.alpha / 2) if self.variant == "sba" else rate

    def _smooth(self, values: Floats, counts: Ints) -> Floats:
        """The exponentially weighted mean of each run of `counts` values; 0 for an empty run.

        The weights are rescaled to sum to 1, so that a run's first value does not dominate it.
        """
        ages = np.repeat(counts.cumsum(), counts) - np.arange(len(values)) - 1
        weighted = values * self.alpha * (1 - self.alpha) ** ages
        sums = np.bincount(np.repeat(np.arange(len(counts)), counts), weighted, len(counts))
        return np.asarray(sums / (1 - (1 - self.alpha) ** np.maximum(counts, 1)))

    def _quantiles(self, history: Panel) -> Floats:
        """[series, level] of recent values. Tails need more of them than a mean does."""
        recent = history.tail(min(_QUANTILE_VALUES, int(history.lengths.max())))
        decay = (1 - self.alpha / 2) ** np.arange(recent.shape[1])[::-1]
        order = recent.argsort(axis=1)
        recent = np.take_along_axis(recent, order, axis=1)
        shares = np.where(np.isnan(recent), 0.0, decay[order]).cumsum(axis=1)
        places = [(shares < level * shares[:, -1:]).sum(axis=1) for level in self.spec.levels]
        return np.take_along_axis(recent, np.column_stack(places), axis=1)
