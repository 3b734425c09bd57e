import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from forecast_bench import Forecast, InputError, Panel, Spec
from forecast_bench_plugins.baselines.models import Naive
from forecast_bench_plugins.steps.transform import Transform
from tests.panels import ragged_series
from tests.plugins.steps.days import forecast_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SPEC = Spec(4)
KINDS = ["log", "sqrt", "box-cox", "difference", "returns"]


def prepared(kind, *series, fitted_on=None):
    panel = Panel.from_series(series)
    return Transform(kind).fit(fitted_on or panel, SPEC).prepare(panel)


def normal(mean, deviation):
    return Forecast.normal(np.full((1, 4), mean), np.full((1, 4), deviation), SPEC)


def test_a_model_is_given_what_the_name_says():
    y = np.array([1.0, 4, 9, 3])
    for kind, expected in {
        "log": np.log(y),
        "sqrt": np.sqrt(y),
        "difference": np.diff(y, prepend=np.nan),
        "returns": np.diff(np.log(y), prepend=np.nan),
    }.items():
        np.testing.assert_allclose(prepared(kind, y).values, expected)
    np.testing.assert_allclose(prepared("log", y - 1 - (y == 3)).values, np.log([1, 4, 9, 2]))


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_box_cox_finds_the_power_that_steadies_the_spread(power):
    ends = special.boxcox(np.array([100, 5000]), power)
    noise = np.random.default_rng(0).normal(0, np.ptp(ends) / 200, 2000)
    panel = Panel.from_series([special.inv_boxcox(np.linspace(*ends, 2000) + noise, power)])
    assert Transform("box-cox").fit(panel, SPEC).fitted.powers[0] == pytest.approx(power, abs=0.11)


def test_means_and_quantiles_are_those_of_the_restored_distribution():
    logged = prepared("log", [5.0, 6]).restore(normal(2, 0.6), None)
    expected = stats.lognorm(0.6, scale=np.exp(2))
    assert logged.mean == pytest.approx(expected.mean(), rel=1e-3)
    np.testing.assert_allclose(logged.quantiles[0, 0], expected.ppf(SPEC.levels))
    assert prepared("sqrt", [5.0, 6]).restore(normal(10, 2), None).mean == pytest.approx(104)


def test_changes_and_returns_add_up_as_in_a_random_walk():
    steps, levels = np.arange(1, 5)[:, None], SPEC.levels
    walk = prepared("difference", [5.0, 6]).restore(normal(1, 2), None)
    np.testing.assert_allclose(walk.quantiles[0], stats.norm(6 + steps, 2 * steps**0.5).ppf(levels))
    prices = prepared("returns", [5.0, 6]).restore(normal(0.01, 0.1), None)
    expected = stats.lognorm(0.1 * steps**0.5, scale=6 * np.exp(0.01 * steps))
    np.testing.assert_allclose(prices.quantiles[0], expected.ppf(levels))
    np.testing.assert_allclose(prices.mean.T, expected.mean(), rtol=1e-5)


@settings(max_examples=40, deadline=None)
@given(ragged_series, st.sampled_from(KINDS[:3]))
def test_restoring_undoes_preparing_whatever_the_signs(series, kind):
    done, panel = prepared(kind, *series), Panel.from_series(series)
    restored = done.restore(Forecast(panel.with_values(done.values).tail(4)), None)
    np.testing.assert_allclose(restored.mean, panel.tail(4), atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_zeros_and_negatives_after_the_fit_are_safe(kind):
    done = prepared(kind, [5.0, 6, 0, -2], [0.0], fitted_on=Panel.from_series([[5.0, 6]]))
    assert np.isfinite(done.values[1:]).all()


def test_the_last_return_again_continues_compound_growth():
    users = 100 * 1.07 ** np.arange(40)
    mean = forecast_of(Naive(), Panel.from_series([users]), 6, (1,), transform="returns").mean
    assert mean[0] == pytest.approx(users[-6:])


@pytest.mark.parametrize("value", [True, "cube", ["log", "sqrt"], 0.5])
def test_an_unknown_transform_is_refused(value):
    with pytest.raises(InputError, match="log, sqrt"):
        Transform(value)
