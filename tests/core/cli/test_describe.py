from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb


@pytest.fixture
def sales():
    days = pd.date_range("2024-01-01", periods=140)
    sold = 50 + 20 * (days.day_of_week >= 5) + np.random.default_rng(0).normal(size=140)
    frame = pd.DataFrame({"day": days, "sold": sold, "price": 2.5 + np.arange(140) % 3})
    frame = frame.drop([30, 31, 77])
    frame.to_csv("sales.csv", index=False)
    return frame


def test_airline_has_a_season_of_twelve_months(cli):
    text = " ".join(cli("describe", "airline", "--plot", "airline.png").stdout.split())
    for words in ("Count 144", "1949-01-01 to 1960-12-01", "Seasons 12 months", "can be forecast"):
        assert words in text
    assert Path("airline.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["sunspots", "sunspots-monthly"])
def test_sunspots_have_a_cycle_of_eleven_years(name):
    assert "a cycle of about 11 years" in fb.describe(name)["verdict"]


def test_eurusd_is_close_to_a_random_walk():
    figures = fb.describe("eurusd(end='2016-07')")
    assert (figures["kind"], figures["seasons_found"]) == ("random walk", (1,))
    assert figures["last"] == pd.Timestamp("2016-07-29")


def test_londons_rainfall_holds_nothing_beyond_its_mean(shared, monkeypatch):
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(shared / "upstream"))
    assert "nothing to forecast beyond its mean" in fb.describe("london-rainfall")["verdict"]


def test_a_file_takes_the_readers_flags(cli, sales):
    flags = ("--target", "sold", "--past", "price")
    piped = cli("describe", "-", *flags, stdin=Path("sales.csv").read_text()).stdout
    for words in ("Count 137", "Gaps 3", "Seasons 7 days", "past: price"):
        assert words in " ".join(piped.split())


def test_a_frame_a_file_and_a_name_with_brackets_give_the_same_figures(sales):
    sales.to_csv("sales (1).csv", index=False)
    expected = sales["sold"].describe()
    for data in (sales, "sales.csv", "sales (1).csv", [Path("sales.csv")]):
        figures = fb.describe(data, target="sold")
        assert list(figures[expected.index]) == pytest.approx(list(expected))


def test_the_span_is_in_the_users_own_zone():
    hours = pd.date_range("2024-03-30", periods=72, freq="h", tz="Europe/Berlin")
    figures = fb.describe(pd.DataFrame({"ds": hours, "y": np.arange(72.0)}))
    assert (str(figures["first"]), str(figures["last"])) == (str(hours[0]), str(hours[-1]))


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ("airlin", {}, "did you mean 'airline'"),
        ("absent.csv", {}, "absent.csv"),
        ("absent (1).csv", {}, r"absent \(1\).csv"),
        ("sp500", {}, "forecast-bench download sp500"),
        ("airline", {"target": "y"}, "only --season and --returns apply"),
        ("airline", {"plot": "airline.gif"}, "end its name with"),
    ],
)
def test_bad_input_is_refused_with_the_mend(data, options, words):
    with pytest.raises(fb.InputError, match=words):
        fb.describe(data, **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_series_are_drawn_and_their_names_stay_text():
    awkward = {"<b>one</b>": [5.0], "flat": np.ones(30), "line": np.arange(40.0)}
    for count in (1, 2, 3):
        names = list(awkward)[:count]
        panel = fb.Panel.from_series([awkward[name] for name in names], ids=names)
        fb.describe(fb.Dataset(panel, (4,)), plot="plot.svg")
        drawing = Path("plot.svg").read_text()
        assert "Distribution" in drawing
        assert "<b>" not in drawing
    assert "&lt;b&gt;one" in drawing
    assert "Season of 4 steps" in drawing
