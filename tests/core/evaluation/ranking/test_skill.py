import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from forecast_bench.evaluation.ranking.skill import log_clipped, relative, skill, wins
from tests.evaluations import BASELINE, Experiment, walks


def varied_result():
    """It has a tie, a failure, and ratios beyond both clipping limits."""
    experiment = Experiment(*(walks(name, series=3, horizon=4) for name in "abcd"))
    experiment.enter(BASELINE, 1.0, noise="same").enter("twin", 1.0, noise="same").enter(
        "good", 0.7
    )
    experiment.enter("extreme", 1e-4, on="ab").enter("extreme", 1e3, on="c").enter(
        "extreme", 2, on="d"
    )
    return experiment.enter("brittle", 0.5, on="abc").fail("brittle", on="d").result


def test_skill_and_win_rate_equal_figures_kept_from_fev():
    kept = {
        "brittle": [0.3705242214, 0.75],
        "good": [0.2242907636, 0.5625],
        "extreme": [0.6349795419, 0.5],
        BASELINE: [0.0, 0.34375],
        "twin": [0.0, 0.34375],
    }
    board = varied_result().leaderboard
    for model, figures in kept.items():
        assert board.loc[model, ["skill", "win_rate"]].tolist() == pytest.approx(figures, abs=1e-9)


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore:Columns .* are missing")
def test_skill_and_win_rate_equal_fevs_on_the_same_scores():
    import fev

    result = varied_result()
    names = {"dataset": "dataset_path", "model": "model_name", "mase": "test_error"}
    summaries = result.scores[list(names)].rename(columns=names)
    summaries = summaries.assign(
        fev_version=fev.__version__, training_time_s=1.0, inference_time_s=1.0
    ).assign(trained_on_this_dataset=False, quantile_levels="[]")
    theirs = fev.leaderboard(summaries, baseline_model=BASELINE, missing_strategy="impute")
    print(theirs[["skill_score", "win_rate"]].round(10).T.to_dict("list"))
    ours = result.leaderboard.loc[theirs.index]
    np.testing.assert_allclose(ours["skill"], theirs["skill_score"], atol=1e-12)
    np.testing.assert_allclose(ours["win_rate"], theirs["win_rate"], atol=1e-12)
    assert ours["failures"].tolist() == theirs["num_failures"].tolist()


def test_skill_is_one_minus_the_geometric_mean_of_clipped_ratios():
    errors = np.array([[2.0, 1.0, 0.0], [4.0, 0.5, 4.0]])
    found = skill(log_clipped(relative(errors, errors[:, :1])))
    np.testing.assert_allclose(found, [0, 1 - (0.5 * 0.125) ** 0.5, 1 - 0.01**0.5])


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.integers(0, 3)))
def test_win_rates_average_a_half_and_follow_the_errors(errors):
    won = wins(errors)
    np.testing.assert_allclose(won.mean(axis=1), 0.5)
    assert (np.argsort(errors, kind="stable") == np.argsort(-won, kind="stable")).all()
