"""A whole distribution from the quantiles that every forecast has."""

from collections.abc import Sequence
from functools import cache
from statistics import NormalDist

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.errors import InputError
from forecast_bench.model import LEVELS, Forecast

LOWEST_LEVEL, HIGHEST_LEVEL = 0.001, 0.999
# The shape of a generalised Pareto tail. Forecast errors have heavier tails than a normal's.
TAIL_SHAPE = 0.25
_RESOLUTION = 10_000  # of the levels that are drawn
_normal_scores = np.vectorize(NormalDist().inv_cdf, otypes=[np.float64])


def checked_levels(levels: float | str | Sequence[float] | None) -> tuple[float, ...]:
    """In ascending order. Text may list them with commas."""
    if levels is None:
        return LEVELS
    try:
        given = np.ravel(levels.split(",") if isinstance(levels, str) else levels).astype(float)
    except (ValueError, TypeError):
        given = np.empty(0)
    if not (len(given) and np.all((given >= LOWEST_LEVEL) & (given <= HIGHEST_LEVEL))):
        raise InputError(
            f"--quantiles takes levels from {LOWEST_LEVEL} to {HIGHEST_LEVEL}, as in 0.05,0.98; "
            f"not {levels!r}."
        )
    return tuple(np.unique(given.round(12)).tolist())


def quantiles_at(forecast: Forecast, levels: Sequence[float]) -> Floats:
    """[..., horizon, level], within the forecast's bounds."""
    assert forecast.quantiles is not None
    below, share = _between_levels(np.array(levels))
    low, high = forecast.quantiles[..., below], forecast.quantiles[..., below + 1]
    found = np.where(share == 1, high, low + share * (high - low))
    return np.asarray(Forecast(forecast.mean, found).within(forecast.bounds).quantiles)


def drawn(forecast: Forecast, levels: Floats) -> Floats:
    """[series, path, step], the quantiles at `levels` of that shape."""
    assert forecast.quantiles is not None
    fine = np.rint(levels.swapaxes(1, 2) * _RESOLUTION).astype(np.int64)
    places, shares = _fine_levels()
    below, share = places[fine], shares[fine]
    low, high = (np.take_along_axis(forecast.quantiles, at, axis=2) for at in (below, below + 1))
    found = Forecast(forecast.mean, low + share * (high - low)).within(forecast.bounds)
    return np.asarray(found.quantiles).swapaxes(1, 2)


def variance(forecast: Forecast) -> Floats:
    """[..., horizon], about the mean, with each quantile standing for the levels nearest to it."""
    assert forecast.quantiles is not None
    shares = np.diff([0, *np.convolve(LEVELS, [0.5, 0.5], "valid"), 1])
    return np.asarray(np.square(forecast.quantiles - forecast.mean[..., None]) @ shares)


@cache
def _fine_levels() -> tuple[Ints, Floats]:
    return _between_levels(
        (np.arange(_RESOLUTION + 1) / _RESOLUTION).clip(LOWEST_LEVEL, HIGHEST_LEVEL)
    )


def _between_levels(wanted: Floats) -> tuple[Ints, Floats]:
    """For each level, the place in `LEVELS` of a pair of quantiles, and how far it lies from the
    first to the second: below 0 or above 1 in the tails. Between them it follows a normal curve.
    """
    known = _normal_scores(LEVELS)
    below = (np.searchsorted(LEVELS, wanted, side="right") - 1).clip(0, len(LEVELS) - 2)
    share = (_normal_scores(wanted) - known[below]) / (known[below + 1] - known[below])
    tail = np.minimum(wanted, 1 - wanted)
    beyond = ((LEVELS[0] / tail) ** TAIL_SHAPE - 1) / (1 - (LEVELS[0] / LEVELS[1]) ** TAIL_SHAPE)
    return below, np.select([wanted < LEVELS[0], wanted > LEVELS[-1]], [-beyond, 1 + beyond], share)
