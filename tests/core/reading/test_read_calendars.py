import dateutil.tz
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forecast_bench.reading import limits
from tests.core.reading.reading import coming, csv, days, read, refusal, series, stamps, values

OFFSETS = [
    *["D", "2D", "10D", "B", "W-MON", "W-WED", "W-SUN", "2W-FRI", "4W-SAT", "MS", "ME", "2MS"],
    *["BMS", "BME", "WOM-3FRI", "QS", "QE", "QS-FEB", "6ME", "YS", "YE", "YS-JUL", "SMS", "SME"],
    *["h", "4h", "7min", "15min", "30s", "250ms", "bh"],
    pd.offsets.CustomBusinessDay(weekmask="Mon Tue Wed Thu Fri Sat"),
    pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"),
    pd.offsets.CustomBusinessDay(weekmask="Mon Thu"),
]
starts = st.dates(pd.Timestamp("1950").date(), pd.Timestamp("2030").date())


@pytest.mark.parametrize("offset", OFFSETS, ids=str)
@settings(max_examples=6)
@given(start=starts, count=st.integers(100, 130), holes=st.sets(st.integers(1, 98), max_size=3))
def test_a_generated_calendar_is_read_back_and_continued(offset, start, count, holes):
    whole = pd.date_range(start, periods=count + 12, freq=offset)
    kept = [place for place in range(count) if place not in holes]
    reading = read(csv(whole[kept].astype(str), np.array(kept) + 0.5))
    assert values(reading) == [None if place in holes else place + 0.5 for place in range(count)]
    assert list(reading.dataset.panel.clock) == list(whole[:count])
    assert coming(reading, 12) == list(whole[count:])


@given(
    offset=st.sampled_from(["D", "B", "W-THU", "MS", "ME", "h"]),
    spans=st.lists(st.tuples(st.integers(0, 20), st.integers(20, 40)), min_size=2, max_size=5),
    seed=st.integers(0, 99),
)
def test_a_shuffled_ragged_panel_is_read_back(offset, spans, seed):
    whole = pd.date_range("2019-03-07", periods=61, freq=offset)
    rows = [
        (f"s{row}", whole[tick], row * 100 + tick + 0.5)
        for row, (first, length) in enumerate(spans)
        for tick in range(first, first + length)
    ]
    frame = pd.DataFrame(rows, columns=["shop", "day", "sold"]).sample(frac=1, random_state=seed)
    reading = read(frame.to_csv(index=False))
    for place, (name, found) in enumerate(series(reading).items()):
        first, length = spans[int(name[1])]
        assert found == [int(name[1]) * 100 + first + step + 0.5 for step in range(length)]
        assert coming(reading, row=place) == [whole[first + length]]


@pytest.mark.parametrize(
    "form",
    [
        *["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%Y%m%d", "%d/%m/%y"],
        *["%m/%d/%y", "%d %b %Y", "%d-%b-%y", '"%B %d, %Y"', '"%a, %d %b %Y"'],
        *["%Y年%m月%d日", "%Y-%m-%d 00:00:00", "%m/%d/%Y 12:00:00 AM", "%d%b%Y", "%Y.%m.%d"],
    ],
)
@pytest.mark.parametrize(("freq", "after"), [("D", "2021-02-10"), ("MS", "2024-05-01")])
def test_every_spelling_of_a_date_gives_the_same_clock(form, freq, after):
    reading = read(csv(days(40, "2021-01-01", freq, form)))
    assert coming(reading) == stamps(after)
    assert None not in values(reading)


