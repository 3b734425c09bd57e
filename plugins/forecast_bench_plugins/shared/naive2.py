"""The M4 competition's Naive2, which is both a baseline and the yardstick of OWA."""

import numpy as np

from forecast_bench import Floats, Forecast, Panel, Spec, seasonal_naive

FEWEST_SEASONS = 3
CRITICAL_VALUE = 1.645  # the competition tested for a season at the 90% level


def naive2(history: Panel, spec: Spec) -> Forecast:
    """The naive forecast of the seasonally adjusted series, with the season put back."""
    season, filled = spec.season, history.filled(spec.season)
    indices = np.array([_indices(filled.series(row), season) for row in range(len(history))])
    rows = np.repeat(np.arange(len(history)), history.lengths)
    adjusted = history.with_values(history.values / indices[rows, history.positions % season])
    level = seasonal_naive(adjusted, spec, 1)
    slots = (history.lengths[:, None] + np.arange(spec.horizon)) % season
    ahead = np.take_along_axis(indices, slots, axis=1)
    assert level.quantiles is not None
    return Forecast(level.mean * ahead, level.quantiles * ahead[..., None])


def _indices(y: Floats, season: int) -> Floats:
    """[season], of the classical multiplicative decomposition; ones where that does not apply."""
    if (
        season == 1
        or len(y) < FEWEST_SEASONS * season
        or y.min() < 0
        or not _is_seasonal(y, season)
    ):
        return np.ones(season)
    weights = np.ones(season) if season % 2 else np.convolve(np.ones(season), [0.5, 0.5])
    trend = np.convolve(y, weights / season, "valid")
    places = season // 2 + np.flatnonzero(trend)
    slots = places % season
    sums = np.bincount(slots, y[places] / trend[trend != 0], season)
    if not sums.all():  # a slot that is always zero cannot be divided out
        return np.ones(season)
    indices = sums / np.bincount(slots)
    return np.asarray(indices / indices.mean())


def _is_seasonal(y: Floats, season: int) -> bool:
    """Whether the autocorrelation a season back passes Bartlett's limit."""
    if not (size := np.ptp(y)):
        return False
    centred = (y - y.mean()) / size
    products = np.correlate(np.pad(centred, (0, season)), centred)
    correlations = products[1:] / products[0]
    variance = (1 + 2 * np.square(correlations[:-1]).sum()) / len(y)
    return bool(abs(correlations[-1]) > CRITICAL_VALUE * np.sqrt(variance))
