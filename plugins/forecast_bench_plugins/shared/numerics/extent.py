"""How far from its history a forecast can plausibly lie."""

from dataclasses import replace

import numpy as np

from forecast_bench import Floats, Forecast, Panel

_TAME_RANGES = 4.0


def plausible_limits(history: Panel, median: Floats) -> tuple[Floats, Floats]:
    """[series, horizon, 1], the lowest and highest that a band around `median` should reach.

    Beyond the history and the median lies the history's range once more, and what a random walk
    would add to that by each step.
    """
    starts = history.offsets[:-1]
    lowest, highest = (f.reduceat(history.values, starts)[:, None] for f in (np.fmin, np.fmax))
    steps = np.arange(1, median.shape[1] + 1)
    margin = (highest - lowest) * (1 + np.sqrt(steps / history.lengths[:, None]))
    low, high = np.fmin(median, lowest) - margin, np.fmax(median, highest) + margin
    return low[..., None], high[..., None]


def plausible(forecast: Forecast, history: Panel) -> Forecast:
    """Cut off at those limits. A variance from a few values, or from one jump, can be any size."""
    assert forecast.quantiles is not None
    median = forecast.quantiles[..., forecast.quantiles.shape[-1] // 2]
    low, high = plausible_limits(history, median)
    mean = forecast.mean.clip(low[..., 0], high[..., 0])
    return replace(forecast, mean=mean, quantiles=forecast.quantiles.clip(low, high)).consistent()


def is_tame(centre: Floats, deviation: Floats, y: Floats, logarithm: bool = False) -> bool:
    """Whether a forecast in relative terms stays near `y`. If not, an additive one should serve.

    A rise from next to nothing is a huge relative change, which the next one need not match.
    """
    ceiling = y.max() + _TAME_RANGES * np.ptp(y) * (1 + len(centre) / len(y))
    return bool((centre + 2 * deviation).max() <= (np.log(ceiling) if logarithm else ceiling))
