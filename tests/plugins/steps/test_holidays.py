import pickle

import numpy as np
import pandas as pd
import pytest
from holidays import country_holidays
from hypothesis import given, settings
from hypothesis import strategies as st

import forecast_bench as fb
from forecast_bench import Covariates, InputError, Panel, Spec
from forecast_bench_plugins.arima.model import Sarima
from forecast_bench_plugins.regression.ridge import Ridge
from forecast_bench_plugins.smoothing.ets import ETS
from forecast_bench_plugins.smoothing.mstl import MSTL
from forecast_bench_plugins.smoothing.theta import Theta
from forecast_bench_plugins.steps.special_days.calendars import Calendar, Role
from tests.panels import with_steps
from tests.plugins.steps.days import (
    WEEK,
    american,
    forecast_of,
    german,
    labels,
    learnt,
    like_sundays,
    noisy,
    panel_of,
    told,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DAYS = pd.date_range("2021-01-01", "2024-12-05")  # the last two weeks hold Thanksgiving
OFFICES = like_sundays(DAYS, american(DAYS))
THANKSGIVING = -8


@pytest.mark.parametrize("kind", [ETS, Theta, MSTL, Sarima, Ridge])
def test_a_moving_holiday_is_forecast_on_its_day_and_no_other(kind):
    panel = panel_of(DAYS, noisy(OFFICES))
    assert forecast_of(kind(), panel, 14, (7, 365)).mean[0] == pytest.approx(OFFICES[-14:], rel=0.1)
    assert forecast_of(kind(), panel, 14, holidays=False).mean[0, THANKSGIVING] > 85


def test_each_series_keeps_the_calendar_of_its_own_place():
    kept = [american(DAYS), german(DAYS), german(DAYS, bavarian=True), False]
    panel = panel_of(DAYS, *noisy(np.array([like_sundays(DAYS, off) for off in kept])))
    found = labels(panel)
    assert found == ["holidays of US", "holidays of DE", "holidays of DE-BY", ""]


def saxon(days):
    repentance = (days.month == 11) & (days.day_of_week == 2) & (abs(days.day - 19) <= 3)
    return german(days) | (days.strftime("%m-%d") == "10-31") | repentance


def test_a_region_is_known_by_the_days_that_it_alone_keeps():
    assert labels(panel_of(DAYS, noisy(like_sundays(DAYS, saxon(DAYS))))) == ["holidays of DE-SN"]


@pytest.mark.parametrize("length", [130, 800])
def test_few_series_show_special_days_by_chance(length):
    rng = np.random.default_rng(0)
    stormy = 1 + 0.8 * np.cos(2 * np.pi * np.arange(length) / 365)
    walks = 1000 + rng.standard_t(4, (200, length)).cumsum(axis=1)
    panel = panel_of(DAYS[:length], *walks, *(50 + stormy * rng.normal(size=(200, length))))
    assert np.mean(np.array(labels(panel)) != "") < 0.06


def test_the_day_after_has_its_own_effect_and_a_closure_is_zero_with_no_band():
    closed = american(DAYS)
    friday = np.roll(closed & (DAYS.month == 11), 1)
    expected = 100 * WEEK[DAYS.day_of_week] * ~closed * (1 + 2 * friday)
    forecast = forecast_of(ETS(), panel_of(DAYS, noisy(expected)), 14)
    assert forecast.mean[0] == pytest.approx(expected[-14:], rel=0.1, abs=2)
    widths = np.ptp(forecast.quantiles[0], axis=1)
    assert widths[THANKSGIVING] < 2 < widths[0] < widths[THANKSGIVING + 1] / 4
    assert (np.diff(forecast.quantiles) >= 0).all()


def test_a_holiday_just_before_the_origin_does_not_lower_the_level():
    days = pd.date_range("2021-01-01", "2024-09-09")  # the history ends on Labor Day
    drift = np.exp(np.random.default_rng(1).normal(0, 0.01, len(days)).cumsum())
    values = noisy(like_sundays(days, american(days)) * drift, size=0.005)
    assert forecast_of(ETS(), panel_of(days, values), 7).mean[0] == pytest.approx(values[-7:], 0.08)


def test_a_freak_on_one_holiday_does_not_return():
    values = noisy(OFFICES)
    values[DAYS == "2022-11-25"] *= 50
    mean = forecast_of(ETS(), panel_of(DAYS, values), 14).mean[0]
    assert mean == pytest.approx(OFFICES[-14:], rel=0.1)


def test_a_named_place_serves_a_history_too_short_to_show_it():
    days = pd.date_range("2024-04-20", "2024-07-07")
    expected = like_sundays(days, american(days))
    panel = panel_of(days, noisy(expected))
    assert labels(panel) == [""]
    assert forecast_of(ETS(), panel, 7, holidays="us").mean[0, 3] == pytest.approx(40, abs=12)


@pytest.mark.parametrize("place", ["Atlantis", "US-XX", "HolidayBase", "", 3])
def test_an_unknown_place_is_refused(place):
    with pytest.raises(InputError, match="ISO code"):
        labels(panel_of(DAYS, OFFICES), holidays=place)


def flagged(values, flag):
    return panel_of(DAYS, noisy(values), known=Covariates(("x",), 1.0 * flag[:, None]))


@pytest.mark.parametrize("kind", [Sarima, Ridge])
@pytest.mark.parametrize("working", [False, True])
def test_a_holiday_flag_has_the_last_word_on_the_dates(kind, working):
    off = american(DAYS) & (DAYS < "2024-11-01") | (DAYS == "2024-12-04")
    expected = like_sundays(DAYS, off)
    panel = flagged(expected, ~off & (DAYS.day_of_week < 5) if working else off)
    assert forecast_of(kind(), panel, 14).mean[0] == pytest.approx(expected[-14:], rel=0.12)


def test_a_holiday_flag_does_not_make_all_holidays_alike():
    expected = OFFICES * np.where(american(DAYS) & (DAYS.month == 11), 0.2, 1)
    mean = forecast_of(Sarima(), flagged(expected, american(DAYS)), 14).mean[0]
    assert mean == pytest.approx(expected[-14:], abs=6)


def test_a_flag_of_holidays_among_many_other_days_is_left_to_the_model():
    chance = np.random.default_rng(0).random(len(DAYS))
    off = american(DAYS) | (chance < 0.02)
    assert labels(flagged(like_sundays(DAYS, off), off)) == [""]
    assert labels(flagged(OFFICES, chance < 0.3)) == ["holidays of US"]


def test_a_panel_shows_what_its_sparse_series_cannot():
    counts = np.random.default_rng(0).poisson(OFFICES[-750:] / 100, (510, 750))
    panel = panel_of(DAYS[-750:], *counts)
    assert sum(labels(panel.take([index])) == ["holidays of US"] for index in range(20)) < 4
    assert told(panel, robust=False, bounds=False) == "holidays of US"
    mean = forecast_of(Ridge(), panel, 14).mean.mean(axis=0)
    assert mean[THANKSGIVING] < 0.7 < 0.9 < mean[THANKSGIVING + 7]


def test_series_of_another_place_do_not_affect_it():
    own = noisy(OFFICES * (1 + DAYS.is_month_end))[-500:]
    alone = panel_of(DAYS, own, starts=[len(DAYS) - 500])
    others = noisy(like_sundays(DAYS, german(DAYS)))
    together = panel_of(DAYS, others, own, others[:700], starts=[0, len(DAYS) - 500, 0])
    assert labels(alone) == labels(together)[1:2] == ["days of the month, with holidays of US"]
    first, second = (
        panel.with_values(learnt(panel).prepare(panel).values) for panel in (alone, together)
    )
    np.testing.assert_allclose(first.series(0), second.series(1), rtol=1e-9)


def test_a_fit_pickles_and_serves_any_of_its_rows():
    panel = panel_of(DAYS, *noisy(np.array([OFFICES, like_sundays(DAYS, german(DAYS))])))
    origins = panel.lengths - 14
    fitted = with_steps(Theta(), panel.until(origins), Spec(14, (7,)))
    whole = fitted.predict(panel.until(origins), panel.future(origins, 14))
    some = panel.take([1, 0, 0])
    origins = some.lengths - 14
    again = pickle.loads(pickle.dumps(fitted)).predict(
        some.until(origins), some.future(origins, 14)
    )
    np.testing.assert_allclose(again.mean, whole.mean[[1, 0, 0]])


def test_a_holidays_hours_take_the_shape_of_a_sundays_in_the_stamps_own_zone():
    hours = pd.date_range("2023-01-01", "2024-07-05 23:00", freq="h", tz="America/Los_Angeles")
    local = hours.tz_localize(None)
    commuting = 10 + 100 * np.isin(local.hour, [8, 17, 18])
    leisure = 10 + 50 * np.isin(local.hour, [12, 13, 14])
    expected = np.where(american(local) | (local.day_of_week > 4), leisure, commuting)
    frame = pd.DataFrame({"ds": hours, "y": noisy(expected)})
    found = fb.forecast(frame[:-72], horizon=72, model="mstl")
    assert found["forecast"].to_numpy() == pytest.approx(expected[-72:], abs=12)


def test_auto_passes_its_setting_to_its_members():
    frame = pd.DataFrame({"ds": DAYS, "y": noisy(OFFICES)})[-700:-14]
    on, off = (
        fb.forecast(frame, horizon=14, model=model)["forecast"].iloc[THANKSGIVING]
        for model in ("auto", "auto(holidays=False, month_days=False)")
    )
    assert on == pytest.approx(40, rel=0.1)
    assert off > 70


@pytest.mark.parametrize("freq", ["W", "MS", "7h"])
def test_noise_on_another_clock_has_no_special_days(freq):
    days = pd.date_range("2015-01-01", periods=900, freq=freq)
    assert labels(panel_of(days, noisy(np.full(900, 9.0))), holidays="US") == [""]


def test_step_counters_and_signed_series_have_no_special_days():
    assert labels(Panel.from_series([noisy(OFFICES)]), holidays="US") == [""]
    assert labels(panel_of(DAYS, noisy(OFFICES) - 70), holidays="US") == [""]


@settings(max_examples=30, deadline=None)
@given(
    st.integers(28, 900),
    st.sampled_from([0.05, 1, 50]),
    st.sampled_from([0, 0.3, 0.95]),
    st.sampled_from([1e-20, 1, 1e20]),
    st.sampled_from([True, "US", "CN", "IL"]),
)
def test_taking_out_leaves_counts_finite_and_gaps_as_they_are(length, rate, lost, unit, place):
    rng = np.random.default_rng(length)
    values = unit * rng.poisson(rate * OFFICES[:length] / 100 * (1 + 5 * (DAYS.day[:length] == 1)))
    values = np.where(np.append(True, rng.random(length - 1) >= lost), values, np.nan)
    panel = panel_of(DAYS[:length], values, np.full(length, unit), np.zeros(length))
    plain = panel.with_values(learnt(panel, holidays=place).prepare(panel).values)
    np.testing.assert_array_equal(np.isfinite(plain.values), np.isfinite(panel.values))
    assert not (plain.values < 0).any()
    assert not plain.series(2).any()


@pytest.mark.parametrize(
    ("place", "day", "role", "name"),
    [
        ("US", "2024-11-28", Role.HOLIDAY, "Thanksgiving Day"),
        ("US", "2024-11-29", Role.BRIDGE, "Thanksgiving Day+1"),
        ("US", "2024-11-30", Role.OTHER, "Thanksgiving Day+2"),
        ("US", "2021-07-05", Role.IN_LIEU, "Independence Day"),
        ("US", "2024-10-14", Role.MINOR, "Columbus Day"),
        ("US", "2024-02-14", Role.OTHER, "Valentine's Day"),
        ("DE", "2024-12-30", Role.YEAR_END, "New Year's Day-2"),
        ("DE", "2024-03-31", Role.LONG_WEEKEND, "Easter Monday-1"),
    ],
)
def test_days_have_their_roles_and_names(place, day, role, name):
    assert Calendar(place).labels(np.array([day], "datetime64[D]").astype(int)) == ([role], [name])


@pytest.mark.parametrize("seed", range(4))
def test_trends_and_steps_are_no_holidays(seed):
    sales = pd.Series(noisy(100 * WEEK[DAYS.day_of_week], seed), DAYS)
    price = noisy(10.0 + DAYS.year.to_numpy() - 2021, seed, 0.01)
    panel = panel_of(DAYS, sales.cumsum(), sales.groupby(DAYS.year).cumsum(), price)
    assert labels(panel, month_days=False) == ["", "", ""]


def test_a_named_place_does_not_bend_a_straight_line():
    days = pd.date_range("2021-01-01", "2025-01-10")
    line = 1000 + 100.0 * np.arange(len(days))
    values = line + np.random.default_rng(0).normal(0, 20, len(days))
    mean = forecast_of(ETS(), panel_of(days, values), 28, holidays="DE").mean[0]
    assert mean == pytest.approx(line[-28:], abs=50)


@pytest.mark.parametrize("seed", range(8))
def test_a_weekly_closing_day_stays_closed_beside_a_holiday(seed):
    days = pd.date_range("2021-01-01", "2025-01-10")
    expected = 100.0 * ((days.day_of_week != 5) & ~german(days))
    mean = forecast_of(ETS(), panel_of(days, noisy(expected, seed)), 28).mean[0]
    assert mean == pytest.approx(expected[-28:], abs=12)


def test_a_five_line_function_gains_as_ets_does():
    def weekday_means(y, horizon, season):
        weeks = y[-8 * season :].reshape(-1, season)
        return np.resize(weeks.mean(axis=0), horizon)

    frame = pd.DataFrame({"ds": DAYS, "y": noisy(OFFICES)})
    options = {"data": frame, "horizon": 14, "windows": 26, "jobs": 1, "cache": False}
    on, off = (
        fb.run([weekday_means, "ets"], holidays=holidays, **options).scores.set_index("model").rmse
        for holidays in (True, False)
    )
    gains = 1 - on / off
    assert gains["weekday_means"] == pytest.approx(gains["ets"], abs=0.1)
    assert gains["weekday_means"] > 0.4
    assert gains["seasonal-naive"] == 0


@pytest.mark.parametrize(
    ("place", "day"), [("GB", "2024-08-26"), ("CA", "2024-10-14"), ("CH", "2024-04-01")]
)
def test_a_named_country_has_the_days_that_most_of_it_keeps(place, day):
    days = pd.date_range("2021-01-01", day)
    off = Calendar.named(place).days_off(days.to_numpy("datetime64[D]").astype(int))
    mean = forecast_of(
        ETS(), panel_of(days, noisy(like_sundays(days, off))), 7, holidays=place
    ).mean
    assert mean[0, -1] == pytest.approx(40, abs=5)


def test_a_named_country_still_lets_each_series_show_its_region():
    kept = [german(DAYS), saxon(DAYS), saxon(DAYS)]
    panel = panel_of(DAYS, *noisy(np.array([like_sundays(DAYS, off) for off in kept])))
    assert labels(panel, holidays="DE") == ["holidays of DE", *["holidays of DE-SN"] * 2]


@pytest.mark.parametrize("weekend", [0, 30])
def test_a_make_up_day_is_a_working_day(weekend):
    days, china = (
        pd.date_range("2021-01-01", "2024-10-13"),
        country_holidays("CN", years=range(2021, 2025)),
    )
    expected = np.array([100.0 if china.is_working_day(day) else weekend for day in days])
    mean = forecast_of(ETS(), panel_of(days, noisy(expected)), 21, holidays="CN").mean[0]
    assert expected[[-15, -2]].tolist() == [100, 100]  # a Sunday and a Saturday
    assert mean == pytest.approx(expected[-21:], abs=15)


def test_a_weekend_that_moved_is_that_of_its_time():
    emirates = Calendar("AE")
    days = np.array(["2021-12-02", "2021-12-03", "2022-12-02"], "datetime64[D]").astype(int)
    assert emirates.days_off(days).tolist() == [True, False, True]  # a Thursday and two Fridays
    assert emirates.contrasts(days).tolist() == [4, 4, 6]
