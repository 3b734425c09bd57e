import numpy as np
import pytest

import forecast_bench as fb
from forecast_bench.pipeline.combine import Postprocessing

SPEC = fb.Spec(1)
HISTORY = fb.Panel.from_series([[1.0, 2.0]])


def final_mean(forecast, band):
    finish = Postprocessing(SPEC, band=lambda history, forecast: np.reshape(band, (1, 1, -1)))
    return finish(HISTORY, {"model": forecast}).mean.item()


@pytest.mark.parametrize(
    ("mean", "band", "expected"),
    [
        (5.5, np.arange(11.0), 5.5),
        (50.0, np.arange(11.0), 9.0),
        (-50.0, np.arange(11.0), 1.0),
        (0.3, np.zeros(11), 0.3),
        (4.0, [*np.zeros(9), 1, 100], 4.0),
    ],
    ids=["inside", "above", "below", "rare demand", "long tail"],
)
def test_a_mean_is_brought_into_its_band_unless_skew_explains_it(mean, band, expected):
    assert final_mean(fb.Forecast(np.array([[mean]]), np.zeros((1, 1, 11))), band) == expected


def test_a_point_forecast_is_never_moved():
    assert final_mean(fb.Forecast(np.array([[50.0]])), np.arange(11.0)) == 50
