"""How far each special day departs from what is usual.

A day first becomes more or less like a day of rest, which gives it the right size on any weekday
and the right shape over its hours. What is left of its departure is a change of level. Each is
learnt for all holidays together, then for each role, then for each name, as far as it shows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecast_bench import Floats, Ints
from forecast_bench_plugins.shared.numerics.quantiles import quantile
from forecast_bench_plugins.steps.special_days.calendars import Calendar, Role, weekdays
from forecast_bench_plugins.steps.special_days.day_grid import Block, bounds_of_usual, usual

# How much of a holiday a day is taken to be, until its own past says more.
_SHARES = {
    Role.HOLIDAY: 1.0,
    Role.IN_LIEU: 0.8,
    Role.YEAR_END: 0.4,
    Role.MINOR: 0.3,
    Role.BRIDGE: 0.3,
    Role.MAKE_UP: 1.0,
}
_DOUBTS = (1.0, 1.0, 1.5)  # for each group of terms: an effect's square must pass so many variances
_DOUBT_IN_A_PANEL = 3.0  # times that, for a series to depart from its panel's effects
_FLUKE = 0.4  # of its square, added to the variance of an effect seen once on a day with no role
_LEAST_CONTRAST = 0.03  # with the day of rest, squared, at which its likeness is half believed
_LARGEST_SEEN_ONCE = 4.0
_LEAST_NOISE = 0.005**2
_MEDIAN_SQUARE = 0.455  # of a standard normal


class UsualDays(NamedTuple):
    """What ordinary days lead one to expect. Each is [series, day, time]."""

    usual: Floats
    rest: Floats  # what is usual on the nearest day of rest; for a make-up day, of work

    @classmethod
    def of(cls, block: Block, calendar: Calendar, at: Ints) -> UsualDays:
        """`at` are places in the block's days."""
        ordinary = block.values.copy()
        ordinary[:, calendar.within(block.days)] = np.nan
        to_rest = (calendar.contrasts(block.days[at]) - weekdays(block.days[at]) + 3) % 7 - 3
        needed, back = np.unique(np.append(at, at + to_rest), return_inverse=True)
        middle, rest = np.split(usual(ordinary, needed)[:, back], 2, axis=1)
        own = block.values[:, at].clip(*bounds_of_usual(ordinary, at))
        own = np.where(np.isnan(own), middle, own)
        # The day of rest moves with it, so that a trend is no contrast between the two.
        sums = [np.nansum(part, axis=2, keepdims=True) for part in (own, middle)]
        rest *= np.divide(sums[0], sums[1], out=np.ones_like(sums[0]), where=sums[1] > 0)
        return cls(own, np.where(np.isnan(rest), own, rest))


class Change(NamedTuple):
    restfulness: Floats  # from 0 to 1
    level: Floats  # a factor


@dataclass(frozen=True, eq=False)
class HolidayEffects:
    calendar: Calendar
    names: tuple[str, ...]
    restfulness: Floats  # [series, term], of `_terms`
    levels: Floats  # [series, term]
    noise: Floats  # [series], the relative variance of an ordinary day

    @classmethod
    def none(cls, calendar: Calendar, days: Ints) -> HolidayEffects:
        """For one series, with a term for each name within `days`."""
        names = tuple(sorted(set(calendar.labels(days[calendar.within(days)])[1])))
        zeros = np.zeros((1, 1 + Role.OTHER + len(names)))
        return cls(calendar, names, zeros, zeros, np.zeros(1))

    @classmethod
    def joined(cls, parts: Sequence[HolidayEffects]) -> HolidayEffects:
        arrays = zip(*((part.restfulness, part.levels, part.noise) for part in parts), strict=True)
        return cls(parts[0].calendar, parts[0].names, *map(np.concatenate, arrays))

    def refined(self, block: Block) -> HolidayEffects:
        """Those of each series of a block, starting from these, which are of one series."""
        at = self.calendar.within(block.days)
        terms = self._terms(*self.calendar.labels(block.days[at]))
        base, rest = UsualDays.of(block, self.calendar, np.arange(len(block.days)))
        towards_rest = _Slopes.of(block.values - base, rest - base, base, at)
        restfulness = towards_rest.shrunken(terms, self.restfulness, _LEAST_CONTRAST)
        shares = (restfulness @ np.hstack(terms).T).clip(0, 1)
        blend = base.copy()
        blend[:, at] += shares[..., None] * (rest - base)[:, at]
        in_level = _Slopes.of(block.values - blend, blend, base, at)
        levels = in_level.shrunken(_of_levels(terms), self.levels, 0.0)
        return HolidayEffects(self.calendar, self.names, restfulness, levels, in_level.noise[:, 0])

    def on(self, series: Ints, days: Ints) -> Change:
        """[series, day], for special `days`."""
        return self._change(series, self._terms(*self.calendar.labels(days)))

    def typical(self, series: Ints) -> Change:
        """[series, 1], for a holiday of which nothing more is known."""
        return self._change(series, self._terms([Role.HOLIDAY], [""]))

    def _change(self, series: Ints, groups: tuple[Floats, Floats, Floats]) -> Change:
        restfulness = self.restfulness[series] @ np.hstack(groups).T
        level = 1 + self.levels[series] @ np.hstack(_of_levels(groups)).T
        return Change(restfulness.clip(0, 1), level.clip(0))

    def _terms(self, roles: list[Role], names: list[str]) -> tuple[Floats, Floats, Floats]:
        """[day, term] for all holidays, for the roles and for the names."""
        shares = np.array([_SHARES.get(role, 0.0) for role in Role])
        places = {name: place for place, name in enumerate(self.names)}
        named = [places.get(name, -1) for name in names]
        by_name = np.eye(len(places) + 1, len(places))[named]
        return shares[roles, None], np.eye(len(Role), Role.OTHER)[roles], by_name


