"""What the pipeline promises of any step, shown with a third party's."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.evaluation import task
from forecast_bench.evaluation.experiment import BASELINES
from tests.panels import cell_of, dataset_of, forecasts_of

PLUGIN = """
from dataclasses import dataclass, replace
import numpy as np
import forecast_bench as fb

@fb.hookimpl
def register_steps():
    yield fb.StepRecord("centre", "Takes out each series' mean", "centring:Centre", default=True)

class Centre:
    def __init__(self, value):
        self.value = value

    def fit(self, history, spec):
        if self.value == "break":
            raise KeyError("it broke")
        with open("learnt.txt", "a") as log:
            log.write(f"{history.lengths.max()}\\n")
        return Means(history.ids, history.means(history.values))

@dataclass
class Means:
    ids: object
    means: object

    def prepare(self, history):
        means = self.means[history.locate(self.ids)]
        return fb.Prepared(
            history.values - np.repeat(means, history.lengths),
            lambda forecast, future: replace(forecast, mean=forecast.mean + means[:, None]),
            notes=[fb.Note("{} centred", len(history))],
        )
"""
LEVELS = [level + np.tile([-1.0, 1.0], 15) for level in (10, 20, 30)]


@pytest.fixture(autouse=True)
def _centring(tmp_path, monkeypatch):
    (about := tmp_path / "site" / "centring-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: centring\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[forecast_bench]\ncentring = centring\n")
    (about.parent / "centring.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(about.parent)
    yield
    sys.modules.pop("centring", None)


def zero(y):
    return 0.0


def one(y):
    return 1.0


def own_keyword(y, centre=7):
    return centre


def run(models, **options):
    return fb.run(models, data=dataset_of(LEVELS), horizon=2, windows=2, jobs=1, **options)


def first_means(result, model):
    return forecasts_of(result, model).mean[:, 0, 0].tolist()


def test_it_is_learnt_once_for_each_fit_and_given_to_every_model_but_the_baselines():
    result = run([zero, one, "mean"])
    assert first_means(result, "zero") == [10, 20, 30]
    assert first_means(result, "one") == [11, 21, 31]
    lengths = sorted(map(int, Path("learnt.txt").read_text().split()))
    assert len(lengths) == 2  # before the validation forecasts, and before the scored ones
    assert lengths[0] < lengths[1] == 26
    assert [cell_of(result, model).steps for model in ("zero", "mean")] == ["3 series centred", ""]


def test_the_board_the_files_and_the_page_say_what_it_did():
    result = run(zero)
    assert "Steps on data: 3 series centred." in repr(result)
    for name in ("board.csv", "board.md", "board.html"):
        result.save(name)
        assert "3 series centred" in Path(name).read_text(encoding="utf-8")


def test_a_models_keyword_beats_the_runs_and_plain_turns_the_rest_off():
    models = {"mine": partial(zero, centre=True), "zero": zero}
    for options in ({"plain": True}, {"centre": False}, {"with_": {"centre": False}}):
        result = run(models, **options)
        assert (first_means(result, "mine"), first_means(result, "zero")) == ([10, 20, 30], [0] * 3)


def test_it_stands_aside_for_a_parameter_of_its_name():
    assert first_means(run(own_keyword), "own_keyword") == [7] * 3
    assert first_means(run(own_keyword, centre=3), "own_keyword") == [3] * 3


def test_its_keyword_can_be_tuned():
    result = run({"tuned": partial(zero, tune={"centre": [False, True]})}, plain=True)
    assert first_means(result, "tuned") == [10, 20, 30]


def test_a_plain_run_and_a_prepared_one_never_share_a_board():
    run(zero)
    run(one, plain=True)
    assert set(fb.leaderboard().scores.model) == {"one", *BASELINES}


def test_a_global_model_gets_the_steps_of_every_block(monkeypatch):
    class Zeros:
        def fit(self, history, spec):
            return self

        def predict(self, history, future):
            return fb.Forecast(np.zeros((len(history), 2)))

    monkeypatch.setattr(task, "BLOCK_SIZE", 40)
    result = run([Zeros, zero])
    assert first_means(result, "Zeros") == first_means(result, "zero") == [10, 20, 30]
    assert cell_of(result, "Zeros").steps == cell_of(result, "zero").steps == "3 series centred"


def test_a_step_that_fails_is_named():
    assert "'centre' (KeyError: 'it broke')" in cell_of(run(zero, centre="break"), "zero").cause


def test_the_command_line_takes_keywords_and_refuses_unknown_ones(cli):
    pd.DataFrame({"t": range(30), "y": 1.0}).to_csv("flat.csv", index=False)
    words = ("forecast", "flat.csv", "--horizon", 1, "-m", "theta", "--with")
    assert "did you mean 'holidays'" in cli(*words, "holiday=US", status=2).stderr
    assert "KEY=VALUE" in cli(*words, "holidays", status=2).stderr
    assert "'holidays' must be" in cli(*words, "holidays=Atlantis", status=2).stderr
