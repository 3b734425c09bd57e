"""Choose how often to difference: by seasonal strength, then by the KPSS test."""

import math

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.arima.orders import Space

ROUNDING = 1e-12  # variation below this share of a series' size is rounding error

# The test's 5% point, and then far more: a needless second difference costs dearly.
_KPSS_CRITICAL = (0.463, 2.0)
# Across these ranges of evidence, an average moves from not differencing to differencing.
_DOUBTFUL_STRENGTH = (0.1, 0.9)
_DOUBTFUL_KPSS = (0.2, 1.5)  # after a seasonal difference
_LEAST_SHARE = 0.15


def difference(series: Floats, plain: int, seasonal: int, season: int) -> Floats:
    """Difference along the first axis."""
    for lag in [season] * seasonal + [1] * plain:
        series = series[lag:] - series[:-lag]
    return series


def can_difference(length: int, season: int) -> bool:
    """Whether a series is long enough for the strength of its season to be measured."""
    return season > 1 and length >= 2 * season + 2


def differencings(series: Floats, space: Space, hedged: bool) -> list[tuple[float, Space]]:
    """Parts of a space with d and D settled, and their shares, the largest first.

    `series` is of about unit size. Unless `hedged`, there is one part.
    """
    least, most = space.least, space.most
    seasonal = {least.D: 1.0}
    if least.D < most.D:
        seasonal = _split(seasonal_strength(series, most.season), _DOUBTFUL_STRENGTH, hedged)
    parts = [
        (share * rest, Space(least._replace(d=d, D=D), most._replace(d=d, D=D), space.constant))
        for D, share in seasonal.items()
        for d, rest in _plain_differences(series, D, space, hedged).items()
    ]
    return sorted(parts, key=lambda part: -part[0])


def _split(evidence: float, doubtful: tuple[float, float], hedged: bool) -> dict[int, float]:
    """The shares of one difference and of none."""
    share = (evidence - doubtful[0]) / (doubtful[1] - doubtful[0])
    if hedged and _LEAST_SHARE < share < 1 - _LEAST_SHARE:
        return {1: share, 0: 1 - share}
    return {int(share > 0.5): 1.0}


def _plain_differences(series: Floats, D: int, space: Space, hedged: bool) -> dict[int, float]:
    """Difference until KPSS no longer rejects stationarity, and at most twice in all."""
    most = min(space.most.d, 2 - D)
    if space.least.d >= most:
        return {space.least.d: 1.0}
    if len(series) > 3 and np.ptp(series) < ROUNDING:
        return {1: 1.0}  # a random walk fits as well as a mean, and follows a later change
    series = difference(series, 0, D, space.most.season)
    if D and hedged:
        return _split(kpss(series), _DOUBTFUL_KPSS, hedged)
    for d in range(most):
        if kpss(difference(series, d, 0, 1)) < _KPSS_CRITICAL[d]:
            return {d: 1.0}
    return {most: 1.0}


def kpss(series: Floats) -> float:
    """The KPSS statistic for level stationarity, with 3√n / 13 lags."""
    if (count := len(series)) < 4:
        return 0.0
    centred = series - series.sum() / count
    lags = int(3 * math.sqrt(count) / 13)
    variance = centred @ centred
    if variance < count * ROUNDING**2:
        return 0.0
    for lag in range(1, lags + 1):
        variance += 2 * (1 - lag / (lags + 1)) * (centred[lag:] @ centred[:-lag])
    sums = centred.cumsum()
    return float(sums @ sums / (count * variance))


def seasonal_strength(series: Floats, season: int) -> float:
    """The adjusted R² of a fixed seasonal pattern, on the series less its moving average."""
    weights = np.full(season + 1 - season % 2, 1 / season)
    if season % 2 == 0:
        weights[0] = weights[-1] = 0.5 / season
    trend = np.convolve(series, weights, "valid")
    rest = series[season // 2 :][: len(trend)] - trend
    rest -= rest.sum() / len(rest)
    total = rest @ rest
    if total < len(rest) * ROUNDING**2:
        return 0.0
    phases = np.arange(len(rest)) % season
    explained = (np.bincount(phases, rest) ** 2 / np.bincount(phases)).sum() / total
    return float(1 - (1 - explained) * (len(rest) - 1) / (len(rest) - season))
