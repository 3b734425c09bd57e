"""Sample paths and running totals: the calibrated quantiles, tied together by a copula."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from forecast_bench.arrays import Floats
from forecast_bench.backtest import Backtest
from forecast_bench.distribution import drawn, quantiles_at
from forecast_bench.forecasting.data import ForecastData
from forecast_bench.forecasting.dependence import (
    KINDS,
    StepDependence,
    in_kinds,
    level_loadings,
    series_loadings,
)
from forecast_bench.model import Forecast

PATHS_FOR_TOTALS = 2_000
_CELLS_AT_ONCE = 1_000_000


def sample_paths(
    forecast: Forecast, validation: Backtest, data: ForecastData, count: int, seed: int
) -> Iterator[Floats]:
    """[series, path, step], some paths at a time. Those of a hierarchy add up."""
    steps = _step_dependence(validation, data)
    if not (hierarchy := data.hierarchy):
        yield from _paths(forecast, steps, series_loadings(validation, data.panel), count, seed)
        return
    bottom = np.arange(len(hierarchy))[hierarchy.bottom]
    loadings, steps = level_loadings(hierarchy, forecast), StepDependence(steps.shares[bottom])
    for paths in _paths(forecast.take(bottom), steps, loadings, count, seed):
        yield (hierarchy.summing @ paths.reshape(len(paths), -1)).reshape(-1, *paths.shape[1:])


def _step_dependence(validation: Backtest, data: ForecastData) -> StepDependence:
    groups = data.hierarchy.levels if data.hierarchy else np.zeros(len(data.panel), np.int64)
    return StepDependence.fit(validation, data.panel, groups)


def _paths(
    forecast: Forecast, steps: StepDependence, loadings: Any, count: int, seed: int
) -> Iterator[Floats]:
    """`loadings` is [series, factor], dense or sparse."""
    series, horizon = forecast.mean.shape
    random, factors = np.random.default_rng(seed), loadings.shape[1]
    own = np.sqrt((1 - np.asarray((loadings * loadings).sum(axis=1))).clip(0))[:, None]
    size = max(_CELLS_AT_ONCE // (series * horizon), 1)
    for done in range(0, count, size):
        shape = (KINDS, min(size, count - done), horizon)
        noise = loadings @ random.standard_normal((factors, int(np.prod(shape))))
        noise += own * random.standard_normal(noise.shape)
        sources = in_kinds(np.moveaxis(noise.reshape(series, *shape), 1, 0))
        yield drawn(forecast, ndtr(steps.mixed(slice(None), sources)))


def running_totals(
    forecast: Forecast,
    validation: Backtest,
    data: ForecastData,
    wanted: range,
    levels: tuple[float, ...],
    seed: int,
) -> Floats:
    """[series, wanted step, level]. Nothing is summed across series, so they share draws."""
    series, horizon = forecast.mean.shape
    steps = _step_dependence(validation, data)
    # Each step's draws cover its distribution evenly, so that few paths give steady quantiles.
    even = ndtri((np.arange(PATHS_FOR_TOTALS) + 0.5) / PATHS_FOR_TOTALS)
    noise = np.random.default_rng(seed).permuted(
        np.tile(even[:, None], (KINDS, 1, horizon)), axis=1
    )
    sources, totals = in_kinds(noise), np.empty((series, len(wanted), len(levels)))
    size = max(_CELLS_AT_ONCE // (PATHS_FOR_TOTALS * horizon), 1)
    for first in range(0, series, size):
        some = slice(first, first + size)
        paths = drawn(forecast.take(np.arange(series)[some]), ndtr(steps.mixed(some, sources)))
        totals[some] = total_quantiles(paths, wanted, levels)
    totals[:, 0] = quantiles_at(forecast, levels)[:, wanted[0]]  # known without drawing
    return totals


def total_quantiles(paths: Floats, wanted: range, levels: tuple[float, ...]) -> Floats:
    sums = np.sort(paths[..., wanted].cumsum(axis=2).swapaxes(1, 2))
    return sums[..., (np.array(levels) * paths.shape[1]).astype(np.int64)]


def by_ranks(forecast: Forecast, own: Floats) -> Floats:
    """A model's `own` paths [series, path, step], moved onto the calibrated quantiles."""
    ranks = own.argsort(axis=1, kind="stable").argsort(axis=1)
    return drawn(forecast, (ranks + 0.5) / own.shape[1])
