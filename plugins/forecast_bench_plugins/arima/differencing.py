"""Choose how often to difference: by seasonal strength, then by the KPSS test."""

import math

import numpy as np

from forecast_bench import Floats

# The 5% point, and then far more: a needless second difference costs dearly at long horizons.
_KPSS_CRITICAL = (0.463, 1.0)
_WEAK_SEASON, _STRONG_SEASON = 0.2, 0.8
ROUNDING = 1e-12  # variation below this share of a series' size is rounding error


def difference(series: Floats, plain: int, seasonal: int, season: int) -> Floats:
    """Difference along the first axis."""
    for lag in [season] * seasonal + [1] * plain:
        series = series[lag:] - series[:-lag]
    return series


def seasonal_difference_weight(series: Floats, season: int) -> float:
    """From 0 for a weak season to 1 for a strong one. `series` is of about unit size, as below."""
    if len(series) < 2 * season + 2:
        return 0.0
    share = (seasonal_strength(series, season) - _WEAK_SEASON) / (_STRONG_SEASON - _WEAK_SEASON)
    return min(max(share, 0.0), 1.0)


def plain_differences(series: Floats, most: int) -> int:
    """Difference until the KPSS test no longer rejects stationarity."""
    for count, critical in enumerate(_KPSS_CRITICAL[:most]):
        if len(series) < 4 or kpss(series) < critical:
            return count
        series = series[1:] - series[:-1]
    return min(most, len(_KPSS_CRITICAL))


def kpss(series: Floats) -> float:
    """The KPSS statistic for level stationarity, with 3√n / 13 lags."""
    count = len(series)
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
