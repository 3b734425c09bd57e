import numpy as np
import pytest
from scipy.stats import norm
from statsmodels.tsa.statespace.sarimax import SARIMAX

from forecast_bench import Panel, Spec
from forecast_bench_plugins.baselines.models import Drift, Mean, Naive, SeasonalNaive
from tests.panels import seasonal_values

UPPER = Spec(1).levels.index(0.9)


def predict(model, series, horizon, season=1):
    panel = Panel.from_series(series)
    future = panel.future(panel.lengths, horizon)
    return model.fit(panel, Spec(horizon, (season,))).predict(panel, future)


@pytest.mark.parametrize(
    ("model", "order", "seasonal_order"),
    [(Naive(), (0, 1, 0), (0, 0, 0, 0)), (SeasonalNaive(), (0, 0, 0), (0, 1, 0, 12))],
)
def test_naive_forecasts_and_intervals_are_those_of_a_random_walk(model, order, seasonal_order):
    values = seasonal_values(series=2)
    forecast = predict(model, values, 30, season=12)
    for index, one in enumerate(values):
        walk = SARIMAX(one, order=order, seasonal_order=seasonal_order, concentrate_scale=True)
        expected = walk.filter([]).get_forecast(30)
        np.testing.assert_allclose(forecast.mean[index], expected.predicted_mean, rtol=1e-6)
        upper = expected.conf_int(alpha=0.2)[:, 1]
        np.testing.assert_allclose(forecast.quantiles[index, :, UPPER], upper, rtol=1e-5)


def test_drift_by_hand():
    forecast = predict(Drift(), [[1, 2, 5, 7]], 2)  # steps 1, 3, 2: mean 2, variance 1
    np.testing.assert_allclose(forecast.mean, [[9, 11]])
    deviation = np.sqrt([1 * (1 + 1 / 3), 2 * (1 + 2 / 3)])
    np.testing.assert_allclose(forecast.quantiles[0, :, UPPER], norm.ppf(0.9, [9, 11], deviation))


def test_mean_by_hand_leaves_gaps_out():
    forecast = predict(Mean(), [[1, np.nan, 2, 3]], 1)  # variance 1, from 3 values
    np.testing.assert_allclose(forecast.quantiles[0, 0, UPPER], norm.ppf(0.9, 2, np.sqrt(4 / 3)))


def test_drift_counts_the_steps_of_a_closing_gap():
    np.testing.assert_allclose(predict(Drift(), [[0, 2, np.nan]], 1).mean, [[6]])


def test_a_series_shorter_than_a_season_repeats_its_last_value_and_is_marked():
    forecast = predict(SeasonalNaive(), [[1, 2], [1, 2, 3, 4]], 4, season=3)
    np.testing.assert_array_equal(forecast.mean, [[2, 2, 2, 2], [2, 3, 4, 2]])
    np.testing.assert_array_equal(forecast.fallback, [True, False])


@pytest.mark.parametrize("model", [Naive(), SeasonalNaive(), Drift(), Mean()])
def test_one_value_is_enough(model):
    np.testing.assert_array_equal(predict(model, [[5.0]], 2, season=4).quantiles, 5)
