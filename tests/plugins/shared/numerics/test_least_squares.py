"""The optimiser runs here as plain Python; the models' tests run it compiled."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from forecast_bench_plugins.shared.numerics.least_squares import levenberg_marquardt
from forecast_bench_plugins.shared.numerics.linear import solve_positive


def minimise(residuals, count, start, lower=-np.inf, upper=np.inf):
    def fill(point, _, out):
        out[:] = residuals(point)

    point = np.array(start, dtype=float)
    bounds = np.full(len(point), lower), np.full(len(point), upper)
    return point, levenberg_marquardt(fill, None, count, point, *bounds, 200, 1e-14)


def test_it_follows_rosenbrocks_valley_to_the_minimum():
    point, value = minimise(lambda x: [10 * (x[1] - x[0] ** 2), 1 - x[0]], 2, [-1.2, 1])
    assert point == pytest.approx([1, 1])
    assert value == pytest.approx(0)


@given(st.integers(0, 10_000))
def test_bounded_linear_problems_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    matrix, target = rng.normal(size=(12, 4)), 3 * rng.normal(size=12)
    point, value = minimise(lambda x: matrix @ x - target, 12, np.zeros(4), -0.5, 0.5)
    expected = lsq_linear(matrix, target, bounds=(-0.5, 0.5), method="bvls")
    assert point == pytest.approx(expected.x, abs=1e-5)
    assert value == pytest.approx(2 * expected.cost)


def test_it_never_moves_to_a_point_that_is_ruled_out():
    point, value = minimise(lambda x: [x[0] - 2 if x[0] < 1 else np.nan], 1, [0])
    assert 0.99 < point[0] < 1
    assert value == pytest.approx((point[0] - 2) ** 2)


def test_a_start_that_is_ruled_out_gives_infinity():
    assert minimise(lambda x: [np.nan], 1, [0])[1] == np.inf


def test_a_parameter_without_effect_stays_where_it_is():
    point, _ = minimise(lambda x: [x[0] - 3], 1, [0, 7])
    assert point == pytest.approx([3, 7])


def test_the_solver_reports_an_indefinite_matrix():
    assert not solve_positive(np.array([[1.0, 2.0], [2.0, 1.0]]), np.ones(2))
