"""When a series can be modelled in logarithms or by factors, and the way back."""

import numpy as np

from forecast_bench import Floats, Forecast, Spec

_NEXT_TO_ZERO = 0.02  # of the median
_FEWEST_COMPOUNDED = 12
_SEVERALFOLD = 3.0
_STEADY = 0.995  # the correlation of the logarithms with time
_SLOWING = 0.9  # the rate in the last third, over that of the whole
_MOST_INFLATED = 3.0  # times the largest value


def suits_logarithms(y: Floats) -> bool:
    """Values next to zero would dominate the logarithms, and blow their forecast up."""
    return bool(y.min() > _NEXT_TO_ZERO * np.median(y) > 0 and np.ptp(y) > 0)


def compounds(y: Floats) -> bool:
    """Whether it has grown severalfold at one steady rate, with no sign of slowing."""
    if len(y) < _FEWEST_COMPOUNDED or y.min() <= 0 or y[-1] < _SEVERALFOLD * y[0]:
        return False
    logs, times = np.log(y), np.arange(len(y))
    whole, late = (np.polyfit(times[at:], logs[at:], 1)[0] for at in (0, 2 * len(y) // 3))
    return bool(np.corrcoef(times, logs)[0, 1] > _STEADY and late > _SLOWING * whole)


def suits_factors(y: Floats, factors: Floats) -> bool:
    """Whether each value, moved to the peak of the season, would stay of the size of the data.

    An ordinary value over a factor next to zero would pass for an enormous level.
    """
    return bool((y / factors).max() * factors.max() <= _MOST_INFLATED * y.max())


def from_logarithms(centre: Floats, deviation: Floats, spec: Spec) -> Forecast:
    """The forecast whose logarithm is normal. Both are [series, horizon]."""
    with np.errstate(over="ignore"):
        quantiles = np.exp(centre[..., None] + deviation[..., None] * spec.normal_scores)
        # Second order only: the exact mean of a wide log-normal is all tail.
        return Forecast(np.exp(centre) * (1 + np.square(deviation) / 2), quantiles)
