import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.registry import Registry

CATALOGUE = Path(__file__).parents[3] / "datasets.yaml"
# Series, horizon and season, as each competition published them.
COMPETITIONS = {
    "m1-yearly": (181, 6, 1),
    "m1-quarterly": (203, 8, 4),
    "m1-monthly": (617, 18, 12),
    "m3-yearly": (645, 6, 1),
    "m3-quarterly": (756, 8, 4),
    "m3-monthly": (1428, 18, 12),
    "m3-other": (174, 8, 1),
    "tourism-yearly": (518, 4, 1),
    "tourism-quarterly": (427, 8, 4),
    "tourism-monthly": (366, 24, 12),
}


def load(name, **parameters):
    return Registry().datasets.find(name).load()(**parameters)


@pytest.fixture
def upstream(shared, monkeypatch):
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(shared / "upstream"))
    return shared


def test_every_dataset_says_where_it_comes_from():
    records = Registry().datasets.values()
    assert len(records) == 27
    assert all(one.summary and one.source and one.credit and one.licence for one in records)
    assert {one.name for one in records if one.only_when_named} == {
        "m4-hourly",
        "m4-weekly",
        "etth1",
        "etth2",
    }
    assert sum(one.family == "sunspots" for one in records) == 3


@pytest.mark.parametrize("name", COMPETITIONS)
def test_competition_sets_keep_their_official_split(name):
    dataset, (series, horizon, season) = load(name), COMPETITIONS[name]
    assert len(set(dataset.panel.ids)) == series
    assert dataset.windows == fb.Windows(horizon=horizon, windows=1)
    assert dataset.seasons == (season,)
    assert not dataset.panel.dated


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("airline", "1949-01", "1960-12"),
        ("sunspots-monthly", "1749-01", "2008-12"),
        ("seatbelts", "1969-01", "1984-12"),
        ("taylor", "2000-06-05T00:00", "2000-08-27T23:30"),
    ],
)
def test_classic_series_span_their_published_dates(name, first, last):
    assert list(load(name).panel.stamps[[0, -1]]) == [np.datetime64(first), np.datetime64(last)]


def test_yearly_sunspots_are_the_means_of_the_monthly_ones():
    yearly, monthly = load("sunspots", start=1749).panel, load("sunspots-monthly").panel
    np.testing.assert_allclose(monthly.values.reshape(-1, 12).mean(axis=1), yearly.values, atol=0.7)


def test_only_the_seat_belt_law_is_known_in_advance():
    panel = load("seatbelts").panel
    assert (panel.known.names, panel.past.names) == (("law",), ("kms", "PetrolPrice"))
    assert panel.stamps[panel.known.values.argmax()] == np.datetime64("1983-02")
    assert load("seatbelts", known=["law", "kms"]).panel.past.names == ("PetrolPrice",)
    with pytest.raises(fb.InputError, match="no covariate 'rain'"):
        load("seatbelts", past="rain")


def test_eurusd_is_scored_a_day_ahead_from_january_to_july_2016(cli):
    cli("run", "-m", "naive", "-d", "eurusd", "--forecasts", "all.csv", "--jobs", 1)
    scored = pd.read_csv("all.csv").query("model == 'naive'")
    closed = ["2016-01-01", "2016-03-25", "2016-03-28"]  # New Year and Easter
    days = pd.bdate_range("2016-01-01", "2016-07-31").strftime("%F")
    assert list(scored["ds"]) == [day for day in days if day not in closed]
    assert list(scored["forecast"][1:]) == list(scored["y"][:-1])


def test_the_currencies_share_a_clock_and_can_be_chosen():
    panel = load("ecb-rates", symbols=["JPY", "USD"], end="1999-01-04").panel
    assert list(panel.values) == [133.73, 1.1789]  # the euro's first reference rates
    assert load("ecb-rates").panel.shares_clock


