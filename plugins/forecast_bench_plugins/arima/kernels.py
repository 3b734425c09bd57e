"""The compiled entry points: estimate one ARMA model, and forecast from one.

`counts` is (p, q, P, Q, season). A `point` holds the partial autocorrelations of those four
polynomials in that order, and then the regression coefficients.
"""

from typing import TypeAlias

import numba
import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.arima.filtering import add_error_variances, project, whiten
from forecast_bench_plugins.arima.polynomials import divide, expand, roots_beyond
from forecast_bench_plugins.shared.numerics.compilation import (
    FLOAT,
    INT,
    compile_kernels,
    jitable,
    kernel,
    reads,
    writes,
)
from forecast_bench_plugins.shared.numerics.least_squares import levenberg_marquardt
from forecast_bench_plugins.shared.numerics.linear import copy_into, dot

Counts: TypeAlias = tuple[int, int, int, int, int]

_COUNTS = numba.types.UniTuple(INT, 5)
_LARGEST_PARTIAL = 0.9999
_ITERATIONS = 200


@jitable
def split(point: Floats, counts: Counts) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Views of a point's AR, MA, seasonal AR, seasonal MA and regression parts."""
    a = counts[0]
    b = a + counts[1]
    c = b + counts[2]
    d = c + counts[3]
    return point[:a], point[a:b], point[b:c], point[c:d], point[d:]


@jitable
def _innovations(point: Floats, data: tuple[Floats, Floats, Counts], out: Floats) -> float:
    """Fill `out` with the standardised innovations, and return the log-determinant."""
    target, design, counts = data
    ar, ma, seasonal_ar, seasonal_ma, coefficients = split(point, counts)
    copy_into(out, target)
    for j in range(len(coefficients)):
        coefficient, column = coefficients[j], design[j]
        for t in range(len(out)):
            out[t] -= coefficient * column[t]
    return whiten(out, expand(ar, seasonal_ar, counts[4]), expand(ma, seasonal_ma, counts[4]))[0]


@jitable
def _residuals(point: Floats, data: tuple[Floats, Floats, Counts], out: Floats) -> None:
    """Innovations scaled so that their least sum of squares is the greatest likelihood."""
    scale = np.exp(0.5 * _innovations(point, data, out) / len(out))
    for t in range(len(out)):
        out[t] *= scale


@kernel(writes(FLOAT), writes(FLOAT, 2), _COUNTS, writes(FLOAT), FLOAT)
def maximise_likelihood(
    target: Floats, design: Floats, counts: Counts, point: Floats, tolerance: float
) -> tuple[float, float]:
    """Move `point` until a step adds less than `tolerance` to the log-likelihood.

    `design` is [column, observation]. Returns the log-likelihood and the innovations' variance.
    """
    count, data = len(target), (target, design, counts)
    lower, upper = np.empty(len(point)), np.empty(len(point))
    for i in range(len(point)):
        upper[i] = _LARGEST_PARTIAL if i < len(point) - len(design) else np.inf
        lower[i] = -upper[i]
    squares = levenberg_marquardt(
        _residuals, data, count, point, lower, upper, _ITERATIONS, 2.0 * tolerance / count
    )
    errors = np.empty(count)
    _innovations(point, data, errors)
    return -0.5 * count * (np.log(2.0 * np.pi * squares / count) + 1.0), dot(errors, errors) / count


@kernel(_COUNTS, writes(FLOAT), FLOAT)
def clear_of_unit_circle(counts: Counts, point: Floats, radius: float) -> bool:
    """Whether the polynomials' roots are beyond `radius`.

    The seasonal MA is exempt: its unit root only means that the seasonal pattern is fixed.
    """
    ar, ma, seasonal_ar, _, _ = split(point, counts)
    plain = roots_beyond(ar, radius) and roots_beyond(ma, radius)
    return plain and roots_beyond(seasonal_ar, radius)


@kernel(reads(FLOAT), reads(FLOAT), FLOAT, _COUNTS, writes(FLOAT), writes(FLOAT, 2))
def extrapolate(
    series: Floats,
    differencing: Floats,
    constant: float,
    counts: Counts,
    point: Floats,
    out: Floats,
) -> None:
    """Fill `out` [2, horizon] with the means, and the variances for innovations of variance 1.

    `constant` is the mean of the series after the polynomial `differencing`.
    """
    lost, horizon = len(differencing) - 1, out.shape[1]
    ar, ma, seasonal_ar, seasonal_ma, _ = split(point, counts)
    ar, ma = expand(ar, seasonal_ar, counts[4]), expand(ma, seasonal_ma, counts[4])
    _, variance, state, gain, change = whiten(_differences(series, differencing, constant), ar, ma)

    path, response, moving = np.empty(lost + horizon), np.empty(horizon), np.empty(horizon)
    project(state, ar, path[lost:])
    for i in range(len(path)):
        path[i] = series[len(series) - lost + i] if i < lost else path[i] + constant
    divide(path, differencing, lost)
    for i in range(horizon):
        out[0, i], out[1, i] = path[lost + i], 0.0

    response[0] = variance
    project(gain, ar, response[1:])
    project(change, ar, moving)
    divide(response, differencing, 0)
    divide(moving, differencing, 0)
    add_error_variances(response, moving, out[1])


@jitable
def _differences(series: Floats, differencing: Floats, constant: float) -> Floats:
    lost = len(differencing) - 1
    result = np.zeros(len(series) - lost)
    for lag in range(lost + 1):
        weight, lagged = differencing[lag], series[lost - lag :]
        if weight != 0.0:
            for t in range(len(result)):
                result[t] += weight * lagged[t]
    for t in range(len(result)):
        result[t] -= constant
    return result


compile_kernels("ARIMA", maximise_likelihood, clear_of_unit_circle, extrapolate)
