import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecast_bench import Covariates, Panel, Spec
from forecast_bench_plugins.arima.model import Sarima
from forecast_bench_plugins.regression.ridge import Ridge
from forecast_bench_plugins.smoothing.ets import ETS
from forecast_bench_plugins.smoothing.mstl import MSTL
from forecast_bench_plugins.smoothing.theta import Theta
from forecast_bench_plugins.steps.outliers import without_outliers
from tests.panels import with_steps

pytestmark = pytest.mark.filterwarnings("error")
TIME = np.arange(84)
WAVE = 100 + 20 * np.sin(2 * np.pi * TIME / 12)


def noisy(length=72, seed=0):
    return 100 + np.random.default_rng(seed).normal(size=length)


@given(
    st.integers(2, 68),
    st.integers(1, 2),
    st.sampled_from([-90, 60, 1e20]),
    st.sampled_from([1, 12]),
)
def test_a_spike_is_replaced_and_nothing_else_moves(place, width, size, season):
    clean = noisy(seed=place)
    dirty = clean.copy()
    dirty[place : place + width] += size
    mended = without_outliers(dirty, (season,))
    assert np.flatnonzero(mended != dirty).tolist() == list(range(place, place + width))
    assert np.abs(mended - 100).max() < 8


@pytest.mark.parametrize(
    ("extra", "season"),
    [
        pytest.param(500 * (TIME >= 40), 1, id="a new level"),
        pytest.param(
            3 * noisy(84, 1).cumsum() - 300 * TIME + 500 * (TIME == 83), 1, id="a walk's end"
        ),
        pytest.param(500 * (TIME >= 82), 1, id="the last two values"),
        pytest.param(500 * np.isin(TIME, [10, 62]), 52, id="a yearly peak"),
        pytest.param(500 * np.isin(TIME, [10, 63]), 52, id="a feast that moves"),
        pytest.param(500 * (TIME == 40), 52, id="a peak whose season has not come round"),
        pytest.param(500 * (TIME % 30 == 5), 1, id="regular promotions"),
    ],
)
def test_what_may_come_again_is_kept(extra, season):
    values = noisy(84) + extra
    np.testing.assert_array_equal(without_outliers(values, (season,)), values)


@pytest.mark.parametrize("months", [3, 9, 18])
def test_a_closure_is_bridged_by_the_years_around_it(months):
    clean = np.resize(WAVE, 120) + noisy(120) - 100
    closed = clean.copy()
    closed[38 : 38 + months] *= np.linspace(0.1, 0.8, months)
    mended = without_outliers(closed, (12,))
    assert np.abs(mended - clean).max() < 5
    np.testing.assert_array_equal(mended[:36], closed[:36])


@pytest.mark.parametrize("start", [30, 66, 78])
def test_a_fall_that_has_not_been_undone_is_kept(start):
    values = (WAVE + noisy(84) - 100) * np.where(start <= TIME, 0.3, 1)
    assert np.abs(without_outliers(values, (12,)) - values).max() < 5


@pytest.mark.parametrize("seasons", [(24,), (24, 168)])
def test_weekends_are_no_disruptions(seasons):
    values = noisy(168 * 5) - 60 * (np.arange(168 * 5) % 168 >= 120)
    np.testing.assert_array_equal(without_outliers(values, seasons), values)


def test_a_rare_sale_is_kept():
    sales = 9.0 * (TIME == 40)
    np.testing.assert_array_equal(without_outliers(sales, (1,)), sales)


def test_rows_are_judged_apart_and_gaps_stay():
    rows = np.array([noisy(), 1000 * noisy(seed=1)])
    rows[0, 30], rows[:, :5] = 400, np.nan
    mended = without_outliers(rows, (1,))
    assert mended[0, 30] == np.median(rows[0, 28:33])
    np.testing.assert_array_equal(np.delete(mended, 30, axis=1), np.delete(rows, 30, axis=1))


def forecast(model, panel, origin=72, **keywords):
    history = panel.until(np.array([origin]))
    return with_steps(model, history, Spec(12, (12,)), **keywords).predict(
        history, panel.future(history.lengths, 12)
    )


@pytest.mark.parametrize("kind", [ETS, Theta, MSTL, Sarima, Ridge])
def test_a_typing_error_does_not_steer_a_forecast(kind):
    values = WAVE + noisy(84) - 100
    values[66] *= 10
    errors = [
        np.abs(forecast(kind(), Panel.from_series([values]), robust=robust).mean - WAVE[72:]).mean()
        for robust in (True, False)
    ]
    assert errors[0] < 2 < 5 < errors[1]


def test_a_spike_that_a_known_covariate_explains_is_forecast_again():
    offer = np.isin(TIME, [30, 77]).astype(float)
    known = Covariates(("offer",), offer[:, None])
    panel = Panel.from_series([noisy(84) + 500 * offer], known=known)
    assert forecast(Sarima(), panel).mean[0, 5] == pytest.approx(600, abs=10)


@pytest.mark.parametrize("kind", [Sarima, Ridge])
def test_a_spike_that_no_known_covariate_explains_is_still_replaced(kind):
    values = WAVE + noisy(84) - 100
    values[66] *= 10
    known = Covariates(("offer",), np.isin(TIME, [20, 50]).astype(float)[:, None])
    ahead = forecast(kind(), Panel.from_series([values], known=known))
    assert np.abs(ahead.mean - WAVE[72:]).mean() < 2


@pytest.mark.parametrize("last", [20, 1000])
def test_a_last_value_is_a_spike_in_noise_about_a_level(last):
    values = np.append(noisy(47), last)
    mended = without_outliers(values, (1,))
    assert (mended[:-1] == values[:-1]).all()
    assert mended[-1] == pytest.approx(100, abs=3)
