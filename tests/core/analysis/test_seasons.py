import functools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import lfilter

from forecast_bench import Dataset, Panel, Windows
from forecast_bench.analysis.seasons import (
    calendar_periods,
    find_seasons,
    ticks_per_year,
    with_longer_seasons,
)
from forecast_bench.analysis.spectrum import _log_tail
from forecast_bench.evaluation.task import Task
from forecast_bench.registry import Registry

UNSEASONAL = {
    "noise": lambda rng, n: rng.normal(size=n),
    "random walk": lambda rng, n: 100 + rng.normal(size=n).cumsum(),
    "heavy-tailed walk": lambda rng, n: rng.standard_t(3, size=n).cumsum(),
    "walk with noise": lambda rng, n: 0.2 * rng.normal(size=n).cumsum() + rng.normal(size=n),
    "autoregression": lambda rng, n: lfilter([1], [1, -0.7], rng.normal(size=n)),
    "smooth trend": lambda rng, n: rng.normal(size=n).cumsum().cumsum(),
    "intermittent": lambda rng, n: rng.poisson(0.2, n),
    "level shift": lambda rng, n: rng.normal(size=n) + 4 * (np.arange(n) > rng.integers(n)),
}


def clock(count, freq):
    return pd.date_range("2001-01-01", periods=count, freq=freq, unit="s").to_numpy("datetime64[s]")


def panel(*series, freq=None):
    if freq is None:
        return Panel.from_series(series)
    return Panel.from_series(series, clock=clock(len(series[0]), freq), dated=True)


def pattern(rng, period, count):
    return np.resize(stats.zscore(rng.normal(size=period)), count)


@functools.cache
def packaged(name):
    return Registry().datasets.find(name).load()().panel


def open_hours(count):
    hours = clock(count * 2, "h")
    return hours[np.is_busday(hours.astype("datetime64[D]"))][:count]


@pytest.mark.parametrize(
    ("stamps", "periods"),
    [
        (clock(30, "YS"), []),
        (clock(30, "QE"), [4]),
        (clock(30, "MS"), [12]),
        (clock(30, "W-WED"), [52]),
        (clock(30, "28D"), [13]),
        (clock(900, "D"), [7, 365]),
        (clock(1305, "B"), [5, 261]),
        (clock(900, "h"), [24, 168]),
        (open_hours(900), [24, 120]),
        (clock(2000, "15min"), [4, 96, 672]),
    ],
)
def test_the_clock_proposes_its_day_week_and_year(stamps, periods):
    assert calendar_periods(stamps) == periods


@pytest.mark.parametrize(
    ("stamps", "ticks"),
    [
        (clock(2, "MS"), 12),
        (clock(9, "QS"), 4),
        (clock(400, "YS"), 1),
        (clock(50, "D"), pytest.approx(365.24, abs=0.01)),
        (clock(1305, "B"), pytest.approx(261, abs=0.5)),
        (np.arange(1950, 2000), 1),
        (np.arange(1, 2000), None),
        (clock(1, "D"), None),
    ],
)
def test_ticks_per_year(stamps, ticks):
    assert ticks_per_year(stamps) == ticks


@pytest.mark.parametrize(
    ("count", "freq"), [(24, "MS"), (120, "MS"), (16, "QS"), (160, "W"), (1500, "D"), (60, None)]
)
def test_unseasonal_series_are_seldom_given_a_season(count, freq):
    rng = np.random.default_rng(1)
    draws = [make(rng, count) for make in UNSEASONAL.values() for _ in range(80)]
    assert np.mean([find_seasons(panel(one, freq=freq)) != (1,) for one in draws]) <= 0.03


def test_walks_that_move_together_are_no_more_evidence_than_one():
    rng = np.random.default_rng(2)
    found = 0
    for _ in range(60):
        walks = (rng.normal(size=60) + 0.3 * rng.normal(size=(20, 60))).cumsum(axis=1)
        found += find_seasons(panel(*walks, freq="MS")) != (1,)
    assert found <= 2


