from itertools import product

import numpy as np
import pytest
from scipy import stats

from forecast_bench_plugins.shared.numerics.quantiles import (
    chi_square_score,
    median_across,
    quantile,
)


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("count", [3, 6])
def test_medians_match_numpys_for_every_order_and_gap(count):
    samples = np.array(list(product([np.nan, 1, 2, 4, 8, 16, 32], repeat=count)))
    expected = np.nanmedian(samples, axis=1)
    np.testing.assert_array_equal(median_across(list(samples.T)), expected)
    np.testing.assert_array_equal(quantile(samples, 0.5), expected)


@pytest.mark.parametrize("freedom", [8, 30, 120])
def test_a_chi_square_score_is_as_unlikely_as_its_statistic(freedom):
    scores = np.array([0.0, 2.0, 3.5])
    statistics = stats.chi2.isf(stats.norm.sf(scores), freedom)
    assert chi_square_score(statistics, np.array(freedom)) == pytest.approx(scores, abs=0.06)
