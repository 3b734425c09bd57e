import numpy as np
from example_plugin.metric import interval_loss
from example_plugin.model import PooledAR

from forecast_bench import Outcome, Panel, Spec, Truth
from forecast_bench.testing import assert_conforms


def test_the_model_keeps_to_the_plugin_contract():
    assert_conforms("pooled-ar")


def test_the_step_keeps_to_the_plugin_contract():
    assert_conforms("per_day=True")


def test_the_model_continues_straight_lines():
    panel = Panel.from_series([np.arange(1.0, 11), np.arange(50.0, 100, 5)])
    fitted = PooledAR(lags=2).fit(panel, Spec(horizon=2))
    forecast = fitted.predict(panel, panel.future(panel.lengths, 2))
    assert np.allclose(forecast.mean, [[11, 12], [100, 105]])


def test_a_miss_costs_ten_times_its_size_on_top_of_the_width():
    spec = Spec(horizon=2, levels=(0.1, 0.9))
    truth = Truth(Panel.from_series([[0, 2, 4, 5, 9]]), np.array([[3]]), spec)  # its scale is 2
    middle, band = np.full((1, 1, 2), 6.0), np.tile([4.0, 8.0], (1, 1, 2, 1))
    assert np.allclose(interval_loss(Outcome(truth, middle, middle, band)), [4 / 2, (4 + 10) / 2])
