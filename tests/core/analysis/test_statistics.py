import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from forecast_bench import Dataset, Panel
from forecast_bench.analysis.series_statistics import decompose, traits
from forecast_bench.analysis.statistics import statistics
from forecast_bench.report.description import as_text, verdict

KINDS = {
    "noise": lambda rng, n: 20 + rng.normal(size=n),
    "random walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "drift": lambda rng, n: (0.6 + rng.normal(size=n)).cumsum() - 20,
    "pattern": lambda rng, n: lfilter([1], [1, -0.6], rng.normal(size=n)),
}


def of(*series, seasons=(1,)):
    return statistics(Dataset(Panel.from_series(series), seasons))


@pytest.mark.filterwarnings("error")
@given(st.lists(st.integers(-50, 50) | st.none(), min_size=1, max_size=60), st.sampled_from([1, 4]))
def test_summary_figures_agree_with_pandas(cells, season):
    values = pd.Series([3, *cells, 5], dtype=float)
    figures, expected = of(values, seasons=(season,)), values.describe()
    assert (figures.count, figures.gaps) == (expected["count"], values.isna().sum())
    assert figures.zeros == (values == 0).sum()
    assert [figures.mean, figures.std, *figures.quartiles] == pytest.approx(list(expected)[1:])
    assert "nan" not in as_text("data", figures)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_process_is_recognised(kind):
    rng = np.random.default_rng(0)
    found = [traits(KINDS[kind](rng, 200), ()).kind for _ in range(50)]
    assert found.count(kind) >= 42


def test_gaps_in_noise_do_not_pass_for_a_pattern():
    rng = np.random.default_rng(1)
    values = np.where(rng.random(400) < 0.5, np.nan, rng.normal(size=400))
    assert of([0.0, *values]).kind == "noise"


def test_the_gain_of_an_autoregression_is_its_squared_coefficient():
    values = lfilter([1], [1, -0.4], np.random.default_rng(2).normal(size=8000))
    assert of(values).gain == pytest.approx(0.4**2, abs=0.03)


def test_strengths_are_shares_of_variance():
    rng = np.random.default_rng(3)
    steps = np.arange(2400)
    season = np.sqrt(2 * 4) * np.sin(2 * np.pi * steps / 12)  # a variance of 4
    figures = of(season + 10 * np.linspace(-1, 1, 2400) + rng.normal(size=2400), seasons=(12,))
    assert figures.seasonal_strength[12] == pytest.approx(4 / 5, abs=0.06)
    assert figures.trend_strength == pytest.approx((100 / 3) / (100 / 3 + 1), abs=0.02)
    assert of(rng.normal(size=2400)).trend_strength < 0.02


def test_a_very_long_season_is_taken_out_too():
    season = np.sin(2 * np.pi * np.arange(40_000) / 10_000)
    parts = decompose(season + np.linspace(0, 3, 40_000), [10_000])
    assert np.abs(parts.seasonal[10_000] - season).mean() < 0.1
    assert np.abs(parts.remainder).mean() < 0.1


def test_stationarity_needs_both_tests_to_agree():
    rng = np.random.default_rng(4)
    noise, walks = of(*rng.normal(size=(20, 500))), of(*rng.normal(size=(20, 500)).cumsum(axis=1))
    assert noise.stationary >= 17
    assert noise.not_stationary == 0
    assert walks.not_stationary >= 13
    assert walks.stationary <= 2


def test_a_cycle_is_found_apart_from_the_season():
    rng = np.random.default_rng(5)
    steps = np.arange(600)
    values = np.sin(2 * np.pi * steps / 12) + np.sin(2 * np.pi * steps / 53.4)
    clock = (np.datetime64("1970-01") + steps).astype("datetime64[s]")
    panel = Panel.from_series([values + 0.3 * rng.normal(size=600)], clock=clock, dated=True)
    figures = statistics(Dataset(panel, (12,)))
    assert figures.seasons_found == (12,)
    assert figures.cycle == pytest.approx(53.4, abs=1)


def test_a_large_panel_is_sampled_but_counted_in_full():
    rng = np.random.default_rng(6)
    figures = statistics(Dataset(Panel.from_flat(rng.normal(size=40_000), np.full(1000, 40))))
    assert (figures.series, figures.count, figures.sampled) == (1000, 40_000, 50)
    assert verdict(figures).startswith("Of 50 sampled series")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([4.0], "too short"),
        (np.zeros(40), "is constant"),
        (np.arange(40.0) - 3, "drift"),
        (np.tile([1.0, 5, 2, 3], 10), "season of 4 steps"),
        (1e300 * np.random.default_rng(7).normal(size=99), "beyond its mean"),
        ([1, *np.random.default_rng(8).poisson(0.2, 99)], "Most values are zero"),
    ],
)
def test_degenerate_series_get_a_plain_verdict(values, words):
    text = as_text("data", of(values), width=1000)
    assert words in text
    assert "nan" not in text
    assert "inf" not in text


def test_a_users_names_cannot_drive_the_terminal():
    assert "\x1b" not in as_text("\x1b[2Jsales", of(np.arange(20.0)))
