"""Tables as reports and statistics offices shape them: labels, grids, totals and groups."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from forecast_bench.reading.future import extended
from tests.core.reading.reading import coming, csv, days, read, refusal, series, stamps, values

COUNT = 30
NUMBERS = [100.5 + step for step in range(COUNT)]
MONTHS = pd.date_range("2021-01-01", periods=COUNT, freq="MS")
SERIALS = (MONTHS - pd.Timestamp("1899-12-30")).days


def lines(*parts):
    """Each part is a line, or several."""
    rows = [row for part in parts for row in ([part] if isinstance(part, str) else part)]
    return "\n".join(rows) + "\n"


def row(*cells):
    return ",".join(map(str, cells))


def monthly(form, months=MONTHS):
    return [form.format(month, number) for month, number in zip(months, NUMBERS, strict=True)]


LABELS = {
    "QS": [
        *["{0.year}-T{0.quarter}", "T{0.quarter} {0.year}", "{0.quarter}T{0.year}"],
        *["{0.year}K{0.quarter}", "{0.quarter}. Quartal {0.year}", "Q{0.quarter}{0.year}"],
        "{0:%y}Q{0.quarter}",
        *["{0.year}.{0.quarter}", "{0.year}-{0.quarter}", "{0.year}{0.quarter}"],
        *["{0.year}年第{0.quarter}季度", "{0.year} Q{0.quarter} (provisional)"],
    ],
    "MS": [
        "{0:%m/%y}",
        "{0:%y-%m}",
        "{0:%Y-P%m}",
        "{0:%YMM%m}",
        "{0:%m.%Y}",
        "{0:0%m.%Y}",
        "{0.year}.{0.month}",
        *["{0:%y%m}", "{0:%m%Y}", "{0:%Y0%m}"],
    ],
    "W-MON": [
        "{0:KW %V/%G}",
        "{0:%G Week %V}",
        "{0:%G-%V}",
        "{0:%V.%G}",
        "{0:w/c %d/%m/%Y}",
        "{0:%g%V}",
    ],
    "D": ["Mi. {0:%d.%m.%Y}", "mar {0:%d %b %Y}", "{0:%Y/%m/%d}(金)", "{0:%d%m%Y}"],
    "h": [
        *["{0:%m/%d/%Y %I %p}", "{0:%d.%m.%Y %H.%M}", "{0:%d/%m/%Y %Hh%M}"],
        *["{0:%d.%m.%Y %H:%M} Uhr", "{0:%d-%b-%y %I.%M.%S.000000 %p}", "{0:%a %b %d %H:%M:%S %Y}"],
        *["{0:%d%b%Y:%H:%M:%S}", "{0:%m/%d/%Y %I:%M}\u202f{0:%p}", "{0:%b %d %Y %I:%M %p} PST"],
    ],
}


@pytest.mark.parametrize(("freq", "form"), [(f, form) for f in LABELS for form in LABELS[f]])
def test_a_label_names_the_start_of_its_period(freq, form):
    whole = pd.date_range("2019-09-20", periods=COUNT + 1, freq=freq)
    reading = read(csv([form.format(stamp) for stamp in whole[:-1]], NUMBERS))
    assert (values(reading), coming(reading)) == (NUMBERS, [whole[-1]])


@pytest.mark.parametrize(
    ("header", "times", "after"),
    [
        ("date", ["2023-H1", "2023-H2", "2024-H1"], pd.Timestamp("2024-07-01")),
        ("date", ["2023-S1", "2023-S2", "2024-S1"], pd.Timestamp("2024-07-01")),
        ("week", ["2024-01", "2024-02", "2024-03"], pd.Timestamp("2024-01-22")),
        ("quarter", ["2024-01", "2024-04", "2024-07"], pd.Timestamp("2024-10-01")),
        ("date", ["Q3 2023/24", "Q4 2023/24", "Q1 2024/25"], "FY2024 Q2"),
        ("date", ["FEVRIER 2024", "MARS 2024", "AVRIL 2024"], pd.Timestamp("2024-05-01")),
        ("date", ["luty 2024", "marzec 2024", "kwiecień 2024"], pd.Timestamp("2024-05-01")),
        ("date", ["Jan 2024", "Feb 2024", "Mar 2024 [p]"], pd.Timestamp("2024-04-01")),
        ("year", ["FY21", "FY22", "FY23"], 2024),
        ("year", ["FY 2010/11", "FY 2011/12", "FY 2012/13"], 2013),
        ("year", ["2021", "2022*", "2023 (provisional)"], 2024),
    ],
)
def test_a_few_labels_are_continued(header, times, after):
    reading = read(csv(times, [1.5, 2.5, 3.5], f"{header},sales"))
    assert (values(reading), coming(reading)) == ([1.5, 2.5, 3.5], [after])


def test_six_digits_in_a_column_of_dates_are_days():
    assert coming(read(csv(days(60, form="%y%m%d")), date_order="ymd")) == stamps("2024-03-01")


@pytest.mark.parametrize("early", [["2019", "2020"], ["2020 Q3", "2020 Q4"]])
def test_periods_of_different_lengths_in_one_column_are_refused(early):
    assert "row 2" in refusal(csv([*early, *MONTHS.strftime("%Y %b")]))


TABLES = {
    "years down, months across": lines(
        row("Year", *MONTHS[:12].strftime("%b")),
        (row(2021 + year, *NUMBERS[12 * year :][:12]) for year in (2, 1, 0)),
    ),
    "numbered months across": lines(
        row("Year", *range(1, 13)),
        (row(2021 + year, *NUMBERS[12 * year :][:12]) for year in range(3)),
    ),
    "months down, years across": lines(
        "Month,2021,2022,2023",
        (row(f"{month:%B}", *NUMBERS[n::12]) for n, month in enumerate(MONTHS[:12])),
        "Total,1,2,3",
    ),
    "numbered months down": lines(
        "Month,2021,2022,2023", (row(n + 1, *NUMBERS[n::12]) for n in range(12))
    ),
    "years above months": lines(
        row("", *(month.year if month.month == 1 else "" for month in MONTHS)),
        row("Item", *MONTHS.strftime("%b")),
        row("tea", *NUMBERS),
    ),
    "a word before each month": lines(
        row("Item", *MONTHS.strftime("Sales %b %Y")), row("tea", *NUMBERS)
    ),
    "short months across": lines(row("Item", *MONTHS.strftime("%m/%y")), row("tea", *NUMBERS)),
    "packed months across": lines(row("Material", *MONTHS.strftime("%Y%m")), row("07", *NUMBERS)),
    "flagged values across": lines(
        row("geo", *MONTHS.strftime("%Y-%m")), row("AT", *NUMBERS[:-1], f"{NUMBERS[-1]} p")
    ),
    "the year only where it changes": lines(
        "Year,Month,Sales",
        (f"{line[:4] * ('Jan' in line)}{line[4:]}" for line in monthly("{0:%Y,%b},{1}")),
    ),
    "nameless year and month": lines(",,Index", ",,2020=100", monthly("{0:%Y,%B},{1}")),
    "an unknown name, newest first": lines("Jakso,Myynti", monthly("{0:%Y%m},{1}")[::-1]),
    "a year beside whole months": lines("Year,Month,Sales", monthly("{0:%Y,%Y%m},{1}")),
    "start and end": lines("Datum von,Datum bis,kWh", monthly("{0:%d.%m.%Y},28.{0:%m.%Y},{1}")),
    "a copy of the date": lines("Booked,Valued,Sum", monthly("{0:%Y-%m-%d},{0:%Y-%m-%d},{1}")),
    "parts of the date beside it": lines(
        "Date,Week No,Sales", monthly("{0:%Y-%m-%d},{0.week},{1}")
    ),
    "yearly totals": lines(
        "Month,Sales",
        (
            f"{line}\nTotal {line[4:8]},9" if "Dec" in line else line
            for line in monthly("{0:%b %Y},{1}")
        ),
    ),
    "months with a letter across": lines(
        row("Year", *MONTHS[:12].strftime("M%m")),
        (row(2021 + year, *NUMBERS[12 * year :][:12]) for year in range(3)),
    ),
    "nameless months down, worded years across": lines(
        ",Sales 2021,Sales 2022,Sales 2023", (row(n + 1, *NUMBERS[n::12]) for n in range(12))
    ),
    "quarters among the months across": lines(
        row("Item", "Q1 2021", *MONTHS.strftime("%b %Y"), "Q2 2023"), row("tea", 9, *NUMBERS, 9)
    ),
    "day numbers across": lines(row("Item", *SERIALS), row("tea", *NUMBERS), row("jam")),
    "day numbers down": lines("Posted,Sales", map(row, SERIALS, NUMBERS)),
    "R's names across": lines(row("Item", *MONTHS.strftime("X%Y.%m.%d")), row("tea", *NUMBERS)),
    "R's row numbers": lines(
        "date,sales", map(row, range(1, COUNT + 1), monthly("{0:%Y-%m-%d},{1}"))
    ),
    "seconds from 1970 last, newest first": lines(
        "Sales,created", list(map(row, NUMBERS, MONTHS.as_unit("s").astype(int)))[::-1]
    ),
    "parts named after the date": lines(
        "Year of Order Date,Quarter of Order Date,Month of Order Date,Sales",
        monthly("{0:%Y},Q{0.quarter},{0:%B},{1}"),
    ),
    "the day of each row's update": lines(
        "Year,Month,Sales,updated_at", monthly("{0:%Y,%m},{1},2024-{0:%m-%y}")
    ),
    "months first with dots": lines("date,sales", monthly("{0:%m.%d.%Y},{1}")),
}


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_the_shape_of_a_monthly_report_makes_no_difference(text):
    reading = read(text)
    assert (values(reading), coming(reading)) == (NUMBERS, stamps("2023-07-01"))


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("Year,Q1,Q2,Q3,Q4\n2023,1,2,3,4\n2024,5,6,,\n", "2024-07-01"),
        ("Année;T1;T2;T3;T4\n2023;1;2;3;4\n2024;5;6;;\n", "2024-07-01"),
        ("Year,H1,H2\n2022,1,2\n2023,3,4\n2024,5,6\n", "2025-01-01"),
        (
            lines("Year,Period,y", (f"{2023 + n // 4},{n % 4 + 1},{n + 1}" for n in range(6))),
            "2024-07",
        ),
        (lines("YEAR,DOY,T2M", (f"2024,{59 + n},{n + 1}" for n in range(6))), "2024-03-05"),
        (
            "Date,00:00,06:00,12:00,18:00\n2024-01-01,1,2,3,4\n2024-01-02,5,6,,\n",
            "2024-01-02 12:00",
        ),
        (
            lines("Date,Slot,y", (f"2024-01-01,0{n}:00 - 0{n + 1}:00,{n + 1}" for n in range(6))),
            "2024-01-01 06:00",
        ),
        (lines("DATE,TIME,y", (f"20240101,{n}0000,{n + 1}" for n in range(6))), "2024-01-01 06:00"),
        (
            lines("Date,Hour Ending,y", (f"2024-01-01,{n},{n}" for n in range(1, 7))),
            "2024-01-01 07:00",
        ),
    ],
)
def test_a_part_of_the_time_is_not_taken_for_a_series(text, after):
    reading = read(text)
    assert (values(reading), coming(reading)) == ([1, 2, 3, 4, 5, 6], stamps(after))


def test_what_may_be_a_part_of_the_time_or_an_id_is_refused():
    slots = lines("Date,Settlement period,MW", (f"{d},{n},1.5" for d in days(3) for n in range(48)))
    assert "--time" in refusal(slots)
    months = lines("Vuosi,Kuukausi,Myynti", monthly("{0.year},{0.month},{1}"))
    assert "--time" in refusal(months)
    assert values(read(months, time=["Vuosi", "Kuukausi"])) == NUMBERS


@pytest.mark.parametrize("order", [1, -1])
def test_the_months_of_a_fiscal_year_stay_in_order(order):
    months = pd.date_range("2020-04-01", periods=COUNT, freq="MS")
    years = months.year - (months.month < 4)
    rows = list(zip(years, monthly("{0:%b},{1}", months), strict=True))[::order]
    reading = read(lines("Year,Month,Sales", (f"{y}/{y % 100 + 1},{rest}" for y, rest in rows)))
    assert (values(reading), coming(reading)) == (NUMBERS, stamps("2022-10-01"))
    assert "fiscal year" in refusal(lines("Year,Month,Sales", (f"{y},{rest}" for y, rest in rows)))


def test_series_that_start_at_different_months_make_no_fiscal_year():
    rows = monthly("a,{0:%Y,%b},{1}")[18:] + monthly("b,{0:%Y,%b},{1}")
    assert series(read(lines("shop,Year,Month,y", rows))) == {"a": NUMBERS[18:], "b": NUMBERS}


@pytest.mark.parametrize(
    "ids",
    [
        ("NA", "None", "007"),
        ("10-20-30", "10-20-31"),
        ("4000.10", "4000.1"),
        ("Total Care", "Mar 10"),
    ],
)
def test_a_column_named_as_an_id_is_one_whatever_its_cells_look_like(ids):
    rows = (line for name in ids for line in monthly(name + ",{0:%Y-%m},{1}"))
    assert series(read(lines("account,month,amount", rows))) == dict.fromkeys(ids, NUMBERS)


def test_numbers_with_leading_zeros_are_ids_under_any_name():
    rows = (line for name in ("007", "4711") for line in monthly(name + ",{0:%Y-%m},{1},ok"))
    assert list(series(read(lines("MATNR,month,MENGE,status", rows)))) == ["007", "4711"]


def test_an_id_written_once_for_its_group_is_filled_down():
    rows = [name * (not n) + line for name in "ab" for n, line in enumerate(monthly(",{0},{1}"))]
    reading = read(lines("Shop,Month,Sales", rows))
    assert series(reading) == {"a": NUMBERS, "b": NUMBERS}
    assert "'Shop' filled down" in reading.summary
    unassigned = (line for day in days(9) for line in (f"a,{day},1", f",{day},2", f",{day},3"))
    assert "the id is empty" in refusal(lines("Shop,Day,Sales", unassigned), aggregate="sum")


def test_a_part_of_a_rows_key_may_be_empty():
    text = "State,Country,2001,2002\n,Chad,1,2\nGoa,India,3,4\nAssam,India,5,6\n,Peru,7,8\n"
    assert list(series(read(text))) == ["/Chad", "Goa/India", "Assam/India", "/Peru"]


def test_a_last_row_named_total_is_a_series_unless_it_adds_up_the_others():
    assert list(series(read("item,2022,2023\na,1,2\nb,3,4\nTotal,4,6\n"))) == ["a", "b"]
    assert series(read("item,2022,2023\nShell,1,2\nBP,3,4\nTotal,3,1\n"))["Total"] == [3, 1]


@pytest.mark.parametrize(
    "names",
    [("Store", "Online"), ("Day", "Night"), ("T", "RH"), ("Gen 10", "Gen 11"), ("1001", "1002")],
)
@pytest.mark.parametrize(("time", "times"), [("date", days(COUNT)), ("week", range(1, COUNT + 1))])
def test_series_may_be_named_like_ids_or_times(names, time, times):
    counts = np.random.default_rng(0).integers(5, 20, (2, COUNT)).tolist()
    text = lines(row(time, *names), map(row, times, *counts))
    assert series(read(text)) == dict(zip(names, counts, strict=True))


def test_a_date_may_be_a_detail_of_the_series_in_its_row():
    text = "Launch,SKU,Jan-24,Feb-24\n2020-03-01,71,1,2\n2021-05-09,72,3,4\n"
    assert series(read(text)) == {"71": [1, 2], "72": [3, 4]}


def test_the_day_of_the_month_is_no_series_among_scattered_dates():
    dates = pd.date_range("2022", periods=300)[np.random.default_rng(0).random(300) < 0.2]
    frame = pd.DataFrame({"date": dates, "day": dates.day, "level": 1.5})
    assert set(values(read(frame, missing="gap"))) == {1.5, None}


def test_an_unnamed_index_may_hold_packed_months():
    reading = read(pd.Series(NUMBERS, MONTHS.year * 100 + MONTHS.month))
    assert (values(reading), coming(reading)) == (NUMBERS, stamps("2023-07-01"))


def test_a_column_of_arrow_lists_is_left_unused():
    tags = pd.array([[1, 2]] * COUNT, dtype=pd.ArrowDtype(pa.list_(pa.int8())))
    assert values(read(pd.DataFrame({"ds": MONTHS, "y": NUMBERS, "tags": tags}))) == NUMBERS


def test_a_short_first_column_does_not_make_a_footer_of_the_others():
    assert series(read("a,b\n5,7\n2,1\n9,4\n,8\n,3\n")) == {"a": [5, 2, 9], "b": [7, 1, 4, 8, 3]}


def test_a_column_of_zeros_is_a_series_and_no_flag():
    assert list(series(read(lines("date,a,b", monthly("{0:%Y-%m},0,{1}"))))) == ["a", "b"]


def test_an_unstacked_frame_keeps_its_ids():
    index = pd.MultiIndex.from_product([MONTHS, ["a", "b"]])
    frame = pd.DataFrame({"y": np.repeat(NUMBERS, 2)}, index).unstack()
    assert series(read(frame)) == {"a": NUMBERS, "b": NUMBERS}


def test_a_year_among_its_quarters_is_their_total():
    text = "Line,Q3 2023,Q4 2023,FY2023,Q1 2024\nSales,1,2,99,3\nCosts,4,5,99,6\n"
    assert series(read(text)) == {"Sales": [1, 2, 3], "Costs": [4, 5, 6]}


def test_two_tables_side_by_side_do_not_share_dates():
    rows = (f"{one},1.5,,{two},2.5" for one, two in zip(days(9), days(9, "2024-02"), strict=True))
    assert "--time" in refusal(lines("Date,Gold,,Date,Oil", rows))


def test_a_product_called_total_is_no_total_row():
    times = days(9)
    times[4] = ""
    assert "row 6" in refusal(lines("date,product,y", (f"{day},Total Care,1" for day in times)))


def test_totals_that_a_sum_would_count_twice_are_told(caplog):
    rows = (f"{day},{shop},1" for day in days(9) for shop in ("a", "b", "Total"))
    read(lines("date,shop,y", rows), id="none", aggregate="sum")
    assert "marks some rows as totals" in caplog.text


def test_transactions_are_not_pooled_over_a_likely_id():
    rows = (f"{day},{code},UK,1" for day in days(9) for code in "aabb")
    assert "--id" in refusal(lines("date,StockCode,Country,Quantity", rows), aggregate="sum")


def test_the_last_of_a_day_is_its_top_row_in_a_statement_that_starts_with_the_newest():
    times = [day for day in days(3) for _ in range(2)]
    assert values(read(csv(times[::-1], range(6, 0, -1)), aggregate="last")) == [2, 4, 6]


@pytest.mark.parametrize(("form", "order"), [("%Y-%m-%d %H:%M", -1), ("%Y-%m-%d %H:%M %Z", 1)])
def test_a_repeated_hour_keeps_its_order(form, order):
    local = pd.date_range("2024-10-26", periods=49, freq="h", tz="Europe/London")
    text = csv(local.strftime(form)[::order], range(49)[::order])
    assert values(read(text, timezone="Europe/London")) == list(range(49))


def test_an_empty_row_for_a_skipped_hour_is_no_fault():
    text = csv([f"2024-03-31 0{hour}:00" for hour in range(5)], [1, 2, "", 3, 4])
    assert values(read(text, timezone="Europe/Berlin")) == [1, 2, 3, 4]


def test_takings_that_have_lost_their_zeros_need_missing():
    sold = np.array(days(90))[np.random.default_rng(0).random(90) < 0.5]
    assert "--missing zero" in refusal(csv(sold, header="date,revenue"))
    assert None in values(read(csv(sold, header="date,level")))


def test_where_only_promotions_are_marked_an_empty_cell_is_none():
    text = "date,y,promo\n2024-01-01,1,\n2024-01-02,2,yes\n2024-01-03,3,\n2024-01-04,,\n"
    assert extended(read(text, known="promo"), 1).panel.known.values[:, 0].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("names", "first"),
    [
        ([f"Hour {hour}" for hour in range(1, 25)], "01:00"),
        (days(24, freq="h", form="%I %p"), "00:00"),
        (days(24, "2024-01-01 01:00", "h", "%H:%M"), "01:00"),  # the last is 00:00
    ],
)
def test_the_hours_across_a_day_are_one_series(names, first):
    rows = (row(day, *range(24 * n, 24 * n + 24)) for n, day in enumerate(days(3)))
    reading = read(lines(row("Date", *names), rows))
    assert (values(reading), coming(reading)) == (list(range(72)), stamps(f"2024-01-04 {first}"))


def test_the_days_across_a_month_are_not_taken_for_months_or_series():
    rows = (row(month.year, month.month, *range(31)) for month in MONTHS)
    assert "days of each month" in refusal(lines(row("Year", "Month", *range(1, 32)), rows))


def test_numbered_half_hours_are_no_hours():
    rows = [f"{day},{n + 1},{48 * d + n}" for d, day in enumerate(days(3)) for n in range(48)]
    reading = read(lines("Date,Slot,MW", rows), time=["Date", "Slot"])
    assert (values(reading), coming(reading)) == (list(range(144)), stamps("2024-01-04"))
    assert "30 is no hour" in refusal(lines("Date,Slot,MW", rows[:30]), time=["Date", "Slot"])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("form", ["{}", "W{}"])
def test_weeks_that_run_into_a_new_year_keep_their_order(form, order):
    weeks = [form.format(week) for week in [*range(40, 53), *range(1, 18)]][::order]
    numbers = NUMBERS[::order]
    assert values(read(csv(weeks, numbers, "Week,Sales"))) == NUMBERS
    across = lines(row("Item", *(f"Wk{week}" for week in weeks)), row("tea", *numbers))
    assert values(read(across)) == NUMBERS


def test_a_series_that_starts_late_does_not_wrap_the_weeks_of_the_others():
    rows = (row(shop, n, n) for shop, first in (("a", 40), ("b", 1)) for n in range(first, 53))
    assert series(read(lines("shop,week,y", rows)))["b"] == list(range(1, 53))


def test_a_date_or_a_label_written_once_for_its_group_is_filled_down():
    pairs = zip(monthly("{0:%Y-%m},a,{1}"), monthly(",b,{1}"), strict=True)
    assert series(read(lines("Month,Kind,Sales", *pairs))) == {"a": NUMBERS, "b": NUMBERS}
    rows = [name * (not n) + line for name in "ab" for n, line in enumerate(monthly(",{0},{1}"))]
    assert series(read(lines("Kind,Month,Sales", rows))) == {"a": NUMBERS, "b": NUMBERS}


def test_times_in_an_unknown_spelling_are_not_replaced_by_the_order_of_the_rows():
    rows = (line for shop in "ab" for line in monthly(shop + ",kuu {0:%m x %Y},{1}")[::-1])
    assert "is not a date" in refusal(lines("shop,Jakso,Myynti", rows))
    outline = (line for year in (2021, 2022) for line in (f"{year},9", *monthly("{0:%b},{1}")[:12]))
    assert "is not a date" in refusal(lines("Row Labels,Sum of Sales", outline))


def test_years_are_found_in_any_column_and_across_a_century():
    years = range(1985, 1985 + COUNT)
    for text in (
        lines("Wins,Season", list(map(row, NUMBERS, years))[::-1]),
        lines(row("Year", *years), row("Wins", *NUMBERS)),
        csv([f"{year % 100:02}" for year in years], NUMBERS, "Year,Wins"),
    ):
        assert (values(read(text)), coming(read(text))) == (NUMBERS, [2015])


def test_a_target_beside_sales_may_be_their_goal():
    assert "--target" in refusal(lines("Month,Sales,Target", monthly("{0:%Y-%m},{1},120")))
    assert values(read(lines("Month,price,target", monthly("{0:%Y-%m},2.5,{1}")))) == NUMBERS


def test_a_count_may_have_the_name_of_its_dates():
    assert values(read(pd.Series(NUMBERS, MONTHS.rename("date"), name="date"))) == NUMBERS


@pytest.mark.parametrize("named", [1, 2, 5])
@pytest.mark.parametrize("periods", [["Sales July 2024", "Sales August 2024"], ["2023", "2024"]])
@pytest.mark.parametrize("heading", ["Product", "What"])
def test_named_ids_above_numbered_ones_are_no_titles(named, periods, heading):
    ids = [*"ABCDE"[:named], *(f"00{n}" for n in range(9))]
    text = lines(row(heading, *periods), (row(one, 7 * n, 90 - n) for n, one in enumerate(ids)))
    assert series(read(text)) == {one: [7 * n, 90 - n] for n, one in enumerate(ids)}
