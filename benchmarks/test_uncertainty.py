"""Timings of what turns stored forecasts into bands and into `auto`."""

import numpy as np
import pytest

import forecast_bench as fb
from forecast_bench_plugins.ensemble.auto import Auto
from forecast_bench_plugins.smoothing.theta import Theta
from forecast_bench_plugins.uncertainty.conformal import Conformal
from forecast_bench_plugins.uncertainty.perturbation import Perturbation
from tests.plugins.uncertainty.backtests import backtest_of, constant, last_value, truth_of

WALKS = np.random.default_rng(0).normal(size=(1000, 100)).cumsum(axis=1)
MEMBERS = {"last": last_value, "low": constant(-1.0, 5.0), "high": constant(1.0, 5.0)}


@pytest.fixture(scope="module")
def truth():
    return truth_of(WALKS, 12, [88, 94])


def test_conformal_calibration(benchmark, truth):
    band = benchmark.pedantic(Conformal().calibrate, [backtest_of(truth, last_value)], rounds=5)
    assert band.shifts.any()


def test_conformal_band(benchmark, truth):
    band = Conformal().calibrate(backtest_of(truth, last_value))
    arguments = truth.panel, last_value(truth.panel, truth.spec)
    assert np.isfinite(benchmark.pedantic(band, arguments, rounds=20)).all()


def test_perturbation_band(benchmark):
    panel, spec = fb.Panel.from_series(WALKS[:10]), fb.Spec(12)
    probe = Perturbation().attach(Theta().fit(panel, spec), panel, spec, any_rows=True)
    arguments = panel, panel.future(panel.lengths, spec.horizon)
    assert np.isfinite(benchmark.pedantic(probe, arguments, rounds=5)).all()


def test_auto_learning(benchmark, truth):
    backtests = {name: backtest_of(truth, model) for name, model in MEMBERS.items()}
    combination = benchmark.pedantic(Auto().learn, [backtests], rounds=5)
    assert combination.describe().details["weights"]["last"] > 1 / 3
