import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

HEAVY = {"pandas", "numba", "statsmodels", "scipy", "sklearn", "tensorflow", "keras", "torch"}
COLUMNS = (
    "dataset model seed status horizon windows season uncertainty seconds wall_seconds fallbacks"
)


@pytest.mark.parametrize(
    "words",
    ["--help", "run --help", "list models", "list datasets", "list metrics", "list plugins"],
)
def test_help_and_list_import_nothing_heavy(cli, words):
    done = cli(*words.split(), PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & HEAVY


def test_every_built_in_plugin_loads(cli):
    done = cli("list", "plugins")
    assert "baselines" in done.stdout
    assert done.stderr == ""


def test_scores_have_a_row_for_each_dataset_model_and_seed(cli):
    seeds = ("--seed", 1, "--seed", 2)
    cli("run", "-m", "dr*", "-d", "airline", "-d", "m1-y*", *seeds, "-o", "scores.csv")
    scores = pd.read_csv("scores.csv")
    assert list(scores.columns[:12]) == [*COLUMNS.split(), "mase"]
    assert scores[["dataset", "model", "seed"]].to_numpy().tolist() == [
        [dataset, model, seed]
        for dataset in ("airline", "m1-yearly")
        for model in ("seasonal-naive", "drift")
        for seed in (1, 2)
    ]


def test_all_names_what_is_not_downloaded_in_one_line(cli):
    done = cli("run", "--all", "-m", "seasonal-naive", "-o", "scores.csv")
    [line] = [line for line in done.stderr.splitlines() if "sp500" in line]
    assert "forecast-bench download" in line
    assert "m4-hourly" not in line
    assert pd.read_csv("scores.csv")["dataset"].nunique() == 17


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run", "Say what to run"),
        ("run -m sarma", "did you mean 'sarima'"),
        ("run -m naive -d nothing*", "No available dataset matches"),
        ("run -m naive -d sp500", "forecast-bench download sp500"),
        ("run -m naive -d airline --metric aic", "cannot rank"),
        ("run -m naive -d airline --uncertainty guess", "no uncertainty estimator named"),
        ("run -m naive -d airline --horizon 500", "airline: The windows need"),
        ("run -m naive -d airline --jobs 0", "--jobs must be above 0"),
        ("run -m naive -d airline --seed -1", "--seed must"),
        ("run -m naive -d airline --target y", "need --data"),
        ("run -m naive -d airline -o scores.doc", "scores.doc"),
        ("leaderboard", "There is no store"),
    ],
)
def test_bad_usage_gets_a_sentence_and_status_2(cli, words, message):
    done = cli(*words.split(), status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_script_needs_no_main_guard_and_leaves_no_store_without_cache():
    Path("script.py").write_text(
        "import forecast_bench as fb\n"
        "print('started')\n"
        "def last(y): return y[-1]\n"
        "print(*fb.run(last, 'airline', cache=False).scores['status'])\n"
    )
    output = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout
    assert output.split() == ["started", "ok", "ok"]
    assert not Path(".forecast-bench").exists()
