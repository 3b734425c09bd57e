"""The stage `predict`: a fitted model between its steps, asked for one origin at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from forecast_bench.arrays import Bools, Floats, Ints, Texts
from forecast_bench.model import Forecast, Forecaster, Spec
from forecast_bench.panel import Future, Panel
from forecast_bench.pipeline.adapter import SeriesLoop
from forecast_bench.pipeline.forecasts import NEVER, Forecasts
from forecast_bench.pipeline.naive import seasonal_naive
from forecast_bench.pipeline.prepare import FittedSteps, StepFailed, prepare
from forecast_bench.pipeline.stopwatch import Stopwatch
from forecast_bench.pipeline.vetting import calibrated, vetted
from forecast_bench.step import Prepared

Probe = Callable[[Panel, Future], Floats]
MOST_STACKED = 200_000  # observations × windows that are answered in one call


@dataclass(frozen=True, eq=False)
class ModelInput:
    """Turns a history into what one model is given."""

    steps: tuple[FittedSteps, ...]
    fill_season: int | None  # None if it wants its gaps
    ids: Texts
    # Gaps that the steps left at the start of each series. Fixed, so that seasons keep their phase.
    skipped: Ints

    @classmethod
    def fit(
        cls, steps: Sequence[FittedSteps], gaps: bool, history: Panel, spec: Spec
    ) -> tuple[ModelInput, Panel]:
        """With what it makes of `history`."""
        values = prepare(steps, history).values
        skipped = _first_values(history, values) if steps else np.zeros(len(history), np.int64)
        fitted = cls(tuple(steps), None if gaps else spec.season, history.ids, skipped)
        return fitted, fitted.shown(history, values)

    def shown(self, history: Panel, values: Floats) -> Panel:
        shown = history
        if self.steps:
            places, firsts = history.locate(self.ids), _first_values(history, values)
            skipped = np.where(places < 0, firsts, self.skipped[places])
            skipped = np.minimum(skipped, history.lengths - 1)
            if np.isnan(values[starts := history.offsets[:-1] + skipped]).any():
                values = values.copy()  # a series must start with a value
                found = values[history.offsets[:-1] + np.maximum(firsts, skipped)]
                values[starts] = np.nan_to_num(
                    np.where(np.isnan(found), history.values[starts], found)
                )
            shown = shown.with_values(values).since(skipped)
        return shown.filled(self.fill_season) if self.fill_season else shown


@dataclass(frozen=True, eq=False)
class Predictor:
    """A forecaster that takes a history as it is, and answers in the data's own terms."""

    input: ModelInput
    forecaster: Forecaster
    spec: Spec
    without: Collection[str] = ()  # steps that restore nothing

    def predict(self, history: Panel, future: Future) -> Forecast:
        return self.answer(history, future, Stopwatch())[0]

    def answer(self, history: Panel, future: Future, timed: Stopwatch) -> tuple[Forecast, Prepared]:
        prepared = timed(prepare, self.input.steps, history, self.without)
        shown = self.input.shown(history, prepared.values)
        forecast = vetted(timed(self.forecaster.predict, shown, future), len(history), self.spec)
        if prepared.restore:
            restored = timed(prepared.restore, forecast, future)
            # Undoing a transform can overflow, which is no fault of the other series.
            failed = np.asarray(forecast.fallback) | ~np.isfinite(restored.mean).all(axis=1)
            if restored.quantiles is not None:
                failed |= ~np.isfinite(restored.quantiles).all(axis=(1, 2))
            forecast = vetted(replace(restored, fallback=failed), len(history), self.spec)
        return forecast, prepared


