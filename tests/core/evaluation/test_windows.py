from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecast_bench import InputError, Windows
from forecast_bench.evaluation.task import Task
from forecast_bench.pipeline.validation import place_folds
from tests.panels import dataset_of, monthly_dataset


def task_of(dataset, **asked):
    return Task.of("data", dataset, Windows(**asked))


def regular(count, unit, season=1):
    clock = (np.datetime64("2020-01-01", unit) + np.arange(count)).astype("M8[us]")
    return dataset_of([np.ones(count)], season, clock=clock, dated=True)


MONTHS = monthly_dataset([np.arange(48.0)])  # January 2000 to December 2003


@pytest.mark.parametrize(
    ("asked", "origins", "length"),
    [
        ({"horizon": 6, "windows": 3}, [30, 36, 42], 48),
        ({"horizon": 6, "windows": 3, "step": 1}, [40, 41, 42], 48),
        ({"horizon": 6, "test_size": 0.3}, [36, 42], 48),
        ({"horizon": 1, "test_size": 2}, [46, 47], 48),
        ({"horizon": 5, "test_start": "2003-01-01"}, [36, 41], 46),
        ({"horizon": 5, "test_start": "2002", "windows": 1}, [24], 29),
        ({"horizon": 3, "windows": 2, "end": "2002-06"}, [24, 27], 30),
        ({"horizon": 1, "test_start": "2002-05", "end": "2002-06-01"}, [28, 29], 30),
    ],
)
def test_flags_place_the_origins(asked, origins, length):
    task = task_of(MONTHS, **asked)
    assert task.origins.tolist() == [origins]
    assert task.panel.lengths.tolist() == [length]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"horizon": 0}, "--horizon must be"),
        ({"horizon": 12, "windows": 4}, "the data has 48"),
        ({"horizon": 1, "windows": 10**12}, "lower --horizon or --windows"),
        ({"horizon": 12, "test_size": 0.1}, "fewer than the horizon"),
        ({"test_size": 1.5}, "--test-size must be"),
        ({"test_size": 0.3, "windows": 2}, "cannot be combined"),
        ({"test_start": "2010-01-01"}, "--test-start leaves 0 steps"),
        ({"test_start": "soon"}, "--test-start 'soon'"),
        ({"test_start": "1990", "windows": 2}, "--test-start must leave at least 2 steps"),
        ({"windows": 1, "step": 10**20}, "--step is over the limit"),
        ({"test_size": 1e300}, "--test-size must be"),
        ({"end": "1990"}, "before the first observation"),
    ],
)
def test_impossible_windows_are_refused(asked, message):
    with pytest.raises(InputError, match=message):
        task_of(MONTHS, **asked)


def test_a_dated_panel_is_cut_at_one_time_and_an_undated_one_from_each_end():
    series = [np.ones(20), np.ones(12), np.ones(3)]
    dated = task_of(monthly_dataset(series, starts=[0, 0, 17]), horizon=2, windows=2)
    assert dated.origins.tolist() == [[16, 18], [12, 12], [0, 1]]
    undated = task_of(dataset_of(series), horizon=2, windows=2)
    assert undated.origins.tolist() == [[16, 18], [8, 10], [0, 1]]


@pytest.mark.parametrize("horizon", [1, 7, 30, None])
def test_default_windows_span_a_year_of_days(horizon):
    task = task_of(regular(1000, "D", season=7), horizon=horizon)
    assert 365 <= 1000 - task.origins[0, 0] < 400


def test_a_year_of_hours_is_spanned_by_few_origins_that_meet_every_hour():
    task = task_of(regular(30_000, "h", season=24), horizon=1)
    assert 200 <= task.windows <= 400
    assert 30_000 - task.origins[0, 0] >= 365 * 24
    assert len(set(task.origins[0] % 24)) == 24


def test_an_official_split_keeps_its_span_under_another_horizon():
    official = replace(dataset_of([np.ones(100)]), windows=Windows(horizon=18, windows=1))
    assert task_of(official).origins.tolist() == [[82]]
    assert task_of(official, horizon=6).origins.tolist() == [[82, 88, 94]]


@given(st.lists(st.integers(12, 300), min_size=1, max_size=6), st.integers(1, 10), st.booleans())
def test_backtests_and_tuning_folds_end_at_the_first_origin(lengths, horizon, dated):
    series = [np.arange(float(length)) for length in lengths]
    task = task_of(monthly_dataset(series) if dated else dataset_of(series), horizon=horizon)
    earlier = task.validation
    assert (earlier.panel.lengths == task.origins[earlier.panel.rows, 0]).all()
    assert (earlier.origins >= 1).all()
    assert (np.diff(earlier.origins) >= 0).all()
    folds = place_folds(task.panel, horizon, 3)
    assert (np.diff(np.hstack(folds)) >= 0).all()


def test_chunks_cover_every_series_once():
    task = task_of(dataset_of([np.ones(n) for n in range(10, 200)]), horizon=2, windows=1)
    chunks = task.chunks(1000)
    assert len(chunks) > 10
    assert [row for chunk in chunks for row in chunk] == list(range(190))


def test_declared_windows_survive_the_default_step_and_give_way_to_an_earlier_end():
    assert task_of(replace(MONTHS, windows=Windows(horizon=2, windows=7)), step=2).windows == 7
    pinned = replace(MONTHS, windows=Windows(horizon=1, test_start="2003-01-01"))
    assert task_of(pinned, end="2001-12").origins[0, -1] == 23


def test_copying_a_long_history_at_every_step_is_refused():
    with pytest.raises(InputError, match="raise --step"):
        task_of(dataset_of([np.ones(10**6)]), horizon=1, test_size=0.3)


def test_windows_with_nothing_to_score_are_refused():
    gappy = monthly_dataset([np.r_[np.ones(20), np.full(6, np.nan), np.ones(4)]])
    assert task_of(gappy, horizon=2, windows=4, end="2002-02").origins[0, 0] == 18
    with pytest.raises(InputError, match="No series has both"):
        task_of(gappy, horizon=2, windows=3, end="2002-02")
    one_after_the_other = monthly_dataset([np.ones(12), np.ones(3)], starts=[0, 20])
    with pytest.raises(InputError, match="No series has both"):
        task_of(one_after_the_other, horizon=3, windows=2)


@pytest.mark.parametrize(
    ("length", "series", "windows"),
    [(48, 1, 1), (144, 1, 6), (300, 1, 10), (900, 1, 20), (300, 20, 3)],
)
def test_a_few_series_get_more_windows_but_keep_half_their_history(length, series, windows):
    assert task_of(monthly_dataset([np.arange(float(length))] * series)).windows == windows


def test_a_declared_refit_goes_with_the_declared_windows():
    declared = replace(MONTHS, windows=Windows(horizon=1, windows=6, refit=4))
    assert (task_of(declared).refit, task_of(declared, windows=9).refit) == (4, None)
