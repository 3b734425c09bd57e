import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forecast_bench as fb
from forecast_bench_plugins.arima.model import Sarima
from forecast_bench_plugins.smoothing.croston import Croston
from forecast_bench_plugins.smoothing.ets import ETS
from forecast_bench_plugins.smoothing.mstl import MSTL
from forecast_bench_plugins.smoothing.theta import Theta
from tests.plugins.smoothing.calls import fit, forecast, growing, predict

pytestmark = pytest.mark.filterwarnings("error")
every_model = pytest.mark.parametrize("model", [ETS(), Theta(), MSTL(), Croston()], ids=repr)
smooth_models = pytest.mark.parametrize("model", [ETS(), Theta(), MSTL()], ids=repr)


@every_model
@given(
    st.lists(st.floats(-1e6, 1e6, width=32) | st.just(0.0), min_size=1, max_size=40),
    st.sampled_from([(1,), (2,), (4,), (3, 12)]),
    st.booleans(),
)
def test_any_series_gets_finite_ordered_quantiles(model, values, seasons, positive):
    ahead = forecast(model, [np.abs(values) + 1e-3 if positive else values], 7, seasons)
    assert ahead.fallback is None or not ahead.fallback.any()
    assert np.isfinite(ahead.mean).all()
    assert (np.diff(ahead.quantiles) >= 0).all()


@every_model
@pytest.mark.parametrize("value", [0.0, 48.0, -3e-9])
@pytest.mark.parametrize("length", [1, 2, 5, 100])
def test_a_constant_series_is_continued(model, value, length):
    ahead = forecast(model, [np.full(length, value)], 6, (12,))
    np.testing.assert_allclose(ahead.quantiles, value, rtol=1e-9)


@every_model
@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_rescaling_a_series_rescales_its_forecast(model, factor):
    series = np.array([growing(), growing(seed=1) - 150])
    plain, scaled = (forecast(model, series * by, 12, (12,)) for by in (1, factor))
    np.testing.assert_allclose(scaled.quantiles / factor, plain.quantiles, atol=0.01)


@smooth_models
def test_a_large_offset_costs_no_accuracy(model):
    y = growing() - 150
    plain, lifted = (forecast(model, [y + by], 12) for by in (0, 1e10))
    np.testing.assert_allclose(lifted.mean - 1e10, plain.mean, atol=0.05)


@every_model
def test_any_rows_can_be_predicted_in_any_order(model):
    panel = fb.Panel.from_series([growing(), growing(50, seed=1) - 150, [1.0, 2.0]])
    fitted = model.fit(panel, fb.Spec(4, (12,)))
    some = predict(fitted, panel.take([2, 0, 0]))
    np.testing.assert_allclose(some.quantiles, predict(fitted, panel).quantiles[[2, 0, 0]])


@smooth_models
def test_a_later_origin_keeps_the_phase_of_the_season(model):
    y = growing(113, noise=0.005)
    later = predict(fit(model, [y[:72]], 12, (12,)), [y[:101]])
    np.testing.assert_allclose(later.mean[0], y[101:], rtol=0.06)


@smooth_models
def test_a_very_long_series_with_a_long_season_is_continued(model):
    time = np.arange(300_030)
    clean = 50 + 20 * np.sin(2 * np.pi * time / 365)
    y = clean + np.random.default_rng(0).normal(scale=0.2, size=len(time))
    ahead = forecast(model, [y[:-30]], 30, (365,))
    np.testing.assert_allclose(ahead.mean[0], clean[-30:], atol=0.6)


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (ETS("XYZ"), "form"),
        (ETS(average="yes"), "average"),
        (Theta(0.5), "theta"),
        (MSTL(log="auto"), "log"),
        (Croston("adida"), "variant"),
        (Croston(alpha=1), "alpha"),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(model, named):
    with pytest.raises(fb.InputError, match=named):
        fit(model, [growing()])


@smooth_models
def test_a_weekend_is_foreseen_in_hourly_values(model):
    hours = np.arange(24 * 7 * 6)
    weekend = hours // 24 % 7 >= 5
    clean = 50 + np.where(weekend, 5, 30) * np.sin(2 * np.pi * hours / 24) - 15 * weekend
    y = clean + np.random.default_rng(0).normal(size=len(hours))
    later = predict(fit(model, [y[:700]], 48, (24, 168)), [y[:-48]])
    assert np.abs(later.mean[0] - clean[-48:]).mean() < 1


@pytest.mark.parametrize(
    "model", [ETS(), Theta(), MSTL(), Sarima()], ids=lambda m: type(m).__name__
)
def test_a_season_of_a_few_series_is_theirs_alone(model):
    week = np.resize([100, 100, 100, 100, 100, 300, 300], 147)
    series = np.random.default_rng(0).normal(50, 5, size=(11, 140))
    series[0] += week[:140] - 50
    with_it, without = (forecast(model, series, 7, seasons).mean for seasons in ((1, 7), (1,)))
    np.testing.assert_allclose(with_it[0], week[140:], rtol=0.05)
    np.testing.assert_array_equal(with_it[1:], without[1:])


@pytest.mark.parametrize(
    "model", [ETS(), Theta(), MSTL(), Sarima()], ids=lambda m: type(m).__name__
)
@pytest.mark.parametrize(("rate", "length"), [(1.04, 60), (1.07, 48), (1.1, 30)])
def test_steady_compound_growth_goes_on(model, rate, length):
    curve = 200 * rate ** np.arange(length + 12)
    series = curve[:length] * np.random.default_rng(0).lognormal(0, 0.02, size=(20, length))
    assert np.abs(forecast(model, series, 12).mean / curve[length:] - 1).mean() < 0.1
