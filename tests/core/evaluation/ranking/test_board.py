import numpy as np
import pytest

from tests.evaluations import BASELINE, Experiment, task_of, walks, words


def test_a_failed_cell_counts_as_the_baseline_and_is_never_the_best():
    experiment = Experiment(walks("a", 20), walks("b", 20)).enter(BASELINE, 1, noise="same")
    result = experiment.enter("brittle", 0.25, on="a", noise="same").fail("brittle", on="b").result
    assert result.ratios["brittle"].tolist() == pytest.approx([0.25, 1])
    assert result.leaderboard.loc["brittle", ["skill", "failures"]].tolist() == pytest.approx(
        [0.5, 1]
    )
    assert np.isnan(result.errors.loc["b", "brittle"])
    assert result.board.findings["b"].best == BASELINE


def test_a_cell_that_was_never_run_counts_as_the_baseline():
    experiment = Experiment(walks("a"), walks("b")).enter(BASELINE, 1, noise="same")
    result = experiment.enter("late", 0.25, on="a", noise="same").result
    assert result.leaderboard.loc["late", "skill"] == pytest.approx(0.5)
    assert "late ! 50.0%" in words(result)
    assert "late was not run on b." in words(result)


def test_a_model_that_failed_everywhere_does_not_lead_the_verdict():
    experiment = Experiment(walks("a"), walks("b")).fail("broken").enter(BASELINE, 1, noise="same")
    assert experiment.enter("bad", 2, noise="same").result.verdict.startswith(
        f"{BASELINE} ranks first"
    )


def test_several_seeds_give_the_mean_and_the_spread():
    experiment = Experiment(walks(series=20), seeds=(0, 1, 2)).enter(BASELINE, 1, noise="same")
    for seed, size in enumerate([0.5, 0.6, 0.7]):
        experiment.enter("net", size, seeds=[seed], noise="same")
    row = experiment.result.leaderboard.loc["net"]
    assert [row["skill"], row["skill_spread"], row["seconds"]] == pytest.approx([0.4, 0.1, 1])
    assert "seed sd" in words(experiment.result)


def test_a_failed_seed_counts_as_the_baseline_and_a_seed_never_run_does_not():
    experiment = Experiment(walks(series=20), seeds=(0, 1)).enter(BASELINE, 1, noise="same")
    experiment.enter("once", 0.5, seeds=[0], noise="same")
    experiment.enter("shaky", 0.5, seeds=[0], noise="same").fail("shaky", seeds=[1])
    board = experiment.result.leaderboard.loc[["once", "shaky"]]
    assert board["skill"].tolist() == pytest.approx([0.5, 0.25])
    assert board["failures"].tolist() == [0, 1]
    assert ((board["skill_low"] < board["skill"]) & (board["skill"] < board["skill_high"])).any()


def test_a_dataset_without_the_baseline_is_left_out_of_the_skill():
    experiment = Experiment(walks("a", 20), walks("b", 20)).enter(BASELINE, 1, on="a", noise="same")
    result = experiment.fail(BASELINE, on="b").enter("good", 0.5, noise="same").result
    assert result.leaderboard.loc["good", "skill"] == pytest.approx(0.5)
    assert f"{BASELINE} has no score on b, which is left out of the skill" in words(result)


def test_with_no_baseline_at_all_the_errors_still_give_an_order():
    result = Experiment(walks(series=50)).fail(BASELINE).enter("bad", 3).enter("good", 1).result
    assert result.leaderboard.index.tolist() == ["good", "bad", BASELINE]
    assert result.leaderboard["skill"].isna().all()
    assert result.verdict.startswith("good ranks first on walks. It is clearly ahead")


def test_a_perfect_baseline_ties_with_a_perfect_model_and_beats_the_rest():
    result = (
        Experiment(walks(series=9)).enter(BASELINE, 0).enter("perfect", 0).enter("bad", 1).result
    )
    assert result.leaderboard["skill"].tolist() == pytest.approx([0, 0, -99])
    assert "makes no error on walks" in words(result)


def test_an_undefined_metric_is_explained():
    result = (
        Experiment(task_of("flat", np.ones((2, 20)))).enter(BASELINE, 1).enter("other", 1).result
    )
    assert "mase is undefined on flat" in words(result)
    assert result.verdict == "No model has a score, so there is nothing to rank."


def test_mostly_zeros_are_ranked_by_rmsse_and_the_output_says_why():
    sparse = task_of("sparse", [[3, 0, 0, 0] * 10], horizon=4)
    result = Experiment(sparse, walks()).enter(BASELINE, 1).enter("other", 2).result
    scores = result.scores.set_index(["dataset", "model"])
    assert result.errors.loc["sparse", "other"] == scores.loc[("sparse", "other"), "rmsse"]
    assert result.errors.loc["walks", "other"] == scores.loc[("walks", "other"), "mase"]
    assert "sparse is mostly zeros, so it is ranked by rmsse" in words(result)


