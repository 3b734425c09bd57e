"""Fit and predict in this process."""

import numpy as np

import forecast_bench as fb


def fit(model, series, horizon=6, seasons=(1,)):
    return model.fit(fb.Panel.from_series(series), fb.Spec(horizon, seasons))


def predict(fitted, series):
    panel = series if isinstance(series, fb.Panel) else fb.Panel.from_series(series)
    return fitted.predict(panel, panel.future(panel.lengths, fitted.spec.horizon))


def forecast(model, series, horizon=6, seasons=(1,)):
    return predict(fit(model, series, horizon, seasons), series)


def growing(length=96, season=12, noise=0.02, seed=0):
    """A linear trend times a season times noise."""
    time = np.arange(length)
    shocks = 1 + noise * np.random.default_rng(seed).normal(size=length)
    return (100 + 2 * time) * (1 + 0.3 * np.sin(2 * np.pi * time / season)) * shocks