@pytest.mark.parametrize(
    ("times", "after"),
    [
        (days(14, freq="MS", form="%b-%y"), "2025-03-01"),
        (days(14, freq="MS", form="%B %Y"), "2025-03-01"),
        (days(14, freq="MS", form="%m/%Y"), "2025-03-01"),
        (days(14, freq="MS", form="%Y%m"), "2025-03-01"),
        (days(14, freq="MS", form="%YM%m"), "2025-03-01"),
        (days(14, freq="MS", form="%Y.%m"), "2025-03-01"),
        (days(14, "1959", freq="MS", form="%b-%y"), "1960-03-01"),
        (["Okt 2023", "Nov 2023", "Dez 2023", "Jan 2024", "Feb 2024", "Mär 2024"], "2024-04-01"),
        (["2023Q3", "2023Q4", "2024Q1"], "2024-04-01"),
        (["Q3 2023", "Q4 2023", "Q1 2024"], "2024-04-01"),
        (["2020-W52", "2020-W53", "2021-W01"], "2021-01-11"),
        (["202051", "202052", "202053", "202101"], "2021-01-11"),
        (["1949.000", "1949.083", "1949.167", "1949.250"], "1949-05-01"),
        (["45292", "45293", "45294"], "2024-01-04"),
        (["1704067200", "1704070800", "1704074400"], "2024-01-01 03:00"),
        (["1704067200000", "1704153600000", "1704240000000"], "2024-01-04"),
        (["2024010122", "2024010123", "2024010200"], "2024-01-02 01:00"),
        (["1/13/2024 11:00 PM", "1/14/2024 12:00 AM", "1/14/2024 1:00 AM"], "2024-01-14 02:00"),
        (["2024-01-13 23:00", "2024-01-13 24:00", "2024-01-14 01:00"], "2024-01-14 02:00"),
        (["2023-11-15", "2023-12-15", "2024-01-15"], "2024-02-15"),
        (["2023-12-30", "2024-01-30", "2024-02-29"], "2024-03-30"),
        (["2021-01-01", "2022-01-01", "2023-01-01"], "2024-01-01"),
        (["2023-07-01", "2023-08-01"], "2023-09-01"),
        (["2024-01-01", "2024-01-31", "2024-03-01", "2024-03-31"], "2024-04-30"),
        (days(10, freq="B"), "2024-01-15"),
        (days(5), "2024-01-06"),
        (days(96, "2024-05-06", "h", "%d/%m/%Y %H:%M"), "2024-05-10"),
    ],
)
def test_periods_and_numbers_are_continued(times, after):
    assert coming(read(csv(times))) == stamps(after)


@pytest.mark.parametrize("name", ["step", "n", ""])
@pytest.mark.parametrize("start", [45_000, 200_001, 20_240_101, 10**9])
def test_a_counter_may_start_anywhere(name, start):
    assert coming(read(csv(range(start, start + 40), header=f"{name},y"))) == [start + 40]


def test_weeks_within_one_year_are_known_by_their_column():
    assert coming(read(csv(range(202401, 202431), header="week,y"))) == stamps("2024-07-29")


@pytest.mark.parametrize("form", ["%d-%b-%y", "%d/%m/%y", "%d.%m.%y"])
@pytest.mark.parametrize("count", [25, 33, 45, 60])
def test_a_few_weeks_of_days_are_not_taken_for_years(form, count):
    *times, after = days(count + 1, "2024-01-02", "B")
    assert coming(read(csv(pd.to_datetime(times).strftime(form)))) == stamps(after)


def test_short_dates_that_may_begin_with_the_year_or_lack_it_are_refused():
    assert "--date-order ymd" in refusal(csv(days(15, "2022-10-11", form="%y/%m/%d")))
    for start, count in (("2024-01-01", 12), ("2024-01-13", 9), ("2024-01-01", 90)):
        assert "is not a date" in refusal(csv(days(count, start, form="%m/%d")))


def test_years_and_counters_stay_whole_numbers():
    years, steps = (
        read(csv([1990, 1995, 2000], header="year,n")),
        read(csv([0, 1, 2], header="t,n")),
    )
    assert (coming(years), years.dataset.panel.dated) == ([2005], True)
    assert (coming(steps), steps.dataset.panel.dated) == ([3], False)


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("Year,Month,Sales\n2023,11,1\n2023,12,2\n2024,1,3\n", "2024-02-01"),
        ("Month,Year,Sales\nNovember,2023,1\nDecember,2023,2\nJanuary,2024,3\n", "2024-02-01"),
        ("year,quarter,gdp\n2023,Q3,1\n2023,Q4,2\n2024,Q1,3\n", "2024-04-01"),
        ("year,week,cases\n2023,51,1\n2023,52,2\n2024,1,3\n", "2024-01-08"),
        (
            "year,month,day,hour,pm\n2024,1,1,22,1\n2024,1,1,23,2\n2024,1,2,0,3\n",
            "2024-01-02 01:00",
        ),
        ("Date,Time,kW\n13/1/24,23:00,1\n13/1/24,23:30,2\n14/1/24,0:00,3\n", "2024-01-14 00:30"),
        ("date,hour,kW\n2024-01-01,23,1\n2024-01-01,24,2\n2024-01-02,1,3\n", "2024-01-02 02:00"),
    ],
)
def test_time_in_several_columns_is_joined(text, after):
    reading = read(text)
    assert (values(reading), coming(reading)) == ([1, 2, 3], stamps(after))


