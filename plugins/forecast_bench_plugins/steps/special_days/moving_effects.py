"""Factors for moving feasts and working days, by a regression on what no season explains.

The logarithms and the regressors both lose their local level and their usual part at each time of
year. Days are first averaged by week, which takes the weekdays' pattern out.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from forecast_bench import Floats, Forecast, Future, Ints, Note, Panel, Prepared, Spec, Texts
from forecast_bench_plugins.shared.clock import local_days, once_per_clock, ticks_of
from forecast_bench_plugins.shared.numerics.quantiles import chi_square_score, quantile
from forecast_bench_plugins.steps.grids import CELLS_AT_ONCE
from forecast_bench_plugins.steps.rescaling import rescaled
from forecast_bench_plugins.steps.special_days.calendars import Calendar, weekdays
from forecast_bench_plugins.steps.special_days.day_grid import NEARLY_ALL, daily_means, sample_of
from forecast_bench_plugins.steps.special_days.moving_terms import (
    DAILY,
    MONTHLY,
    QUARTERLY,
    WEEKLY,
    Shape,
    shapes,
    terms,
)

_DAYS_THAT_TEACH, _FEWEST_DAYS = 16 * 365, 2 * 365
_FEWEST_FREE = 16  # degrees of freedom
_FEWEST_TO_POOL = 4
_BAR = 3.6  # standard deviations; it allows for the number of shapes that are tried
_SLIGHTEST = 0.25  # the same, in the median series of a panel
_FREAK = 4.0  # deviations, at which a period has half its weight
_LEAST_NOISE = 0.001
_DOUBT = 2.0  # variances, that the square of an effect must pass
_MANY_YEARS = 8
_NEARBY = 5  # periods on either side
_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class MovingEffects:
    period: int
    timezone: str | None
    shapes: tuple[Shape, ...]
    ids: Texts
    effects: Floats  # [series, shape, term], on the logarithm

    @classmethod
    def learn(cls, history: Panel, spec: Spec, place: Calendar | None) -> MovingEffects | None:
        if history.clock.dtype.kind != "M" or not (history.dated or len(history) == 1):
            return None
        days, _ = _days(history.clock, spec.timezone)
        series = np.flatnonzero(days[history.ends - 1] - days[history.starts] >= _FEWEST_DAYS)
        if not len(series) or not (period := _period(days)):
            return None
        tried = shapes(period, place)
        years = _Years.of(days, int(history.ends.max()), period, tried)
        prior, sample = np.zeros((1, *years.design.shape[:2])), sample_of(series)
        levels = np.concatenate(list(years.levels(history, sample)))
        if len(series) >= _FEWEST_TO_POOL:
            prior = years.effects(quantile(np.moveaxis(levels, 0, -1), 0.5)[None], prior)
            if prior.any():  # the median of many shows even what is too slight to matter to any
                scores = _regress(levels, years.design, _weights(levels)).scores
                prior[0, np.median(scores, axis=0) < _SLIGHTEST] = 0
        if len(sample) < len(series):
            shown = years.effects(levels, prior).any(axis=(1, 2))
            series = series if shown.mean() > 1 - NEARLY_ALL else series[:0]
        if not len(series):
            return None
        parts = years.levels(history, series) if len(series) > 1 else [levels]
        effects = np.concatenate([years.effects(part, prior) for part in parts])
        kept, used = effects.any(axis=(1, 2)), np.flatnonzero(effects.any(axis=(0, 2)))
        if not kept.any():
            return None
        found = tuple(tried[at] for at in used)
        return cls(period, spec.timezone, found, history.ids[series[kept]], effects[kept][:, used])

    def prepare(self, history: Panel) -> Prepared:
        places = history.locate(self.ids)
        effects = self.effects[places] * (places >= 0)[:, None, None]
        if history.clock.dtype.kind != "M":
            return Prepared(history.values)

        def factors(stamps: NDArray[Any], ticks: Ints, series: Ints) -> Floats:
            by_day, day_of = _terms_of(stamps, self.timezone, self.period, self.shapes)
            logs, days = np.zeros(ticks.shape), day_of[ticks]
            for shape, term in np.argwhere(effects.any(axis=0)).tolist():
                logs += effects[series, shape, term] * by_day[shape][days, term]
            return np.exp(logs)

        def restore(forecast: Forecast, future: Future) -> Forecast:
            stamps, ticks = np.unique(future.stamps, return_inverse=True)
            coming = factors(stamps, ticks, np.arange(len(history))[:, None])
            return rescaled(forecast, coming, np.zeros(1))

        owners = np.repeat(np.arange(len(history)), history.lengths)
        values = history.values / factors(history.clock, ticks_of(history), owners)
        counts = effects.any(axis=2).sum(axis=0).tolist()
        notes = [Note(shape.name, count) for shape, count in zip(self.shapes, counts, strict=True)]
        return Prepared(values, restore, notes=notes)


_days = once_per_clock(local_days)


@once_per_clock
def _terms_of(
    stamps: NDArray[Any], timezone: str | None, period: int, of: tuple[Shape, ...]
) -> tuple[list[Floats], Ints]:
    """Those of each distinct day, and each stamp's place among the days."""
    days, places = np.unique(local_days(stamps, timezone)[0], return_inverse=True)
    return terms(days, period, of), places