def _of_levels(terms: tuple[Floats, Floats, Floats]) -> tuple[Floats, Floats, Floats]:
    """A make-up day swaps its kind as holidays do, but has none of their change of level."""
    shares, roles, names = terms
    return shares * (1 - roles[:, [Role.MAKE_UP]]), roles, names


@dataclass(frozen=True, eq=False)
class _Slopes:
    """Each special day's regression of its departure on one shape."""

    slopes: Floats  # [series, special day]
    weights: Floats  # [series, special day], the squared size of the shape over that of the day
    noise: Floats  # [series, 1], the variance of a slope of weight 1

    @classmethod
    def of(cls, departures: Floats, shape: Floats, base: Floats, special: Ints) -> _Slopes:
        shape = np.where(np.isnan(departures), np.nan, shape)
        sizes = np.nansum(np.square(shape), axis=2)
        # With its week's, so that a day that is low by chance does not count in full.
        own = np.nansum(np.square(base), axis=2)
        week = np.repeat(own.reshape(len(own), -1, 7).mean(axis=2), 7, axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            slopes = np.nansum(departures * shape, axis=2) / sizes
            weights = 2 * sizes / (own + week)
            weights[~np.isfinite(weights) | (weights < 1e-12)] = 0  # or rounding would count
        squares = np.square(slopes) * np.where(weights > 0, weights, np.nan)
        squares[:, special] = np.nan
        noise = np.nan_to_num(quantile(squares, 0.5))[:, None] / _MEDIAN_SQUARE + _LEAST_NOISE
        return cls(np.nan_to_num(slopes[:, special]), weights[:, special], noise)

    def shrunken(self, terms: tuple[Floats, Floats, Floats], start: Floats, prior: float) -> Floats:
        """[series, term]. Each group of terms takes what those before it have left."""
        left, found = self._without_freaks(self.slopes - start @ np.hstack(terms).T, terms[2]), []
        noise = self.noise * (_DOUBT_IN_A_PANEL if start.any() else 1)
        roleless = self.weights * (1 - terms[1].sum(axis=1))
        for group, doubt in zip(terms, _DOUBTS, strict=True):
            squares = np.square(group)
            total = np.maximum(self.weights @ squares, 1e-50)
            means = (self.weights * left) @ group / total
            # Days that disagree show more noise than the ordinary ones, as when one is a freak.
            scatter = np.square(self.weights * (left - means @ group.T)) @ squares
            variance = noise / total + scatter / np.square(total)
            share_of_one = np.square(self.weights) @ squares / np.square(total)
            fluke = _FLUKE * np.square(share_of_one) * (roleless @ group > total / 2)
            kept = 1 - doubt * (variance / (np.square(means) + 1e-100) + fluke)
            found.append(means * np.maximum(kept, 0) * total / (total + prior))
            left = left - found[-1] @ group.T
        return np.asarray(start + np.hstack(found))

    def _without_freaks(self, slopes: Floats, names: Floats) -> Floats:
        """Each within reach of those of the same day in other years, if there are any."""
        sizes = self.weights * np.abs(slopes)
        others, weights = (part @ names @ names.T - part for part in (sizes, self.weights))
        bounds = np.where(
            weights > 1e-6, 0.5 + 3 * others / np.maximum(weights, 1e-6), _LARGEST_SEEN_ONCE
        )
        return np.clip(slopes, -bounds, bounds)