@pytest.mark.parametrize(("count", "least"), [(24, 0.75), (36, 0.95)])
def test_a_season_twice_the_noise_is_found_in_short_monthly_series(count, least):
    rng = np.random.default_rng(3)
    draws = [
        2 * pattern(rng, 12, count) + 0.3 * np.arange(count) + rng.normal(size=count)
        for _ in range(100)
    ]
    assert np.mean([find_seasons(panel(one, freq="MS")) == (12,) for one in draws]) >= least


@pytest.mark.parametrize(("length", "factor"), [(1, 50), (6, 0.1)], ids=["spike", "closure"])
def test_one_shock_does_not_hide_a_season(length, factor):
    rng = np.random.default_rng(3)
    for start in range(5, 60, 5):
        values = 100 + 20 * np.sin(np.arange(72) * np.pi / 6) + 3 * rng.normal(size=72)
        values[start : start + length] *= factor
        assert find_seasons(panel(values, freq="MS")) == (12,)


def test_a_season_too_faint_for_one_series_is_found_in_many():
    rng = np.random.default_rng(4)
    series = 0.25 * pattern(rng, 12, 48) + rng.normal(size=(60, 48))
    assert np.mean([find_seasons(panel(one, freq="MS")) != (1,) for one in series]) <= 0.1
    assert find_seasons(panel(*series, freq="MS")) == (12,)


def test_a_real_but_slight_season_is_not_worth_a_weaker_baseline():
    rng = np.random.default_rng(5)
    walk = (rng.normal(size=6000) + 0.15 * pattern(rng, 7, 6000)).cumsum()
    changes = np.diff(walk)[:4200].reshape(-1, 7)
    assert stats.f_oneway(*changes.T).pvalue < 1e-6
    assert find_seasons(panel(walk, freq="D")) == (1,)


@pytest.mark.parametrize(
    ("freq", "count", "periods"),
    [
        ("D", 1500, (7, 365)),
        ("D", 1100, (7,)),
        ("D", 2500, (7,)),
        ("h", 1500, (24, 168)),
        ("h", 1500, (24,)),
        (None, 1500, (24, 168)),
    ],
)
def test_each_of_several_seasons_needs_its_own_evidence(freq, count, periods):
    rng = np.random.default_rng(6)
    values = rng.normal(size=count) + sum(2 * pattern(rng, period, count) for period in periods)
    assert find_seasons(panel(values, freq=freq)) == periods


def test_seven_years_of_undated_weeks_are_not_taken_for_a_year_of_days():
    rng = np.random.default_rng(9)
    turns = 2 * np.pi * np.arange(2600) / (365.25 / 7)
    values = sum(np.cos(k * turns + k) for k in range(1, 5)) + rng.normal(size=2600)
    assert find_seasons(panel(values)) == (52,)


def test_a_day_comes_before_an_hour():
    rng = np.random.default_rng(7)
    values = rng.normal(size=900) + pattern(rng, 4, 900) + 2 * pattern(rng, 96, 900)
    assert find_seasons(panel(values, freq="15min")) == (96, 4)


@pytest.mark.parametrize("period", [2, 3, 5, 6, 7, 10, 12, 13, 30, 52, 100])
@pytest.mark.parametrize("smooth", [False, True])
def test_with_no_calendar_the_period_comes_from_the_data(period, smooth):
    rng = np.random.default_rng(period)
    count = 100 + 10 * period
    shape = np.cos(2 * np.pi * np.arange(count) / period) if smooth else pattern(rng, period, count)
    assert find_seasons(panel(4 * shape + rng.normal(size=count))) == (period,)


@pytest.mark.parametrize(
    ("name", "seasons"),
    [
        ("airline", (12,)),
        ("taylor", (48, 336)),
        ("ecb-rates", (1,)),
        ("m3-monthly", (12,)),
        ("m3-quarterly", (4,)),
        ("m3-yearly", (1,)),
        ("m3-other", (1,)),
    ],
)
def test_known_seasons_of_real_data(name, seasons):
    assert find_seasons(packaged(name)) == seasons


