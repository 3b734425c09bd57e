import numpy as np
import pytest

from forecast_bench import Panel, Spec
from forecast_bench_plugins.arima.model import Sarima
from forecast_bench_plugins.smoothing.ets import ETS
from forecast_bench_plugins.smoothing.theta import Theta

YEAR = np.array([6, 7, 9, 10, 12, 14, 15, 13, 10, 8, 7, 16.0])


def forecast(kind, values, horizon=12):
    panel = Panel.from_series([values])
    fitted = kind().fit(panel, Spec(horizon, (12,)))
    return fitted.predict(panel, panel.future(panel.lengths, horizon)).mean[0]


@pytest.mark.parametrize("kind", [ETS, Theta])
@pytest.mark.parametrize("months", [18, 24, 30, 45, 46])
@pytest.mark.parametrize("shift", [0, -10])
def test_a_strong_season_is_forecast_from_few_cycles(kind, months, shift):
    expected = np.resize(YEAR, months + 12) + shift
    values = expected[:months] + np.random.default_rng(0).normal(0, 0.2, months)
    assert forecast(kind, values) == pytest.approx(expected[months:], abs=1)


@pytest.mark.parametrize("kind", [ETS, Theta, Sarima])
@pytest.mark.parametrize("months", [12, 13, 16])
def test_a_lone_cycle_of_a_declared_season_is_partly_believed(kind, months):
    values = np.resize(YEAR, months + 12) - 10
    slope = np.polyfit(values[months:], forecast(kind, values[:months]), 1)[0]
    assert slope == pytest.approx(0.6, abs=0.15)


@pytest.mark.parametrize("kind", [ETS, Theta])
def test_a_season_of_factors_grows_with_the_level(kind):
    values = np.resize(YEAR, 42) * np.linspace(1, 3, 42)
    found = forecast(kind, values[:30])
    assert np.ptp(found) == pytest.approx(np.ptp(values[30:]), rel=0.15)


@pytest.mark.parametrize("kind", [ETS, Theta, Sarima])
@pytest.mark.parametrize("months", [18, 24, 36])
def test_the_band_allows_for_a_season_learnt_from_few_cycles(kind, months):
    values = np.resize(YEAR, months + 6) + np.random.default_rng(0).normal(0, 1, (150, months + 6))
    panel = Panel.from_series(values[:, :months])
    fitted = kind().fit(panel, Spec(6, (12,)))
    band = fitted.predict(panel, panel.future(panel.lengths, 6)).quantiles
    inside = (band[..., 1] < values[:, months:]) & (values[:, months:] < band[..., -2])
    assert inside.mean() == pytest.approx(0.8, abs=0.1)
