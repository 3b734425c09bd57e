"""Lag polynomials, held as coefficients from lag 0 on, the first being 1."""

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.numerics.compilation import jitable
from forecast_bench_plugins.shared.numerics.linear import copy_into


@jitable
def from_partials(partials: Floats) -> Floats:
    """The polynomial with these partial autocorrelations: stable if all are inside (−1, 1)."""
    polynomial = np.zeros(len(partials) + 1)
    polynomial[0] = 1.0
    for i in range(len(partials)):
        _reflect(polynomial, i + 1, -partials[i], 1.0)
    return polynomial


@jitable
def to_partials(polynomial: Floats) -> Floats:
    """The inverse of `from_partials`."""
    rest, partials = np.empty(len(polynomial)), np.empty(len(polynomial) - 1)
    copy_into(rest, polynomial)
    for degree in range(len(partials), 0, -1):
        partial = partials[degree - 1] = -rest[degree]
        if partial != 0.0:
            _reflect(rest, degree, partial, 1.0 / (1.0 - partial * partial))
    return partials


@jitable
def _reflect(polynomial: Floats, degree: int, weight: float, scale: float) -> None:
    """One step of Levinson's recursion, up or down: add a multiple of the mirror image."""
    for i in range(degree // 2 + 1):
        low, high = polynomial[i], polynomial[degree - i]
        polynomial[i] = (low + weight * high) * scale
        polynomial[degree - i] = (high + weight * low) * scale


@jitable
def expand(plain: Floats, seasonal: Floats, season: int) -> Floats:
    """The product of a plain and a seasonal polynomial, each given by its partials."""
    first, second = from_partials(plain), from_partials(seasonal)
    product = np.zeros(len(plain) + season * len(seasonal) + 1)
    for j in range(len(second)):
        for i in range(len(first)):
            product[i + season * j] += first[i] * second[j]
    return product


@jitable
def roots_beyond(partials: Floats, radius: float) -> bool:
    """Whether all roots of the polynomial with these partials are beyond `radius`."""
    polynomial, power = from_partials(partials), 1.0
    for i in range(len(polynomial)):
        polynomial[i] *= power
        power *= radius
    stable = True
    for partial in to_partials(polynomial):
        stable &= abs(partial) < 1.0
    return stable


@jitable
def divide(series: Floats, polynomial: Floats, first: int) -> None:
    """Undo a polynomial's filter in place, taking the values before `first` as already done."""
    for t in range(first, len(series)):
        total = series[t]
        for lag in range(1, min(t + 1, len(polynomial))):
            total -= polynomial[lag] * series[t - lag]
        series[t] = total


@jitable
def autocovariances(ar: Floats, ma: Floats, count: int) -> Floats:
    """The first `count` of an ARMA process with innovations of variance 1."""
    pure = _ar_autocovariances(ar, max(count + len(ma), len(ar)))
    result = np.zeros(count)
    for lag in range(len(ma)):
        weight = 0.0
        for i in range(len(ma) - lag):
            weight += ma[i] * ma[i + lag]
        if weight != 0.0:  # most lags of a seasonal polynomial are empty
            weight *= 1.0 if lag else 0.5
            for k in range(count):
                result[k] += weight * (pure[abs(k - lag)] + pure[k + lag])
    return result


@jitable
def _ar_autocovariances(ar: Floats, count: int) -> Floats:
    partials = to_partials(ar)
    result, partial_ar = np.zeros(count), np.zeros(len(ar))
    result[0] = partial_ar[0] = 1.0
    for partial in partials:
        result[0] /= 1.0 - partial * partial
    for lag in range(1, count):
        if lag < len(ar) and partials[lag - 1] != 0.0:
            _reflect(partial_ar, lag, -partials[lag - 1], 1.0)
        total = 0.0
        for i in range(1, min(lag + 1, len(ar))):
            total -= partial_ar[i] * result[lag - i]
        result[lag] = total
    return result
