import numpy as np
import pandas as pd
import pytest

from forecast_bench import Covariates
from forecast_bench_plugins.arima.model import Sarima
from forecast_bench_plugins.regression.ridge import Ridge
from forecast_bench_plugins.smoothing.ets import ETS
from tests.plugins.steps.days import (
    WEEK,
    american,
    forecast_of,
    labels,
    like_sundays,
    noisy,
    panel_of,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DAYS = pd.date_range("2023-03-01", "2024-09-05")
FIRSTS = pd.date_range("2023-03-01", "2024-10-01", freq="MS")
WORK = pd.offsets.BDay()
ORDINARY = 100 * WEEK[DAYS.day_of_week]
PATTERNS = {
    "the first two": 1 + 2 * (DAYS.day == 1) + 0.5 * (DAYS.day == 2),
    "the last": 1 + DAYS.is_month_end,
    "two paydays that fade": 1 + 0.4 * np.exp(-((DAYS.day.to_numpy() - 1) % 15) / 2.5),
    "a slow wave": 1 + 0.2 * np.cos(2 * np.pi * DAYS.day.to_numpy() / 30.4),
    "the last working day": 1 + 1.5 * DAYS.isin(FIRSTS - WORK),
    "the third working day": 1 + DAYS.isin([WORK.rollforward(day) + 2 * WORK for day in FIRSTS]),
    "the 10th or after": 1 + DAYS.isin([WORK.rollforward(day.replace(day=10)) for day in FIRSTS]),
    "the 25th or before": 1 + DAYS.isin([WORK.rollback(day.replace(day=25)) for day in FIRSTS]),
    "closed on the 5th": 1.0 * (DAYS.day != 5),
}


@pytest.mark.parametrize("kind", [ETS, Ridge])
@pytest.mark.parametrize("factors", PATTERNS.values(), ids=list(PATTERNS))
def test_what_returns_each_month_is_forecast(kind, factors):
    expected = ORDINARY * factors
    mean = forecast_of(kind(), panel_of(DAYS, noisy(expected)), 35).mean[0]
    assert mean == pytest.approx(expected[-35:], rel=0.12, abs=4)


def test_it_can_be_turned_off():
    panel = panel_of(DAYS, noisy(ORDINARY * PATTERNS["the last"]))
    assert (labels(panel), labels(panel, month_days=False)) == (["days of the month"], [""])


def test_a_clock_of_working_days_has_month_ends_too():
    working = DAYS.day_of_week < 5
    expected = (ORDINARY * PATTERNS["the last working day"])[working]
    mean = forecast_of(Sarima(), panel_of(DAYS[working], noisy(expected)), 25, (5,)).mean[0]
    assert mean == pytest.approx(expected[-25:], rel=0.1)


def test_holidays_and_days_of_the_month_are_told_apart():
    expected = like_sundays(DAYS, american(DAYS)) * PATTERNS["the first two"]
    panel = panel_of(DAYS, noisy(expected))
    assert labels(panel) == ["days of the month, with holidays of US"]
    assert forecast_of(ETS(), panel, 14).mean[0] == pytest.approx(expected[-14:], rel=0.12)


def test_a_freak_is_no_pattern():
    expected = ORDINARY * PATTERNS["the last"]
    values = noisy(expected)
    values[DAYS == "2024-02-20"] = 1e7
    mean = forecast_of(ETS(), panel_of(DAYS, values), 35).mean[0]
    assert mean == pytest.approx(expected[-35:], rel=0.1)


def test_promotions_that_a_covariate_marks_are_left_to_it():
    promoted = (DAYS.day == 12) & (DAYS < "2024-08-01") | (DAYS == "2024-08-20")
    expected = ORDINARY + 80 * promoted
    panel = panel_of(DAYS, noisy(expected), known=Covariates(("x",), 1.0 * promoted[:, None]))
    assert forecast_of(Sarima(), panel, 35).mean[0] == pytest.approx(expected[-35:], rel=0.12)


@pytest.mark.parametrize("now", [0, 15])
def test_a_pattern_that_has_ended_or_moved_is_forgotten(now):
    expected = ORDINARY * (1 + 3 * np.where(DAYS < "2024-01-15", DAYS.day == 1, DAYS.day == now))
    mean = forecast_of(Ridge(), panel_of(DAYS, noisy(expected)), 35).mean[0]
    assert mean == pytest.approx(expected[-35:], rel=0.15)


def test_an_event_at_one_hour_stays_at_that_hour():
    hours = pd.date_range("2024-01-01", "2024-12-02 23:00", freq="h")
    expected = 100 + 3000.0 * ((hours.day == 1) & (hours.hour == 2))
    mean = forecast_of(ETS(), panel_of(hours, noisy(expected)), 72, (24,)).mean[0]
    assert mean == pytest.approx(expected[-72:], rel=0.15)
