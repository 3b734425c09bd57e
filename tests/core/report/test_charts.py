import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forecast_bench as fb
from forecast_bench.reading.options import ReadOptions
from forecast_bench.report.charts.backtests import BacktestPlot
from forecast_bench.report.charts.forecasts import compact, forecast_chart, outline, plot_outlook
from tests.core.evaluation.ranking.fields import Field


def outlook_of(names, length, horizon, size=1.0):
    stamps = pd.date_range("2024-01-01", periods=length, freq="h", tz="Asia/Tokyo")
    frame = pd.MultiIndex.from_product([names, stamps], names=["shop", "ds"]).to_frame(False)
    frame["visitors"] = size * (1 + np.arange(len(frame)) % 3)
    return fb.fit(frame, horizon, "naive", id="shop", jobs=1).outlook(None, ReadOptions())


def test_a_picture_names_the_series_and_the_quantity_and_has_times_on_their_own_clock():
    plot_outlook(outlook_of(["</text><b>x"], 8, 2), "plot.svg")
    texts = set(ElementTree.parse("plot.svg").getroot().itertext())
    assert {"</text><b>x", "visitors", "80% band", "95% band", "03 AM"} <= texts
    assert "06 PM" not in texts


def test_a_png_is_written_and_another_suffix_is_refused():
    plot_outlook(outlook := outlook_of(["a"], 8, 1), "plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(fb.InputError, match=r"\.png, \.svg, \.html"):
        plot_outlook(outlook, "plot.jpg")


def test_a_plot_of_many_long_series_is_bounded():
    chart = forecast_chart(outlook_of([f"s{at}" for at in range(14)], 1_500, 1_200))
    assert chart.title.startswith("The first 12 of 14 series")
    assert max(len(row["ds"]) for rows in chart.datasets.values() for row in rows) <= 1_002


def test_series_are_chosen_by_name_or_glob_in_the_order_given():
    outlook = outlook_of(["North 1", "North 2", "a[1]", "a1", "South"], 8, 2)
    chart = forecast_chart(outlook, ["a[1]", "north*", "North 1"])
    assert [one.title.text for one in chart.concat] == ["a[1]", "North 1", "North 2"]


@given(st.integers(1, 5_000), st.integers(0, 10**6))
def test_an_outline_keeps_the_ends_and_the_extremes(length, seed):
    values = np.random.default_rng(seed).normal(size=length)
    values[1::7] = np.nan
    kept = outline(values, 100).tolist()
    assert len(kept) <= 102
    assert {0, length - 1, np.nanargmax(values), np.nanargmin(values)} <= set(kept)


def test_rounding_keeps_small_moves_of_a_large_level():
    assert compact(np.array([1e9, 1e9 + 0.25, np.nan])) == [1e9, 1e9 + 0.25, None]


def test_of_overlapping_windows_the_last_that_do_not_overlap_are_shown():
    task = Field(windows=20, horizon=6, step=2).task()
    assert BacktestPlot(task, most=20).windows.tolist() == [13, 16, 19]


@pytest.mark.parametrize(("size", "label"), [(1e9, r">\d[\d.]*B<"), (1e20, r">\d[\d.]*e\+2\d<")])
def test_the_axis_of_huge_values_has_short_labels(size, label):
    plot_outlook(outlook_of(["a"], 8, 2, size), "plot.svg")
    assert re.search(label, Path("plot.svg").read_text())
