"""Asks a fitted model for one origin at a time, and trusts nothing that it returns."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

import numpy as np

from forecast_bench.adapter import SeriesLoop
from forecast_bench.arrays import Bools, Floats, Ints
from forecast_bench.model import Forecast, Forecaster, Spec
from forecast_bench.naive import seasonal_naive
from forecast_bench.panel import Future, Panel
from forecast_bench.pipeline.forecasts import Forecasts

P = ParamSpec("P")
T = TypeVar("T")

Probe = Callable[[Panel, Future], Floats]


@dataclass
class Stopwatch:
    """Adds up the time of the calls made through it."""

    cpu_clock: Callable[[], float] = lambda: time.process_time() + sum(os.times()[2:4])
    seconds: float = 0.0
    wall_seconds: float = 0.0

    def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        cpu, wall = self.cpu_clock(), time.perf_counter()
        result = function(*args, **kwargs)
        self.seconds += self.cpu_clock() - cpu
        self.wall_seconds += time.perf_counter() - wall
        return result


class Roller:
    """The origins that one fit serves. Series that begin after the first of them fall back."""

    def __init__(self, panel: Panel, origins: Ints, spec: Spec, gaps: bool) -> None:
        self.panel, self.origins, self.spec = panel, origins, spec
        self.fitted = np.flatnonzero(origins[:, 0] > 0)
        self._late = np.flatnonzero(origins[:, 0] == 0)
        self._seen = panel.take(self.fitted) if len(self._late) else panel
        # Filling only looks back, so once for all the origins gives the same as once for each.
        self._shown = self._seen if gaps else self._seen.filled(spec.season)
        self.excused: Exception | None = None  # the first error that only cost an origin

    def raw_history(self) -> Panel:
        return self._seen.until(self.origins[self.fitted, 0])

    def history(self, window: int = 0) -> Panel:
        """What the model may see."""
        return self._shown.until(self.origins[self.fitted, window])

    def roll(
        self, forecaster: Forecaster | None, timed: Stopwatch, probe: Probe | None = None
    ) -> Forecasts:
        """With no `forecaster`, every series falls back."""
        rolled, unanswered = None, self.origins > 0
        everyone = self.fitted if len(self._late) else slice(None)
        for window, history, future, forecast in self._answers(forecaster, timed):
            rolled = rolled or self._blank(quantiles=bool(probe) or forecast.quantiles is not None)
            if probe:
                band = timed(probe, history, future)
                rolled[everyone, window] = rebanded(forecast, band, self.spec, forecast.fallback)
            else:
                rolled.put(everyone, window, forecast)
            unanswered[everyone, window] = forecast.fallback
        rolled = rolled or self._blank(quantiles=True)
        for window in np.flatnonzero(unanswered.any(axis=0)).tolist():
            self._fall_back(rolled, np.flatnonzero(unanswered[:, window]), window)
        return rolled

    def _answers(
        self, forecaster: Forecaster | None, timed: Stopwatch
    ) -> Iterator[tuple[int, Panel, Future, Forecast]]:
        if forecaster is None:
            return
        for window in range(self.origins.shape[1]):
            history = self.history(window)
            future = self._shown.future(self.origins[self.fitted, window], self.spec.horizon)
            try:
                answer = timed(forecaster.predict, history, future)
            except Exception as error:
                if not isinstance(forecaster, SeriesLoop):
                    raise
                self.excused = self.excused or error  # a plain function may fail on any series
                continue
            yield window, history, future, vetted(answer, len(history), self.spec)

    def _blank(self, quantiles: bool) -> Forecasts:
        series, windows = self.origins.shape
        return Forecasts.blank(series, windows, self.spec.horizon, quantiles)

    def _fall_back(self, rolled: Forecasts, rows: Ints, window: int) -> None:
        history = self.panel.take(rows, self.origins[rows, window])
        rolled.put(rows, window, seasonal_naive(history, self.spec, self.spec.season))
        rolled.fallback[rows, window] = True


def vetted(forecast: object, series: int, spec: Spec) -> Forecast:
    """The forecast with its quantiles in order, or a `ValueError` that says what is wrong."""
    if not isinstance(forecast, Forecast):
        raise ValueError(f"it returned {type(forecast).__name__}, not a Forecast")
    fallback = np.zeros(series, np.bool_) if forecast.fallback is None else forecast.fallback
    fallback = np.asarray(fallback, dtype=np.bool_)
    if fallback.shape != (series,):
        raise ValueError(f"its fallback has shape {fallback.shape}, not {(series,)}")
    mean = _finite("mean", forecast.mean, (series, spec.horizon), fallback)
    if forecast.quantiles is None:
        return Forecast(mean, None, fallback)
    return Forecast(mean, _ordered(forecast.quantiles, series, spec, fallback), fallback)


def rebanded(forecast: Forecast, band: Any, spec: Spec, excused: Bools | None = None) -> Forecasts:
    """One origin's forecast with an estimator's quantiles, and still the model's own median."""
    series, own = len(forecast.mean), forecast.quantiles
    assert forecast.fallback is not None
    quantiles = _ordered(band, series, spec, np.zeros(series, bool) if excused is None else excused)
    median = forecast.mean if own is None else own[..., spec.levels.index(0.5)]
    return Forecasts(forecast.mean, median, quantiles, forecast.fallback)


def _ordered(values: Any, series: int, spec: Spec, excused: Bools) -> Floats:
    quantiles = _finite("quantiles", values, (series, spec.horizon, len(spec.levels)), excused)
    crossing = (quantiles[..., 1:] < quantiles[..., :-1]).any()
    return np.sort(quantiles) if crossing else quantiles


def _finite(name: str, values: Any, shape: tuple[int, ...], excused: Bools) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.shape != shape:
        raise ValueError(f"the shape of its {name} is {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        faulty = ~np.isfinite(array).reshape(len(array), -1).all(axis=1) & ~excused
        if faulty.any():
            raise ValueError(f"NaN or infinity in its {name} for {faulty.sum()} series")
    return array
