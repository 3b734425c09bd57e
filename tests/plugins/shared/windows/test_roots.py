import numpy as np
import pytest

from forecast_bench import Forecast, Panel, Spec
from forecast_bench_plugins.regression.ridge import Ridge
from forecast_bench_plugins.shared.windows.roots import Roots


def test_only_windows_with_no_negative_and_few_zeros_are_rooted():
    windows = np.array([[4.0, 9, 0, 16], [4, 9, -1, 16], [4, 0, 0, 16]])
    rooted = Roots.choose(windows, allowed=True).apply(windows)
    np.testing.assert_array_equal(rooted, [[2, 3, 0, 4], *windows[1:]])


def test_the_square_of_a_normal_has_the_textbook_mean():
    normal = Forecast.normal(np.full((2, 1), 10.0), np.full((2, 1), 2.0), Spec(1))
    roots = Roots(np.array([True, False]))
    mean, quantiles = roots.undo(normal.mean, normal.quantiles, np.full((2, 1), 2.0))
    np.testing.assert_allclose(mean[:, 0], [10**2 + 2**2, 10])
    np.testing.assert_allclose(quantiles[:, 0, 9], [12.563**2, 12.563], rtol=1e-4)


@pytest.mark.parametrize("rate", [1.5, 3, 20])
def test_counts_get_their_expected_value(rate):
    panel = Panel.from_series(np.random.default_rng(0).poisson(rate, (200, 100)))
    ahead = Ridge().fit(panel, Spec(4)).predict(panel, panel.future(panel.lengths, 4))
    assert ahead.mean.mean() == pytest.approx(rate, rel=0.03)


def test_a_short_series_of_counts_gets_no_lift_from_its_wide_band():
    means = []
    for values in np.random.default_rng(0).poisson(3, (60, 60)):
        panel = Panel.from_series([values])
        means.append(
            Ridge().fit(panel, Spec(4)).predict(panel, panel.future(panel.lengths, 4)).mean
        )
    assert np.mean(means) == pytest.approx(3, rel=0.06)
