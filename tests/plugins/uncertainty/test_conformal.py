import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import forecast_bench as fb
from forecast_bench.pipeline.validation import place_validation
from forecast_bench_plugins.uncertainty.conformal import Conformal
from tests.panels import ragged_series
from tests.plugins.uncertainty.backtests import backtest_of, constant, held, last_value, truth_of

pytestmark = pytest.mark.filterwarnings("error")


def bands_after(values, model, horizon, earlier, later):
    """The actual values and the quantiles at `later` origins, calibrated at `earlier` ones."""
    backtest = backtest_of(truth_of(values[:, : later[0]], horizon, earlier), model)
    band, truth = Conformal().calibrate(backtest), truth_of(values, horizon, later)
    histories = [truth.panel.until(origins) for origins in truth.origins.T]
    return truth.actual, np.stack([band(one, model(one, truth.spec)) for one in histories], 1)


@pytest.mark.parametrize("walk", [False, True], ids=["noise", "random walk"])
def test_a_point_model_is_covered_at_every_step_in_series_of_any_size(walk):
    values = np.random.default_rng(0).standard_t(5, size=(1500, 80))
    values = (values.cumsum(axis=1) if walk else values) * np.logspace(-6, 6, 1500)[:, None]
    actual, quantiles = bands_after(values, last_value, 10, [60, 65], [70])
    inside = held(actual, quantiles)
    np.testing.assert_allclose(inside.mean(axis=(0, 1)), 0.8, atol=0.04)
    assert inside[:750].mean() == pytest.approx(inside[750:].mean(), abs=0.03)
    wide = (quantiles[..., 0] <= actual) & (actual <= quantiles[..., -1])
    assert wide.mean() == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize(
    ("bias", "horizon", "season"),
    [(0, 1, 1), (0, 12, 1), (0, 24, 12), (1, 6, 1), (3, 12, 12), (-10, 12, 1), (100, 12, 1)],
)
def test_one_series_of_independent_errors_is_covered_over_seeds(bias, horizon, season):
    spec, model, covered = fb.Spec(horizon, (season,)), constant(float(bias)), []
    for seed in range(100):
        history = fb.Panel.from_series([np.random.default_rng(seed).normal(size=120)])
        origins = place_validation(history, history.lengths, horizon).origins
        band = Conformal().calibrate(backtest_of(fb.Truth(history, origins, spec), model))
        below = stats.norm.cdf(band(history, model(history, spec))[0]).T
        covered.append([below[-2] - below[1], below[-1] - below[0]])
    by_step = np.mean(covered, axis=0)
    np.testing.assert_allclose(by_step.mean(axis=1), [0.8, 0.95], atol=0.04)
    np.testing.assert_allclose(by_step[0], 0.8, atol=0.12)


def test_errors_of_long_ago_count_less_than_recent_ones():
    size = np.where(np.arange(900) < 400, 3.0, 1.0)
    values = np.random.default_rng(0).normal(size=(10, 900))

    def model(history, spec):  # it claims too much until it has seen enough
        return constant(deviation=1 / size[history.lengths[0]])(history, spec)

    actual, quantiles = bands_after(values, model, 1, range(10, 800, 2), range(800, 900))
    assert held(actual, quantiles).mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("noise", [0, 1e-14, 0.01])
@pytest.mark.parametrize("deviation", [None, 1e-15])
def test_a_step_gives_a_band_of_the_size_of_the_step(noise, deviation):
    values = np.where(np.arange(70) < 52, 20.0, 25.0)
    values += noise * np.random.default_rng(0).normal(size=70)

    def model(history, spec):
        mean = last_value(history, spec).mean
        return fb.Forecast.normal(mean, mean * deviation, spec) if deviation else fb.Forecast(mean)

    _, quantiles = bands_after(values[None], model, 10, range(40, 60), [60])
    assert 12 < quantiles.min() <= quantiles.max() < 33


@pytest.mark.parametrize("claimed", [0.1, 1, 5])
def test_a_wrong_band_of_the_model_is_corrected(claimed):
    values = np.random.default_rng(0).normal(size=(20, 400))
    model = constant(deviation=claimed)
    actual, quantiles = bands_after(values, model, 1, range(200, 300), range(300, 400))
    assert held(actual, quantiles).mean() == pytest.approx(0.8, abs=0.04)


def test_the_band_follows_volatility_over_hundreds_of_origins():
    size = np.tile(np.repeat([1.0, 4.0], 100), 5)
    values = (size * np.random.default_rng(0).normal(size=(3, 1000))).cumsum(axis=1)
    actual, quantiles = bands_after(values, last_value, 1, range(400, 600), range(600, 1000))
    settled = np.arange(600, 1000) % 100 >= 30
    for regime in (1, 4):
        inside = held(actual, quantiles)[:, settled & (size[600:] == regime)]
        assert inside.mean() == pytest.approx(0.8, abs=0.08)


def test_a_series_with_larger_errors_than_its_model_claims_gets_a_wider_band():
    values = np.random.default_rng(0).normal(size=(2, 300)) * [[1], [3]]
    _, quantiles = bands_after(values, constant(deviation=1), 1, range(90, 290), range(290, 300))
    calm, wild = (quantiles[..., -2] - quantiles[..., 1]).mean(axis=(1, 2))
    assert 2 < wild / calm < 4


@given(ragged_series, st.integers(0, 1), st.sampled_from([None, 0.0, 2.0]), st.sampled_from([1, 4]))
def test_any_amount_of_evidence_gives_finite_ordered_bands(series, windows, deviation, season):
    panel, model = fb.Panel.from_series(series), constant(1.0, deviation)
    spec = fb.Spec(3, (season,))
    origins = np.maximum(panel.lengths - 2, 1)[:, None][:, :windows]
    band = Conformal().calibrate(backtest_of(fb.Truth(panel, origins, spec), model))
    quantiles = band(panel, model(panel, spec))
    assert np.isfinite(quantiles).all()
    assert (np.diff(quantiles) >= 0).all()
    assert (quantiles[..., 5] == 1).all()


def test_without_a_backtest_a_random_walk_is_still_about_covered():
    values = np.random.default_rng(0).normal(size=(2000, 65)).cumsum(axis=1)
    actual, quantiles = bands_after(values, last_value, 5, [], [60])
    assert held(actual, quantiles).mean() == pytest.approx(0.8, abs=0.04)


def test_errors_of_the_fallback_are_not_blamed_on_the_model():
    truth = truth_of(np.random.default_rng(0).normal(size=(50, 40)), 2, [30, 35])
    backtest, model = backtest_of(truth, constant(deviation=1)), constant(deviation=1)
    backtest.fallback[:25] = True
    before = Conformal().calibrate(backtest)(truth.panel, model(truth.panel, truth.spec))
    backtest.quantiles[:25] += 1e3
    after = Conformal().calibrate(backtest)(truth.panel, model(truth.panel, truth.spec))
    np.testing.assert_array_equal(after, before)


def test_a_plain_function_gets_an_honest_band_through_the_harness():
    def last(y):
        return y[-1]

    values = np.random.default_rng(0).normal(size=(300, 50)).cumsum(axis=1)
    data = fb.Dataset(fb.Panel.from_series(values))
    scores = fb.run(last, data=data, horizon=4, windows=2, uncertainty="native", jobs=1).scores
    row = scores.set_index("model").loc["last"]
    assert row["uncertainty"] == "conformal"
    assert row["coverage_80"] == pytest.approx(0.8, abs=0.04)
