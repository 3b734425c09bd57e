"""Lets a model of one short season meet several seasons, or a long one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from forecast_bench import Floats
from forecast_bench_plugins.numerics.profile import (
    Profile,
    carried_season,
    fit_profiles,
    repeat_profiles,
)
from forecast_bench_plugins.smoothing.local import Normal, SeriesFit, Summary


def fit_with_profiles(
    y: Floats, seasons: tuple[int, ...], fit: Callable[[Floats, int], SeriesFit | None]
) -> SeriesFit | None:
    """`fit(values, season)` is given what the other seasons' profiles leave of the series."""
    season = carried_season(seasons)
    if not (profiles := fit_profiles(y, seasons, season)):
        return fit(y, season)
    rest = fit(y - repeat_profiles(profiles, 0, len(y)), season)
    return rest and _Profiled(rest, seasons, profiles)


@dataclass(frozen=True, eq=False)
class _Profiled:
    rest: SeriesFit
    seasons: tuple[int, ...]
    first_profiles: tuple[Profile, ...]  # each origin measures its own

    @property
    def summary(self) -> Summary:
        summary, profiles = self.rest.summary, self.first_profiles
        return summary._replace(
            form=" + ".join([summary.form, *map(str, profiles)]),
            parameters=summary.parameters + sum(profile.terms for profile in profiles),
        )

    def forecast(self, y: Floats, horizon: int) -> Normal | None:
        profiles = fit_profiles(y, self.seasons, carried_season(self.seasons))
        pattern = repeat_profiles(profiles, 0, len(y) + horizon)
        rest = self.rest.forecast(y - pattern[: len(y)], horizon)
        return rest and rest._replace(mean=rest.mean + pattern[len(y) :])