def _period(days: Ints) -> int | None:
    spacing = quantile(1.0 * np.diff(days[-1000:]), 0.5)
    if spacing <= DAILY:
        return DAILY
    return next((one for one in (WEEKLY, MONTHLY, QUARTERLY) if abs(spacing / one - 1) < 0.1), None)


class _Years(NamedTuple):
    """The last years of a clock, as a table of years by times of year."""

    days: Ints  # [tick]
    first: int  # the tick of the first of `days`
    period: int
    slots: Ints  # [year, time of year], a place among the periods, or -1
    design: Floats  # [shape, term, year, time of year]
    names: Texts  # [shape]

    @classmethod
    def of(cls, days: Ints, stop: int, period: int, tried: tuple[Shape, ...]) -> _Years:
        first = int(np.searchsorted(days, days[stop - 1] - _DAYS_THAT_TEACH))
        days = stamped = days[first:stop]
        if period == DAILY:
            stamped = np.arange(days[0] - weekdays(days[0]), days[-1] - weekdays(days[-1]) + 7)
        found = terms(stamped, period, tried)
        design = np.zeros((len(found), max(one.shape[1] for one in found), len(stamped)))
        for at, one in enumerate(found):
            design[at, : one.shape[1]] = one.T
        if period == DAILY:
            weeks = design.reshape(*design.shape[:2], -1, 7)
            on_clock = np.isin(np.arange(7), weekdays(days))
            design, stamped = weeks[..., on_clock].mean(axis=3), stamped[::7]
        dates = stamped.astype("datetime64[D]")
        years = dates.astype("datetime64[Y]")
        if period > WEEKLY:
            times = (dates.astype("datetime64[M]") - years).astype(int) // round(period / MONTHLY)
        else:
            times = (dates - years).astype(int) // 7
        rows = (years - years[0]).astype(int)
        slots = np.full((rows[-1] + 1, times.max() + 1), -1)
        slots[rows, times] = np.arange(len(rows))
        design = _without_level(design, period)[..., slots]
        return cls(days, first, period, slots, design, np.array([shape.name for shape in tried]))

    def levels(self, history: Panel, series: Ints) -> Iterator[Floats]:
        """[series, year, time of year], the logarithms less their local level; some at a time."""
        count = max(CELLS_AT_ONCE // len(self.days), 1)
        for at in range(0, len(series), count):
            some = history.take(series[at : at + count])
            values = some.window(self.first - some.starts, len(self.days))
            if self.period == DAILY:
                values = self._by_day(values)
            logs = np.log(
                np.where((values > 0) & ~(values < 0).any(1, keepdims=True), values, np.nan)
            )
            if self.period == DAILY:
                weeks = logs.reshape(len(logs), -1, 7)
                logs = daily_means(weeks - daily_means(weeks.swapaxes(1, 2))[:, None])
            yield np.where(self.slots < 0, np.nan, _without_level(logs, self.period)[:, self.slots])

    def _by_day(self, values: Floats) -> Floats:
        """[series, day], over whole weeks. A day with a gap has none."""
        days, firsts, counts = np.unique(self.days, return_index=True, return_counts=True)
        places = days - days[0] + weekdays(days[0])
        daily = np.full((len(values), places[-1] // 7 * 7 + 7), np.nan)
        daily[:, places] = np.add.reduceat(values, firsts, axis=1) / counts
        return daily

    def effects(self, levels: Floats, prior: Floats) -> Floats:
        """[series, shape, term]. Each series departs from its panel's `prior` as far as it shows,
        and then takes the shapes of other names that stand out, the strongest first.
        """
        found = np.repeat(prior, len(levels), axis=0)
        left = levels - np.tensordot(prior[0], self.design, 2)
        every, taken = np.arange(len(levels)), prior[0].any(axis=1)
        for shape in np.flatnonzero(taken).tolist():
            found[:, shape] += self._absorb(left, every, shape)
        found[np.isnan(levels).all(axis=(1, 2))] = 0
        barred = np.tile(np.isin(self.names, self.names[taken]), (len(levels), 1))
        while len(every):
            scores = _regress(left[every], self.design, _weights(left[every])).scores
            scores[barred[every]] = 0
            every, best = every[shown := scores.max(axis=1) > _BAR], scores.argmax(axis=1)[shown]
            barred[every] |= self.names == self.names[best, None]
            for shape in set(best.tolist()):
                found[every[best == shape], shape] = self._absorb(left, every[best == shape], shape)
        return found

    def _absorb(self, left: Floats, rows: Ints, shape: int) -> Floats:
        """[row, term], the effects of one shape, which are also taken out of `left`."""
        design, own = self.design[[shape]], left[rows]
        effects = np.zeros((len(rows), design.shape[1]))
        for _ in range(_ROUNDS):
            fit = _regress(own, design, _weights(own - np.tensordot(effects, design[0], 1)))
            effects = fit.effects[:, 0]
        doubts = _DOUBT * fit.variances[:, 0] / (np.square(effects) + 1e-100)
        effects = effects / (1 + doubts**2) * (fit.scores > -np.inf)
        left[rows] -= np.tensordot(effects, design[0], 1)
        return np.asarray(effects)


class _EffectFit(NamedTuple):
    effects: Floats  # [series, shape, term]
    variances: Floats  # like `effects`
    scores: Floats  # [series, shape], normal ones; minus infinity with too little to go by


def _regress(levels: Floats, design: Floats, weights: Floats) -> _EffectFit:
    """Weighted least squares of each series on each shape, beside a term for each time of year.

    Over many years that term is a line, as seasons change.
    """
    years = np.arange(levels.shape[1])[:, None]
    roots, free = np.sqrt(weights), np.count_nonzero(weights, axis=(1, 2))
    y, x = (roots * np.nan_to_num(levels))[:, None, None], roots[:, None, None] * design
    centred = years - (weights * years).sum(1, keepdims=True) / (weights.sum(1)[:, None] + 1e-300)
    for term in (roots, roots * centred * ((weights > 0).sum(1, keepdims=True) >= _MANY_YEARS)):
        sizes = np.linalg.norm(term, axis=1, keepdims=True)
        unit, free = term / (sizes + 1e-300), free - np.count_nonzero(sizes, axis=(1, 2))
        for part in (x, y):
            part -= np.einsum("syt,shkyt->shkt", unit, part)[..., None, :] * unit[:, None, None]
    x, y = x.reshape(*x.shape[:3], -1), y.reshape(len(y), 1, -1, 1)
    inverse = np.linalg.inv(x @ x.swapaxes(2, 3) + 1e-9 * np.eye(design.shape[1]))
    shared = x @ y
    effects = inverse @ shared
    explained, total = (effects * shared).sum(axis=(2, 3)), np.square(y).sum(axis=(2, 3))
    count = np.maximum(design.any(axis=(2, 3)).sum(axis=1), 1)
    free = np.maximum(free[:, None] - count, 1)
    noise = np.maximum((total - explained) / free, _LEAST_NOISE**2)
    scores = chi_square_score(free * np.log1p(np.abs(explained) / free / noise), count)
    variances = np.diagonal(inverse, axis1=2, axis2=3) * noise[..., None]
    return _EffectFit(effects[..., 0], variances, np.where(free < _FEWEST_FREE, -np.inf, scores))


def _weights(levels: Floats) -> Floats:
    """Low in wild times, and for a period far from its like in other years."""
    misses = np.abs(levels - quantile(levels.swapaxes(1, 2), 0.5)[:, None]).reshape(len(levels), -1)
    usual = quantile(misses, 0.68)[:, None] + _LEAST_NOISE
    nearby = np.arange(misses.shape[1])[:, None] + np.arange(-_NEARBY, _NEARBY + 1)
    local = np.fmax(quantile(misses.take(nearby, axis=1, mode="clip"), 0.5), usual)
    weights = np.square(usual / local) / (1 + np.square(misses / (_FREAK * local)))
    return np.asarray(np.nan_to_num(weights)).reshape(levels.shape)


def _without_level(values: Floats, period: int) -> Floats:
    """Less their mean over the nearest months or weeks, along the last axis."""
    reach, time = 2 if period > WEEKLY else 4, np.arange(values.shape[-1])
    known = ~np.isnan(values)
    running = np.zeros((2, *values.shape[:-1], len(time) + 1))
    np.cumsum([np.where(known, values, 0), known], axis=-1, out=running[..., 1:])
    sums, counts = (
        running[..., np.minimum(time + reach + 1, len(time))]
        - running[..., np.maximum(time - reach, 0)]
    )
    return np.asarray(values - sums / np.maximum(counts, 1))
