import numpy as np
import pytest
from statsmodels.tsa.forecasting.theta import ThetaModel
from statsmodels.tsa.seasonal import seasonal_decompose

from forecast_bench_plugins.smoothing import ets_kernels as k
from forecast_bench_plugins.smoothing.classical import seasonal_indices
from forecast_bench_plugins.smoothing.theta import Theta
from tests.plugins.smoothing.calls import fit, forecast, growing, predict


@pytest.mark.parametrize("season", [2, 7, 12])
@pytest.mark.parametrize("kind", ["additive", "multiplicative"])
def test_indices_that_forget_nothing_are_those_of_statsmodels(season, kind):
    y = growing(53, season)
    ours, _ = seasonal_indices(y, season, kind == "multiplicative", memory=1.0)
    np.testing.assert_allclose(ours, seasonal_decompose(y, kind, period=season).seasonal[:season])


@pytest.mark.parametrize("theta", [1, 2, 5])
def test_a_fixed_theta_matches_statsmodels_at_the_same_alpha(theta):
    random = np.random.default_rng(0)
    y = 50 + (0.5 + random.normal(size=200)).cumsum() + random.normal(size=200)
    fitted = fit(Theta(theta), [y], 10)
    theirs = ThetaModel(y, deseasonalize=False).fit()
    fitted.fits["1"].fit[k.ALPHA] = theirs.params["alpha"]
    np.testing.assert_allclose(predict(fitted, [y]).mean[0], theirs.forecast(10, theta), rtol=1e-6)


def test_the_season_is_additive_when_values_cross_zero_and_absent_from_noise():
    noise = np.random.default_rng(1).normal(size=96)
    forms = fit(Theta(2), [growing(), growing() - 150, noise], 6, (12,)).describe().forms
    seasonal = "Theta(2) with {} season 12".format
    assert forms == [seasonal("multiplicative"), seasonal("additive"), "Theta(2)"]


def test_a_season_that_has_changed_is_forecast_in_its_new_shape():
    old, new = np.array([110.0, 90, 110, 90]), np.array([120.0, 100, 80, 100])
    y = np.concatenate([np.tile(old, 12), np.tile(new, 6)])
    np.testing.assert_allclose(forecast(Theta(), [y], 4, (4,)).mean[0], new, atol=2.5)
