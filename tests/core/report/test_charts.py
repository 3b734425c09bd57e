import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forecast_bench as fb
from forecast_bench.report.charts import forecast_chart, plot_forecast
from forecast_bench.report.charts.backtests import BacktestPlot
from forecast_bench.report.charts.forecasts import compact, outline
from forecast_bench.report.series_frames import QUANTILES
from tests.core.evaluation.ranking.fields import Field


def frames(names, length, horizon):
    stamps = pd.date_range("2024-01-01", periods=length + horizon, freq="h", tz="Asia/Tokyo")
    whole = pd.MultiIndex.from_product([names, stamps], names=["unique_id", "ds"]).to_frame(False)
    past = whole["ds"] < stamps[length]
    figures = dict.fromkeys(["forecast", *QUANTILES], 2.0)
    return whole[past].assign(y=1.0), whole[~past].assign(model="auto", **figures)


def test_a_picture_shows_a_name_as_text_and_times_on_their_own_clock():
    plot_forecast(*frames(["</text><b>x"], 8, 2), "plot.svg")
    texts = set(ElementTree.parse("plot.svg").getroot().itertext())
    assert {"</text><b>x", "80% band", "95% band", "03 AM"} <= texts
    assert "06 PM" not in texts


def test_a_png_is_written_and_another_suffix_is_refused():
    plot_forecast(*frames(["a"], 8, 1), "plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(fb.InputError, match=r"\.png, \.svg, \.html"):
        plot_forecast(*frames(["a"], 8, 1), "plot.jpg")


def test_a_plot_of_many_long_series_is_bounded():
    chart = forecast_chart(*frames(list(map(str, range(20))), 8_000, 4_000))
    assert chart.title == "The first 12 of 20 series"
    assert max(len(row["ds"]) for rows in chart.datasets.values() for row in rows) <= 1_002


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
    history, forecasts = frames(["a"], 8, 2)
    plot_forecast(history.assign(y=history["y"] * size), forecasts, "plot.svg")
    assert re.search(label, Path("plot.svg").read_text())