def test_dates_with_two_fair_readings_are_refused_until_settled():
    text = csv(days(12, form="%d/%m/%Y"))
    assert "--date-order" in refusal(text)
    assert coming(read(text, date_order="dmy")) == stamps("2024-01-13")
    assert coming(read(text, date_order="mdy")) == stamps("2025-01-01")


@pytest.mark.parametrize("wrong", ["2024-02-30", "soon", "2024-1", "31/31/2024"])
@pytest.mark.parametrize("place", [0, 1, 20])
def test_a_faulty_date_is_refused_with_its_row(wrong, place):
    times = days(40, "2023-12-20")
    times[place] = wrong
    assert f"row {place + 2}" in refusal(csv(times))


def test_days_with_no_year_are_refused():
    assert "no year" in refusal(csv(days(40, form="%b %d")))


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Adelaide"])
@pytest.mark.parametrize("freq", ["h", "D", "MS", "B"])
def test_zoned_frames_continue_across_clock_changes(zone, freq):
    start, count = ("2024-03-01", 24 * 20) if freq == "h" else ("2023-06-01", 270)
    whole = pd.date_range(start, periods=count + 24 * 20, freq=freq, tz=zone)[
        : count + 480 * (freq == "h") + 60
    ]
    whole = whole[whole.year < 2037]
    reading = read(pd.Series(1.5, whole[:-60]))
    assert None not in values(reading)
    assert coming(reading, 60) == list(whole[-60:])
    assert reading.dataset.timezone == zone


def test_market_hours_with_offsets_follow_the_wall_clock():
    whole = pd.date_range("2024-02-26 09:00", periods=8 * 21, freq="bh")
    reading = read(csv(whole[:-8].tz_localize("America/New_York").astype(str)))
    assert None not in values(reading)
    assert coming(reading, 8) == list(whole[-8:].tz_localize("America/New_York"))


def test_a_repeated_local_hour_is_averaged_or_kept_by_its_zone(caplog):
    local = pd.date_range("2024-10-26", periods=49, freq="h", tz="Europe/Berlin")
    text = csv(local.strftime("%Y-%m-%d %H:%M"), range(49))
    assert values(read(text))[25:28] == [25, 26.5, 28]
    assert "clocks go back" in caplog.text
    zoned = read(text, timezone="Europe/Berlin")
    assert values(zoned) == list(range(49))
    assert coming(zoned) == stamps("2024-10-28 00:00+01:00")


def test_closed_weekends_of_a_market_are_skipped_after_one_weekend():
    hours = pd.date_range("2024-01-08", "2024-01-19 21:00", freq="h")
    into_week = hours.day_of_week * 24 + hours.hour
    reading = read(csv(hours[(into_week < 4 * 24 + 22) | (into_week >= 6 * 24 + 22)]))
    assert coming(reading) == stamps("2024-01-21 22:00")


def test_weekends_that_are_always_empty_are_closed():
    numbers = ["" if place % 7 > 4 else 1.5 for place in range(26)]
    assert coming(read(csv(days(26), numbers))) == stamps("2024-01-29")


def test_each_weekly_series_keeps_its_own_weekday():
    rows = [f"a,{day},1.5" for day in days(9, freq="W-MON")]
    rows += [f"b,{day},2.5" for day in days(9, freq="W-WED")]
    reading = read("\n".join(["id,date,y", *rows]))
    assert series(reading) == {"a": [1.5] * 9, "b": [2.5] * 9}
    assert coming(reading) + coming(reading, row=1) == stamps("2024-03-04", "2024-03-06")


def test_a_weekly_stamp_moved_by_a_holiday_is_told(caplog):
    times = days(20, freq="W-FRI")
    times[12] = "2024-03-28"
    reading = read(csv(times))
    assert (len(values(reading)), coming(reading)) == (20, stamps("2024-05-24"))
    assert "2024-03-28 is read as 2024-03-29" in caplog.text


