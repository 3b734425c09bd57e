import numpy as np
import pytest

from forecast_bench_plugins.smoothing.croston import Croston
from tests.plugins.smoothing.calls import forecast

DEMAND = [0, 0, 6, 0, 3, 0]
SIZE, INTERVAL = (3 + 6 / 2) / 1.5, (2 + 3 / 2) / 1.5
CHANCE = (1 / 2 + 1 / 8) / (2 - 1 / 32)


@pytest.mark.parametrize(
    ("variant", "rate"),
    [("classic", SIZE / INTERVAL), ("sba", 0.75 * SIZE / INTERVAL), ("tsb", SIZE * CHANCE)],
)
def test_the_rate_matches_a_hand_calculation_whatever_the_neighbours(variant, rate):
    ahead = forecast(Croston(variant, alpha=0.5), [[5, 0, 0], DEMAND, [0, 0]], 2)
    np.testing.assert_allclose(ahead.mean[1:], [[rate, rate], [0, 0]])


def test_the_default_forgets_a_product_that_has_stopped_selling():
    ended = [[4, 0] * 10 + [0] * 40]
    assert forecast(Croston(), ended).mean.max() < 0.01
    assert forecast(Croston("classic"), ended).mean.min() > 1.9


def test_the_quantiles_are_zero_as_often_as_demand_is():
    ahead = forecast(Croston(alpha=0.01), [[0, 0, 0, 8] * 30, [3]], 1)
    assert ahead.quantiles[:, 0].tolist() == [[0] * 8 + [8] * 3, [3] * 11]
