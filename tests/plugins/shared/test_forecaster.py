"""The forecaster that all window models share, through `blend` and a learner with no base."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forecast_bench import Covariates, Forecast, InputError, Panel, Refusal, Spec
from forecast_bench.forecasting.state import State
from forecast_bench_plugins.blend.model import Blend
from forecast_bench_plugins.shared.windows.model import Learnt, TrainingData
from forecast_bench_plugins.shared.windows.roots import Roots
from forecast_bench_plugins.shared.windows.settings import WindowSettings
from tests.panels import ragged_series, seasonal_values


@dataclass(frozen=True, kw_only=True)
class LeastSquares(WindowSettings):
    joint: bool = False

    def fit(self, history, spec):
        data = TrainingData(history, spec, self, self.joint)
        inputs, targets, weights, _ = data.complete
        features = np.pad(inputs.flat(), ((0, 0), (0, 1)), constant_values=1)
        weighted = features.T * weights[:, 0, 1]
        gram = weighted @ features + np.eye(len(weighted))
        solved = np.linalg.solve(gram, weighted @ targets[..., 1]).astype(np.float32)
        return data.forecaster(
            Learnt(lambda new: (new.flat() @ solved[:-1] + solved[-1])[:, None], None)
        )


BOTH = pytest.mark.parametrize("model", [Blend(), LeastSquares()], ids=["blend", "no base"])


def ahead(fitted, panel):
    return fitted.predict(panel, panel.future(panel.lengths, fitted.cutter.horizon))


def forecast_of(model, values, horizon=4, season=1):
    panel = Panel.from_series(values)
    return ahead(model.fit(panel, Spec(horizon, (season,))), panel)


def test_only_windows_with_no_negative_and_few_zeros_are_rooted():
    windows = np.array([[4.0, 9, 0, 16], [4, 9, -1, 16], [4, 0, 0, 16]])
    rooted = Roots.choose(windows, allowed=True).apply(windows)
    np.testing.assert_array_equal(rooted, [[2, 3, 0, 4], *windows[1:]])


def test_the_square_of_a_normal_has_the_textbook_mean():
    spec = Spec(1, levels=(0.1, 0.5, 0.9))
    normal = Forecast.normal(np.full((2, 1), 10.0), np.full((2, 1), 2.0), spec)
    mean, quantiles = Roots(np.array([True, False])).undo(normal.mean, normal.quantiles, 2)
    np.testing.assert_allclose(mean[:, 0], [10**2 + 2**2, 10], rtol=1e-3)
    np.testing.assert_allclose(quantiles[:, 0, 2], [12.563**2, 12.563], rtol=1e-4)


@BOTH
@pytest.mark.parametrize(("rate", "within"), [(0.25, 0.15), (1.5, 0.03), (3, 0.03), (20, 0.03)])
def test_counts_get_their_expected_value(model, rate, within):
    values = np.random.default_rng(0).poisson(rate, (200, 100))
    assert forecast_of(model, values).mean.mean() == pytest.approx(rate, rel=within)


def test_a_short_series_of_counts_gets_no_lift_from_its_wide_band():
    counts = np.random.default_rng(0).poisson(3, (60, 60))
    means = [forecast_of(Blend(), [values]).mean for values in counts]
    assert np.mean(means) == pytest.approx(3, rel=0.06)


def test_a_skewed_series_has_its_mean_above_its_median():
    forecast = forecast_of(Blend(), np.random.default_rng(0).lognormal(0, 0.7, (200, 100)))
    assert forecast.quantiles[..., 5].mean() == pytest.approx(1, rel=0.06)
    assert forecast.mean.mean() == pytest.approx(np.exp(0.7**2 / 2), rel=0.06)


@BOTH
def test_a_past_collapse_does_not_set_the_mean_apart_from_the_quantiles(model):
    values = seasonal_values(12, 168) + 100
    values[:, 122:144] *= 0.2
    forecast = forecast_of(model, values, 12, 12)
    low, median, high = (forecast.quantiles[..., level] for level in (1, 5, 9))
    assert (np.abs(forecast.mean - median) < 0.2 * (high - low)).all()


@BOTH
@pytest.mark.parametrize("seed", range(3))
def test_a_few_launches_leave_flat_series_where_they_are(model, seed):
    random = np.random.default_rng(seed)
    flat = 100 + 5 * random.normal(size=(30, 60))
    launches = np.where(np.arange(60) < [[50], [53], [56]], 0.1, 300) * random.uniform(0.9, 1.1, 60)
    alone, among = (forecast_of(model, v, 12, 12) for v in (flat, np.vstack([flat, launches])))
    np.testing.assert_allclose(among.mean[:30], alone.mean, rtol=0.03)
    widths = [np.ptp(one.quantiles[:30], axis=-1).mean() for one in (among, alone)]
    assert widths[0] == pytest.approx(widths[1], rel=0.2)


@BOTH
@pytest.mark.parametrize("noise", [0, 1e-9, 1])
@pytest.mark.parametrize("since", [1, 3, 8, 20])
def test_a_step_does_not_make_the_band_explode(model, noise, since):
    values = np.where(np.arange(60) < 60 - since, 100, 500.0)
    values += noise * np.random.default_rng(0).normal(size=60)
    quantiles = forecast_of(model, [values], 12, 12).quantiles
    assert 100 - 10 * 400 < quantiles.min() <= quantiles.max() < 500 + 10 * 400


@pytest.mark.parametrize("scaler", ["window", "minmax", "standard"])
def test_a_series_is_known_by_its_id_and_may_be_new(scaler):
    values = seasonal_values() * [[1], [10], [100]]
    price = np.random.default_rng(0).normal(size=values.shape) * [[1], [5], [25]]

    def panel_of(rows, ids):
        known = Covariates(("price",), price[rows].reshape(-1, 1))
        return Panel.from_series(values[rows], ids=ids, known=known)

    panel = panel_of([0, 1, 2], ["a", "b", "c"])
    fitted = LeastSquares(scaler=scaler).fit(panel, Spec(6, (12,)))
    some = ahead(fitted, panel_of([2, 1, 2], ["c", "new", "c"]))
    np.testing.assert_allclose(some.quantiles, ahead(fitted, panel).quantiles[[2, 1, 2]], rtol=1e-4)


def test_mixed_series_may_come_in_any_order_but_must_all_come():
    panel = Panel.from_series(seasonal_values(), dated=True)
    fitted = LeastSquares(joint=True).fit(panel, Spec(6, (12,)))
    turned = ahead(fitted, panel.take([2, 0, 1]))
    np.testing.assert_array_equal(turned.mean, ahead(fitted, panel).mean[[2, 0, 1]])
    with pytest.raises(Refusal, match="mixes the 3 series"):
        ahead(fitted, panel.take([0, 1]))


def test_a_fit_of_blend_is_plain_data():
    panel = Panel.from_series(seasonal_values())
    fitted = Blend().fit(panel, Spec(6, (12,)))
    again = ahead(State.of(fitted).restored(), panel)
    np.testing.assert_array_equal(again.quantiles, ahead(fitted, panel).quantiles)


def test_blend_uses_a_known_covariate_whose_effect_turns():
    random = np.random.default_rng(0)
    heat = random.uniform(-1, 1, size=(10, 150))
    values = 50 - 20 * heat**2 + random.normal(size=heat.shape)

    def error(known):
        panel, origins = Panel.from_series(values, known=known), np.full(10, 143)
        history = panel.until(origins)
        forecast = Blend().fit(history, Spec(7)).predict(history, panel.future(origins, 7))
        return np.abs(forecast.mean - values[:, -7:]).mean()

    assert error(Covariates(("heat",), heat.reshape(-1, 1))) < 0.6 * error(None)


def test_blend_gives_random_walks_a_random_walks_forecast_and_band():
    values = np.random.default_rng(0).normal(size=(300, 60)).cumsum(axis=1)
    forecast, actual = forecast_of(Blend(), values[:, :-4]), values[:, -4:]
    assert np.abs(forecast.mean - actual).mean() < 1.03 * np.abs(values[:, -5:-4] - actual).mean()
    held = (forecast.quantiles[..., 1] <= actual) & (actual <= forecast.quantiles[..., -2])
    assert held.mean() == pytest.approx(0.8, abs=0.05)


@BOTH
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_series_that_is_too_short_or_long_unobserved_falls_back(model):
    values = seasonal_values(2, 400)
    values[0, 100:300] = values[1, 200:] = np.nan
    forecast = forecast_of(model, [*values, np.arange(3)], 6, 12)
    assert forecast.fallback.tolist() == [False, True, True]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=100)
@given(
    series=ragged_series,
    horizon=st.integers(1, 5),
    season=st.integers(1, 5),
    model=st.sampled_from(
        [Blend(), LeastSquares(), LeastSquares(scaler="minmax"), LeastSquares(lags=1)]
    ),
)
def test_any_panel_gets_finite_ordered_quantiles_or_a_refusal(series, horizon, season, model):
    if max(map(len, series)) < max(horizon + 1, 4):
        with pytest.raises(Refusal, match="values"):
            forecast_of(model, series, horizon, season)
        return
    forecast = forecast_of(model, series, horizon, season)
    assert np.isfinite(forecast.mean).all()
    assert (np.diff(forecast.quantiles) >= 0).all()


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({"lags": 2.5}, "lags"),
        ({"scaler": "robust"}, "'window', 'minmax', 'standard'"),
        ({"base": "ets"}, "'blend'"),
        ({"base": "blend", "scaler": "minmax"}, "leave 'scaler' out"),
    ],
)
def test_a_bad_parameter_is_named(parameters, named):
    with pytest.raises(InputError, match=named):
        forecast_of(LeastSquares(**parameters), seasonal_values())
