"""Timings of the ARIMA search, and of forecasting from a fit."""

import pytest

from benchmarks.compare.statsforecast_peer import sample
from forecast_bench import Spec
from forecast_bench_plugins.arima.model import Sarima


@pytest.mark.parametrize(
    ("name", "every"), [("m3-yearly", 10), ("m3-monthly", 30), ("taylor", 1)], ids=str
)
def test_sarima_search(benchmark, name, every):
    data = sample(name, every)
    arguments = data.panel, Spec(data.windows.horizon, data.seasons)
    fitted = benchmark.pedantic(Sarima().fit, arguments, rounds=3)
    assert "fallback" not in fitted.describe().forms


def test_sarima_predict(benchmark):
    panel = sample("m3-monthly", 30).panel
    fitted = Sarima().fit(panel, Spec(18, (12,)))
    arguments = panel, panel.future(panel.lengths, 18)
    assert not benchmark.pedantic(fitted.predict, arguments, rounds=20).fallback.any()
