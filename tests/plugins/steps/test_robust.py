import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forecast_bench as fb
from forecast_bench import Covariates, Panel, Spec
from forecast_bench_plugins.arima.model import Sarima
from forecast_bench_plugins.regression.ridge import Ridge
from forecast_bench_plugins.smoothing.ets import ETS
from forecast_bench_plugins.smoothing.mstl import MSTL
from forecast_bench_plugins.smoothing.theta import Theta
from forecast_bench_plugins.steps.robust.step import Robust
from tests.panels import with_steps
from tests.plugins.steps.days import WEEK, forecast_of, panel_of, told

pytestmark = pytest.mark.filterwarnings("error")
TIME = np.arange(84)
WAVE = 100 + 20 * np.sin(2 * np.pi * TIME / 12)


def noisy(length=72, seed=0):
    return 100 + np.random.default_rng(seed).normal(size=length)


def without_outliers(values, seasons):
    panel = Panel.from_series(np.atleast_2d(values))
    return Robust(True).fit(panel, Spec(12, seasons)).prepare(panel).values.reshape(values.shape)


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
    cleaned = without_outliers(dirty, (season,))
    assert np.flatnonzero(cleaned != dirty).tolist() == list(range(place, place + width))
    assert np.abs(cleaned - 100).max() < 8


