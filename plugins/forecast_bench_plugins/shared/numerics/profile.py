"""Seasons that a model does not carry itself: repeating profiles of shrunken Fourier terms."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forecast_bench import Floats

_LONGEST_CARRIED = 48
_LEAST_CYCLES = 1.25  # telling a pattern from noise needs part of the cycle to be seen twice
_TRUST_IN_ONE_CYCLE = 0.6
_MOST_CYCLES = 6
_CLEARLY_NEARER = 0.8
_NEIGHBOURS = 7  # harmonics over which the noise is averaged
_SHRINK = 1.5  # 1 would be unbiased, but lets through too many harmonics that are noise


class Profile(NamedTuple):
    values: Floats  # [phase], counted from the series' first value; their mean is zero
    terms: int  # sines and cosines
    leverage: float  # the share of each value's noise that went into it

    def __str__(self) -> str:
        return f"Fourier[{len(self.values)}]"


def repeats(series: Floats, season: int) -> bool:
    """Whether values are clearly nearer to those a cycle before than half a cycle before."""
    if len(series) < 3 * season:
        return False
    whole, half = (np.abs(series[lag:] - series[:-lag]).mean() for lag in (season, season // 2))
    return bool(whole < _CLEARLY_NEARER * half)


def own_seasons(series: Floats, seasons: tuple[int, ...]) -> tuple[int, ...]:
    """Those of the panel. If its main one is 1, the others are only for series that show them."""
    if seasons[0] > 1:
        return seasons
    return tuple(one for one in seasons if one > 1 and repeats(series, one)) or (1,)


def carried_season(seasons: Sequence[int]) -> int:
    """The first season that is short enough for a state or a lag at each phase, or 1."""
    return next((season for season in seasons if 1 < season <= _LONGEST_CARRIED), 1)


def fit_profiles(series: Floats, seasons: Sequence[int], covered: int) -> tuple[Profile, ...]:
    """One profile for each season seen often enough, leaving the season `covered` alone."""
    profiles: list[Profile] = []
    for season in sorted(seasons, reverse=True):
        # A lone cycle is used only as the main season, which the user or the panel vouches for.
        shortest = season if season == seasons[0] else _LEAST_CYCLES * season + 3
        if covered % season and len(series) >= shortest:
            first = max(len(series) - _MOST_CYCLES * season - 1, 0)
            rest = series[first:] - repeat_profiles(profiles, first, len(series))
            found = _fit_profile(rest, season, [s for s in seasons if s < season])
            if found.terms:
                profiles.append(found._replace(values=np.roll(found.values, first)))
    return tuple(profiles)


def repeat_profiles(profiles: Sequence[Profile], start: int, stop: int) -> Floats:
    """The sum of the profiles over a range of a series' positions."""
    positions, total = np.arange(start, stop), np.zeros(stop - start)
    for profile in profiles:
        total += profile.values[positions % len(profile.values)]
    return total


def widening(profiles: Sequence[Profile]) -> float:
    """Of a deviation: noise that a profile took from the history comes back as error."""
    return math.prod(math.sqrt((1 + one.leverage) / (1 - one.leverage)) for one in profiles)


def _fit_profile(series: Floats, season: int, shorter: Sequence[int]) -> Profile:
    """Average the differences by phase, where a trend or a shift in level does little harm.

    Each harmonic is then shrunk by the share of its power that is noise, and a weak one dropped.
    """
    size = np.abs(series).max() or 1.0
    changes = np.diff(series / size)
    for other in shorter:  # over a few cycles they would pass for part of this season
        phases = np.arange(len(changes)) % other
        changes -= (np.bincount(phases, changes) / np.bincount(phases))[phases]
    steps = np.full((-(-len(series) // season), season), np.nan)  # [cycle, phase]
    steps.flat[1 : len(series)] = changes
    if len(series) == season:  # with nothing to say otherwise, there is no trend
        steps[0, 0] = -changes.sum()
    counts = np.isfinite(steps).sum(axis=0)
    pattern = np.nansum(steps, axis=0) / counts
    harmonics = np.fft.rfft(pattern)
    power = np.maximum(np.abs(harmonics) ** 2, 1e-100)
    if len(series) > _LEAST_CYCLES * season + 2:
        spectra = np.abs(np.fft.rfft(np.nan_to_num(steps - pattern))) ** 2  # [cycle, harmonic]
        noise = _smooth(spectra.sum(axis=0)) / (counts.sum() - season) * (1 / counts).sum()
        kept = np.maximum(1 - _SHRINK * (noise + 1e-24) / power, 0.0)
    else:
        kept = _TRUST_IN_ONE_CYCLE * (power > 1e-24)
    kept[0] = 0.0  # the drift
    values = np.fft.irfft(harmonics * kept, season).cumsum() * size
    terms = min(2 * int(np.count_nonzero(kept)), season - 1)
    return Profile(values - values.mean(), terms, float(kept[1:].mean() * season / len(series)))


def _smooth(power: Floats) -> Floats:
    padded = np.pad(power, _NEIGHBOURS // 2, mode="reflect")
    return np.convolve(padded, np.full(_NEIGHBOURS, 1 / _NEIGHBOURS), "valid")
