"""The exponential smoothing recursions, their likelihood and their forecasts."""

import numpy as np

from forecast_bench import Floats, Ints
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
from forecast_bench_plugins.shared.numerics.linear import copy_into

# A form is two of these, for the error and the season. The trend needs only its parameters.
NONE, ADDITIVE, MULTIPLICATIVE = range(3)
ERROR, SEASON = range(2)

# A fit is these numbers, then the first seasonal states. Beta is a share of alpha and gamma a
# share of 1 − alpha, which makes the usual parameter region a box.
ALPHA, LEVEL, BETA_SHARE, SLOPE, PHI, GAMMA_SHARE, RHO, VARIANCE, FIRST_INDICES = range(9)

Problem = tuple[Floats, Ints, Ints, Floats, Floats, float]

_ITERATIONS = 40
_TOLERANCE = 1e-5


@jitable
def _smooth(
    y: Floats, form: Ints, fit: Floats, indices: Floats, errors: Floats
) -> tuple[float, float, float]:
    """Fill the one-step `errors` and the last `indices`; return the last level, slope and surprise.

    A surprise is the error before the share `rho` of the previous surprise is taken off it.
    """
    alpha, phi, rho = fit[ALPHA], fit[PHI], fit[RHO]
    beta, gamma = alpha * fit[BETA_SHARE], (1.0 - alpha) * fit[GAMMA_SHARE]
    level, slope, surprise, slot = fit[LEVEL], fit[SLOPE], 0.0, 0
    copy_into(indices, fit[FIRST_INDICES:])
    multiplicative = form[SEASON] == MULTIPLICATIVE
    for t in range(len(y)):
        slope *= phi
        level += slope
        expected = rho * surprise
        if multiplicative:
            surprise = y[t] - level * indices[slot]
            shift = surprise * (1.0 / indices[slot])
            indices[slot] += gamma * surprise / level if level > 0.0 else np.nan
        else:
            shift = surprise = y[t] - indices[slot] - level
            indices[slot] += gamma * surprise
        errors[t] = surprise - expected
        level += alpha * shift
        slope += beta * shift
        slot = slot + 1 if slot + 1 < len(indices) else 0
    return level, slope, surprise


@jitable
def _make_relative(y: Floats, errors: Floats) -> float:
    """Divide errors by their forecasts, and return the geometric mean of those forecasts."""
    logarithm, product = 0.0, 1.0
    for t in range(len(y)):
        expected = y[t] - errors[t]
        if not expected > 0.0:
            return np.nan
        errors[t] /= expected
        product *= expected
        if not 1e-200 < product < 1e200:  # a logarithm at every step would double the time
            logarithm += np.log(product)
            product = 1.0
    return float(np.exp((logarithm + np.log(product)) / len(y)))


@jitable
def _residuals(point: Floats, problem: Problem, out: Floats) -> None:
    """Errors scaled so that least squares on them is maximum likelihood, then the prior's term."""
    y, form, free, fit, indices, firmness = problem
    for i in range(len(point)):
        fit[free[i]] = point[i]
    _smooth(y, form, fit, indices, out)
    size = _make_relative(y, out) if form[ERROR] == MULTIPLICATIVE else 1.0
    squares = 0.0
    for t in range(len(y)):
        squares += out[t] * out[t]
        out[t] *= size
    fit[VARIANCE] = squares / len(y)
    out[len(y)] = firmness * fit[BETA_SHARE] * size * np.sqrt(fit[VARIANCE])


@kernel(reads(FLOAT), reads(INT), reads(INT), reads(FLOAT, 2), FLOAT, writes(FLOAT))
def estimate(
    y: Floats, form: Ints, free: Ints, bounds: Floats, firmness: float, fit: Floats
) -> tuple[float, float]:
    """Optimise the `free` places of `fit` within `bounds` [2, free].

    Beta's share has a half-normal prior of deviation 1 / `firmness`. Returns the sum of squares
    without the prior and with it.
    """
    point, errors = np.empty(len(free)), np.empty(len(y) + 1)
    # Writable, as ARIMA's are, so that the two share the optimiser's compiled parts.
    lower, upper = np.empty(len(free)), np.empty(len(free))
    for i in range(len(free)):
        point[i], lower[i], upper[i] = fit[free[i]], bounds[0, i], bounds[1, i]
    problem = (y, form, free, fit, np.empty(len(fit) - FIRST_INDICES), firmness)
    penalised = levenberg_marquardt(
        _residuals, problem, len(errors), point, lower, upper, _ITERATIONS, _TOLERANCE
    )
    _residuals(point, problem, errors)
    return penalised - errors[len(y)] ** 2, penalised


@kernel(reads(FLOAT), reads(INT), reads(FLOAT), writes(FLOAT), writes(FLOAT))
def extrapolate(y: Floats, form: Ints, fit: Floats, mean: Floats, variance: Floats) -> None:
    """Fill `mean` and `variance` [horizon].

    The variance is exact for additive forms, and a first-order approximation for the others.
    """
    season = len(fit) - FIRST_INDICES
    indices = np.empty(season)
    level, slope, surprise = _smooth(y, form, fit, indices, np.empty(len(y)))
    alpha, phi, rho = fit[ALPHA], fit[PHI], fit[RHO]
    beta, gamma = alpha * fit[BETA_SHARE], (1.0 - alpha) * fit[GAMMA_SHARE]
    multiplicative = form[SEASON] == MULTIPLICATIVE
    damped_steps, effect, echo, carried, shocks = 0.0, 1.0, 1.0, 0.0, 0.0
    for step in range(len(mean)):
        damped_steps = phi * (damped_steps + 1.0)
        surprise *= rho
        slope *= phi
        level += slope
        slot = (len(y) + step) % season
        index = indices[slot]
        mean[step] = (level * index if multiplicative else level + index) + surprise
        # The surprises still expected move the states, as real ones would.
        indices[slot] += gamma * (surprise / level if multiplicative else surprise)
        shift = surprise / index if multiplicative else surprise
        level, slope = level + alpha * shift, slope + beta * shift
        size = mean[step] ** 2 if form[ERROR] == MULTIPLICATIVE else 1.0
        stretch = index * index if multiplicative else 1.0
        variance[step] = fit[VARIANCE] * (size + carried * stretch * shocks / max(step, 1))
        shocks += size / stretch
        effect = alpha + beta * damped_steps + (0.0 if (step + 1) % season else gamma)
        echo = rho * echo + effect  # what one error adds to the value `step + 1` steps later
        carried += echo * echo


compile_kernels("exponential smoothing", estimate, extrapolate)