@given(
    scale=st.sampled_from([1e-200, 1e-9, -1.0, 1e200]),
    gaps=st.sets(st.integers(1, 143), max_size=15),
)
def test_neither_scale_nor_gaps_hide_a_season(scale, gaps):
    values = packaged("airline").values * scale
    values[list(gaps)] = np.nan
    assert find_seasons(panel(values, freq="MS")) == (12,)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("freq", ["MS", "h", None])
@pytest.mark.parametrize(
    "values",
    [[1], [1, 2, 3], np.zeros(99), np.arange(99) / 10, 1.02 ** np.arange(99), [1, *[np.nan] * 98]],
)
def test_series_with_no_pattern_at_all(values, freq):
    assert find_seasons(panel(values, freq=freq)) == (1,)


@given(ratio=st.floats(0.01, 50), above=st.integers(1, 200), below=st.integers(1, 60))
def test_the_tail_is_that_of_the_f_distribution(ratio, above, below):
    expected = stats.f.logsf(ratio * below / above, 2 * above, 2 * below)
    assert _log_tail(ratio, above, below) == pytest.approx(expected, abs=1e-7)


def test_a_season_shows_in_under_two_cycles_if_its_changes_repeat():
    rng = np.random.default_rng(0)

    def share_found(size, significance):
        series = (size * pattern(rng, 12, 20) + rng.normal(size=20) for _ in range(200))
        return np.mean(
            [find_seasons(panel(one, freq="MS"), significance) == (12,) for one in series]
        )

    assert share_found(0, 0.01) <= 0.03
    assert share_found(4, 0.01) >= 0.75
    assert share_found(2, 0.1) >= 0.9


@pytest.mark.parametrize("freq", ["D", None])
@pytest.mark.parametrize("others", [15, 300])
def test_the_season_of_one_series_follows_a_main_one_of_1(freq, others):
    rng = np.random.default_rng(0)
    series = [make(rng, 140) for make in np.resize(list(UNSEASONAL.values()), others)]
    assert find_seasons(panel(*series, freq=freq)) == (1,)
    series.insert(9, 3 * pattern(rng, 7, 140) + rng.normal(size=140))
    assert find_seasons(panel(*series, freq=freq)) == (1, 7)


@pytest.mark.parametrize("freq", ["h", None])
@pytest.mark.parametrize(
    ("declared", "present", "expected"),
    [
        ((24,), (24, 168), (24, 168)),
        ((24,), (24,), (24,)),
        ((168,), (24, 168), (168,)),
        ((1,), (24, 168), (1,)),
    ],
)
def test_longer_seasons_follow_a_declared_one(freq, declared, present, expected):
    rng = np.random.default_rng(0)
    values = rng.normal(size=1000) + sum(2 * pattern(rng, period, 1000) for period in present)
    assert with_longer_seasons(panel(values, freq=freq), declared) == expected


def test_a_longer_season_that_begins_after_the_first_origin_is_not_given_away():
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000) + 2 * pattern(rng, 24, 2000)
    values[700:] += 3 * pattern(rng, 168, 1300)
    dataset = Dataset(panel(values, freq="h"), (24,))
    assert Task.of("load", dataset, Windows(horizon=100, windows=13)).seasons == (24,)
    assert Task.of("load", dataset, Windows(horizon=100, windows=1)).seasons == (24, 168)


def test_zeros_before_a_launch_do_not_hide_a_season():
    rng = np.random.default_rng(0)
    sales = 60 + 10 * pattern(rng, 7, 56) + 4 * rng.normal(size=56)
    assert find_seasons(panel(np.pad(sales, (600, 0)), freq="D")) == (7,)


@pytest.mark.parametrize(("size", "seasons"), [(0.1, (7, 365)), (0.0, (7,))])
def test_a_disruption_of_some_weeks_neither_hides_a_year_nor_passes_for_one(size, seasons):
    rng = np.random.default_rng(0)
    for start in range(100, 1000, 150):
        logs = size * np.sin(2 * np.pi * np.arange(1100) / 365) + 0.2 * pattern(rng, 7, 1100)
        logs[start : start + 28] += 0.9
        assert find_seasons(panel(np.exp(rng.normal(logs, 0.05)), freq="D")) == seasons
