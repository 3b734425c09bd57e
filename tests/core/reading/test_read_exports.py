"""Exports of analytics services, statistics offices and observatories."""

import numpy as np
import pandas as pd
import pytest

from tests.core.reading.reading import coming, read, refusal, series, stamps, values
from tests.core.reading.test_read_reports import COUNT, MONTHS, NUMBERS, lines, monthly, row


@pytest.mark.parametrize("target", [None, "Sessions"])
@pytest.mark.parametrize(
    ("name", "form", "freq"),
    [
        ("Date + hour (YYYYMMDDHH)", "%Y%m%d%H", "h"),
        ("ga:dateHourMinute", "%Y%m%d%H%M", "min"),
        ("Aika", "%Y%m%d%H", "h"),
        ("Päivä", "%Y%m%d", "D"),
        ("Year month", "%Y%m", "MS"),
        ("ISO week of ISO year", "%G%V", "W-MON"),
    ],
)
def test_a_packed_time_orders_rows_that_are_sorted_by_size(name, form, freq, target):
    whole = pd.date_range("2024-12-02", periods=COUNT + 1, freq=freq)
    sizes = np.random.default_rng(0).permutation(COUNT)
    rows = (row(whole[n].strftime(form), sizes[n]) for n in np.argsort(-sizes))
    reading = read(lines("# ----", f"{name},Sessions", rows), target=target)
    assert (values(reading), coming(reading)) == (sizes.tolist(), [whole[-1]])


def test_numbered_days_order_the_rows_too():
    assert values(read("Nth day,Users\n0002,9\n0000,7\n0003,5\n0001,4\n", target="Users")) == [
        7,
        4,
        9,
        5,
    ]


SNAPSHOT = lines(
    ["# ----", "# Snapshot", "# ----", "", "# Start date: 20250303"],
    ["Country,Active users", "DE,21", "FR,13", "", "# Start date: 20250303"],
    ["Nth day,Active users", "0000,1", "0001,2", "0002,3", "", "# Start date: 20250303"],
    ["Nth day,New users,Visits", "0000,4,7", "0001,5,8", "0002,6,9"],
)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_target_chooses_among_stacked_tables(end):
    text = SNAPSHOT.replace("\n", end)
    assert values(read(text, target="active users")) == [1, 2, 3]
    assert values(read(text, target="New users")) == [4, 5, 6]
    assert "--target with one of 'Active users', 'Visits'" in refusal(text)
    assert "row 19, column 'New users'" in refusal(text.replace("1,5", "1,x"), target="New*")


def test_a_comment_among_the_rows_starts_no_table():
    text = "# Sales\ndate,y\n2024-01-01,1\n2024-01-02,2\n\n# Part 2\ndate,y\n2024-01-03,3\n"
    assert values(read(text)) == [1, 2, 3]


def mixed(year="{0}", quarter="{0} Q{1}", month="{0:%Y %b}"):
    return [
        *((year.format(2021 + n), n) for n in range(2)),
        *((quarter.format(2021 + n // 4, n % 4 + 1), 10 + n) for n in range(10)),
        *zip(map(month.format, MONTHS), NUMBERS, strict=True),
    ]


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize(
    "pairs",
    [mixed(), mixed("{0}", "{0}-Q{1}", "{0:%Y-%m}"), mixed("{0}", "{0}Q{1}", "{0:%YM%m}")[::-1]],
)
def test_freq_chooses_among_years_quarters_and_months(pairs, across):
    text = lines('"Title","Index"', '"CDID","XXXX"', '"Notes",', (row(*pair) for pair in pairs))
    if across:
        times, numbers = zip(*pairs, strict=True)
        text = lines(row("geo", *times), row("AT", *numbers))
    assert values(read(text)) == values(read(text, freq="M")) == NUMBERS
    assert values(read(text, freq="Q")) == list(range(10, 20))
    assert values(read(text, freq="Y")) == [0, 1]
    assert across or values(read(text, target="XXXX")) == NUMBERS


def test_split_years_are_no_months_and_december_2011_is_no_year():
    years = [f"{year}-{year % 100 + 1:02}" for year in range(2008, 2016)]
    for times in (years, ["2011-10", "2011-11", "2011-12", "2012-01"]):
        text = lines(row("geo", *times), row("AT", *NUMBERS[: len(times)]))
        assert values(read(text)) == NUMBERS[: len(times)]


def test_eurostats_long_format_has_its_id_among_constants_and_flags():
    head = "DATAFLOW,LAST UPDATE,freq,unit,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG,CONF_STATUS"
    form = "ESTAT:TOUR(1.0),14/01/25 23:00:00,M,NR,GEO,{0:%Y-%m},{1},,"
    rows = [line for geo in ("AT", "BE") for line in monthly(form.replace("GEO", geo))]
    rows[3] = rows[3][:-1] + "e,"
    assert series(read(lines(head, rows))) == {"AT": NUMBERS, "BE": NUMBERS}


ALIGNED = {
    "header in a comment": lines(
        "# Means of the station", "#", "# year month  mean", monthly("{0:%Y} {0.month:5} {1:7}")
    ),
    "titles, units and remarks": lines(
        [
            "Heathrow",
            "Location 507800E 176700N, Lat 51.479, 25m amsl",
            "Estimated data is marked with a *",
        ],
        ["   yyyy  mm   tmax", "              degC"],
        monthly("   {0:%Y} {0.month:3} {1:6}")[:-1],
        f"   2023   6  {NUMBERS[-1]}*  Provisional",
    ),
    "comments that fit by chance": lines(
        "% Station log", "%", "% See notes", "%", "%", monthly("{0:%Y-%m} {1}")
    ),
    "no header": lines(monthly("{0:%Y-%m-%d}   {1}")),
    "no header, year and month": lines(monthly("{0:%Y %m}   {1}")),
    "R's table": lines(
        '"date" "level"', (f'"{n}" {line}' for n, line in enumerate(monthly("{0:%Y-%m-%d} {1}"), 1))
    ),
    "years down": lines(
        "Index in 0.01 degrees",
        "Year " + "  ".join(MONTHS[:12].strftime("%b")),
        (f"{2021 + n}  " + "  ".join(map(str, NUMBERS[12 * n :][:12])) for n in range(3)),
    ),
    "a note below": lines("date  level", monthly("{0:%Y-%m}  {1}"), "", "Source: the station log"),
}


@pytest.mark.parametrize("text", ALIGNED.values(), ids=ALIGNED)
def test_columns_may_be_lined_up_with_spaces(text):
    reading = read(text)
    assert (values(reading), coming(reading)) == (NUMBERS, stamps("2023-07-01"))


def test_a_blank_among_aligned_columns_is_refused():
    rows = monthly("{0:%Y-%m}  {1}  7.5")
    rows[9] = "2021-10         7.5"
    assert "row 11" in refusal(lines("month  north  south", rows))


@pytest.mark.parametrize(("cell", "value"), [("1 234", 1234), ("12 kWh", 12)])
def test_a_space_within_a_lone_number_separates_nothing(cell, value):
    assert values(read(lines("load", [cell] * 4))) == [value] * 4
