import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from tests.evaluations import BASELINE, Experiment, walks, words


@pytest.fixture
def sales(tmp_path):
    months, random = np.arange(96), np.random.default_rng(0)
    pattern = 1 + 0.2 * np.sin(months * np.pi / 6) + months / 50
    frame = pd.concat(
        pd.DataFrame(
            {
                "month": pd.date_range("2015-01", periods=96, freq="MS"),
                "item": item,
                "sold": level * pattern * random.normal(1, 0.02, 96),
                "plan": 2 * level * pattern,
            }
        )
        for item, level in [("tea", 40), ("milk", 1500)]
    )
    frame.to_csv(path := tmp_path / "my sales.csv", index=False)
    return path


def test_returns_show_no_skill_though_the_best_baseline_was_not_named():
    returns = pd.DataFrame({"t": range(600), "y": np.random.default_rng(0).normal(size=600)})
    result = fb.run("ets", data=returns, horizon=1, windows=100, jobs=1)
    assert result.leaderboard.index.tolist() == ["ets", BASELINE]
    assert result.leaderboard.loc["ets", "skill"] > 0.2
    assert result.significance["best_baseline"].unique().tolist() == ["mean"]
    assert "By more than chance" not in result.verdict
    assert "Nothing beats mean on data by more than chance.\nUse mean:" in result.verdict
    assert result.verdict.endswith("fb.forecast(data, model='mean', horizon=1)")


def test_across_datasets_a_claim_must_hold_against_the_best_baseline_too():
    experiment = Experiment(*(walks(f"d{at}", 50) for at in range(8))).enter(BASELINE, 2)
    experiment.enter("net", 1).enter("mean", 1).evaluation.models.remove("mean")
    assert "too little evidence that any model beats mean." in experiment.result.verdict
    assert "By more than chance" not in experiment.result.verdict


def test_the_advice_gives_the_error_in_units_and_a_command_that_runs(cli, sales):
    options = ("--compare", "plan", "--horizon", 6, "--with", "holidays=false", "--jobs", 1)
    written = ("--forecasts", "all.csv", "-o", "board.md")
    text = cli("run", "--data", sales, "-m", "sarima", *options, *written).stdout
    milk = pd.read_csv("all.csv").query("model == 'sarima' and unique_id == 'milk'")
    error = (milk["q0.5"] - milk["y"]).abs().mean()
    said = " ".join(text.split())
    assert "Use sarima: it has the least error, and its lead over" in said
    assert f"On milk, the largest series, it was off by {error:.3g} on average" in said
    command = shlex.split(text.splitlines()[-1])
    assert command[:5] == ["forecast-bench", "forecast", str(sales), "-m", "sarima"]
    assert command[-2:] == ["--with", "holidays=False"]
    cli(*command[1:], "-o", "next.csv", "--jobs", 1)
    assert len(pd.read_csv("next.csv")) == 2 * 6
    sent_on = Path("board.md").read_text()
    assert "\n    forecast-bench forecast 'my sales.csv' -m sarima" in sent_on


def test_a_small_lead_is_not_called_clear_however_sure_it_is():
    experiment = Experiment(walks(series=50)).enter(BASELINE, 2, noise="same")
    verdict = experiment.enter("a", 0.993, noise="same").enter("b", 1, noise="same").result.verdict
    assert "Its lead over b is more than chance, but only 0.7%." in verdict
    assert "clearly" not in verdict


def test_a_band_that_holds_too_little_is_told():
    task = walks(series=500)
    experiment = Experiment(task).enter(BASELINE, 3).enter("net", 1)
    assert "band" not in experiment.result.verdict
    experiment.evaluation.scores["walks", "net", 0].values["coverage_80"] = 0.66
    assert experiment.result.verdict.endswith(
        "The 80% band of net was too narrow: the share of actual values inside it was 66%."
    )
    assert "The bands of net held clearly fewer" in words(experiment.result)


def test_tests_too_weak_to_confirm_a_large_lead_give_no_stars_and_one_dataset_no_win_rate():
    sizes = np.array([0.1, 0.1, 0.1, 1.5, 1.5])[:, None]
    experiment = Experiment(walks(horizon=50, windows=5)).enter(BASELINE, 1, noise="same")
    text = words(experiment.enter("net", sizes, noise="same").result)
    assert "*" not in text
    assert "not significantly worse" not in text
    assert "win rate" not in text


@pytest.mark.parametrize("dataset", ["airline", "seatbelts", "taylor"])
def test_a_lone_series_confirms_the_lead_and_leaves_the_mean_behind(dataset):
    result = fb.run(["theta", "ets", "mean"], dataset, jobs=1)
    tests = result.significance.set_index("model")
    assert tests["p_baseline"].iloc[0] <= 0.05
    assert not tests.loc[["mean", BASELINE], "among_best"].any()
