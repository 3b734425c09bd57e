"""Timings of the shared windows, and of one model from each framework."""

import pytest

from benchmarks.compare.statsforecast_peer import sample
from forecast_bench import Spec
from forecast_bench.registry import Registry
from forecast_bench.testing import time_model
from forecast_bench_plugins.windowing.model import Course
from forecast_bench_plugins.windowing.settings import WindowSettings


def test_windows_and_anchor(benchmark):
    arguments = sample("m3-monthly", 20).panel, Spec(18, (12,)), WindowSettings()
    assert benchmark.pedantic(Course, arguments, rounds=3).validation


@pytest.mark.parametrize(
    ("model", "step"),
    [("ridge", "predict"), ("boosting", "fit"), ("ffnn", "both"), ("dilated-cnn", "both")],
)
def test_windowed_model(benchmark, model, step):
    if command := Registry().models.install_command(model):
        pytest.skip(f"needs: {command}")
    time_model(benchmark, model, "airline", step=step, rounds=3)
