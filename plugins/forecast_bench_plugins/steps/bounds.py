"""The step `bounds`: values that a series cannot pass."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from forecast_bench import Bools, Floats, Forecast, Future, InputError, Note, Panel, Prepared, Spec
from forecast_bench_plugins.shared.clock import steps_in_year
from forecast_bench_plugins.steps.closures import find_closures
from forecast_bench_plugins.steps.grids import grids

_NONE = (-np.inf, np.inf)
_RECENT_VALUES = 5_000
_FEWEST_RISES = 24  # with no fall, to make a running total
_FEWEST_VISITS = 3  # to a limit; one long stay may be a plateau on the way
_CROWDED = 3  # times as many values at a limit as at the next value, and so many more
_WHOLES = (1.0, 100.0)  # of a share and of a percentage
_NEAR_FULL = 0.8
_FEWEST_VALUES = 20
_EVIDENCE = 5.0  # the log of the likelihood ratio for changes that shrink towards a ceiling


class Bounds:
    def __init__(self, value: object) -> None:
        self.rising, self.given = value == "rising", None
        if value is True or self.rising:
            return
        pair = list(value) if isinstance(value, list | tuple) else []
        if len(pair) != 2 or not all(end is None or _is_number(end) for end in pair):
            raise InputError(
                "'bounds' must be True, False, 'rising' or a floor and a ceiling such as (0, 100) "
                f"or (0, None), not {value!r}."
            )
        low, high = (float(no if end is None else end) for end, no in zip(pair, _NONE, strict=True))
        if not low < high:
            raise InputError(f"The floor of 'bounds' must lie below its ceiling, unlike {value!r}.")
        self.given = (low, high)

    def fit(self, history: Panel, spec: Spec) -> FoundBounds | GivenBounds:
        if self.given:
            return GivenBounds(*self.given)
        return FoundBounds(spec, steps_in_year(history, spec), self.rising)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


@dataclass(frozen=True)
class GivenBounds:
    low: float
    high: float

    def prepare(self, history: Panel) -> Prepared:
        limits = np.tile([self.low, self.high], (len(history), 1))

        def restore(forecast: Forecast, future: Future) -> Forecast:
            return _within(forecast, np.repeat(limits[:, None], forecast.mean.shape[1], axis=1))

        outside = np.count_nonzero((history.values < self.low) | (history.values > self.high))
        notes = [Note("{} outside the bounds", int(outside), "past value")]
        return Prepared(history.values, restore, notes=[*_notes(limits, quiet=None), *notes])


@dataclass(frozen=True)
class FoundBounds:
    """Found again in each history, so that a bound is dropped once it has been passed."""

    spec: Spec
    year: int  # in steps
    rising: bool  # said by the user

    def prepare(self, history: Panel) -> Prepared:
        limits, totals = np.empty((len(history), 2)), np.full(len(history), np.nan)
        lowest, highest = (
            pick.reduceat(history.values, history.offsets[:-1]) for pick in (np.fmin, np.fmax)
        )
        for series, _, grid in grids(history, np.arange(len(history)), _RECENT_VALUES):
            low, high = lowest[series], highest[series]
            floor = np.where(low >= 0, 0, -np.inf)
            limits[series, 0] = np.where(_is_pressed(-grid, -low), low, floor)
            limits[series, 1] = np.where(_is_pressed(grid, high), high, _whole(grid, low, high))
            totals[series] = _totals(grid, self.rising)
        rising = ~np.isnan(totals)
        notes = [*_notes(limits, quiet=0), Note("never falls", int(rising.sum()))]
        limits[rising, 0] = totals[rising]
        closures = find_closures(history, self.spec, self.year, np.flatnonzero(lowest <= 0))
        closing = {index for one in closures for index in one.series.tolist()}
        notes.append(Note("always zero at some times", len(closing)))

        def restore(forecast: Forecast, future: Future) -> Forecast:
            bounds = np.repeat(limits[:, None], forecast.mean.shape[1], axis=1)
            for one in closures:
                rows, steps = one.coming(history, future, self.spec.timezone).nonzero()
                bounds[one.series[rows], steps] = 0
            forecast = _within(forecast, bounds)
            if not rising.any():
                return forecast
            quantiles = forecast.quantiles
            quantiles = None if quantiles is None else _never_falling(quantiles, rising)
            return replace(
                forecast, mean=_never_falling(forecast.mean, rising), quantiles=quantiles
            )

        return Prepared(history.values, restore, notes=notes)


def _within(forecast: Forecast, bounds: Floats) -> Forecast:
    """Bounds that a model has set itself still hold, as far as they lie inside these."""
    own = forecast.bounds
    return forecast.within(bounds if own is None else own.clip(bounds[..., :1], bounds[..., 1:]))


def _never_falling(values: Floats, rising: Bools) -> Floats:
    values = values.copy()
    values[rising] = np.maximum.accumulate(values[rising], axis=1)
    return values


def _notes(limits: Floats, quiet: float | None) -> list[Note]:
    """A floor of `quiet` is too common to tell of. Many different limits make one note."""
    notes = []
    for side, name, ends in zip(("below", "above"), ("floor", "ceiling"), limits.T, strict=True):
        told = np.isfinite(ends) & ((ends != quiet) | (name == "ceiling"))
        counts = Counter(ends[told].tolist())
        if len(counts) > 2:
            notes.append(Note(f"a {name}", counts.total()))
        else:
            notes += [Note(f"never {side} {end:.10g}", count) for end, count in counts.items()]
    return notes


def _is_pressed(grid: Floats, highest: Floats) -> Bools:
    """[row], whether values pile up at the highest one, as they do at a capacity."""
    full = grid == highest[:, None]
    pressed = np.asarray(full.sum(axis=1) >= 2 * _CROWDED)
    if pressed.any():
        full, others = full[pressed], np.where(full[pressed], np.nan, grid[pressed])
        next_ = (others == np.fmax.reduce(others, axis=1)[:, None]).sum(axis=1)
        visits = (full[:, 1:] & ~np.isnan(others[:, :-1])).sum(axis=1)
        pressed[pressed] = (full.sum(axis=1) >= _CROWDED * (next_ + 1)) & (visits >= _FEWEST_VISITS)
    return pressed


def _whole(grid: Floats, lowest: Floats, highest: Floats) -> Floats:
    """[row], 1 for a share and 100 for a percentage that has come near it; otherwise infinity."""
    ceilings = np.full(len(grid), np.inf)
    for whole in _WHOLES:
        rows = np.flatnonzero((lowest >= 0) & (highest > _NEAR_FULL * whole) & (highest <= whole))
        if len(rows):
            ceilings[rows[_is_share(grid[rows] / whole)]] = whole
    return ceilings


def _is_share(grid: Floats) -> Bools:
    """[row]. A share moves less as it nears 1, or comes close again and again without passing."""
    changes, level = np.abs(np.diff(grid)), (grid[:, 1:] + grid[:, :-1]) / 2
    moved = changes > 0
    count = moved.sum(axis=1)

    def mean(values: Floats) -> Floats:
        return np.asarray(values.sum(axis=1, where=moved) / np.maximum(count, 1))

    def cost(scales: Floats) -> Floats:
        """Of changes that are Laplace, with a spread in proportion to `scales`."""
        return np.asarray(count * (np.log(mean(changes / scales) + 1e-300) + mean(np.log(scales))))

    level = level.clip(0.005, 0.995)
    bounded = np.minimum(cost(level * (1 - level)), cost(np.sqrt(level * (1 - level))))
    free = np.min([cost(level**power) for power in (0, 0.5, 1)], axis=0)
    close = grid >= 1 - mean(changes)[:, None] / 2
    visits = (close[:, 1:] & ~close[:, :-1]).sum(axis=1)
    crowded = visits >= np.maximum(2 * _FEWEST_VISITS, count / _FEWEST_VALUES)
    crowded &= mean(changes) < 1 - _NEAR_FULL
    return np.asarray((count >= _FEWEST_VALUES) & ((free - bounded > _EVIDENCE) | crowded))


def _totals(grid: Floats, said: bool) -> Floats:
    """[row], the last value of one that never falls; otherwise NaN."""
    if said:
        return np.asarray(grid[np.arange(len(grid)), -1 - np.isnan(grid[:, ::-1]).argmin(axis=1)])
    peaks = np.fmax.accumulate(grid, axis=1)
    rises = (peaks[:, 1:] > peaks[:, :-1]).sum(axis=1)
    return np.where((rises >= _FEWEST_RISES) & ~(grid < peaks).any(axis=1), peaks[:, -1], np.nan)
