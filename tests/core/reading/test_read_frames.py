"""Frames of other libraries, and the keywords that go with them."""

import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

import forecast_bench as fb
from tests.core.reading.reading import coming, read, series, stamps, values

DAYS = [datetime.date(2024, 1, day) for day in (1, 2, 3)]
COLUMNS = {"shop": ["Café"] * 3 + ["b"] * 3, "day": DAYS * 2, "sold": [1, 2, 3, 4, None, 6]}
EXPECTED = {"Café": [1, 2, 3], "b": [4, None, 6]}
VIEWS = pa.table(COLUMNS | {"shop": pa.array(COLUMNS["shop"], pa.string_view())})
FRAMES = {
    "polars": pl.DataFrame(COLUMNS),
    "lazy": pl.LazyFrame(COLUMNS),
    "categories": pl.DataFrame(COLUMNS).cast({"shop": pl.Categorical, "day": pl.Datetime("ms")}),
    "arrow": pa.table(COLUMNS),
    "string views": VIEWS,
    "string views in pandas": VIEWS.to_pandas(types_mapper=pd.ArrowDtype),
    "bytes": pa.table(COLUMNS | {"shop": [shop.encode() for shop in COLUMNS["shop"]]}),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_any_librarys_table_is_read(frame):
    assert (series(read(frame)), coming(read(frame))) == (EXPECTED, stamps("2024-01-04"))


def test_string_views_are_read_from_parquet():
    pa.parquet.write_table(VIEWS, "sales.parquet")
    assert series(read("sales.parquet")) == EXPECTED


def test_a_polars_series_counts_steps():
    assert values(read(pl.Series([1.5, 2.5]))) == [1.5, 2.5]


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_the_same_kind_of_table_comes_back(make):
    ahead = fb.forecast(make(COLUMNS), 1, "naive", jobs=1)
    assert type(ahead) is type(make(COLUMNS))
    rows = pl.DataFrame(ahead).select("unique_id", "ds", "forecast").rows()
    assert rows == [("Café", datetime.date(2024, 1, 4), 3), ("b", datetime.date(2024, 1, 4), 6)]


@pytest.mark.parametrize(
    ("call", "typed", "meant"),
    [
        (fb.forecast, "horizn", "horizon"),
        (fb.run, "seasons", "season"),
        (fb.describe, "id_col", "id"),
    ],
)
def test_an_unknown_keyword_gets_a_suggestion(call, typed, meant):
    with pytest.raises(fb.InputError, match=f"no keyword '{typed}'; did you mean '{meant}'"):
        call(data=pd.DataFrame(COLUMNS), **{typed: 3})
