"""The exact Kalman filter of a stationary ARMA process, by Chandrasekhar recursions.

From a stationary start the state's covariance changes by a matrix of rank one at each step, so a
step costs O(r) for a state of size r, and the start needs the autocovariances alone.
"""

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.arima.polynomials import autocovariances, divide
from forecast_bench_plugins.shared.numerics.compilation import jitable
from forecast_bench_plugins.shared.numerics.linear import copy_into

_SETTLED = 1e-7  # the gain moves by the square of this


@jitable
def whiten(series: Floats, ar: Floats, ma: Floats) -> tuple[float, float, Floats, Floats, Floats]:
    """Replace a series by its standardised innovations.

    Returns the log-determinant of its covariance, and for the next step the innovation's
    variance, the state, the gain times that variance, and the factor of the covariance's change.
    """
    size = max(len(ar) - 1, len(ma), 1)
    variance, transition, gain = _start(ar, ma, size)
    state, change = np.zeros(size + 1), np.zeros(size + 1)
    copy_into(change, gain)
    log_determinant, product, quiet, t = 0.0, 1.0, 0, 0
    while t < len(series) and quiet < size:
        expected, lead, precision = state[0], change[0], 1.0 / variance
        error = series[t] - expected
        series[t] = error * np.sqrt(precision)
        weight, reflection = error * precision, lead * precision
        for i in range(size):
            moved, kept = change[i + 1] + transition[i] * lead, gain[i]
            state[i] = state[i + 1] + transition[i] * expected + kept * weight
            change[i] = moved - reflection * kept
            gain[i] = kept - reflection * moved
        product *= variance
        if product > 1e100:
            log_determinant, product = log_determinant + np.log(product), 1.0
        variance -= reflection * lead
        quiet = quiet + 1 if abs(reflection) < _SETTLED else 0
        t += 1
    _whiten_settled(series[t:], state, transition, gain, variance)
    log_determinant += np.log(product) + (len(series) - t) * np.log(variance)
    return log_determinant, variance, state, gain, change


@jitable
def _start(ar: Floats, ma: Floats, size: int) -> tuple[float, Floats, Floats]:
    covariances = autocovariances(ar, ma, size + 1)
    transition, gain = np.zeros(size), np.zeros(size)
    for lag in range(len(ar)):
        if ar[lag] != 0.0:
            for i in range(lag, size):
                gain[i] += ar[lag] * covariances[i + 1 - lag]
        if lag:
            transition[lag - 1] = -ar[lag]
    return covariances[0], transition, gain


@jitable
def _whiten_settled(
    series: Floats, state: Floats, transition: Floats, gain: Floats, variance: float
) -> None:
    """Go on once the gain has stopped changing."""
    precision = 1.0 / variance
    scale = np.sqrt(precision)
    for t in range(len(series)):
        expected = state[0]
        error = series[t] - expected
        series[t], weight = error * scale, error * precision
        for i in range(len(gain)):
            state[i] = state[i + 1] + transition[i] * expected + gain[i] * weight


@jitable
def project(state: Floats, ar: Floats, out: Floats) -> None:
    """Fill `out` with the values that a state leads to when no innovation follows."""
    for i in range(len(out)):
        out[i] = state[i] if i < len(state) else 0.0
    divide(out, ar, 0)


@jitable
def add_error_variances(response: Floats, change: Floats, out: Floats) -> None:
    """Add up, for each step ahead, the variance that each coming innovation brings to it.

    `response` is the covariance of the next innovation with each step, and `change` the projected
    factor from `whiten`. The filter's own recursion gives those of the later innovations.
    """
    for first in range(len(out)):
        precision = 1.0 / response[0]
        reflection = change[first] * precision
        later, moving = out[first:], change[first:]
        for i in range(len(later)):
            kept = response[i]
            later[i] += kept * kept * precision
            response[i] = kept - reflection * moving[i]
            moving[i] -= reflection * kept
