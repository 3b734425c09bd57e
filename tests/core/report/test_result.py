import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import forecast_bench as fb
from forecast_bench.report import series_frames
from forecast_bench.report.provenance import python_call
from tests.evaluations import BASELINE, Experiment, task_of, walks

DAYS = np.arange("2024-01-01", "2024-03-01", dtype="datetime64[D]").astype("datetime64[s]")


def test_scores_have_the_documented_columns_and_a_row_for_a_failure():
    scores = Experiment(walks()).enter(BASELINE, 1).fail("broken").result.scores
    fixed = "dataset model seed status horizon windows season uncertainty seconds wall_seconds"
    assert scores.columns[:12].tolist() == [*fixed.split(), "fallbacks", "mase"]
    assert scores["status"].tolist() == ["ok", "failed"]
    assert scores["mase"].isna().tolist() == [False, True]


def test_a_metric_named_like_a_fixed_column_does_not_replace_it():
    result = Experiment(walks()).enter(BASELINE, 1).result
    result.evaluation.scores["walks", BASELINE, 0].values["status"] = 3.0
    assert result.scores[["status", "status_metric"]].to_numpy().tolist() == [["ok", 3.0]]


@pytest.mark.parametrize("name", ["sent.md", "sent.html"])
def test_a_file_to_send_on_has_no_local_path_or_control_character(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    result = Experiment(walks("a\u202eb")).enter(BASELINE, 1).fail("net", log="the trace").result
    result.save(f"~/{name}")
    text = Path(name).read_text().partition("<script")[0]
    assert "Its log" in repr(result)
    assert "it broke." in text
    assert "Its log" not in text
    assert "\u202e" not in text


def test_forecasts_stand_beside_their_cutoff_and_actual_value():
    frame = pd.DataFrame({"unique_id": "a", "ds": DAYS, "y": np.arange(60.0) ** 2})
    result = fb.run("naive", data=frame, baseline="naive", horizon=2, windows=2, jobs=1)
    forecasts = result.forecasts
    assert forecasts.columns[:9].tolist() == [
        *("dataset", "model", "seed", "unique_id", "cutoff", "ds", "y", "forecast", "q0.025")
    ]
    assert (forecasts["ds"].to_numpy() == DAYS[56:]).all()
    assert (forecasts["cutoff"].to_numpy() == DAYS[[55, 55, 57, 57]]).all()
    assert forecasts["y"].tolist() == [56**2, 57**2, 58**2, 59**2]
    assert forecasts["forecast"].tolist() == [55**2, 55**2, 57**2, 57**2]
    assert "data=<DataFrame>, horizon=2" in result.command


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_streamed_forecasts_give_the_scores_again(suffix, monkeypatch):
    monkeypatch.setattr(series_frames, "BLOCK_SIZE", 100)
    result = (
        Experiment(walks(series=9, horizon=3, windows=2)).enter(BASELINE, 1).enter("b", 2).result
    )
    result.save_forecasts(path := Path("forecasts" + suffix))
    saved = pd.read_csv(path) if suffix == ".csv" else pd.read_parquet(path)
    errors = (saved["forecast"] - saved["y"]).abs()
    assert len(saved.drop_duplicates(["model", "unique_id", "ds"])) == len(saved) == 2 * 9 * 6
    assert errors.groupby(saved["model"], sort=False).mean().tolist() == pytest.approx(
        result.scores["mae"].tolist()
    )


def test_a_series_has_no_forecasts_before_its_start_or_after_its_end():
    values = [np.arange(20.0), np.arange(3.0), np.arange(15.0)]
    task = task_of(
        "ragged", values, 2, 3, starts=[0, 17, 0], dated=True, ids=["all", "late", "gone"]
    )
    forecasts = Experiment(task).enter(BASELINE, 1).result.forecasts
    times = forecasts.groupby("unique_id")["ds"].agg(list).to_dict()
    assert times == {"all": [15, 16, 17, 18, 19, 20], "late": [19, 20], "gone": [15]}


def test_key_columns_zones_and_clocks_of_several_datasets_share_one_table():
    keys = {"store": np.array(["x", "y"]), "model": np.array(["T", "A"])}
    keyed = replace(walks("keyed", 2, clock=DAYS, dated=True), keys=keys, timezone="Asia/Tokyo")
    result = Experiment(keyed, walks()).enter(BASELINE, 1).result
    result.save_forecasts("all.parquet")
    names = ["store", "model_id", "unique_id", "ds"]
    assert pd.read_parquet("all.parquet")[names].to_numpy().tolist() == [
        ["x", "T", "", "2024-01-31T09:00:00+09:00"],
        ["y", "A", "", "2024-01-31T09:00:00+09:00"],
        ["", "", "1", "31"],
    ]


def test_each_series_has_its_own_score():
    result = Experiment(walks(series=3, horizon=5), metric="rmse").enter(BASELINE, 1).result
    forecasts = result.forecasts
    squares = ((forecasts["forecast"] - forecasts["y"]) ** 2).groupby(forecasts["unique_id"])
    np.testing.assert_allclose(result.series_scores["score"], np.sqrt(squares.mean()))
    np.testing.assert_allclose(result.series_scores["share"], squares.sum() / squares.sum().sum())


def test_names_stay_text_in_markdown_and_in_a_notebook():
    name = "<b>x|*y*[z](w)"
    result = Experiment(walks(name), walks()).enter(BASELINE, 1).enter(name, 2).result
    result.save("board.md")
    rendered = MarkdownIt().enable("table").render(Path("board.md").read_text())
    for html in (rendered, result._repr_html_()):
        assert html.count(">&lt;b&gt;x|*y*[z](w)</t") == 4
        assert "<b>" not in html


@pytest.mark.parametrize("kind", ["forecast", "time", "calibration", "steps"])
def test_each_chart_is_valid_and_holds_its_data(kind):
    result = Experiment(walks(series=3, horizon=4)).enter(BASELINE, 1).enter("other", 2).result
    spec = result.plot(kind).to_dict(validate=True)
    assert len(spec["datasets"]["rows"]) >= 2


def test_a_plot_shows_the_series_that_was_asked_for():
    result = Experiment(walks(series=5, horizon=4)).enter(BASELINE, 1).result
    worst = result.series_scores.sort_values("score")["unique_id"].iloc[-1]
    *_, drawn = result.plot(series="worst").to_dict()["datasets"]["rows"]
    expected = result.forecasts.query("unique_id == @worst")
    assert drawn["ds"] == expected["ds"].tolist()
    assert drawn["high80"] == pytest.approx(expected["q0.9"].tolist(), rel=1e-5)
    assert result.plot(series=worst).title == result.plot(series="worst").title
    with pytest.raises(fb.InputError, match="no series 'nine'"):
        result.plot(series="nine")


def test_a_call_is_recorded_without_its_data():
    def run(models=None, seed=0, store=None, **reading): ...

    given = {"models": ["a", np.mean], "seed": 0, "store": Path("s"), "reading": {"x": np.ones(3)}}
    assert python_call(run, given) == "fb.run(models=['a', mean], store='s', x=<ndarray>)"


def test_the_command_writes_every_output_and_ranks_again_from_the_store(cli):
    outputs = ["-o", "s.csv", "-o", "s.json", "-o", "s.md", "--forecasts", "f.csv"]
    cli("run", "-m", "drift", "-d", "ecb-rates", "--windows", 40, "--jobs", 1, *outputs)
    scores = pd.read_csv("s.csv")
    assert [row["mase"] for row in json.loads(Path("s.json").read_text())] == pytest.approx(
        scores["mase"].tolist()
    )
    assert len(pd.read_csv("f.csv")) == 2 * 8 * 40
    assert "## Verdict" in Path("s.md").read_text()
    again = cli(
        "leaderboard", "--metric", "rmse", "--baseline", "drift", "--series-scores", "e.csv"
    )
    assert again.stdout.startswith("Skill on rmse against drift: ecb-rates")
    assert "JPY is 99% of the error" in " ".join(again.stdout.split())
    assert pd.read_csv("e.csv").sort_values("share")["unique_id"].iloc[-1] == "JPY"


def test_one_file_cannot_take_two_outputs(cli):
    done = cli("run", "-d", "airline", "-o", "a.csv", "--forecasts", "./a.csv", status=2)
    assert "both named" in done.stderr
