"""Absolute errors score the median; squared errors and bias score the expected value."""

from functools import partial

import numpy as np

from forecast_bench import Bools, FitInfo, FitMetric, Floats, Metric, Outcome, Truth
from forecast_bench_plugins.shared.naive2 import naive2

DECILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
PERCENTILES = tuple(level / 100 for level in range(1, 100))


def absolute_error(outcome: Outcome) -> Floats:
    return np.abs(outcome.median - outcome.actual)


def squared_error(outcome: Outcome) -> Floats:
    return np.square(outcome.mean - outcome.actual)


def magnitude(outcome: Outcome) -> Floats:
    return np.abs(outcome.actual)


def quantile_loss(outcome: Outcome, levels: tuple[float, ...] = DECILES) -> Floats:
    """Twice the pinball loss, averaged over the levels."""
    total = np.zeros_like(outcome.actual)
    for level in levels:
        shortfall = outcome.actual - outcome.quantile(level)
        total += np.abs(shortfall) + (2 * level - 1) * shortfall
    return total / len(levels)


def percentage_error(outcome: Outcome) -> Floats:
    return 100 * absolute_error(outcome) / np.where(outcome.actual == 0, np.nan, magnitude(outcome))


def symmetric_percentage_error(outcome: Outcome) -> Floats:
    size = magnitude(outcome) + np.abs(outcome.median)
    return 200 * absolute_error(outcome) / np.where(size == 0, np.nan, size)


def inside(low: float, high: float, outcome: Outcome) -> Floats:
    lower, upper = outcome.quantile(low), outcome.quantile(high)
    held = (lower <= outcome.actual) & (outcome.actual <= upper)
    return np.where(np.isnan(lower) | np.isnan(upper), np.nan, held)


def interval_score(outcome: Outcome) -> Floats:
    """Of the 95% band."""
    lower, upper = outcome.quantile(0.025), outcome.quantile(0.975)
    miss = np.maximum(lower - outcome.actual, 0) + np.maximum(outcome.actual - upper, 0)
    return np.asarray(upper - lower + 2 / 0.05 * miss)


def errors_of_naive2(truth: Truth) -> list[Floats]:
    points = np.full(truth.actual.shape, np.nan)
    for window, origins in enumerate(truth.origins.T):
        if len(begun := np.flatnonzero(origins)):
            points[begun, window] = naive2(truth.panel.take(begun, origins[begun]), truth.spec).mean
    return _parts_of_owa(Outcome(truth, points, points, np.empty((*points.shape, 0))))


def overall_weighted_error(outcome: Outcome) -> Floats:
    parts = zip(_parts_of_owa(outcome), outcome.reference, strict=True)
    return np.asarray(sum(part / (usual or np.nan) for part, usual in parts) / 2)


def _parts_of_owa(outcome: Outcome) -> list[Floats]:
    """Both are scored at the same points. A zero that is forecast as zero is no error."""
    scaled = absolute_error(outcome) / outcome.truth.scale
    return [np.where(scaled > 0, symmetric_percentage_error(outcome), scaled), scaled]


def wrong_sign(outcome: Outcome) -> Floats:
    zero = _sign_reference(outcome.truth)
    return _misses(outcome.median - zero, outcome.actual - zero)


def wrong_usual_sign(outcome: Outcome) -> Floats:
    truth, panel = outcome.truth, outcome.truth.panel
    is_signed = np.repeat(_has_both_signs(truth), panel.lengths)
    signs = np.sign(np.where(is_signed, panel.values, panel.differences(1)))
    usual = np.nan_to_num(panel.means(signs, truth.origins))[..., None]
    return _misses(usual, outcome.actual - _sign_reference(truth))


def _misses(guess: Floats, actual: Floats) -> Floats:
    """A guess of zero is a coin's, and half wrong. An actual zero has no sign, and is left out."""
    return np.where(actual == 0, np.nan, (1 - np.sign(guess) * np.sign(actual)) / 2)


def _has_both_signs(truth: Truth) -> Bools:
    values, starts = truth.panel.values, truth.panel.offsets[:-1]
    return (np.fmin.reduceat(values, starts) < 0) & (np.fmax.reduceat(values, starts) > 0)


def _sign_reference(truth: Truth) -> Floats:
    """[series, window, 1]. A return has a sign of its own; a price moves from its last."""
    panel = truth.panel
    cells = panel.offsets[:-1, None] + truth.origins - 1
    if np.isnan(panel.values[cells]).any():
        panel = panel.filled()
    return np.where(_has_both_signs(truth)[:, None], 0.0, panel.values[cells])[..., None]


def akaike(fit: FitInfo) -> Floats | None:
    if fit.log_likelihood is None or fit.parameters is None:
        return None
    return 2 * fit.parameters - 2 * fit.log_likelihood


def schwarz(fit: FitInfo) -> Floats | None:
    if fit.log_likelihood is None or fit.parameters is None or fit.observations is None:
        return None
    return np.log(fit.observations) * fit.parameters - 2 * fit.log_likelihood


mase = Metric(lambda outcome: absolute_error(outcome) / outcome.truth.scale, scaled=True)
rmsse = Metric(
    lambda outcome: squared_error(outcome) / outcome.truth.squared_scale,
    finish=np.sqrt,
    scaled=True,
)
sql = Metric(lambda outcome: quantile_loss(outcome) / outcome.truth.scale, scaled=True)
wql = Metric(quantile_loss, weight=magnitude)
crps = Metric(partial(quantile_loss, levels=PERCENTILES), weight=magnitude)
mae = Metric(absolute_error)
mse = Metric(squared_error)
rmse = Metric(squared_error, finish=np.sqrt)
wape = Metric(absolute_error, weight=magnitude)
mape = Metric(percentage_error, scaled=True)
smape = Metric(symmetric_percentage_error)
owa = Metric(overall_weighted_error, scaled=True, reference=errors_of_naive2)
msis = Metric(lambda outcome: interval_score(outcome) / outcome.truth.scale, scaled=True)
direction = Metric(wrong_sign, weight=wrong_usual_sign)
bias = Metric(lambda outcome: outcome.mean - outcome.actual)
coverage_80 = Metric(partial(inside, 0.1, 0.9))
coverage_95 = Metric(partial(inside, 0.025, 0.975))
aic = FitMetric(akaike)
bic = FitMetric(schwarz)
