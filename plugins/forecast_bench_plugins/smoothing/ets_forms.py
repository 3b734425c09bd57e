"""The forms of exponential smoothing, and the parameters that each one has."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from forecast_bench import Floats, InputError, Ints
from forecast_bench_plugins.smoothing import ets_kernels as k

_PATTERN = re.compile(r"([AMZ])(N|Ad|A|Z)([NAMZ])")
_CHOICES = (("A", "M"), ("N", "A", "Ad"), ("N", "A", "M"))
_CODES = {"N": k.NONE, "A": k.ADDITIVE, "Ad": k.ADDITIVE, "M": k.MULTIPLICATIVE}
LONG_SEASON = 24
_RANGES = {  # the first guess, the lower bound and the upper bound
    k.ALPHA: (0.3, 1e-4, 0.9999),
    k.LEVEL: (0.0, -np.inf, np.inf),
    k.BETA_SHARE: (0.1, 1e-4, 1.0),
    k.SLOPE: (0.0, -np.inf, np.inf),
    k.PHI: (0.95, 0.8, 0.98),
    k.GAMMA_SHARE: (0.1, 1e-4, 1.0),
    k.RHO: (0.3, 0.0, 0.995),
}


@dataclass(frozen=True, eq=False)
class Form:
    """One choice of error, trend and season, laid out for the kernels."""

    error: str
    trend: str
    seasonal: str
    autoregressive: bool
    codes: Ints
    free: Ints  # the places in a fit that the optimiser moves
    bounds: Floats  # [2, free]
    first_guess: Floats
    parameters: int  # the k of AIC

    @property
    def name(self) -> str:
        suffix = " with AR(1) errors" if self.autoregressive else ""
        return f"ETS({self.error},{self.trend},{self.seasonal}){suffix}"

    @property
    def multiplicative(self) -> bool:
        return "M" in (self.error, self.seasonal)

    @property
    def can_explode(self) -> bool:
        """Persistent errors feed the slope, and so bend a forecast ever further."""
        return self.multiplicative or self.autoregressive


@cache
def candidate_forms(pattern: str, season: int, autoregressive: bool) -> tuple[Form, ...]:
    """The forms that a pattern such as "ZZZ" or "MAdM" allows, simplest first."""
    match = _PATTERN.fullmatch(pattern)
    if match is None:
        raise InputError(
            "'form' must be an error (A, M), a trend (N, A, Ad) and a season (N, A, M), with Z "
            f"for any, such as 'MAdM' or 'ZZN', not {pattern!r}."
        )
    errors, trends, seasonals = (
        every if letter == "Z" else (letter,)
        for letter, every in zip(match.groups(), _CHOICES, strict=True)
    )
    return tuple(
        _form(error, trend, seasonal, season, autoregressive)
        for seasonal, trend, error in product(seasonals, trends, errors)
        if season > 1 or seasonal == "N"
        # Additive errors with a multiplicative season are unstable, so they have to be asked for.
        if (error, seasonal) != ("A", "M") or len(errors) == len(seasonals) == 1
    )


def _form(error: str, trend: str, seasonal: str, season: int, autoregressive: bool) -> Form:
    free = [k.ALPHA, k.LEVEL]
    free += [k.BETA_SHARE, k.SLOPE] * (trend != "N") + [k.PHI] * (trend == "Ad")
    free += [k.GAMMA_SHARE] * (seasonal != "N") + [k.RHO] * autoregressive
    states = 1 if seasonal == "N" else season
    ranges = np.array([_RANGES[place] for place in free]).T.copy()
    if autoregressive and states >= LONG_SEASON:
        # With a quick level too, the last hour's momentum would be carried on all day.
        ranges[:, 0] = np.minimum(ranges[:, 0], 1 / states)
    first_guess = np.zeros(k.FIRST_INDICES + states)
    first_guess[k.PHI] = 1.0
    first_guess[free] = ranges[0]
    return Form(
        error,
        trend,
        seasonal,
        autoregressive,
        codes=np.array([_CODES[error], _CODES[seasonal]], dtype=np.int64),
        free=np.array(free, dtype=np.int64),
        bounds=ranges[1:],
        first_guess=first_guess,
        parameters=len(free) + states,  # the seasonal states less one, and the variance
    )
