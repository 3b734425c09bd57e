"""Timings of the smoothing models' fits, and of forecasting from a fit."""

import numpy as np
import pytest

from benchmarks.compare.statsforecast_peer import sample
from forecast_bench import Spec
from forecast_bench_plugins.smoothing.croston import Croston
from forecast_bench_plugins.smoothing.ets import ETS
from forecast_bench_plugins.smoothing.mstl import MSTL
from forecast_bench_plugins.smoothing.theta import Theta


@pytest.fixture(scope="module", params=[("m3-monthly", 30), ("taylor", 1)], ids=lambda p: p[0])
def task(request):
    data = sample(*request.param)
    return data.panel, Spec(data.windows.horizon, data.seasons)


@pytest.mark.parametrize("model", [ETS, Theta, MSTL])
def test_smoothing_fit(benchmark, model, task):
    fitted = benchmark.pedantic(model().fit, task, rounds=3)
    assert "fallback" not in fitted.describe().forms


@pytest.mark.parametrize("model", [ETS, Theta, MSTL, Croston])
def test_smoothing_predict(benchmark, model, task):
    panel, spec = task
    arguments = panel, panel.future(panel.lengths, spec.horizon)
    forecast = benchmark.pedantic(model().fit(panel, spec).predict, arguments, rounds=5)
    assert np.isfinite(forecast.quantiles).all()
