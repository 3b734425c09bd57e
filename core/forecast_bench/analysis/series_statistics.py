"""What one series is made of, and whether its past says anything about its future."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from statsmodels.nonparametric.smoothers_lowess import lowess
from statsmodels.tsa.seasonal import STL
from statsmodels.tsa.stattools import adfuller, kpss

from forecast_bench.analysis.seasons import LEAST_STRENGTH, SHORTEST_SEARCHED, SIGNIFICANCE
from forecast_bench.analysis.spectrum import (
    phase_means,
    prepared,
    season_evidence,
    strongest_cycle,
)
from forecast_bench.arrays import Floats

Kind = Literal["pattern", "drift", "random walk", "noise", "constant", "too short"]

SHORTEST = 12  # values
MOST_VALUES = 8000  # the latest of one series, unless its season needs more
LEAST_GAIN = 0.05  # of the squared error, for a pattern to be worth a model
BIC_MARGIN = 2.0  # below it, evidence is "not worth more than a bare mention"
MOST_LAGS = 12
TREND_SHARE = 0.3  # of a series with no season, that each point of its trend is smoothed over
LONGEST_STL = 2000  # its time grows with the square of the period
CYCLE_SIGNIFICANCE = 0.002
NO_VARIATION = 1e-18  # a variance that is only rounding error, for values scaled to about 1


@dataclass(frozen=True, eq=False)
class Parts:
    """A series as a sum."""

    trend: Floats
    seasonal: dict[int, Floats]  # by period
    remainder: Floats

    def strength(self, part: Floats) -> float:
        """From 0 to 1: the share of the variance of part and remainder that the part takes."""
        together = float(np.var(part + self.remainder))
        left = float(np.var(self.remainder))
        return max(0.0, 1 - left / together) if together > NO_VARIATION else 0.0


@dataclass(frozen=True)
class Traits:
    kind: Kind
    gain: float  # the share of one-step squared error removed, against mean or last value
    trend_strength: float
    seasonal_strength: dict[int, float]  # by period
    cycle: float | None  # the length in steps of a swing that is no season
    kpss_p: float  # small if it is not stationary
    adf_p: float  # small if it is stationary


def traits(values: Floats, seasons: Sequence[int]) -> Traits | Kind:
    """Only the kind, for a series with nothing to measure."""
    seen = values[~np.isnan(values)]
    if len(seen) < SHORTEST:
        return "too short"
    if np.ptp(seen) == 0:
        return "constant"
    values = prepared(values)
    parts = decompose(values, seasons)
    adjusted = parts.trend + parts.remainder
    cycle = _cycle(adjusted, seasons)
    # Bridged gaps would pass for a pattern.
    kind, gain = _one_step_evidence(prepared(seen), ())
    if borne_out := [period for period in parts.seasonal if _shows(values, period)]:
        kind, gain = "pattern", _one_step_evidence(values, borne_out)[1]
    return Traits(
        "pattern" if cycle else kind,
        gain,
        parts.strength(parts.trend),
        {period: parts.strength(part) for period, part in parts.seasonal.items()},
        cycle,
        *_stationarity(adjusted[-MOST_VALUES:]),
    )


def decompose(values: Floats, seasons: Sequence[int]) -> Parts:
    """STL for each season that occurs twice, shortest first; with none, a LOWESS trend."""
    rest, seasonal, trend = values, {}, None
    for period in sorted(one for one in seasons if 1 < one <= len(values) // 2):
        seasonal[period], trend = _season_and_trend(rest, period)
        rest = rest - seasonal[period]
    if trend is None:
        trend = _smooth(values, max(TREND_SHARE * len(values), SHORTEST))
    return Parts(trend, seasonal, rest - trend)


def _season_and_trend(values: Floats, period: int) -> tuple[Floats, Floats]:
    if period > LONGEST_STL:
        season = phase_means(values - _smooth(values, 3 * period), period)
        return season, _smooth(values - season, 1.5 * period)
    jump = math.ceil(period / 10)
    fit = STL(
        values, period, seasonal=13, seasonal_deg=0, trend_jump=jump, low_pass_jump=jump
    ).fit()
    return fit.seasonal, fit.trend


def _smooth(values: Floats, width: float) -> Floats:
    steps, share = np.arange(len(values), dtype=np.float64), min(1.0, width / len(values))
    smooth: Floats = lowess(values, steps, share, it=0, delta=width / 30, return_sorted=False)
    return smooth


def _shows(values: Floats, period: int) -> bool:
    log_p, strength = season_evidence(values, period)
    return log_p < math.log(SIGNIFICANCE) and strength >= LEAST_STRENGTH


def _cycle(adjusted: Floats, seasons: Sequence[int]) -> float | None:
    if len(adjusted) < SHORTEST_SEARCHED:
        return None
    period, log_p = strongest_cycle(adjusted)
    # What is left of a season lies at or near one of its harmonics.
    is_seasonal = any(period < 1.15 * season for season in seasons)
    return period if log_p < math.log(CYCLE_SIGNIFICANCE) and not is_seasonal else None


def _one_step_evidence(values: Floats, seasons: Sequence[int]) -> tuple[Kind, float]:
    """Which small regression predicts the next value best by BIC, and what it gains."""
    lags = min(MOST_LAGS, max(len(values) // 8, 2))
    seasons = [period for period in seasons if 2 * period + lags < len(values)]
    first = max([lags, *(period + 1 for period in seasons)])
    target, count = values[first:], len(values) - first

    def lagged(lag: int) -> Floats:
        return values[first - lag : -lag]

    def error(columns: list[Floats], response: Floats = target) -> tuple[float, int]:
        design = np.column_stack([np.ones(count), *columns])
        left = response - design @ np.linalg.lstsq(design, response)[0]
        return max(float(left @ left) / count, NO_VARIATION), design.shape[1]

    def bic(fit: tuple[float, int]) -> float:
        return count * math.log(fit[0]) + fit[1] * math.log(count)

    recent, changes = [lagged(lag) for lag in range(1, lags + 1)], target - lagged(1)
    seasonal = [lagged(period + extra) for period in seasons for extra in (0, 1)]
    level, line = np.mean(recent, axis=0), np.linspace(0, 1, count)
    choices = [
        [line],
        [level],
        [recent[0], level],
        *(recent[:order] for order in range(1, lags + 1)),
    ]
    plain: dict[Kind, tuple[float, int]] = {
        "noise": error([]),
        "random walk": (max(float(np.mean(changes**2)), NO_VARIATION), 0),
    }
    rich = min((error([*columns, *seasonal]) for columns in choices), key=bic)
    rivals: dict[Kind, tuple[float, int]] = {"drift": error([], changes), "pattern": rich}

    kind = min(plain, key=lambda one: plain[one][0])
    simplest = best = plain[kind]
    for rival, fit in rivals.items():
        if bic(fit) + BIC_MARGIN < bic(best) and fit[0] < (1 - LEAST_GAIN) * best[0]:
            kind, best = rival, fit
    unbiased = best[0] * (count - simplest[1]) / max(count - best[1], 1)
    return kind, max(0.0, 1 - unbiased / simplest[0])


def _stationarity(values: Floats) -> tuple[float, float]:
    if np.var(values) < NO_VARIATION:  # nothing but the season
        return 0.1, 0.0
    lags = int((len(values) - 1) ** (1 / 3))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # KPSS warns whenever p lies outside 0.01 to 0.1
        return (
            float(kpss(values, nlags="legacy" if len(values) > 50 else lags)[1]),
            float(adfuller(values, maxlag=lags, autolag="BIC")[1]),
        )
