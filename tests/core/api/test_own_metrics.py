import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb

METRICS = """
import numpy as np
import forecast_bench as fb
from costs import SHORT

def cost(actual, forecast, excess=1):
    return np.where(forecast < actual, SHORT, excess) * np.abs(forecast - actual)

worst = fb.Metric(lambda outcome: np.abs(outcome.quantile(0.9) - outcome.actual))

def broken(actual, forecast):
    return 1 / 0
"""
ASKED = {"horizon": 6, "windows": 4, "jobs": 1}


@pytest.fixture
def data():
    Path("mine.py").write_text(METRICS)
    Path("costs.py").write_text("SHORT = 3")
    return pd.DataFrame({"y": 100 + np.random.default_rng(0).normal(size=80).cumsum()})


def errors(result):
    rows = result.forecasts.query("model == 'drift'")
    return rows["forecast"] - rows["y"]


def test_a_metric_in_a_file_ranks_and_an_edit_renews_the_scores(data, cli):
    data.to_csv("walk.csv", index=False)
    done = cli("run", "--data", "walk.csv", "-m", "drift", "--metric", "mine.py:cost", "--jobs", 1)
    assert "Skill on mine.py:cost" in done.stdout

    def check(metric, short, excess):
        result = fb.leaderboard(metric=metric)
        expected = np.where(errors(result) < 0, short, excess) * errors(result).abs()
        assert result.errors.loc["walk", "drift"] == pytest.approx(expected.mean())
        assert result.scores.set_index("model").loc["drift", metric] == pytest.approx(
            expected.mean()
        )

    check("mine.py:cost", 3, 1)
    check("mine.py:cost(excess=2)", 3, 2)
    Path("costs.py").write_text("SHORT = 5")
    check("mine.py:cost", 5, 1)
    Path("mine.py").write_text(METRICS.replace("excess=1", "excess=4"))
    check("mine.py:cost", 5, 4)
    result = fb.leaderboard(metric="mine.py:worst")
    rows = result.forecasts.query("model == 'drift'")
    assert result.errors.loc["walk", "drift"] == pytest.approx(
        (rows["q0.9"] - rows["y"]).abs().mean()
    )


def test_a_function_or_a_metric_object_ranks_in_python(data):
    def mae(actual, forecast):  # one figure for each series and window
        return np.abs(forecast - actual).max()

    result = fb.run("drift", data=data, metric=mae, **ASKED)
    largest = errors(result).abs().to_numpy().reshape(4, 6).max(axis=1)
    row = result.scores.set_index("model").loc["drift"]
    assert row[["mae_own", "mae"]].tolist() == pytest.approx(
        [largest.mean(), errors(result).abs().mean()]
    )
    for power in (3, 4):
        metric = fb.Metric(lambda one, power=power: np.abs(one.mean - one.actual) ** power)
        result = fb.leaderboard(metric={"moment": metric})
        assert result.errors.loc["data", "drift"] == pytest.approx(
            (errors(result).abs() ** power).mean()
        )


def test_an_edit_to_an_imported_function_renews_the_scores_too(data):
    fb.run("drift", data=data, **ASKED)
    script = "import forecast_bench as fb, mine\n"
    script += "print(fb.leaderboard(metric=mine.cost).errors['drift'].item())"
    found = []
    for short in (1, 1000):
        Path("costs.py").write_text(f"SHORT = {short}")
        found.append(float(subprocess.check_output([sys.executable, "-B", "-c", script])))
    assert found[1] > 10 * found[0]


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("other.py:cost", "There is no metric file 'other.py'"),
        ("mine.py", "one of its metrics after the colon: cost, broken, worst"),
        ("mine.py:cost(less=1)", "unexpected keyword argument 'less'"),
        ("mine.py:SHORT", r"must be an fb.Metric, or a function of \(actual, forecast\)"),
        ("mine.py:broken", r"'mine.py:broken' failed \(ZeroDivisionError"),
        (lambda actual, forecast: None, "returned None"),
    ],
)
def test_a_faulty_metric_is_named(data, metric, message):
    with pytest.raises(fb.InputError, match=message):
        fb.run("drift", data=data, metric=metric, **ASKED)
