import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecast_bench import Covariates, Panel
from tests.panels import ragged_series


@given(ragged_series, st.integers(1, 5))
def test_differences_and_means_match_pandas_series_by_series(series, lag):
    panel = Panel.from_series(series)
    expected = [pd.Series(one).diff(lag).abs().mean() for one in series]
    np.testing.assert_allclose(panel.means(np.abs(panel.differences(lag))), expected, atol=1e-9)


@given(ragged_series, st.lists(st.integers(0, 20), min_size=1, max_size=4))
def test_means_before_each_origin_use_only_earlier_values(series, cuts):
    panel = Panel.from_series(series)
    origins = np.minimum(sorted(cuts), panel.lengths[:, None])
    expected = [
        [pd.Series(one[:cut], dtype=float).mean() for cut in sorted(cuts)] for one in series
    ]
    np.testing.assert_allclose(panel.means(panel.values, origins), expected, atol=1e-9)


def test_a_huge_series_does_not_drown_a_tiny_one():
    panel = Panel.from_series([[1e12, 3e12], [1e-12, 3e-12]])
    np.testing.assert_allclose(panel.means(panel.values), [2e12, 2e-12])


@given(ragged_series, st.integers(1, 5))
def test_gaps_are_filled_from_an_earlier_season_then_from_the_last_value(series, season):
    filled = Panel.from_series(series).filled(season)
    for index, one in enumerate(map(pd.Series, series)):
        expected = one.groupby(one.index % season).ffill().ffill()
        np.testing.assert_array_equal(filled.series(index), expected)


def test_a_covariate_is_never_filled_backwards_or_from_another_series():
    past = Covariates(("x",), np.array([[1.0], [np.nan], [np.nan], [4.0]]))
    filled = Panel.from_series([[1, 2], [3, 4]], past=past).filled()
    np.testing.assert_array_equal(filled.past.values[:, 0], [1, 1, np.nan, 4])


@given(ragged_series)
def test_a_history_shares_no_memory_with_its_future(series):
    panel = Panel.from_series(series)
    origins = (panel.lengths + 1) // 2
    for history in (panel.until(origins), panel.take(np.arange(len(panel)), origins)):
        assert not np.shares_memory(history.values, panel.values)
        assert history.values.base is None
        for index, one in enumerate(series):
            np.testing.assert_array_equal(history.series(index), one[: origins[index]])


def test_values_cannot_be_written():
    with pytest.raises(ValueError, match="read-only"):
        Panel.from_series([[1.0, 2.0]]).values[0] = 0


def test_tail_pads_a_short_series_on_the_left():
    tail = Panel.from_series([[1, 2, 3], [4]]).tail(2)
    np.testing.assert_array_equal(tail, [[2, 3], [np.nan, 4]])


def test_future_has_each_series_own_stamps_and_known_covariates():
    known = Covariates(("price",), np.arange(7.0)[:, None])
    panel = Panel.from_series([[1, 1, 1, 1], [2, 2, 2]], starts=[0, 1], known=known)
    future = panel.future(np.array([2, 1]), 2)
    np.testing.assert_array_equal(future.stamps, [[3, 4], [3, 4]])
    np.testing.assert_array_equal(future.known.values[..., 0], [[2, 3], [5, 6]])


def test_a_panel_can_be_used_while_another_thread_sends_it():
    panel = Panel.from_series([np.arange(100_000.0)])

    class SlowPipe(io.BytesIO):
        def write(self, content):  # a large array is written while the rest still waits
            assert not panel.mostly_zero
            return super().write(content)

    pickle.dump(panel, pipe := SlowPipe(), pickle.HIGHEST_PROTOCOL)
    np.testing.assert_array_equal(pickle.loads(pipe.getvalue()).values, panel.values)


@pytest.mark.parametrize("protocol", [4, 5])
def test_a_panel_arrives_read_only(protocol):
    known = Covariates(("price",), np.ones((3, 1)))
    arrived = pickle.loads(pickle.dumps(Panel.from_series([[1, 2, 3]], known=known), protocol))
    assert not arrived.values.flags.writeable
    assert not arrived.known.values.flags.writeable
