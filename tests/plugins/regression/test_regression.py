"""`ridge`, `boosting` and `qrnn`, and the table that they share."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model
from threadpoolctl import threadpool_limits

from forecast_bench import Covariates, FitInfo, InputError, Panel, Refusal, Spec
from forecast_bench.forecasting.state import State
from forecast_bench_plugins.regression.boosting import Boosting
from forecast_bench_plugins.regression.qrnn import Qrnn
from forecast_bench_plugins.regression.ridge import Ridge
from forecast_bench_plugins.regression.training import TrainingTable
from tests.panels import ragged_series, seasonal_values

MODELS = {"ridge": Ridge(), "boosting": Boosting(trees=30), "qrnn": Qrnn()}
EACH = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    """As in a worker. OpenMP's threads crawl on a busy machine."""
    with threadpool_limits(1):
        yield


def last_window(model, panel, spec):
    origins = panel.lengths - spec.horizon
    history = panel.until(origins)
    return model.fit(history, spec).predict(history, panel.future(origins, spec.horizon))


def error(model, panel, spec):
    return np.abs(last_window(model, panel, spec).mean - panel.tail(spec.horizon)).mean()


def column(values):
    return Covariates(("x",), np.reshape(values, (-1, 1)).astype(float))


def test_plain_ridge_is_scikit_learns_on_lagged_values():
    values = seasonal_values(1, 80)[0]
    model = Ridge(base=None, lags=3, scaler="minmax", alpha=0.5, early_stopping=False)
    low, size = values[:-1].min(), np.ptp(values[:-1])
    table = np.lib.stride_tricks.sliding_window_view((values - low) / size, 4)
    features = np.column_stack([table[:, :3], np.ones(len(table))])
    expected = linear_model.Ridge(0.5, fit_intercept=False).fit(features[:-1], table[:-1, 3])
    forecast = last_window(model, Panel.from_series([values]), Spec(1))
    assert forecast.mean[0] == pytest.approx(low + size * expected.predict(features[-1:]), 1e-5)


@EACH
def test_a_known_covariate_is_used(model):
    random = np.random.default_rng(0)
    offers = random.random((10, 150)) < 0.2
    values = 50 + 10 * offers + random.normal(size=offers.shape)
    informed = error(model, Panel.from_series(values, known=column(offers)), Spec(7))
    assert informed < 0.5 * error(model, Panel.from_series(values), Spec(7))


def test_a_known_covariates_effect_may_turn():
    random = np.random.default_rng(0)
    heat = random.uniform(-1, 1, size=(10, 150))
    values = 50 - 20 * heat**2 + random.normal(size=heat.shape)
    informed = error(Ridge(), Panel.from_series(values, known=column(heat)), Spec(7))
    assert informed < 0.6 * error(Ridge(), Panel.from_series(values), Spec(7))


@EACH
def test_a_past_covariate_that_leads_is_used(model):
    signal = np.random.default_rng(0).normal(size=(40, 101))
    values = signal[:, :-1]
    informed = error(model, Panel.from_series(values, past=column(signal[:, 1:])), Spec(1))
    assert informed < 0.6 * error(model, Panel.from_series(values), Spec(1))


def test_a_static_covariate_is_used():
    random = np.random.default_rng(0)
    growing = np.arange(600) % 2
    values = (random.normal(size=(600, 16)) + 0.4 * (2 * growing[:, None] - 1)).cumsum(axis=1)
    fitted = Ridge().fit(Panel.from_series(values, static=column(growing)), Spec(6))
    twins = Panel.from_series(values[[0, 0]], static=column([0, 1]))
    falling, rising = fitted.predict(twins, twins.future(twins.lengths, 6)).mean
    assert (rising - falling > 0.1 * np.arange(1, 7)).all()


def test_the_calendar_supplies_a_cycle_that_no_season_declares():
    days = np.arange(300)
    wave = np.sin(2 * np.pi * days / 7)
    values = wave + np.random.default_rng(0).normal(size=(40, 300))
    clock = (np.datetime64("2020-01-01") + days).astype("M8[us]")
    panel = Panel.from_series(values, clock=clock, dated=True)
    informed, blind = (
        np.abs(last_window(Ridge(lags=1, calendar=use), panel, Spec(7)).mean - wave[-7:]).mean()
        for use in (True, False)
    )
    assert informed < 0.7 * blind


@EACH
def test_random_walks_get_a_random_walks_forecast_and_band(model):
    values = np.random.default_rng(0).normal(size=(300, 60)).cumsum(axis=1)
    forecast = last_window(model, Panel.from_series(values), Spec(4))
    actual = values[:, -4:]
    assert np.abs(forecast.mean - actual).mean() < 1.03 * np.abs(values[:, -5:-4] - actual).mean()
    held = (forecast.quantiles[..., 1] <= actual) & (actual <= forecast.quantiles[..., -2])
    assert held.mean() == pytest.approx(0.8, abs=0.05)


