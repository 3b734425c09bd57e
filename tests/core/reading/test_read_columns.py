import numpy as np
import pandas as pd
import pytest

from forecast_bench import InputError
from forecast_bench.reading.future import extended
from tests.core.reading.reading import coming, csv, days, read, refusal, series, stamps, values


def shops(count=10):
    """Two stores of two items each."""
    index = pd.MultiIndex.from_product([[1, 2], ["tea", "jam"], days(count)])
    frame = index.to_frame(index=False, name=["store", "item", "date"])
    return frame.assign(sales=np.arange(len(frame)) + 0.5)


def text(frame):
    return frame.to_csv(index=False)


def test_keys_of_several_columns_are_found_without_those_that_follow_from_them():
    frame = shops()
    frame["town"] = frame["store"].map({1: "Ayr", 2: "Ely"})
    frame["weekday"] = pd.to_datetime(frame["date"]).dt.day_name()
    frame["shelf"] = np.resize(["top", "low", "mid"], len(frame))
    reading = read(text(frame))
    assert list(series(reading)) == ["1/tea", "1/jam", "2/tea", "2/jam"]
    assert list(reading.dataset.keys) == ["store", "item"]


def test_an_id_with_any_name_is_found_when_times_repeat():
    frame = shops().query("store == 1").drop(columns="store").rename(columns={"item": "what"})
    assert list(series(read(text(frame)))) == ["tea", "jam"]


def test_a_label_on_one_repeated_row_does_not_make_a_series():
    frame = pd.DataFrame({"date": [*days(20), "2024-01-20"], "status": "final", "sales": 1.5})
    frame.loc[20, "status"] = "revised"
    assert "duplicate" in refusal(text(frame))


def test_ids_that_nearly_match_are_named(caplog):
    read(text(shops()).replace("1,tea,2024-01-01", "1,Tea,2024-01-01"))
    assert "'Tea', 'tea'" in caplog.text


@pytest.mark.parametrize("names", [("sales", "price"), ("Open", "Close"), ("cups", "open_day")])
def test_different_quantities_need_a_target(names):
    frame = pd.DataFrame({"date": days(4), names[0]: [1.5, 2, 3, 4], names[1]: [0, 1, 0, 1]})
    assert "--target" in refusal(text(frame))
    assert values(read(text(frame), target=names[0].upper())) == [1.5, 2, 3, 4]
    assert list(series(read(text(frame), layout="columns"))) == list(names)
    assert list(series(read(text(frame), target="*"))) == list(names)


@pytest.mark.parametrize("names", [("north", "south"), ("sales_a", "sales_b"), ("1001", "1002")])
def test_like_columns_are_series(names):
    frame = pd.DataFrame({"date": days(4), names[0]: [1.5, 2, 3, 4], names[1]: [None, 5, 6, None]})
    assert series(read(text(frame))) == {names[0]: [1.5, 2, 3, 4], names[1]: [5, 6]}


def test_a_header_of_two_rows_names_each_column_by_both():
    head = "Price,Close,Close,Volume,Volume\nTicker,A,B,A,B\nDate,,,,\n"
    body = "".join(f"{day},1.5,2.5,7,8\n" for day in days(3))
    assert series(read(head + body, target="Close*")) == {
        "Close A": [1.5] * 3,
        "Close B": [2.5] * 3,
    }


@pytest.mark.parametrize(
    ("table", "after"),
    [
        ("item,2024-01,2024-02,2024-03\na,1,2,3\nb,4,5,\n", pd.Timestamp("2024-04-01")),
        (
            "item,Jan-24,Feb-24,Mar-24,Total\na,1,2,3,6\nb,4,5,,9\nTotal,5,7,3,15\n",
            pd.Timestamp("2024-04"),
        ),
        ('"Source","WDI"\n\nCountry,Code,2001,2002,2003\na,A,1,2,3\nb,B,4,5,..\n', 2004),
        ("id,dept,d_1,d_2,d_3\na,x,1,2,3\nb,x,4,5,\n", 4),
        ("V1,V2,V3,V4\na,1,2,3\nb,4,5\n", 4),
        ("sku,1,2,3\na,1,2,3\nb,4,5,\n", 4),
    ],
)
def test_each_row_may_be_a_series(table, after):
    reading = read(table)
    assert (series(reading), coming(reading)) == ({"a": [1, 2, 3], "b": [4, 5]}, [after])


