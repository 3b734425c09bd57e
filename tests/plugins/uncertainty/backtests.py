"""Backtests of made-up models, built by hand."""

import numpy as np

import forecast_bench as fb


def truth_of(values, horizon, origins):
    panel = fb.Panel.from_series(values)
    return fb.Truth(panel, np.tile(np.array(origins, np.int64), (len(panel), 1)), fb.Spec(horizon))


def backtest_of(truth, model):
    """`model` is a function of the history and the spec."""
    made = [model(truth.panel.until(origins), truth.spec) for origins in truth.origins.T]
    fallback = np.zeros(truth.origins.shape, bool)
    if not made:
        return fb.Backtest(truth, np.empty((*fallback.shape, truth.spec.horizon)), None, fallback)
    banded = made[0].quantiles is not None
    quantiles = np.stack([one.quantiles for one in made], 1) if banded else None
    return fb.Backtest(truth, np.stack([one.mean for one in made], 1), quantiles, fallback)


def last_value(history, spec):
    return fb.Forecast(np.repeat(history.tail(1), spec.horizon, axis=1))


def constant(value=0.0, deviation=None):
    def model(history, spec):
        mean = np.full((len(history), spec.horizon), value)
        if deviation is None:
            return fb.Forecast(mean)
        return fb.Forecast.normal(mean, np.full_like(mean, deviation), spec)

    return model


def held(actual, quantiles):
    """Whether the 80% band holds each value."""
    return (quantiles[..., 1] <= actual) & (actual <= quantiles[..., -2])
