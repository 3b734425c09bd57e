"""Fit and predict for one model of each family."""

import pytest

from forecast_bench.registry import Registry
from forecast_bench.testing import time_model

MODELS = Registry().models


@pytest.mark.parametrize(
    ("model", "dataset"),
    [
        ("drift", "m3-monthly"),
        ("sarima", "airline"),
        ("ets", "m1-quarterly"),
        ("ridge", "m1-quarterly"),
        ("auto", "m1-quarterly"),
        ("ffnn(epochs=2)", "airline"),
        ("dilated-cnn(epochs=2)", "airline"),
    ],
)
def test_fit_and_predict(benchmark, model, dataset):
    if command := MODELS.install_command(model.partition("(")[0]):
        pytest.skip(f"needs: {command}")
    time_model(benchmark, model, dataset, rounds=3)