def test_listing_imports_no_tables():
    code = (
        "import sys; from forecast_bench.registry import Registry; "
        "from forecast_bench.catalogue.downloads import is_downloaded; "
        "print(sum(map(is_downloaded, Registry().datasets.values())), "
        "{'pandas', 'numpy', 'pooch', 'statsmodels'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "17 set()\n"


def test_the_working_folders_catalogue_adds_to_the_built_in_one(cli):
    Path("sales.csv").write_text(
        "year,sold\n" + "".join(f"{2000 + i},{i * i}\n" for i in range(20))
    )
    Path("datasets.yaml").write_text("sales: {file: sales.csv, horizon: 2, windows: 1}")
    assert "sales" in cli("list", "datasets").stdout
    scores = fb.run(models="naive", datasets=["sales", "airline"], jobs=1).scores
    assert (
        scores.set_index(["dataset", "model"]).loc[("sales", "naive"), "mae"]
        == (18**2 + 19**2) / 2 - 17**2
    )


def test_a_mistake_in_it_ends_the_command_with_a_sentence(cli):
    Path("datasets.yaml").write_text("airline: {file: mine.csv}")
    assert "entry 'airline': a built-in" in cli("list", "datasets", status=2).stderr


def test_the_built_in_catalogue_in_the_working_folder_is_not_read_twice():
    Path("datasets.yaml").write_bytes(CATALOGUE.read_bytes())
    assert len(Registry().datasets) == 27


def test_the_addresses_and_hashes_are_the_published_ones(upstream):
    with (upstream / "upstream" / "sources.csv").open() as file:
        published = {fb.Download(r["file"], r["url"], r["sha256"]) for r in csv.DictReader(file)}
    ours = {one for record in Registry().datasets.values() for one in record.downloads}
    assert {one.file for one in ours ^ published} == {"hour.csv", "ETTh2.csv"}


@pytest.mark.parametrize(
    ("name", "file", "columns"),
    [
        ("airline", "airline_passengers.csv", "y"),
        ("sunspots", "sunspots_yearly.csv", "y"),
        ("sunspots-monthly", "sunspots_monthly.csv", "y"),
        ("sunspots-wolfer", "sunspots_wolfer_1770_1869.csv", "y"),
        ("london-rainfall", "london_rainfall.csv", "y"),
        ("eurusd", "ecb_euro_rates.csv.gz", "USD"),
        ("bike-sharing", "bike_sharing_daily.csv", "cnt"),
        ("m4-hourly", "m4_hourly.csv.gz", "y"),
        ("m4-weekly", "m4_weekly.csv.gz", "y"),
        ("etth1", "ETTh1.csv.gz", "HUFL HULL MUFL MULL LUFL LULL OT"),
    ],
)
def test_values_equal_those_of_a_separate_copy(upstream, name, file, columns):
    expected = pd.read_csv(upstream / "data" / file)[columns.split()].to_numpy().T.ravel()
    np.testing.assert_allclose(load(name).panel.values, expected, rtol=1e-12)


def test_stocks_lie_on_the_exchanges_own_days(upstream):
    whole = load("sp500").panel
    assert whole.shares_clock
    assert list(whole.lengths) == [1258] * 7
    assert (whole.past.names, whole.known.names) == (("Open", "High", "Low", "Volume"), ())
    apple = load("sp500", symbols=["AAPL"], start="2015-01-01").panel
    table = pd.read_csv(upstream / "upstream" / "AAPL_data.csv").query("Date >= '2015'")
    np.testing.assert_allclose(apple.values, table["Close"])
    np.testing.assert_allclose(apple.past.values, table[list(apple.past.names)])


def test_bike_hires_have_no_column_that_leaks_the_target(upstream):
    panel = load("bike-sharing").panel
    assert panel.known.names == ("holiday", "workingday")
    assert not {"casual", "registered"} & set(panel.past.names)


def test_the_15_minute_bars_match_another_feed_once_mended(upstream):
    panel = load("eurusd-15min").panel
    assert (np.diff(panel.clock) > np.timedelta64(0)).all()
    assert panel.past.values[:, -1].min() > 0
    assert not (pd.DatetimeIndex(panel.clock).day_of_week == 5).any()
    other = pd.read_csv(upstream / "data" / "eurusd_4h_2016.csv", parse_dates=["Time"])
    other = other.query("'2016-04-01' <= Time < '2016-05-30'")
    # Those bars are stamped in UTC+3 and close four hours later, as does our bar of 3:45 later.
    ours = pd.Series(panel.values, panel.clock).reindex(other["Time"] + pd.Timedelta(minutes=45))
    assert np.abs(ours.to_numpy() - other["Close"]).quantile(0.95) < 2e-4