@pytest.mark.parametrize(("freq", "seconds"), [("5min", 4), ("h", 90), ("D", 3600)])
def test_readings_a_little_off_the_clock_are_placed_on_it(freq, seconds):
    whole = pd.date_range("2024-01-01 09:00", periods=101, freq=freq)
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-seconds, seconds, 100), unit="s")
    reading = read(csv(whole[:100] + jitter))
    assert values(reading) == list(np.arange(100) + 0.5)
    assert coming(reading) == [whole[100].floor(freq)]


def test_irregular_times_are_refused_until_a_step_is_given():
    seconds = np.sort(np.random.default_rng(0).choice(10 * 86_400, 600, replace=False))
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, unit="s")
    for text in (csv(times, [1] * 600), csv(times.floor("min"), [1] * 600)):
        assert "--freq" in refusal(text, aggregate="sum")
        assert (
            values(read(text, freq="D", aggregate="sum")) == np.bincount(seconds // 86_400).tolist()
        )


@pytest.mark.parametrize(
    ("freq", "actual"),
    [
        *[("M", "MS"), ("MS", "ME"), ("monthly", "ME"), ("Q", "QS"), ("A", "YE"), ("3M", "QE")],
        *[("W", "W-WED"), ("W-SUN", "W-SUN"), ("H", "h"), ("15T", "15min"), ("15m", "15min")],
        *[("1d", "D"), ("B", "B"), ("2 weeks", "2W"), ("100ms", "100ms"), ("S", "s")],
    ],
)
def test_a_given_step_keeps_the_anchor_of_the_data(freq, actual):
    whole = pd.date_range("2020-01-01", periods=21, freq=actual)
    assert coming(read(csv(whole[:20].astype(str)), freq=freq)) == [whole[20]]


def test_a_wrong_step_is_refused():
    assert "--freq is 'often'" in refusal(csv(days(9)), freq="often")
    assert "monthly" in refusal(csv(days(9, freq="MS")), freq="D")
    assert "--aggregate" in refusal(csv(days(90)), freq="M")
    assert "row 7" in refusal(csv(days(9)), freq="B")


def test_observed_leaves_holidays_off_the_clock():
    times = days(30, freq="B")
    del times[10]
    reading = read(csv(times), freq="observed")
    assert (len(values(reading)), coming(reading)) == (29, stamps("2024-02-12"))


@pytest.mark.parametrize(("freq", "year"), [("min", "2042"), ("D", "2042"), ("h", "1024")])
def test_a_mistyped_year_is_refused(freq, year):
    times = days(500, freq=freq, form="%Y-%m-%d %H:%M")
    times[100] = year + times[100][4:]
    assert "row 102" in refusal(csv(times))


def test_gaps_past_the_limit_are_refused_even_if_declared(monkeypatch):
    monkeypatch.setattr(limits, "GAPS_IN_SERIES", 100)
    times = days(20) + days(20, "2024-04-01") + days(20, "2024-07-01")
    assert "limit of 100" in refusal(csv(times), missing="gap")


@pytest.mark.parametrize(
    ("times", "after"),
    [
        (["Week 1", "Week 2", "Week 3"], 4),
        (["2000-01", "2001-02", "2002-03"], 2003),
        (["20240101 220000", "20240101 230000"], pd.Timestamp("2024-01-02")),
        (["2024-01-01 22:00 CET", "2024-01-01 23:00 CET"], pd.Timestamp("2024-01-02")),
        (["01.01.2024 - 07.01.2024", "08.01.2024 - 14.01.2024"], pd.Timestamp("2024-01-15")),
    ],
)
def test_labelled_steps_split_years_and_ranges_are_continued(times, after):
    assert coming(read(csv(times, header="period,sales"))) == [after]


def test_a_mistyped_last_date_is_no_footer():
    assert "row 11" in refusal(csv([*days(9), "2O24-01-10"]))


def test_a_mixture_of_steps_is_refused_until_one_is_given():
    text = csv(days(24, "2021", "MS") + days(90, "2023"))
    assert "--freq" in refusal(text)
    assert len(values(read(text, freq="M", aggregate="mean"))) == 27


def test_month_starts_with_a_short_year_first_are_not_taken_for_the_year_2001():
    text = "date,v\n" + "".join(f"24/{month:02d}/01,{month}\n" for month in range(1, 9))
    assert "--date-order ymd" in refusal(text)
    assert coming(read(text, date_order="ymd")) == stamps("2024-09-01")


def test_two_gaps_a_week_apart_are_no_weekly_closure():
    times = pd.date_range("2024-01-01", periods=70, freq="4h")
    reading = read(pd.DataFrame({"ds": times, "y": 1.0}).drop([9, 51]))
    assert values(reading).count(None) == 2


@pytest.mark.parametrize(
    ("start", "weeks", "after"),
    [
        ("2021-01-02", [4, 4, 5] * 8, "2023-01-31"),
        ("2020-12-26", [13] * 7 + [14] + [13] * 4, "2024-03-31"),
    ],
)
def test_fiscal_periods_may_end_on_either_side_of_a_months_turn(start, weeks, after, caplog):
    ends = pd.Timestamp(start) + pd.to_timedelta(7 * np.cumsum(weeks), "D")
    reading = read(csv(ends.strftime("%Y-%m-%d"), range(len(ends))))
    assert (values(reading), coming(reading)) == (list(range(len(ends))), stamps(after))
    assert "moved" in caplog.text


@pytest.mark.parametrize("freq", ["MS", "W-SUN"])
def test_local_midnights_written_in_utc_keep_their_day(freq):
    local = pd.date_range("2021-01-01", periods=49, freq=freq, tz="Europe/London")
    reading = read(pd.Series(range(48), local[:-1].tz_convert("UTC")))
    assert (values(reading), coming(reading)) == (list(range(48)), [local[-1]])


def test_days_and_months_that_a_spreadsheet_swapped_are_put_back():
    dates = pd.date_range("2023-01-01", periods=365)
    cells = [f"{day:%Y-%d-%m}" if day.day <= 12 else f"{day:%d/%m/%Y}" for day in dates]
    reading = read(csv(cells, range(365)))
    assert values(reading) == list(range(365))
    assert "swapped" in reading.summary
    sound = [f"{day:%Y-%m-%d}" if day.day <= 12 else f"{day:%d/%m/%Y}" for day in dates]
    assert values(read(csv(sound, range(365)))) == list(range(365))


def test_months_written_as_days_of_january_are_refused_as_mostly_gaps():
    assert "no value" in refusal(csv(days(36, freq="MS", form="%Y-%d-%m")))


def test_a_year_and_its_day_may_be_one_number():
    assert coming(read(csv(days(100, "2023-11-01", form="%Y%j")))) == stamps("2024-02-09")


@pytest.mark.parametrize(
    "freq",
    [
        *["YE-JAN", "YE-JUN", "YS-APR", "YE", "YS", "QS-DEC", "QE-NOV", "QS-FEB", "QE", "QS", "ME"],
        *["MS", "W-WED", "W-SUN", "A-JUN", "Y-MAR", "Q-JAN", "AS-JUL", "ye-jun", "2 years", "SMS"],
    ],
)
def test_periods_are_summed_as_pandas_sums_them(freq):
    daily = pd.Series(1.0, pd.date_range("2010-01-10", "2023-09-20"))
    new = {
        "A-JUN": "YE-JUN",
        "Y-MAR": "YE-MAR",
        "Q-JAN": "QE-JAN",
        "AS-JUL": "YS-JUL",
        "2 years": "2YS",
    }
    sums = daily.resample(new.get(freq, freq.upper())).sum()
    reading = read(daily, freq=freq, aggregate="sum")
    found = pd.Series(values(reading), reading.dataset.panel.clock)
    assert len(found) >= len(sums) - 2
    assert found.to_dict() == sums[found.index].to_dict()


@pytest.mark.parametrize(
    ("freq", "actual"),
    [
        *[("ms", "ms"), ("L", "ms"), ("250us", "250us"), ("1h30min", "90min"), ("0.5h", "30min")],
        *[("BM", "BME"), ("BQS", "BQS"), ("WOM-3FRI", "WOM-3FRI"), ("SME", "SME"), ("m", "MS")],
        *[("half-hourly", "30min"), ("business day", "B"), ("5 mins", "5min"), ("days", "D")],
        ("Mon,Thu", pd.offsets.CustomBusinessDay(weekmask="Mon Thu")),
    ],
)
def test_an_alias_means_what_it_means_in_pandas(freq, actual):
    whole = pd.date_range("2020-01-01", periods=21, freq=actual)
    assert coming(read(pd.Series(1.5, whole[:20]), freq=freq)) == [whole[20]]


@pytest.mark.parametrize(
    "freq", ["0D", "-1D", "ns", "2B", "0MS", "QS-XYZ", "9" * 30 + "D", "MS-JAN"]
)
def test_a_step_that_is_none_is_refused(freq):
    assert "--freq is" in refusal(csv(days(9)), freq=freq)


def test_a_part_of_a_year_is_not_summed_even_among_few_years():
    months = pd.Series(1.0, pd.date_range("2021-01-01", "2023-10-01", freq="MS"))
    assert values(read(months, freq="Y", aggregate="sum")) == [12, 12]


@pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 cannot use the zones of dateutil 4")
def test_a_zone_from_dateutil_is_kept():
    whole = pd.date_range("2024-03-20", periods=20, tz=dateutil.tz.gettz("Europe/Berlin"))
    reading = read(pd.Series(1.5, whole[:8]))
    assert (reading.dataset.timezone, coming(reading, 12)) == ("Europe/Berlin", list(whole[8:]))


@pytest.mark.parametrize(
    ("header", "form", "a_year", "after"),
    [
        ("date", "Q{1} FY{0}", 4, "FY2024 Q2"),
        ("date", "FY{0}-P{1:02}", 12, "FY2024 P02"),
        ("date", "FY{0} P{1}", 13, "FY2024 P02"),
        ("date", "FY{0} W{1}", 52, "FY2024 W02"),
        ("Fiscal period", "{0}{1:02}", 12, "FY2024 P02"),
        ("Fiscal quarter", "{0} Q{1}", 4, "FY2024 Q2"),
        ("Fiscal Year,Fiscal Month", "{0},{1}", 12, "FY2024 P02"),
        ("Year,Quarter", "FY{0},Q{1}", 4, "FY2024 Q2"),
    ],
)
def test_numbered_fiscal_periods_come_back_as_such(header, form, a_year, after):
    rows = [
        form.format(2022 + n // a_year, n % a_year + 1) + f",{n}" for n in range(2 * a_year + 1)
    ]
    reading = read("\n".join([f"{header},sales", *rows]))
    assert (values(reading), coming(reading)) == (list(range(2 * a_year + 1)), [after])
    assert reading.dataset.panel.clock.dtype.kind == "i"  # so no holidays or days of the month


@pytest.mark.parametrize(
    ("fine", "coarse"),
    [("D", "W"), ("D", "MS"), ("B", "W-FRI"), ("h", "D"), ("MS", "QS"), ("D", "2D")],
)
@pytest.mark.parametrize("wide", [False, True])
def test_a_series_with_a_longer_step_than_the_rest_is_refused_by_name(fine, coarse, wide):
    times = pd.date_range("2020-01-01", periods=200, freq=fine)
    frame = pd.DataFrame({"a": 1.5, "b": 2.5, "c": 3.5}, times.rename("date"))
    frame["depot"] = pd.Series(70.5, pd.date_range(times[0], times[-1], freq=coarse))
    frame = frame if wide else frame.melt(ignore_index=False).dropna()
    assert "series 'depot' has a value only every" in refusal(frame)
    assert 0 in series(read(frame, missing="zero"))["depot"]


def test_a_refusal_about_a_column_names_it():
    assert "'sold'" in refusal("date,sold\n2024-01-01,\n2024-01-02,\n", target="sold")
    assert "'when'" in refusal("when,sold\n2024-01-01,1\n")
    seconds = np.sort(np.random.default_rng(0).choice(10**6, 99, replace=False))
    assert "'when'" in refusal(csv(pd.to_datetime(seconds, unit="s"), header="when,sold"))


def test_fiscal_periods_are_summed_into_their_own_quarters():
    text = csv([f"FY{2022 + n // 12} P{n % 12 + 1}" for n in range(1, 20)], [1] * 19)
    reading = read(text, freq="Q", aggregate="sum")
    assert (values(reading), coming(reading)) == ([3] * 5, ["FY2023 P07"])
    assert "--freq W" in refusal(text, freq="W")
