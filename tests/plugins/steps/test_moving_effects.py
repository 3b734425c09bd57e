"""Feasts are dated here by other means than the step's own."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from holidays import country_holidays

from forecast_bench import Spec
from forecast_bench_plugins.smoothing.ets import ETS
from forecast_bench_plugins.steps.special_days.moving_effects import MovingEffects
from forecast_bench_plugins.steps.special_days.moving_terms import feast_days
from tests.plugins.steps.days import WEEK, forecast_of, german, labels, noisy, panel_of, told

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DAYS = pd.date_range("2010-01-01", "2025-12-31")


def announced(place, name):
    days = country_holidays(place, years=range(2009, 2027), language="en_US").get_named(name)
    days = pd.DatetimeIndex(sorted(days))
    return days[~(days.to_series().diff().dt.days < 30)]


EASTER = pd.DatetimeIndex([day + pd.offsets.Easter() for day in DAYS[DAYS.is_year_start]])
NEW_YEAR, EID = announced("SG", "Chinese New Year"), announced("TR", "Eid al-Fitr")


def around(feasts, first, stop):
    return DAYS.isin([day + pd.Timedelta(days=at) for day in feasts for at in range(first, stop)])


FACTORS = {
    "Easter": 1 + around(EASTER, -7, 0) - 0.25 * around(EASTER, 0, 7),
    "the lunar new year": 1 + 0.3 * around(NEW_YEAR, -14, 0) - 0.6 * around(NEW_YEAR, 0, 14),
    "Ramadan": 1 - 0.45 * around(EID, -30, 0) + 0.6 * around(EID, 0, 3),
}
YEARLY = pd.Series(1000 + 100 * np.cos(DAYS.day_of_year.to_numpy() / 58.1), DAYS)


def errors(expected, horizon, seasons, seed, size=0.02):
    """With the step and without, and what it says."""
    panel = panel_of(expected.index, noisy(expected.to_numpy(), seed, size))
    means = (forecast_of(ETS(), panel, horizon, seasons, holidays=on).mean for on in (True, False))
    truth = expected.to_numpy()[-horizon:]
    return *(np.abs(mean - truth).sum() / truth.sum() for mean in means), told(panel, seasons)


@pytest.mark.parametrize(
    ("feast", "dates", "after"),
    [("Easter", EASTER, 0), ("lunar", NEW_YEAR, 0), ("Ramadan", EID, 30)],
)
def test_reckoned_dates_are_within_a_day_of_the_announced(feast, dates, after):
    days = dates.to_numpy("datetime64[D]").astype(int)
    assert np.abs(days[:, None] - feast_days(feast) - after).min(axis=1).max() <= 1 + (after > 0)


@pytest.mark.parametrize("name", FACTORS)
@pytest.mark.parametrize(
    ("first", "day", "label"),
    [(2018, "SAT", "right"), (2020, "MON", "left"), (2015, "SUN", "right")],
)
def test_a_feast_is_forecast_in_its_week(name, first, day, label):
    weeks = (YEARLY * FACTORS[name]).resample(f"W-{day}", label=label, closed=label).sum()
    on, off, said = errors(weeks[str(first) : "2025-05-10"], 18, (52,), first)
    assert name in said
    assert on < min(0.04, off / 1.5)


@pytest.mark.parametrize("name", FACTORS)
@pytest.mark.parametrize(("first", "rule"), [(2010, "MS"), (2014, "ME")])
def test_a_feast_is_forecast_in_its_month(name, first, rule):
    months = (YEARLY * FACTORS[name]).resample(rule).sum()[str(first) :]
    on, off, said = errors(months, 24, (12,), first, 0.01)
    assert name in said
    assert on < min(0.025, off)


@pytest.mark.parametrize("name", ["Ramadan", "the lunar new year"])
@pytest.mark.parametrize("first", [2019, 2021, 2022])
def test_the_weeks_around_a_feast_are_forecast_by_the_day(name, first):
    days = (1000 * WEEK[DAYS.day_of_week] * pd.Series(FACTORS[name], DAYS))[str(first) : "2025-04"]
    on, off, _ = errors(days, 115, (7,), first, 0.04)
    assert on < min(0.04, off / 2)


@pytest.mark.parametrize("busy", [range(5), range(6), [4, 5]])
@pytest.mark.parametrize(("years", "rule"), [(5, "MS"), (9, "ME")])
def test_months_follow_their_busy_days(busy, years, rule):
    months = (YEARLY * DAYS.day_of_week.isin(busy)).resample(rule).sum()[-12 * years :]
    on, off, said = errors(months, 12, (12,), years, 0.01)
    assert said == "working days"
    assert on < 0.015 < off


@pytest.mark.parametrize(("rule", "season"), [("MS", 12), ("W", 52)])
def test_a_named_places_holidays_are_no_working_days(rule, season):
    daily = pd.Series(1000.0 * ((DAYS.day_of_week < 5) & ~german(DAYS)), DAYS)
    expected = daily.resample(rule).sum()["2018":"2025-11"]
    panel = panel_of(expected.index, noisy(expected.to_numpy(), size=0.01))
    mean = forecast_of(ETS(), panel, season, (season,), holidays="DE").mean[0]
    assert np.abs(mean / expected[-season:] - 1).mean() < 0.01


def test_a_panel_shows_what_its_noisy_series_cannot_and_spares_one_that_differs():
    months, flat = ((YEARLY * one).resample("MS").mean()["2018":] for one in (FACTORS["Easter"], 1))
    series = [noisy(months.to_numpy(), seed, 0.2) for seed in range(40)]
    panel = panel_of(months.index, *series, noisy(flat.to_numpy(), size=0.005))
    assert sum(labels(panel.take([index])) == ["Easter"] for index in range(10)) < 5
    assert all("Easter" in label for label in labels(panel)[:40])
    fitted = MovingEffects.learn(panel, Spec(1), None)
    assert fitted.prepare(panel.take([40])).values == pytest.approx(panel.series(40), rel=0.01)


@pytest.mark.parametrize(("rule", "length"), [("MS", 60), ("QS", 60), ("W", 200), ("D", 1100)])
def test_few_series_show_one_by_chance(rule, length):
    stamps = pd.date_range("2005-01-01", periods=length, freq=rule)
    noise = 0.03 * np.random.default_rng(0).standard_t(4, (2, 150, length))
    season = 0.2 * np.sin(stamps.day_of_year.to_numpy() / 58.1)
    panel = panel_of(stamps, *np.exp(season + np.r_[noise[0], noise[1].cumsum(axis=1)]))
    found = MovingEffects.learn(panel, Spec(1), None)
    assert found is None or len(found.ids) < 0.03 * len(panel)


def test_monthly_data_need_no_slow_import():
    script = """
import sys, numpy as np, forecast_bench as fb
from forecast_bench.registry import Registry
months = np.arange("2010-01", "2020-01", dtype="datetime64[M]").astype("datetime64[s]")
days = months.astype("datetime64[D]")
panel = fb.Panel.from_series([np.busday_count(days[:-1], days[1:])], clock=months)
for record in Registry().steps.values():
    if record.default and (step := record.load()(True).fit(panel, fb.Spec(1, (12,)))):
        step.prepare(panel)
print(sorted({"holidays", "pandas", "scipy", "numba"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