class RollingOrigins:
    """The origins that one fit serves. Series that begin after the first of them fall back."""

    def __init__(
        self,
        panel: Panel,
        origins: Ints,
        spec: Spec,
        gaps: bool,
        stack: bool = False,
        points_only: bool = False,
    ) -> None:
        """With `stack`, a small panel's origins are answered in one call, as separate series."""
        self.panel, self.origins, self.spec = panel, origins, spec
        self._points_only = points_only
        self._stack = stack and int(origins.sum()) <= MOST_STACKED
        self.fitted = np.flatnonzero(origins[:, 0] > 0)
        self._everyone = self.fitted if len(self.fitted) < len(panel) else slice(None)
        self._seen = panel.take(self.fitted) if len(self.fitted) < len(panel) else panel
        # Filling only looks back, so once for all the origins gives the same as once for each.
        self._known = self._seen if gaps or not len(panel.known) else self._seen.filled()
        self.tolerated: Exception | None = None  # the first error that only cost an origin
        self.set_aside: Ints | None = None  # [observation], from which window on

    def history(self, window: int = 0) -> Panel:
        return self._seen.until(self.origins[self.fitted, window])

    def predict(
        self, predictor: Predictor | None, timed: Stopwatch, probe: Probe | None = None
    ) -> Forecasts:
        """With no `predictor`, every series falls back."""
        rolled, unanswered, everyone = None, self.origins > 0, self._everyone
        for window, history, future, forecast in self._answers(predictor, timed):
            rolled = rolled or self._blank(bool(probe) or forecast.quantiles is not None, forecast)
            if probe:
                band = timed(probe, history, future)
                rolled[everyone, window] = calibrated(forecast, band, self.spec, forecast.fallback)
            else:
                rolled.put(everyone, window, forecast)
            unanswered[everyone, window] = forecast.fallback
        rolled = rolled or self._blank(True, None)
        for window in np.flatnonzero(unanswered.any(axis=0)).tolist():
            self._fall_back(rolled, np.flatnonzero(unanswered[:, window]), window)
        return rolled

    def _answers(
        self, predictor: Predictor | None, timed: Stopwatch
    ) -> Iterator[tuple[int, Panel, Future, Forecast]]:
        if predictor is None:
            return
        if self._stack and not isinstance(predictor.forecaster, SeriesLoop):
            yield from self._stacked(predictor, timed)
            return
        for window in range(self.origins.shape[1]):
            history = self.history(window)
            future = self._known.future(self.origins[self.fitted, window], self.spec.horizon)
            try:
                forecast, prepared = predictor.answer(history, future, timed)
            except Exception as error:
                if isinstance(error, StepFailed) or not isinstance(
                    predictor.forecaster, SeriesLoop
                ):
                    raise
                self.tolerated = self.tolerated or error  # a plain function may fail on any series
                continue
            self._remember(prepared.set_aside, window)
            yield window, history, future, forecast

    def _stacked(
        self, predictor: Predictor, timed: Stopwatch
    ) -> Iterator[tuple[int, Panel, Future, Forecast]]:
        count, windows = len(self.fitted), self.origins.shape[1]
        series, origins = np.tile(np.arange(count), windows), self.origins[self.fitted].T.ravel()
        history = self._seen.take(series, origins)
        future = self._known.take(series).future(origins, self.spec.horizon)
        forecast, prepared = predictor.answer(history, future, timed)
        for window, rows in enumerate(np.arange(len(series)).reshape(windows, count)):
            if prepared.set_aside is not None:
                first, stop = history.offsets[[rows[0], rows[-1] + 1]]
                self._remember(prepared.set_aside[first:stop], window)
            yield window, history, future, forecast.take(rows)

    def _remember(self, set_aside: Bools | None, window: int) -> None:
        if set_aside is not None and set_aside.any():
            if self.set_aside is None:
                self.set_aside = np.full(len(self.panel.values), NEVER, np.int32)
            cells = self.panel.cells(self.fitted, self.origins[self.fitted, window])[set_aside]
            self.set_aside[cells] = np.minimum(self.set_aside[cells], window)

    def _blank(self, quantiles: bool, first: Forecast | None) -> Forecasts:
        bounds = first is not None and first.bounds is not None
        series, windows = self.origins.shape
        if self._points_only:
            quantiles = bounds = False
        return Forecasts.blank(series, windows, self.spec.horizon, quantiles, bounds)

    def _fall_back(self, rolled: Forecasts, rows: Ints, window: int) -> None:
        history = self.panel.take(rows, self.origins[rows, window])
        naive = seasonal_naive(history, self.spec, self.spec.season)
        rolled.put(rows, window, naive.within(rolled.at(rows, window).bounds))
        rolled.fallback[rows, window] = True


def _first_values(history: Panel, values: Floats) -> Ints:
    """[series], the place of its first value that is no gap, or else of its last."""
    present = np.append(np.flatnonzero(~np.isnan(values)), len(values))
    starts = history.offsets[:-1]
    firsts: Ints = present[np.searchsorted(present, starts)] - starts
    return firsts.clip(max=history.lengths - 1)