def test_each_row_may_be_a_year():
    months = days(12, freq="MS", form="%b")
    frame = pd.DataFrame(
        np.arange(24.0).reshape(2, 12), pd.Index([2022, 2023], name="Year"), months
    )
    frame.iloc[1, 10:] = np.nan
    reading = read(frame.assign(Annual=9).to_csv())
    assert (values(reading), coming(reading)) == (list(range(22)), stamps("2023-11-01"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "sale"}, "--target names 'sale', which is no column; choose from 'store'"),
        ({"target": "sales", "known": "sales"}, "both --target and --known"),
        ({"target": "item"}, "row 2, column 'item'"),
        ({"time": "item"}, "row 2, column 'item'"),
        ({"id": "store"}, "--id"),
        ({"missing": "none"}, "--missing is 'none'"),
        ({"season": 0}, "--season"),
        ({"timezone": "Mars/Olympus"}, "--timezone"),
    ],
)
def test_wrong_options_are_refused(options, words):
    assert words in refusal(text(shops()), **options)


def test_two_date_columns_need_a_choice():
    frame = pd.DataFrame({"ordered": days(4), "shipped": days(4, "2024-02-01"), "n": 1.5})
    assert "--time" in refusal(text(frame))


@pytest.mark.parametrize("how", ["sum", "mean", "last"])
def test_transactions_merge_as_pandas_merges_them(how):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "order_id": np.arange(900),
            "time": pd.Timestamp("2024") + pd.to_timedelta(random.permutation(900) * 960, unit="s"),
            "product_id": random.integers(1, 3, 900),
            "payment": random.choice(["cash", "card"], 900),
            "amount": random.integers(1, 99, 900) / 4,
        }
    )
    by_day = frame.sort_values("time").groupby(["product_id", frame["time"].dt.date])["amount"]
    found = series(read(text(frame), freq="D", aggregate=how))
    assert found == {str(key): pytest.approx(by_day.agg(how)[key].tolist()) for key in (1, 2)}


def test_transactions_with_a_doubtful_id_need_a_choice():
    frame = pd.DataFrame({"date": days(5) * 4, "payment": ["cash", "card"] * 10, "amount": 2})
    assert "--id none" in refusal(text(frame), aggregate="sum")
    assert values(read(text(frame), aggregate="sum", id="none")) == [8] * 5


def test_a_period_that_is_only_partly_covered_is_not_summed(caplog):
    times = pd.date_range("2024-01-20", "2024-06-10").strftime("%Y-%m-%d")
    reading = read(csv(times, [1] * len(times)), freq="M", aggregate="sum")
    assert (values(reading), coming(reading)) == ([29, 31, 30, 31], stamps("2024-06-01"))
    assert "only a part of the period 2024-06-01" in caplog.text


@pytest.mark.parametrize(
    ("fine", "count", "freq", "sums", "after"),
    [
        ("D", 35, "W", [7] * 5, "2024-02-05"),
        ("D", 35, "W-SUN", [7] * 5, "2024-02-11"),
        ("B", 25, "W", [5] * 5, "2024-02-05"),
        ("MS", 15, "Q", [3] * 5, "2025-04-01"),
        ("ME", 15, "QE", [3] * 5, "2025-06-30"),
        ("15min", 20, "H", [4] * 5, "2024-01-01 05:00"),
        ("bh", 40, "D", [8] * 5, "2024-01-06"),
    ],
)
def test_whole_periods_are_all_summed(fine, count, freq, sums, after):
    reading = read(
        csv(pd.date_range("2024", periods=count, freq=fine), [1] * count),
        freq=freq,
        aggregate="sum",
    )
    assert (values(reading), coming(reading)) == (sums, stamps(after))


def test_counts_that_have_lost_their_zeros_need_missing():
    frame = shops(60).assign(sales=np.random.default_rng(1).poisson(0.6, 240))
    frame.loc[frame["date"] == "2024-01-01", "sales"] = 1
    frame.loc[59, "sales"] = 1
    export = text(frame[frame["sales"] > 0])
    assert "--missing zero" in refusal(export)
    assert read(export, missing="zero").dataset.panel.values.tolist() == frame["sales"].tolist()
    assert np.nanmin(read(export, missing="gap").dataset.panel.values) == 1


def test_closed_days_holidays_and_outages_are_no_lost_zeros():
    trading = [day for place, day in enumerate(days(250, freq="B")) if place % 28 != 9]
    outage = days(40) + days(40, "2024-03-15")
    for times in (trading, outage):
        assert read(csv(times, [7] * len(times))).dataset.panel.values[0] == 7


