"""The sparse solutions against the textbook's dense formula, and against hierarchicalforecast."""

import numpy as np
import pytest

import forecast_bench as fb
from forecast_bench_plugins.reconciliation import methods

MEMBERS = np.array([[0] * 6, [1, 1, 1, 2, 2, 2], [3, 4, 5, 3, 4, 5], range(6, 12)])
HIERARCHY = fb.Hierarchy(("total", "a", "b", "a × b"), MEMBERS)
SUMMING = HIERARCHY.summing.toarray()


def base_of(seed, times=40):
    random = np.random.default_rng(seed)
    errors = SUMMING @ random.normal(size=(6, times)) + random.normal(size=(12, times))
    errors -= errors.mean(axis=1, keepdims=True)
    mean = SUMMING @ random.uniform(50, 100, (6, 3)) + 5 * random.normal(size=(12, 3))
    variance = errors.var(axis=1)
    return fb.BaseForecasts(HIERARCHY, mean, variance, errors / np.sqrt(variance)[:, None])


def shrunk(base):
    """Schäfer and Strimmer (2005), target D."""
    count, apart = base.errors.shape[1], ~np.eye(12, dtype=bool)
    products = base.errors[:, None] * base.errors
    correlations = products.mean(axis=2)
    shrinkage = (products.var(axis=2, ddof=1) / count)[apart].sum() / (correlations**2)[apart].sum()
    return (
        np.where(apart, 1 - shrinkage, 1)
        * correlations
        * np.sqrt(np.outer(base.variance, base.variance))
    )


COVARIANCES = {
    "mint_ols": lambda base: np.eye(12),
    "mint_struct": lambda base: np.diag(SUMMING.sum(axis=1)),
    "mint_var": lambda base: np.diag(base.variance),
    "mint_shrink": shrunk,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", COVARIANCES)
def test_it_is_the_generalised_least_squares_solution(name, seed):
    weighted = np.linalg.solve(COVARIANCES[name](base := base_of(seed)), SUMMING).T
    expected = np.linalg.solve(weighted @ SUMMING, weighted @ base.mean)
    assert getattr(methods, name)(base) == pytest.approx(expected, rel=1e-7)


def test_a_series_that_never_varies_is_not_moved():
    base = base_of(0)
    base.variance[[1, 6, 7, 8]] = 0
    assert methods.mint_var(base)[:3] == pytest.approx(base.mean[6:9])


@pytest.mark.peers
@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("mint_ols", "ols"),
        ("mint_struct", "wls_struct"),
        ("mint_var", "wls_var"),
        ("mint_shrink", "mint_shrink"),
    ],
)
def test_it_agrees_with_hierarchicalforecast(name, theirs):
    from hierarchicalforecast.methods import MinTrace

    base = base_of(0, times=200)
    # It refuses residuals that sum to zero.
    residuals = base.errors * np.sqrt(base.variance)[:, None] + 1e-3
    expected = MinTrace(theirs).fit_predict(
        S=SUMMING, y_hat=base.mean, y_insample=residuals, y_hat_insample=np.zeros_like(residuals)
    )["mean"]
    assert SUMMING @ getattr(methods, name)(base) == pytest.approx(expected, rel=1e-4)