def test_naive_is_tested_against_though_it_is_not_on_the_board():
    experiment = Experiment(walks("eurusd", windows=200)).enter(BASELINE, 3).enter("net", 1)
    experiment.enter("naive", 1).evaluation.models.remove("naive")
    result = experiment.result
    assert "naive" not in result.leaderboard.index
    assert result.significance.set_index("model").loc["net", "p_baseline"] < 0.001
    assert "error than naive, the best of the simple baselines." in result.verdict
    assert "By more than chance" not in result.verdict
    assert result.verdict.endswith("Nothing beats naive on eurusd by more than chance.")


def test_the_verdict_names_those_that_cannot_be_told_from_the_best():
    experiment = Experiment(walks(series=300)).enter(BASELINE, 2).enter("one", 1).enter("other", 1)
    tests = experiment.result.significance.set_index("model")
    assert tests["among_best"].to_dict() == {"one": True, "other": True, BASELINE: False}
    assert tests["p_baseline"].max() < 0.001
    assert f". {tests.index[1]} is not significantly worse" in experiment.result.verdict


def test_with_too_little_evidence_nothing_is_claimed():
    result = Experiment(walks(horizon=12, windows=3)).enter(BASELINE, 2).enter("good", 1).result
    assert result.leaderboard["among_best"].isna().all()
    assert "too little evidence to test on walks (3 windows)" in result.verdict
    assert "beats" not in result.verdict


def test_a_large_lead_that_fails_its_test_is_called_unproven():
    sizes = np.array([0.1, 0.1, 0.1, 1.5, 1.5])[:, None]
    experiment = Experiment(walks(horizon=50, windows=5)).enter(BASELINE, 1, noise="same")
    verdict = experiment.enter("net", sizes, noise="same").result.verdict
    assert (
        f"too little evidence to confirm the lead over {BASELINE} on walks (5 windows)" in verdict
    )
    assert "Nothing beats" not in verdict


def test_a_model_whose_only_rival_failed_is_not_called_a_winner():
    experiment = Experiment(walks(windows=50)).enter(BASELINE, 1).fail("broken").enter("naive", 9)
    experiment.evaluation.models.remove("naive")
    result = experiment.result
    assert result.verdict.startswith(f"Only {BASELINE} has a score")
    assert result.leaderboard[["among_best", "skill_low"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("size", "sentence"),
    [
        (1, f"{BASELINE} ranks first on walks, level with other."),
        (0, f"other ranks first on walks, with at least 99.0% less error than {BASELINE}."),
    ],
)
def test_a_tie_and_a_clipped_skill_are_told_as_such(size, sentence):
    experiment = (
        Experiment(walks()).enter(BASELINE, 1, noise="same").enter("other", size, noise="same")
    )
    assert experiment.result.verdict.startswith(sentence)


@pytest.mark.parametrize(
    ("datasets", "size", "sentence"),
    [
        (4, 0.5, "That order is not tested, which takes 5 unrelated datasets."),
        (8, 0.5, f"By more than chance, other beats {BASELINE}."),
        (8, 1.0, f"Across them, there is too little evidence that any model beats {BASELINE}."),
    ],
)
def test_the_verdict_on_several_datasets_says_how_sure_it_is(datasets, size, sentence):
    tasks = [task_of("flat", np.ones((1, 20))), *(walks(f"d{at}", 50) for at in range(datasets))]
    lines = Experiment(*tasks).enter(BASELINE, 1).enter("other", size).result.verdict.splitlines()
    assert f"ranks first across {datasets} datasets" in lines[0]
    assert lines[1] == sentence


def test_two_windows_give_no_intervals():
    result = Experiment(walks(horizon=12, windows=2)).enter(BASELINE, 2).enter("good", 1).result
    assert result.leaderboard[["skill_low", "win_rate_low"]].isna().all(axis=None)
    assert "too little evidence for intervals" in words(result)


def width_with(families, series=1):
    tasks = [walks(f"set{at}", series, family=family) for at, family in enumerate(families)]
    experiment = Experiment(*tasks).enter(BASELINE, 1, noise="same")
    for at, task in enumerate(tasks):
        noise = "same" if series == 1 else None
        experiment.enter("model", 0.5 + at // 3 / 10, on=[task.name], noise=noise)
    row = experiment.result.leaderboard.loc["model"]
    return row["skill_high"] - row["skill_low"]


def test_related_datasets_count_as_one():
    assert width_with("aaabbbcccdddeee") > 2 * width_with("abcdefghijklmno")
    assert width_with("aaa", series=100) == pytest.approx(3**0.5 * width_with("abc", 100), rel=0.05)


def test_a_series_that_decides_the_score_is_named():
    sizes = np.array([1, 1, 100, 1])[:, None, None]
    task = walks("rates", series=4, windows=50, ids=["USD", "GBP", "JPY", "CHF"])
    result = Experiment(task, metric="rmse").enter(BASELINE, 1.0).result
    assert "decides" not in words(result)
    result = Experiment(task, metric="rmse").enter(BASELINE, sizes).result
    assert "One series decides the rmse of rates: JPY is 100% of the error" in words(result)
    assert result.series_scores.set_index("unique_id")["share"]["JPY"] > 0.99
