"""Bands from the errors that a model made at earlier origins.

Each pair of quantiles of a draft band moves out or in until it would have held its share of those
errors. Whatever is learnt is trusted as far as the number of independent errors warrants.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from forecast_bench import Backtest, Bools, Floats, Forecast, Ints, Panel, Spec
from forecast_bench_plugins.uncertainty.draft import Draft
from forecast_bench_plugins.uncertainty.evidence import BySeries, independent_windows

# The evidence at which each thing learnt is trusted by half.
_ERRORS_FOR_SHIFTS = 5
_ERRORS_FOR_EACH_STEP = 100
_WINDOWS_FOR_EACH_SERIES = 16
_WINDOWS_FOR_TURBULENCE = 3
_WINDOWS_FOR_SMALL_SHIFTS = 1

_SMALL_SHIFT = 0.5  # of a quantile's offset
_LOPSIDED_SHARE = 0.15  # errors that leant one way in the past seldom lean as far again
_TURBULENCE_POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)
_USUAL_TURBULENCE_POWER = 0.75
_STEP_POWERS = (-0.45, -0.3, -0.15, 0.0, 0.15, 0.3, 0.45)
_POWER_FIRMNESS = 10.0


@dataclass(frozen=True, eq=False)
class Band:
    """Called with one origin's history and forecast, gives [series, horizon, level]."""

    spec: Spec
    turbulence_power: float
    by_step: Floats  # [horizon], factors
    by_series: BySeries  # factors
    shifts: Floats  # [horizon, level], in units of the draft's scale

    def __call__(self, history: Panel, forecast: Forecast) -> Floats:
        """Widening takes no band below zero that the model and the series both stay above."""
        band = self.unbounded(history, forecast)
        if forecast.quantiles is not None:
            kept = never_negative(history)[:, None] & (forecast.quantiles[..., 0] >= 0)
            np.maximum(band, 0.0, out=band, where=kept[..., None])
        return band

    def unbounded(self, history: Panel, forecast: Forecast) -> Floats:
        draft = Draft.of(history, forecast, self.spec)
        stretch = draft.turbulence**self.turbulence_power * self.by_series.at(history.rows)[:, None]
        offsets = draft.offsets + draft.scale[..., None] * self.shifts
        offsets[offsets * np.sign(np.subtract(self.spec.levels, 0.5)) <= 0] = 0.0
        offsets *= (stretch * self.by_step)[..., None]
        return np.sort(draft.centre[..., None] + offsets)


def never_negative(history: Panel) -> Bools:
    lowest: Floats = np.fmin.reduceat(history.values, history.offsets[:-1])
    return lowest >= 0


@dataclass(frozen=True, eq=False)
class _Errors:
    """Every usable error of a backtest, in units of its draft's scale."""

    values: Floats  # [error]
    offsets: Floats  # [error, level]
    turbulence: Floats  # [error]
    series: Ints  # [error]
    steps: Ints  # [error], from 0

    @classmethod
    def of(cls, backtest: Backtest) -> _Errors:
        spec, windows = backtest.truth.spec, range(backtest.windows)
        drafts = [Draft.of(backtest.history(w), backtest.forecast(w), spec) for w in windows]
        draft = Draft.stack(drafts)
        errors = backtest.truth.actual - draft.centre
        usable = np.isfinite(errors) & (draft.scale > 0) & ~backtest.fallback[..., None]
        series, window, steps = usable.nonzero()
        scale = draft.scale[usable]
        offsets = draft.offsets[usable] / scale[:, None]
        return cls(
            errors[usable] / scale, offsets, draft.turbulence[series, window, 0], series, steps
        )


