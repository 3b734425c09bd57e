from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import forecast_bench as fb
from tests.plugins.suites.fev_layout import (
    SCORING,
    shared_tasks,
    summary_by_fev,
    write_benchmark,
    write_data,
    write_shared_task,
)

pytestmark = pytest.mark.peers
fev = pytest.importorskip("fev")

SMALL = ["ETT_1W", "rohlik_orders_1W", "ecdc_ili"]


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)


def shops(path="shops/data.parquet"):
    """Daily series: whole, with gaps, late to start, early to end, and blank at first."""
    rng, tables = np.random.default_rng(0), []
    spans = {
        "whole": (0, 90),
        "gaps": (0, 90),
        "late": (66, 90),
        "early": (0, 75),
        "blank": (0, 90),
    }
    for name, span in spans.items():
        days = np.arange(*span)
        sales = 50 + days / 3 + 9 * (days % 7 == 5) + rng.normal(size=len(days))
        sales[{"gaps": [20, 70, 85], "blank": list(range(9))}.get(name, [])] = np.nan
        stamps = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
        columns = {
            "id": name,
            "timestamp": stamps,
            "target": sales,
            "visits": sales**2,
            "kind": name,
        }
        tables.append(pd.DataFrame(columns | {"sky": rng.choice(["sun", "rain"], len(days))}))
    write_data(pd.concat(tables), path, static=["kind"])
    return {
        "dataset_path": path,
        "task_name": "shops",
        "horizon": 7,
        "num_windows": 3,
        "seasonality": 7,
    }


def assert_as_fev_scores(result, entries, model, point="q0.5"):
    forecasts, summary = result.forecasts, result.summary.set_index(["task_name", "model_name"])
    for entry in entries:
        task = fev.Task(**entry)
        is_own = (forecasts.model == model) & forecasts.dataset.str.startswith(task.task_name)
        expected = summary_by_fev(task, forecasts[is_own], model, point)
        ours = summary.loc[expected.pop("task_name"), expected.pop("model_name")]
        for name in expected.keys() - {"inference_time_s"}:
            assert (
                ours[name] == pytest.approx(expected[name], rel=1e-12)
                if isinstance(expected[name], float)
                else ours[name] == expected[name]
            ), name


def test_the_summary_is_fevs_own_and_its_leaderboard_reads_it(shared):
    entries = [write_shared_task(shared, name) for name in SMALL]
    result = fb.run("theta", suite=write_benchmark(entries), jobs=1)
    assert_as_fev_scores(result, entries, "theta")
    result.save_summary("summary.csv")
    board = fev.leaderboard("summary.csv")
    assert sorted(board.index) == ["seasonal_naive", "theta"]
    ours = result.suite_scores.set_index(["model", "task"])
    skill = 1 - np.exp(np.log(ours.SQL["theta"] / ours.SQL["seasonal-naive"]).mean())
    assert board.skill_score["theta"] == pytest.approx(skill)
    for name in SMALL:
        published = shared_tasks(shared)[name]["published"]["Seasonal Naive"]["mase"]
        assert ours.MASE["seasonal-naive", name] == pytest.approx(published, rel=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"initial_cutoff": "2024-03-01", "window_step_size": "9D", "min_context_length": 5},
        {"initial_cutoff": 20, "window_step_size": 3, "target": ["visits", "target"]},
        {"max_context_length": 30, "quantile_levels": [0.025, 0.5, 0.7]},
        {
            "known_dynamic_columns": ["sky"],
            "past_dynamic_columns": ["visits"],
            "static_columns": ["kind"],
        },
        {"generate_univariate_targets_from": ["visits", "target"], "target": "y"},
    ],
    ids=lambda options: next(iter(options), "from each end"),
)
def test_models_see_fevs_histories_and_the_board_scores_its_points(options):
    entry = shops() | SCORING | options
    result = fb.run("mean", suite=write_benchmark([entry]), jobs=1)
    assert_as_fev_scores(result, [entry], "mean")
    task, errors = fev.Task(**entry), []
    for window in task.iter_windows(num_proc=1):
        past, truth = window.get_input_data()[0], window.get_ground_truth()
        errors += [
            actual[target] - np.nanmean(seen[target])
            for seen, actual in zip(past, truth, strict=True)
            for target in task.target_columns
        ]
    forecasts = result.forecasts.query("model == 'mean'")
    expected = np.abs(np.concatenate(errors))
    ours = (forecasts.y - forecasts.forecast).abs().dropna()
    assert np.sort(ours) == pytest.approx(np.sort(expected[~np.isnan(expected)]), abs=2e-3)