@pytest.mark.parametrize(
    ("extra", "season"),
    [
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
    cleaned = without_outliers(closed, (12,))
    assert np.abs(cleaned - clean).max() < 5
    np.testing.assert_array_equal(cleaned[:36], closed[:36])


@pytest.mark.parametrize("kind", [ETS, Theta])
@pytest.mark.parametrize("factor", [0.3, 5])
@pytest.mark.parametrize("start", [30, 54, 66])
def test_a_new_level_is_forecast_with_its_season_and_no_trend(kind, start, factor):
    levels = np.where(start <= TIME, factor, 1)
    panel = Panel.from_series([(WAVE + noisy(84) - 100) * levels])
    assert forecast(kind(), panel).mean[0] == pytest.approx(factor * WAVE[72:], rel=0.1)
    assert told(panel, (12,)) == "1 level shift allowed for"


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
    cleaned = without_outliers(rows, (1,))
    assert cleaned[0, 30] == np.median(rows[0, 28:33])
    np.testing.assert_array_equal(np.delete(cleaned, 30, axis=1), np.delete(rows, 30, axis=1))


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
    cleaned = without_outliers(values, (1,))
    assert (cleaned[:-1] == values[:-1]).all()
    assert cleaned[-1] == pytest.approx(100, abs=3)


def pandemic(seed, years_before, months_after):
    """Two years at a fraction of the level, with a better summer and a slow recovery."""
    rng = np.random.default_rng(seed)
    shares = np.r_[0.5, 0.03, 0.1, 0.2, 0.6, 0.6, 0.4, [0.12] * 8, np.linspace(0.25, 0.95, 13)]
    shares = np.r_[np.ones(12 * years_before), shares, np.ones(months_after + 12)]
    time = np.arange(len(shares))
    expected = 1.002**time * (100 + 40 * np.sin(2 * np.pi * time / 12 + seed))
    return expected * shares * rng.lognormal(0, 0.03, len(time)), expected[-12:]


@pytest.mark.parametrize(("years_before", "months_after"), [(10, 6), (4, 12), (2, 18), (6, 40)])
def test_the_year_after_a_pandemic_is_an_ordinary_one(years_before, months_after):
    values, truth = zip(*(pandemic(s, years_before, months_after) for s in range(12)), strict=True)
    panel = Panel.from_series(values)
    errors = [
        np.abs(forecast_of(ETS(), panel, 12, (12,), robust=robust).mean / truth - 1).mean(axis=1)
        for robust in (True, False)
    ]
    assert errors[0].max() < 0.08
    assert errors[0].mean() < min(0.05, errors[1].mean() / 1.5)


@pytest.mark.parametrize("year", [2023, 2024])
def test_hotel_nights_after_the_pandemic_beat_last_year_again(shared, year):
    panel = fb.read_data(shared / "data" / "eurostat_hotel_nights.csv").dataset.panel
    panel = panel.until(12 * (year + 1 - 2010) - panel.starts)
    last_year, actual = np.split(panel.tail(24), 2, axis=1)
    mean = forecast_of(Theta(), panel, 12, (12,)).mean
    assert np.abs(mean - actual).sum() < 0.85 * np.abs(last_year - actual).sum()


@pytest.mark.parametrize("seasons", [(7,), (7, 365)])
@pytest.mark.parametrize(("seed", "length", "size"), [(0, 28, 2), (1, 10, 3), (2, 50, 0.3)])
def test_panic_buying_is_set_aside(seed, length, size, seasons):
    days = pd.date_range("2018-01-01", "2020-12-31")
    usual = 1000 * WEEK[days.day_of_week] * (1 + 0.1 * np.cos(days.day_of_year.to_numpy() / 58.1))
    values = usual * np.random.default_rng(seed).lognormal(0, 0.04, len(days))
    values[800 : 800 + length] *= size
    panel = panel_of(days, values)
    prepared = Robust(True).fit(panel, Spec(120, seasons)).prepare(panel)
    assert prepared.values == pytest.approx(usual, rel=0.2)
    assert length <= prepared.set_aside.sum() <= length + 7


def test_a_season_seen_once_is_kept_if_it_is_to_be_forecast():
    days = pd.date_range("2023-06-01", "2024-11-20")
    panel = panel_of(days, noisy(len(days)) * np.where(days.month == 12, 3, 1))
    assert told(panel, (7,), horizon=30, holidays=False) == ""
    assert told(panel, (7,), horizon=7, holidays=False) == "1 disruption set aside"


def test_epidemics_promotions_and_price_spikes_stay():
    rng, weeks = np.random.default_rng(0), np.arange(312)
    peaks = [52 * np.arange(6) + 20 + rng.integers(-4, 5, 6) for _ in range(30)]
    flu = [rng.uniform(0.5, 1.5, 6) @ np.exp(-(((weeks - at[:, None]) / 4) ** 2)) for at in peaks]
    offers = [np.convolve(rng.random(312) < 0.04, np.ones(k), "same") for k in [1, 2, 3] * 10]
    values = (20 + 100 * np.array([*flu, *offers])) * rng.lognormal(0, 0.05, (60, 312))
    assert (without_outliers(values, (52,)) != values).any(axis=1).mean() < 0.1


@pytest.mark.parametrize("seasons", [(1,), (12,)])
@pytest.mark.parametrize("length", [24, 60, 400])
def test_noise_walks_and_counts_are_seldom_touched(length, seasons):
    rng = np.random.default_rng(length)
    noise = rng.normal(size=(3, 300, length))
    counts = rng.poisson(rng.uniform(0.05, 5, (300, 1)), (300, length))
    walks = np.exp(0.03 * noise[2].cumsum(axis=1))
    for values in (50 + noise[0], noise[1].cumsum(axis=1), walks, 1.0 * counts):
        assert (without_outliers(values, seasons) != values).any(axis=1).mean() < 0.03


@pytest.mark.parametrize(("zeros", "sold", "sample"), [(600, 56, 0), (30, 28, 0), (200, 35, 1)])
def test_zeros_before_a_launch_are_no_history(zeros, sold, sample):
    expected = 60 * np.resize(WEEK, sold + 14)
    values = np.r_[np.zeros(zeros), expected * noisy(sold + 14, zeros) / 100]
    values[zeros // 2] = sample
    panel = Panel.from_series([values])
    assert forecast_of(Theta(), panel, 14).mean[0] == pytest.approx(expected[-14:], rel=0.05)
    assert told(panel) == "zeros before a launch set aside"


def test_nights_and_closed_winters_are_neither_launches_nor_ends():
    values = noisy(84) * (np.abs(TIME % 12 - 6) < 2)
    assert told(Panel.from_series([values, values[:-1], values[8:]]), bounds=False) == ""


@pytest.mark.parametrize("kind", [ETS, Theta, MSTL, Sarima])
@pytest.mark.parametrize("months", [5, 8, 20])
def test_what_has_stopped_selling_stays_near_zero(kind, months):
    values = (WAVE + 5 * noisy(84, months) - 500) * (72 - months > TIME)
    assert np.abs(forecast(kind(), Panel.from_series([values])).mean).max() < 6


def test_a_stock_out_that_a_flag_explains_is_no_end():
    stocked = 1.0 * (TIME < 70)
    known = Covariates(("in stock",), stocked[:, None])
    assert told(Panel.from_series([noisy(84) * stocked])) == "a fall to zero taken to last"
    assert told(Panel.from_series([noisy(84) * stocked], known=known)) == ""


@pytest.mark.parametrize("share", [0, 0.2, 0.6])
@pytest.mark.parametrize("seed", range(4))
def test_an_unfinished_last_month_is_called_unusual_with_the_way_to_leave_it_out(seed, share):
    values = (WAVE + 2 * noisy(84, seed) - 200)[: 40 + 9 * seed]
    values[-1] *= share
    months = pd.date_range(end="2024-10-01", periods=len(values), freq="MS")
    said = told(panel_of(months, values), (12,))
    assert "1 unusual last value" in said
    assert "--with exclude=2024-10-01" in said
    assert told(panel_of(months, values), (12,), exclude="2024-10-01") == "1 value excluded"


def test_a_crash_in_a_price_is_kept():
    prices = 100 * np.exp(0.01 * (noisy(200) - 100).cumsum())
    prices[-1] /= 2
    assert "1 unusual last value kept" in told(Panel.from_series([prices]), (1,))


def test_the_fall_after_a_slow_build_up_is_no_new_level():
    values = 10 * noisy(65)
    values[22:32] *= np.geomspace(1.15, 6, 10)
    assert "level shift" not in told(Panel.from_series([values]), (52,), horizon=39)


def test_zeros_before_a_launch_do_not_make_demand_intermittent():
    launch, sparse = [0] * 9 + [5, 6], [0, 0, 4, 0, 0, 0]
    found = [Panel.from_series([one]).mostly_zero for one in (launch, sparse, [0, 0], [0, 1, 0])]
    assert found == [False, True, True, False]
