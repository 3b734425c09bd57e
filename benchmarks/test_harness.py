import subprocess
import sys
from pathlib import Path

import pytest

import forecast_bench as fb
from forecast_bench.evaluation.task import Task
from forecast_bench.pipeline.forecasts import Fitted, Forecasts
from forecast_bench.store.store import Store
from tests.panels import monthly_dataset, seasonal_values

DATASET = monthly_dataset(seasonal_values(series=3000, length=100))
WINDOWS = fb.Windows(horizon=7, windows=3)


@pytest.mark.parametrize("words", ["--help", "list models"])
def test_start_up(benchmark, words):
    command = [Path(sys.executable).with_name("forecast-bench"), *words.split()]
    benchmark.pedantic(subprocess.run, [command], {"check": True, "capture_output": True}, rounds=3)


def test_placing_windows_and_cutting_histories(benchmark):
    def cut():
        task = Task.of("data", DATASET, WINDOWS)
        return task.key, [task.panel.until(origins) for origins in task.origins.T]

    benchmark(cut)


def test_writing_and_reading_the_store(benchmark, tmp_path):
    store = Store(tmp_path / "store")
    fitted = Fitted(Forecasts.blank(3000, 3, 7, quantiles=True), fb.FitInfo())

    def round_trip():
        store.write("forecasts", "key", fitted)
        return store.read_fitted("key")

    benchmark(round_trip)


def test_every_metric(benchmark):
    evaluation = fb.run("seasonal-naive", data=DATASET, **vars(WINDOWS), cache=False).evaluation
    [cell] = evaluation.listed()
    benchmark(evaluation.scorer.compute, evaluation.tasks["data"], cell, "mase")


def test_a_stored_run(benchmark, tmp_path):
    asked = {"data": DATASET, "store": tmp_path / "store", **vars(WINDOWS)}
    benchmark.pedantic(fb.run, [["drift", "mean"]], asked, warmup_rounds=1, rounds=3)