def test_quantiles_between_the_usual_levels_are_interpolated():
    entry = shops() | {"eval_metric": "MQL", "quantile_levels": [0.75]}
    result = fb.run(suite=write_benchmark([entry]), jobs=1)
    rows = result.forecasts.dropna(subset="y")
    quantile = rows["q0.5"] + (rows["q0.9"] - rows["q0.5"]) * norm.ppf(0.75) / norm.ppf(0.9)
    loss = 2 * ((rows.y - quantile) * (0.75 - (rows.y < quantile))).abs()
    window = rows.groupby("unique_id", observed=True).cutoff.rank(method="dense", ascending=False)
    assert result.summary.MQL[0] == pytest.approx(loss.groupby(window).mean().mean())


def test_a_squared_error_is_given_the_mean():
    entry = shops() | {"eval_metric": "RMSE"}
    result = fb.run("theta(transform='log')", suite=write_benchmark([entry]), jobs=1)
    assert (result.forecasts.forecast != result.forecasts["q0.5"]).any()
    assert_as_fev_scores(result, [entry], "theta(transform='log')", "forecast")


def test_results_beside_the_file_are_published_only_for_the_same_task():
    entry = shops("elsewhere/shops/data.parquet") | {"dataset_path": "shops/data.parquet"}
    Path("elsewhere/results").mkdir()
    rows = [
        fev.Task(**entry | other).to_dict() | {"model_name": name, "MASE": 0.5, "test_error": 0.5}
        for name, other in {"Oracle": {}, "Nearer": {"horizon": 1}}.items()
    ]
    pd.DataFrame(rows).to_csv("elsewhere/results/theirs.csv", index=False)
    Path("elsewhere/results/notes.csv").write_text("")
    result = fb.run(suite=write_benchmark([entry], "elsewhere/tasks.yaml"), jobs=1)
    published = result.suite_scores.query("published")
    assert list(zip(published.model, published.MASE, strict=True)) == [("Oracle", 0.5)]
    assert "Oracle (published)" in repr(result)
    assert list(result.summary.model_name) == ["seasonal_naive"]


def test_a_folder_can_stand_in_for_the_hub_and_a_missing_dataset_stops_no_other(monkeypatch):
    entry = shops("mirror/shops/data.parquet") | {"dataset_path": "some/datasets"}
    monkeypatch.setenv("FEV_DATASETS_PREFIX", str(Path("mirror").absolute()))
    entries = [entry | {"dataset_config": name, "task_name": name} for name in ("shops", "absent")]
    result = fb.run(suite=write_benchmark(entries), jobs=1)
    assert list(result.summary.dataset_config) == ["shops"]
    assert not result.evaluation.succeeded
    assert "absent failed to load" in repr(result)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "Cannot read tasks.yaml: No such file"),
        ("tasks: [", "as YAML"),
        ("airline: {horizon: 3}", "needs a list under 'tasks'"),
        ("tasks: [3]", "Task 1 of"),
        ("tasks: [{dataset_path: a.parquet, horizn: 3}]", "Task 1 of tasks.yaml: horizn"),
        ("tasks: [{dataset_path: a.parquet}]", "fev cannot read a.parquet"),
        ("tasks: [{dataset_path: shops/data.parquet, horizon: 99}]", "too short"),
        ("tasks: [{dataset_path: shops/data.parquet, target: sale}]", "sale"),
    ],
)
def test_a_faulty_benchmark_is_refused_with_its_cause(text, message):
    shops()
    if text:
        Path("tasks.yaml").write_text(text)
    with pytest.raises(fb.InputError, match=message):
        fb.run(suite="tasks.yaml")
