import numpy as np
from statsmodels.tsa.seasonal import MSTL as TheirMSTL

from forecast_bench_plugins.smoothing.mstl import MSTL, decompose
from tests.plugins.smoothing.calls import fit, forecast, growing, predict

TIME = np.arange(1008 + 168)
CLEAN = 0.05 * TIME + 10 * np.sin(2 * np.pi * TIME / 24) + 6 * (TIME % 168 >= 120) - 20
NOISY = (CLEAN + np.random.default_rng(0).normal(scale=0.5, size=len(TIME)))[:1008]


def test_the_components_are_close_to_those_of_statsmodels_mstl():
    theirs = TheirMSTL(NOISY, periods=(24, 168), stl_kwargs={"seasonal_deg": 0}).fit().seasonal
    assert np.abs(decompose(NOISY, (24, 168)) - theirs.T).mean() < 0.03


def test_both_seasons_are_forecast():
    def error(seasons):
        return np.abs(forecast(MSTL(), [NOISY], 168, seasons).mean[0] - CLEAN[1008:]).mean()

    assert error((24, 168)) < 0.4
    assert error((24,)) > 1.5


def test_a_season_that_the_history_does_not_hold_twice_is_left_out():
    assert fit(MSTL(), [NOISY[:300]], 6, (24, 168)).describe().forms[0].startswith("MSTL[24] + ")


def test_a_growing_season_is_decomposed_in_logarithms_and_survives_a_later_zero():
    fitted = fit(MSTL(), [growing()], 12, (12,))
    assert "logarithms" in fitted.describe().forms[0]
    later = predict(fitted, [[*growing(), 0.0]])
    assert not later.fallback[0]
    assert (later.quantiles > 0).all()
