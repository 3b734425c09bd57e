from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import forecast_bench as fb
from forecast_bench.evaluation.ranking.friedman import MeanRanks, mean_ranks
from tests.evaluations import BASELINE, Experiment, walks

# Demšar (2006), table 5a: Nemenyi's critical values at 5%, for 2 to 10 models.
PUBLISHED = [1.960, 2.343, 2.569, 2.728, 2.850, 2.949, 3.031, 3.102, 3.164]


def ranked(errors):
    return MeanRanks.of(np.asarray(errors), list("abcdefghij")[: len(errors[0])], "dataset")


@pytest.mark.parametrize(("count", "value"), list(enumerate(PUBLISHED, 2)))
def test_the_critical_difference_is_the_published_one(count, value):
    found = ranked(np.random.default_rng(0).random((14, count)))
    assert found.critical_difference / np.sqrt(count * (count + 1) / (6 * 14)) == pytest.approx(
        value, abs=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
def test_friedmans_test_is_scipys_even_with_ties(seed):
    errors = np.random.default_rng(seed).integers(0, 5, (12, 4)) + np.array([0, 0, 1, 2])
    assert ranked(errors).p_value == pytest.approx(stats.friedmanchisquare(*errors.T).pvalue)


def test_bars_join_the_longest_runs_within_the_critical_difference():
    found = ranked([[4, 1, 2, 3]] * 10)  # a rank apart, and the difference is 1.48
    assert (found.models, found.ranks.tolist()) == (["b", "c", "d", "a"], [1, 2, 3, 4])
    assert found.groups == [(0, 1), (1, 2), (2, 3)]
    assert ranked([[4, 1, 2, 3]] * 40).groups == []
    assert ranked([[1, 1, 1]] * 5).groups == [(0, 2)]


def test_models_are_ranked_over_datasets_or_over_the_series_of_one():
    experiment = Experiment(*(walks(name, 7, 4, 5) for name in "abc"))
    experiment.enter(BASELINE, 1, noise=1).enter("good", 0.5, noise=1)
    result = experiment.enter("odd", 2, on="ab", noise=1).fail("odd", on="c").result
    found = mean_ranks(result.board)
    assert (found.basis, found.models) == ("3 datasets", ["good", BASELINE, "odd"])
    np.testing.assert_allclose(found.ranks, [1, 6.5 / 3, 8.5 / 3])  # a failure is the baseline
    assert mean_ranks(result.board, "c").basis == "7 series"
    for name, start in (("ranks.svg", b"<svg"), ("ranks.pdf", b"%PDF")):
        result.save_critical_difference(name)
        assert Path(name).read_bytes().startswith(start)
    assert all(f">{text}<" in Path("ranks.svg").read_text() for text in ("odd", "2.83"))


def test_one_series_has_no_ranks():
    result = Experiment(walks(windows=30)).enter(BASELINE, 1).enter("good", 0.5).result
    with pytest.raises(fb.InputError, match="two or more datasets or series"):
        result.plot("critical-difference")
