"""Lets a model of one short season meet several seasons, a long one, or one seen few times."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.numerics.logarithms import suits_factors, suits_logarithms
from forecast_bench_plugins.shared.numerics.profile import (
    Profile,
    carried_season,
    fit_profiles,
    repeat_profiles,
    widening,
)
from forecast_bench_plugins.smoothing.local import FormSummary, Normal, SeriesFit

# With fewer values than so many cycles and so many more, a model would reject its own season.
_CYCLES_TO_CARRY, _MORE_TO_CARRY = 3, 10


def fit_with_profiles(
    y: Floats, seasons: tuple[int, ...], fit: Callable[[Floats, int], SeriesFit | None]
) -> SeriesFit | None:
    """`fit(values, season)` is given what the other seasons' profiles leave of the series."""
    season = carried_season(seasons)
    carried = season if len(y) >= _CYCLES_TO_CARRY * season + _MORE_TO_CARRY else 1
    if all(carried % other == 0 for other in seasons):
        return fit(y, season)
    options = [_Pattern.measure(y, seasons, carried, None)]
    if suits_logarithms(y):
        logged = _Pattern.measure(y, seasons, carried, y.min() / 2)
        options += [logged] * suits_factors(y, logged.parts(0, len(y))[0])
    pattern = min(options, key=lambda one: one.roughness(y))
    if not pattern.profiles:
        return fit(y, season)
    rest = fit(pattern.removed(y), carried)
    return rest and _Profiled(rest, pattern, float(np.log(pattern.parts(0, len(y))[0]).sum()))


@dataclass(frozen=True, eq=False)
class _Pattern:
    seasons: tuple[int, ...]
    carried: int
    floor: float | None  # if the profiles are of logarithms, what later zeros are raised to
    profiles: tuple[Profile, ...]

    @classmethod
    def measure(
        cls, y: Floats, seasons: tuple[int, ...], carried: int, floor: float | None
    ) -> _Pattern:
        scaled = y if floor is None else np.log(np.maximum(y, floor))
        return cls(seasons, carried, floor, fit_profiles(scaled, seasons, carried))

    def parts(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """The factors and the terms over a range of positions."""
        pattern = repeat_profiles(self.profiles, start, stop)
        if self.floor is None:
            return np.ones_like(pattern), pattern
        return np.exp(pattern), np.zeros_like(pattern)

    def removed(self, y: Floats) -> Floats:
        factors, terms = self.parts(0, len(y))
        return (y - terms) / factors

    def roughness(self, y: Floats) -> float:
        """The errors of a forecast that repeats what is left, with the pattern put back."""
        rest, lag = self.removed(y), self.carried
        errors = np.abs(rest[lag:] - rest[:-lag]) * self.parts(lag, len(y))[0]
        return float(errors.sum())


@dataclass(frozen=True, eq=False)
class _Profiled:
    rest: SeriesFit
    first: _Pattern  # each origin measures its own
    jacobian: float

    @property
    def summary(self) -> FormSummary:
        summary, profiles = self.rest.summary, self.first.profiles
        return summary._replace(
            form=(" + " if self.first.floor is None else " × ").join(
                [summary.form, *map(str, profiles)]
            ),
            log_likelihood=summary.log_likelihood - self.jacobian,
            parameters=summary.parameters + sum(profile.terms for profile in profiles),
        )

    def forecast(self, y: Floats, horizon: int) -> Normal | None:
        pattern = _Pattern.measure(y, self.first.seasons, self.first.carried, self.first.floor)
        rest = self.rest.forecast(pattern.removed(y), horizon)
        factors, terms = pattern.parts(len(y), len(y) + horizon)
        wider = factors * widening(pattern.profiles)
        return rest and Normal(rest.mean * factors + terms, rest.deviation * wider)
