import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.reading.options import ReadOptions
from forecast_bench.report.handover.summary import Summary
from forecast_bench.report.output import write_table

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

FORMULA = "=Sheet1!$A$1"
MONTHS = pd.date_range("2020-01-01", periods=40, freq="MS")


def lines():
    """Naive misses by the slope for each step ahead."""
    steps = np.arange(len(MONTHS))
    return pd.DataFrame({"month": MONTHS, FORMULA: 100.0 + 2 * steps, "b": 500.0 - 5 * steps})


def sheet(name, **options):
    return pd.read_excel("next.xlsx", name, engine="calamine", **options)


def part(name, path="next.xlsx"):
    with zipfile.ZipFile(path) as archive:
        return archive.read(f"xl/{name}.xml")


def test_the_first_sheet_is_the_plain_table_and_the_next_has_periods_across():
    table = fb.forecast(lines(), 2, "naive", output="next.xlsx", jobs=1)
    write_table(table, "plain.xlsx")
    assert part("worksheets/sheet1") == part("worksheets/sheet1", "plain.xlsx")
    assert sheet("By period").to_dict("list") == {
        "unique_id": [FORMULA, "b"],
        "2023-05-01": [178, 305],
        "2023-06-01": [178, 305],
    }
    assert not any(b"<f>" in part(f"worksheets/sheet{at}") for at in range(1, 6))


def test_series_that_end_far_apart_are_lined_up_by_step():
    ends = {name: 10 * at for at, name in enumerate("abcd", 1)}
    rows = [
        (name, at, 1.0 * at) for name, end in ends.items() for at in MONTHS.year[0] + np.r_[:end]
    ]
    fb.forecast(pd.DataFrame(rows, columns=["id", "year", "y"]), 1, "naive", output="next.xlsx")
    assert sheet("By period")["Step 1"].tolist() == [2029, 2039, 2049, 2059]
    assert sheet("By period", dtype=str)["Step 1 is"].tolist() == ["2030", "2040", "2050", "2060"]


def test_the_summary_has_each_series_total_change_and_error_in_its_units():
    fb.forecast(lines(), 1, "naive", output="next.xlsx", season=1, jobs=1)
    cells = sheet("Summary", header=None)
    assert cells[0][0] == "Forecast for the next month"
    rows = cells.set_index(0)
    found = rows.loc[[FORMULA, "b"]].set_axis(rows.loc["Series"], axis=1)
    assert found["Total"].tolist() == [178, 305]
    assert found["Change on 1 month before"].tolist() == [0, 0]
    assert found["Typical error"].tolist() == pytest.approx([2, 5])


def test_the_charts_are_of_the_chosen_series_and_hold_their_figures():
    fb.forecast(lines(), 2, "naive", output="next.xlsx", series="=*", jobs=1)
    chart = ElementTree.fromstring(part("charts/chart1"))
    assert chart.findtext(".//{*}title//{*}v") == FORMULA
    assert chart.findtext(".//{*}title//{*}f") == "'Chart data'!$A$2"
    drawn = {
        one.findtext("{*}tx//{*}v"): [float(v.text) for v in one.findall("{*}val//{*}v")]
        for one in chart.findall(".//{*}lineChart/{*}ser")
    }
    assert (drawn["History"], drawn["Forecast"]) == (lines()[FORMULA].tolist(), [178, 178])
    with pytest.raises(KeyError):
        part("charts/chart2")


def test_errors_are_of_the_wanted_steps_and_follow_a_series_into_a_later_file():
    model = fb.fit(lines(), 1, "drift", gap=2, season=1, jobs=1)
    later = lines()[["month", "b"]].assign(new=1.0 * np.arange(len(MONTHS)))
    outlook = model.outlook(later, ReadOptions())
    found = Summary(outlook).accuracy
    at, new = (outlook.data.panel.ids.tolist().index(name) for name in ("b", "new"))
    assert (found.error[at], found.naive_error[at]) == pytest.approx((0, 15))
    assert (found.checks[new], np.isnan(found.error[new])) == (0, True)


def test_a_series_that_is_not_there_is_refused_before_any_fit():
    with pytest.raises(fb.InputError, match="'B1' matches no series"):
        fb.forecast(lines(), 2, "no-such-model", plot="a.png", series="B1")
    with pytest.raises(fb.InputError, match="give --plot"):
        fb.forecast(lines(), 2, "no-such-model", output="a.csv", series="b")