@EACH
def test_mostly_zero_demand_has_a_median_near_zero_and_a_fair_mean(model):
    values = np.random.default_rng(0).poisson(0.25, size=(300, 60))
    forecast = last_window(model, Panel.from_series(values), Spec(4))
    assert forecast.mean.mean() == pytest.approx(0.25, rel=0.15)
    assert forecast.quantiles[..., 5].mean() < 0.08
    assert forecast.quantiles[..., 9].mean() > 0.5


@EACH
def test_learning_beats_the_level_that_it_starts_from(model):
    panel, spec = Panel.from_series(seasonal_values(30)), Spec(6, (12,))
    history = panel.until(panel.lengths - 6)
    untrained = TrainingTable(history, spec, None, True, False).forecaster(None, FitInfo())
    level = untrained.predict(history, panel.future(history.lengths, 6)).mean
    assert error(model, panel, spec) < 0.5 * np.abs(level - panel.tail(6)).mean()


@pytest.mark.parametrize(
    "model", [*MODELS.values(), Ridge(base="blend"), Boosting(base="blend", trees=30)]
)
def test_a_fit_can_be_saved_and_forecasts_a_new_series_of_any_size(model):
    values, spec = seasonal_values(10), Spec(6, (12,))
    fitted = model.fit(Panel.from_series(values[1:]), spec)
    State.of(fitted)
    new = Panel.from_series([1e6 * values[0, :-6]], ids=["new"])
    made = fitted.predict(new, new.future(new.lengths, 6)).mean[0]
    np.testing.assert_allclose(made, 1e6 * values[0, -6:], rtol=0.1)


def test_a_lone_short_series_is_refused_with_its_length():
    with pytest.raises(Refusal, match="has 11 values"):
        Ridge().fit(Panel.from_series([np.arange(11)]), Spec(24))


def test_a_short_series_in_a_panel_is_forecast_near_its_few_values():
    panel = Panel.from_series([*seasonal_values(2), 500 + np.arange(9) % 2])
    forecast = last_window(Ridge(), panel, Spec(6, (12,)))
    assert not forecast.fallback.any()
    np.testing.assert_allclose(forecast.mean[2], 500, atol=2)


@pytest.mark.filterwarnings("error")
def test_a_gap_longer_than_the_window_is_skipped_or_falls_back():
    values = seasonal_values(2, 400)
    values[0, 100:300] = values[1, 200:] = np.nan
    forecast = last_window(Ridge(), Panel.from_series(values), Spec(6, (12,)))
    assert forecast.fallback.tolist() == [False, True]
    assert np.abs(forecast.mean[0] - values[0, -6:]).max() < 5


@pytest.mark.filterwarnings("error")
def test_values_that_die_away_to_almost_nothing_stay_finite():
    bump = np.exp(-np.square(np.arange(-30, 90) / 5))
    assert np.abs(last_window(Ridge(), Panel.from_series([bump]), Spec(3)).mean).max() < 1e-3


@pytest.mark.parametrize("scaler", ["window", "minmax", "standard"])
def test_a_pickled_forecaster_takes_any_of_its_series(scaler):
    panel = Panel.from_series(seasonal_values() * [[1], [10], [100]])
    fitted = Ridge(base=None, scaler=scaler).fit(panel, Spec(6, (12,)))
    whole = fitted.predict(panel, panel.future(panel.lengths, 6))
    some = panel.take([2, 0, 2])
    part = pickle.loads(pickle.dumps(fitted)).predict(some, some.future(some.lengths, 6))
    np.testing.assert_allclose(part.quantiles, whole.quantiles[[2, 0, 2]], rtol=1e-5)


@pytest.mark.filterwarnings("error")
@settings(max_examples=100)
@given(
    series=ragged_series,
    horizon=st.integers(1, 5),
    season=st.integers(1, 5),
    model=st.sampled_from(
        [
            Ridge(),
            Ridge(base=None, scaler="minmax"),
            Ridge(lags=1),
            Boosting(trees=2),
            Qrnn(units=4),
        ]
    ),
)
def test_any_panel_gets_finite_ordered_quantiles_or_a_refusal(series, horizon, season, model):
    panel, spec = Panel.from_series(series), Spec(horizon, (season,))
    if panel.lengths.max() < max(horizon + 1, 4):
        with pytest.raises(Refusal):
            model.fit(panel, spec)
        return
    forecast = model.fit(panel, spec).predict(panel, panel.future(panel.lengths, horizon))
    assert np.isfinite(forecast.mean).all()
    assert (np.diff(forecast.quantiles) >= 0).all()


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (Ridge(lags=0), "lags"),
        (Ridge(lags=2.5), "lags"),
        (Ridge(scaler="robust"), "'window', 'minmax', 'standard'"),
        (Ridge(alpha="big"), "alpha"),
        (Boosting(leaves=True), "leaves"),
        (Qrnn(penalty=-1), "penalty"),
    ],
)
def test_a_bad_parameter_is_named(model, named):
    with pytest.raises(InputError, match=named):
        model.fit(Panel.from_series(seasonal_values()), Spec(6))