class Conformal:
    def calibrate(self, backtest: Backtest) -> Band:
        spec = backtest.truth.spec
        if not (backtest.windows and len((errors := _Errors.of(backtest)).values)):
            no_shifts = np.zeros((spec.horizon, len(spec.levels)))
            alike = BySeries.same(np.ones(()))
            return Band(spec, _USUAL_TURBULENCE_POWER, np.ones(spec.horizon), alike, no_shifts)
        windows = independent_windows(backtest)
        count = windows * len(np.unique(errors.series))
        power, by_step = _stretches(errors, count, spec.horizon)
        if backtest.quantiles is not None:
            # Between series, a model's own band already knows most of what turbulence can tell.
            power *= _trust(windows, _WINDOWS_FOR_TURBULENCE)
        stretch = errors.turbulence**power * by_step[errors.steps]
        errors = replace(errors, values=errors.values / stretch)
        shifts = _shifts_by_step(errors, count, spec)
        if backtest.quantiles is not None:
            shifts -= _doubted(shifts, errors.offsets.mean(axis=0), windows)
        by_series = _series_factors(errors, backtest.truth.panel.rows, windows)
        return Band(spec, power, by_step, by_series, shifts)


def _trust(evidence: float, half: float) -> float:
    return evidence / (evidence + half)


def _stretches(errors: _Errors, count: float, horizon: int) -> tuple[float, Floats]:
    """The power of turbulence, and the factor for each step, that errors grow with."""
    log_steps = np.log(np.arange(1, horizon + 1))
    log_steps -= log_steps[errors.steps].mean()
    by_turbulence, by_step = np.log(errors.turbulence), log_steps[errors.steps]
    roots = np.sqrt(np.abs(errors.values)) + 1e-9

    def cost(powers: tuple[float, float]) -> float:
        """The negative log posterior, under a density exp(−√|error|) that outliers hardly move."""
        logs = powers[0] * by_turbulence + powers[1] * by_step
        misfit = logs.mean() + 2 * np.log(np.mean(roots * np.exp(-logs / 2)))
        surprise = (powers[0] - _USUAL_TURBULENCE_POWER) ** 2 + powers[1] ** 2
        return float(count * misfit + _POWER_FIRMNESS * surprise)

    turbulence_power, step_power = min(product(_TURBULENCE_POWERS, _STEP_POWERS), key=cost)
    return turbulence_power, np.exp(step_power * log_steps)


def _shifts_by_step(errors: _Errors, count: float, spec: Spec) -> Floats:
    """[horizon, level]. Later steps are grouped, two groups to each doubling."""
    misses = errors.values[:, None] - errors.offsets
    pooled = _shifts(misses, spec.levels) * _trust(count, _ERRORS_FOR_SHIFTS)
    shifts = np.tile(pooled, (spec.horizon, 1))
    groups = np.ceil(2 * np.log2(np.arange(1, spec.horizon + 1)))
    for group in np.unique(groups[errors.steps]):
        own = _shifts(misses[groups[errors.steps] == group], spec.levels)
        shifts[groups == group] += (own - pooled) * _trust(count, _ERRORS_FOR_EACH_STEP)
    return shifts


def _shifts(misses: Floats, levels: tuple[float, ...]) -> Floats:
    """[level], from how far outcomes lay above each quantile [error, level]. Levels pair up."""
    shifts = np.zeros(len(levels))
    for low, level in enumerate(levels[: len(levels) // 2]):
        below, above = -misses[:, low], misses[:, -1 - low]
        both = np.quantile(np.maximum(below, above), 1 - 2 * level)
        shifts[low] = -both - _LOPSIDED_SHARE * (np.quantile(below, 1 - level) - both)
        shifts[-1 - low] = both + _LOPSIDED_SHARE * (np.quantile(above, 1 - level) - both)
    return shifts


def _doubted(shifts: Floats, offsets: Floats, windows: float) -> Floats:
    """The part of the shifts of a model's own band that one calm or wild period could explain.

    Series share their good and bad times, so many of them do not make up for few windows.
    """
    small = _SMALL_SHIFT * np.minimum(np.abs(offsets), np.abs(offsets + shifts))
    return np.asarray(shifts.clip(-small, small) * (1 - _trust(windows, _WINDOWS_FOR_SMALL_SHIFTS)))


def _series_factors(errors: _Errors, rows: Ints, windows: float) -> BySeries:
    seen, places = np.unique(errors.series, return_inverse=True)
    sizes = np.abs(errors.values) + 1e-9
    sizes = np.bincount(places, np.minimum(sizes, 8 * sizes.mean())) / np.bincount(places)
    factors = 1 + (sizes / sizes.mean() - 1) * _trust(windows, _WINDOWS_FOR_EACH_SERIES)
    return BySeries(rows[seen], factors, np.ones(()))