def test_car_parts_regain_their_zeros(shared):
    whole = pd.read_csv(shared / "data/car_parts.csv.gz").dropna()
    whole = whole[whole.groupby("unique_id")["y"].transform("size") == 51]
    sold = whole[whole["y"] > 0]
    assert "--missing" in refusal(sold)
    since_first_sale = whole[whole.groupby("unique_id")["y"].cumsum() > 0]
    assert (
        read(sold, missing="zero").dataset.panel.values.tolist() == since_first_sale["y"].tolist()
    )


def test_series_that_stop_early_or_have_no_values_are_named(caplog):
    frame = shops()
    frame.loc[[18, 19, *range(20, 30)], "sales"] = np.nan
    assert list(series(read(text(frame)))) == ["1/tea", "1/jam", "2/jam"]
    assert "1 series stops before 2024-01-10: '1/jam' (2024-01-08)" in caplog.text
    assert "with no values, such as '2/tea'" in caplog.text


def with_covariates():
    frame = shops().assign(price=np.arange(40) / 2, visits=np.arange(40) * 3)
    frame["event"] = np.resize(["", "fair", "", "", "match"], 40)
    frame["promo"] = np.resize(["yes", "no"], 40)
    frame["size"] = frame["store"] * 100
    frame.loc[frame["date"] > "2024-01-08", ["sales", "visits"]] = np.nan
    return frame


ROLES = {"known": ["price", "event", "promo"], "past": "visits", "static": ["size", "item"]}


def test_covariates_become_numbers_and_trailing_rows_give_their_future():
    reading = read(text(with_covariates()), id=["store", "item"], **ROLES)
    panel = extended(reading, 2).panel
    assert panel.known.names == ("price", "event=fair", "event=match", "promo")
    future = panel.future(panel.lengths - 2, 2).known.values
    assert future[1].tolist() == [[9, 0, 0, 1], [9.5, 0, 1, 0]]
    assert panel.past.values[10:18, 0].tolist() == list(range(30, 54, 3))
    assert panel.static.names == ("size", "item=jam", "item=tea")
    assert panel.static.values.tolist() == [[100, 0, 1], [100, 1, 0], [200, 0, 1], [200, 1, 0]]


def test_an_incomplete_future_is_refused():
    frame = with_covariates()
    with pytest.raises(InputError, match="'price' has no value for 2024-01-11 of series '1/tea'"):
        extended(read(text(frame), target="sales", known="price"), 3)
    frame.loc[19, "price"] = np.nan
    with pytest.raises(InputError, match="2024-01-10 of series '1/jam'"):
        extended(read(text(frame), target="sales", known="price"), 2)


def test_a_static_covariate_that_changes_is_refused():
    assert "row 3: --static 'price' changes" in refusal(
        text(with_covariates()), target="sales", static="price"
    )


@pytest.mark.parametrize(
    ("header", "first", "second", "ids"),
    [
        ("plant", "3", "4", ["3", "4"]),
        ("Entity,Code", "France,FRA", "World,", ["France", "World"]),
        ("updated,geo", "01/02/24 23:00,DE", "01/02/24 23:00,FR", ["DE", "FR"]),
    ],
)
def test_the_id_is_found_among_other_labels(header, first, second, ids):
    rows = [f"{key},{year},{year}.5" for key in (first, second) for year in range(2000, 2009)]
    reading = read("\n".join([f"{header},Year,Output", *rows]))
    assert (list(series(reading)), coming(reading)) == (ids, [2009])


def test_a_lone_column_with_decimal_commas_is_not_split_in_two():
    table = "sales\n1,5\n2,5\n3,25\n"
    assert "--separator" in refusal(table)
    assert values(read(table, separator=";")) == [1.5, 2.5, 3.25]


@pytest.mark.parametrize(
    ("header", "label"),
    [("unique_id,ds,y", "2023-"), ("unique_id,ds,y", "Gen "), ("plant,t,output", "Gen ")],
)
def test_ids_that_look_like_dates_stay_ids_beside_steps(header, label):
    rows = [f"{label}{number},{step},{number * step}" for number in (10, 11) for step in (1, 2, 3)]
    reading = read("\n".join([header, *rows]))
    assert series(reading) == {f"{label}10": [10, 20, 30], f"{label}11": [11, 22, 33]}
    assert coming(reading) == [4]
