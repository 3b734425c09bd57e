"""Timings of the shared windows, and of one model from each framework."""

import pytest

from benchmarks.compare.statsforecast_peer import sample
from forecast_bench import Spec
from forecast_bench.registry import Registry
from forecast_bench.testing import time_model
from forecast_bench_plugins.regression.ridge import Ridge
from forecast_bench_plugins.shared.windows.model import TrainingData
from forecast_bench_plugins.shared.windows.settings import WindowSettings


def test_windows_and_base_forecast(benchmark):
    arguments = sample("m3-monthly", 20).panel, Spec(18, (12,)), WindowSettings(base="blend")
    assert benchmark.pedantic(TrainingData, arguments, rounds=3).validation


def test_ridge_predict(benchmark):
    panel = sample("m3-monthly", 20).panel
    fitted = Ridge().fit(panel, Spec(18, (12,)))
    arguments = panel, panel.future(panel.lengths, 18)
    assert not benchmark.pedantic(fitted.predict, arguments, rounds=20).fallback.any()


@pytest.mark.parametrize("model", ["ffnn", "dilated-cnn"])
def test_network(benchmark, model):
    if command := Registry().models.install_command(model):
        pytest.skip(f"needs: {command}")
    time_model(benchmark, model, "airline", rounds=3)
