import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench import InputError, Panel, Spec
from forecast_bench.cli.options import StepFlags
from forecast_bench_plugins.steps.exclude import Exclude
from tests.plugins.steps.days import panel_of, told

DAYS = pd.date_range("2019-01-01", "2022-12-31")
ONES = panel_of(DAYS, np.ones(len(DAYS)))


def excluded(panel, value, **options):
    prepared = Exclude(value).fit(panel, Spec(1, **options)).prepare(panel)
    np.testing.assert_array_equal(prepared.set_aside, np.isnan(prepared.values))
    return prepared.set_aside


@pytest.mark.parametrize(
    ("flags", "spans"),
    [
        (["2020-03..2021-06"], [("2020-03", "2021-06")]),
        (["2020-10"], [("2020-10", "2020-10")]),
        (["2020"], [("2020", "2020")]),
        (["2020..2021"], [("2020", "2021")]),
        (["2020Q2"], [("2020-04", "2020-06")]),
        (["..2019-02-03"], [(None, "2019-02-03")]),
        (["2022-12-24.., 2020-02-29"], [("2022-12-24", None), ("2020-02-29", "2020-02-29")]),
        (["2019,2020", "2022-05"], [("2019", "2020"), ("2022-05", "2022-05")]),
    ],
)
def test_periods_are_those_that_pandas_means(flags, spans):
    expected = pd.Series(False, DAYS)
    for first, last in spans:
        expected[first:last] = True
    value = StepFlags([f"exclude={flag}" for flag in flags]).keywords()["exclude"]
    np.testing.assert_array_equal(excluded(ONES, value), expected)


def test_a_day_is_that_of_the_datas_zone():
    hours = pd.date_range("2024-03-09", periods=96, freq="h", tz="America/New_York")
    panel = panel_of(hours.tz_convert(None), np.ones(96))
    found = excluded(panel, "2024-03-10", timezone="America/New_York")
    np.testing.assert_array_equal(found, hours.day == 10)


def test_steps_are_named_by_their_numbers():
    panel = Panel.from_series([np.ones(9), np.ones(4)], starts=[0, 3])
    assert panel.stamps[excluded(panel, ["3..4", 9])].tolist() == [3, 4, 9, 4]
    with pytest.raises(InputError, match="no dates"):
        excluded(panel, "2020-03")
    with pytest.raises(InputError, match="'15' as a date"):
        excluded(ONES, "15..20")


@pytest.mark.parametrize("value", [True, "", "..", "covid", "2020-13", "2021..2020", "1/3/2020"])
def test_what_is_no_period_is_refused(value):
    with pytest.raises(InputError, match="'exclude'"):
        Exclude(value)


def test_a_period_that_misses_the_data_is_told():
    assert told(ONES, exclude="2002,2020-02") == "nothing to exclude in 2002; 29 values excluded"


@pytest.mark.parametrize("period", ["..2019-06", "2020-03..2021-06", "2022-11.."])
def test_no_excluded_value_reaches_a_forecast(period):
    months = pd.date_range("2019-01-01", "2022-12-01", freq="MS")
    values = 100 + np.random.default_rng(0).normal(size=48)
    inside = excluded(panel_of(months, values), period)
    first, second = (
        fb.forecast(pd.DataFrame({"ds": months, "y": y}), 6, model="ets", exclude=period, jobs=1)
        for y in (values, np.where(inside, -5000, values))
    )
    pd.testing.assert_frame_equal(first, second)


def test_leaving_out_a_whole_series_is_told_and_all_the_data_refused():
    panel = panel_of(DAYS, np.ones(300), np.ones(len(DAYS)))
    assert "1 series with nothing left" in told(panel, exclude="2019")
    with pytest.raises(InputError, match="all of the data"):
        told(panel, exclude="2019..")
