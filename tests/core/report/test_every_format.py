"""Every output format, for every input layout and kind of id."""

import datetime
import uuid
from decimal import Decimal
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.reading.options import ReadOptions
from forecast_bench.report.charts.forecasts import plot_outlook
from forecast_bench.report.output import CHART_SUFFIXES, TABLE_SUFFIXES, write_table
from tests.core.report.readers import read_back

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

STEPS = 24
MONTHS = pd.date_range("2022-01-01", periods=STEPS, freq="MS")
VALUES = np.arange(2.0 * STEPS).reshape(2, STEPS) + 1.5  # naive forecasts 24.5 and 48.5
IDS = {
    "text": (["Köln, Süd", "東京"], None),
    "codes": (["007", "NA"], None),
    "integers": ([-3, 12], None),
    "long integers": ([2**60 + 1, 2**60 + 2], None),
    "decimals": ([1.5, 2.5], None),
    "flags": ([False, True], None),
    "nullable": (pd.array([1, 2], "Int64"), None),
    "categories": (pd.Categorical(["a", "b"]), None),
    "numbered categories": (pd.Categorical([1, 2]), None),
    "arrow text": (pd.array(["a", "b"], "string[pyarrow]"), None),
    "mixed": (np.array([1, "b"], object), None),
    "exact decimals": ([Decimal("1.25"), Decimal("2.25")], None),
    "uuids": ([uuid.UUID(int=1), uuid.UUID(int=2)], None),
    "days": ([datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)], None),
    "times of day": ([datetime.time(9), datetime.time(10)], None),
    "periods": (pd.period_range("2020Q1", periods=2, freq="Q"), None),
    "bins": (pd.cut([1, 2], [0, 1, 2]), None),
    "bytes": ([b"a", b"b"], ["a", "b"]),
}


def long(ids=("a", "b"), times=MONTHS):
    keys = pd.Series(ids).repeat(STEPS).reset_index(drop=True)
    return pd.DataFrame({"shop": keys, "time": [*times] * 2, "sales": VALUES.ravel()})


def saved(frame, name):
    if name.endswith(".parquet"):
        frame.to_parquet(name)
    elif name.endswith(".xlsx"):
        frame.to_excel(name, index=False, engine="xlsxwriter")
    else:
        frame.to_csv(name, index=False)
    return name


def tsf():
    lines = [f"{n}:{','.join(map(str, row))}\n" for n, row in zip("ab", VALUES, strict=True)]
    Path("in.tsf").write_text("@attribute series_name string\n@data\n" + "".join(lines))
    return "in.tsf"


def wide():
    return pd.DataFrame({"time": MONTHS, "a": VALUES[0], "b": VALUES[1]})


def rows():
    return pd.DataFrame(VALUES, pd.Index(["a", "b"], name="item"), MONTHS.strftime("%Y-%m"))


LAYOUTS = {
    "long csv": lambda: saved(long(), "in.csv"),
    "long parquet": lambda: saved(long(), "in.parquet"),
    "long workbook": lambda: saved(long(), "in.xlsx"),
    "columns": lambda: saved(wide(), "in.csv"),
    "rows": lambda: saved(rows().reset_index(), "in.csv"),
    "two keys": lambda: saved(long().assign(model=["x"] * STEPS + ["y"] * STEPS), "in.csv"),
    "a file each": lambda: [
        saved(wide()[["time", n]].set_axis(["ds", "y"], axis=1), f"{n}.csv") for n in "ab"
    ],
    "tsf": tsf,
    "years": lambda: saved(long(times=range(2000, 2000 + STEPS)), "in.csv"),
    "zoned hours": lambda: long(
        times=pd.date_range("2024-10-26", periods=STEPS, freq="h", tz="CET")
    ),
}


def outlook_of(data, **options):
    return fb.fit(data, 2, "naive", jobs=1, **options).outlook(None, ReadOptions())


def assert_written(write, ids, column, values):
    for suffix in TABLE_SUFFIXES:
        write(f"out{suffix}")
        found = read_back(f"out{suffix}", key := ids[0])
        assert dict(zip(found[key], found[column], strict=True)) == dict(
            zip(ids[1], values, strict=True)
        ), suffix


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_written_in_every_format(layout):
    data = LAYOUTS[layout]()
    key, options = (
        ("shop", {"id": ["shop", "model"]}) if layout == "two keys" else ("unique_id", {})
    )
    table, ids = outlook_of(data, **options).table(), (key, ["a", "b"])
    assert_written(lambda path: write_table(table, path), ids, "forecast", [24.5, 48.5])
    result = fb.run("naive", data=data, horizon=2, windows=1, baseline="naive", jobs=1, **options)
    assert_written(result.save_forecasts, ids, "y", [24.5, 48.5])
    assert_written(result.save_series_scores, ids, "share", [0.5, 0.5])
    assert_written(result.save, ("model", ["naive"]), "mae", [1.5])


@pytest.mark.parametrize("kind", IDS)
def test_every_kind_of_id_is_written_in_every_format(kind):
    ids, texts = IDS[kind]
    table = outlook_of(long(ids), id="shop", time="time", target="sales").table()
    expected = ("unique_id", texts or [str(one) for one in ids])
    assert_written(lambda path: write_table(table, path), expected, "forecast", [24.5, 48.5])


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_a_lone_series_is_named_after_its_file(suffix):
    write_table(outlook_of(saved(wide()[["time", "a"]], "in.csv")).table(), f"out{suffix}")
    assert read_back(f"out{suffix}", "unique_id")["unique_id"].tolist() == ["in", "in"]


@pytest.mark.parametrize(
    ("suffix", "layout"),
    list(zip(CHART_SUFFIXES, cycle(["years", "two keys", "zoned hours"]))),
)
def test_every_chart_format_is_drawn(suffix, layout):
    plot_outlook(outlook_of(LAYOUTS[layout]()), f"out{suffix}")
    start = {".png": b"\x89PNG", ".svg": b"<svg", ".html": b"<!doctype", ".pdf": b"%PDF"}[suffix]
    assert Path(f"out{suffix}").read_bytes().lower().startswith(start.lower())
