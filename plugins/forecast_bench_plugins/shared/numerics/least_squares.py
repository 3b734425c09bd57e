"""The one optimiser: Levenberg–Marquardt within bounds, for any compiled residual function."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.numerics.compilation import jitable
from forecast_bench_plugins.shared.numerics.linear import copy_into, dot, solve_positive

Data = TypeVar("Data")

_DIFFERENCE = 1e-6
_FIRST_DAMPING = 1e-2
_MOST_DAMPING = 1e6


@jitable
def levenberg_marquardt(
    residuals: Callable[[Floats, Data, Floats], None],
    data: Data,
    count: int,
    point: Floats,
    lower: Floats,
    upper: Floats,
    iterations: int,
    tolerance: float,
) -> float:
    """Move `point` to a local minimum of the sum of squares, and return that sum.

    `residuals(point, data, out)` is a `jitable` function that fills `out` [count]; a NaN or inf
    there rules a point out. Parameters should be of about unit size, and bounds may be infinite.
    The search ends when a step lowers the sum by less than `tolerance` times itself.
    """
    size = len(point)
    errors, trial = np.empty(count), np.empty(size)
    jacobian, normal = np.empty((size, count)), np.empty((size, size))
    system, descent = np.empty((size, size)), np.empty(size)
    residuals(point, data, errors)
    best = dot(errors, errors)
    if not best < np.inf:
        return np.inf
    damping = _FIRST_DAMPING
    for _ in range(iterations if size else 0):
        _differentiate(residuals, data, point, upper, errors, jacobian)
        _normal_equations(jacobian, errors, point, lower, upper, normal, descent)
        value = np.inf
        while damping < _MOST_DAMPING:
            if _step(normal, descent, damping, point, lower, upper, system, trial):
                residuals(trial, data, errors)
                value = dot(errors, errors)
                if value <= best:
                    break
            damping *= 8.0
        if not value <= best:
            break
        copy_into(point, trial)
        gain, best = best - value, value
        if gain <= tolerance * best:
            break
        damping = max(damping / 4.0, 1e-9)
    return best


@jitable
def _differentiate(
    residuals: Callable[[Floats, Data, Floats], None],
    data: Data,
    point: Floats,
    upper: Floats,
    errors: Floats,
    jacobian: Floats,
) -> None:
    """Fill `jacobian` [parameter, residual] by one-sided differences."""
    for i in range(len(point)):
        kept, row = point[i], jacobian[i]
        step = _DIFFERENCE * max(1.0, abs(kept))
        if kept + step > upper[i]:
            step = -step
        point[i] = kept + step
        residuals(point, data, row)
        point[i] = kept
        rate = 1.0 / step
        for t in range(len(errors)):
            row[t] = (row[t] - errors[t]) * rate


@jitable
def _normal_equations(
    jacobian: Floats,
    errors: Floats,
    point: Floats,
    lower: Floats,
    upper: Floats,
    normal: Floats,
    descent: Floats,
) -> None:
    """JᵀJ and −Jᵀe. A parameter that presses on a bound, or has no derivative, is held still."""
    for i in range(len(point)):
        row = jacobian[i]
        descent[i] = -dot(row, errors)
        pressing = point[i] >= upper[i] if descent[i] > 0.0 else point[i] <= lower[i]
        if pressing or not abs(descent[i]) < np.inf:
            descent[i] = 0.0
            for t in range(len(row)):
                row[t] = 0.0
        for j in range(i + 1):
            normal[i, j] = dot(row, jacobian[j])


@jitable
def _step(
    normal: Floats,
    descent: Floats,
    damping: float,
    point: Floats,
    lower: Floats,
    upper: Floats,
    system: Floats,
    trial: Floats,
) -> bool:
    """Put in `trial` the point after one damped step, cut to the bounds."""
    largest = 1e-200
    for i in range(len(point)):
        largest = max(largest, normal[i, i])
    for i in range(len(point)):
        for j in range(i + 1):
            system[i, j] = normal[i, j]
        system[i, i] += damping * max(normal[i, i], 1e-9 * largest)
        trial[i] = descent[i]
    if not solve_positive(system, trial):
        return False
    for i in range(len(point)):
        trial[i] = min(max(point[i] + trial[i], lower[i]), upper[i])
    return True
