"""Writes tables in fev's layout, and scores a run's forecasts with fev alone."""

import json
from pathlib import Path

import pandas as pd
import yaml

DECILES = [level / 10 for level in range(1, 10)]
SCORING = {
    "eval_metric": "SQL",
    "extra_metrics": ["MASE", {"name": "WAPE", "epsilon": 1.0}, {"name": "WQL", "epsilon": 1.0}],
    "quantile_levels": DECILES,
}


def write_data(table, path, static=()):
    """From a long table with the columns id and timestamp, a row for each series."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    dynamic = [name for name in table if name not in ("id", *static)]
    rows = [
        {"id": name}
        | {column: own[column].to_numpy() for column in dynamic}
        | {column: own[column].iloc[0] for column in static}
        for name, own in table.groupby("id")
    ]
    pd.DataFrame(rows).to_parquet(path)


def write_benchmark(entries, path="tasks.yaml"):
    Path(path).write_text(yaml.safe_dump({"tasks": entries}), encoding="utf-8")
    return path


def shared_tasks(shared):
    return json.loads((shared / "tasks" / "tasks.json").read_text(encoding="utf-8"))


def write_shared_task(shared, name):
    """Returns its entry for tasks.yaml. A target column follows ':' in an id."""
    task = shared_tasks(shared)[name]
    covariates = [*task["known"], *task["past"], *task["static"]]
    files = (shared / "tasks" / file for file in task["files"])
    table = pd.concat(pd.read_csv(f, dtype={"unique_id": str}, parse_dates=["ds"]) for f in files)
    parts = table.unique_id.str.partition(":")
    table = table.assign(id=parts[0], timestamp=table.ds, column=parts[2].replace("", "target"))
    wide = table.pivot(index=["id", "timestamp"], columns="column", values="y")
    targets = list(wide.columns)
    if covariates:
        wide = wide.join(table.groupby(["id", "timestamp"])[covariates].first())
    write_data(wide.reset_index(), path := f"data/{name}/train.parquet", task["static"])
    entry = {
        "task_name": name,
        "dataset_path": path,
        "horizon": task["horizon"],
        "num_windows": task["windows"],
        "seasonality": task["mase_season"],
        "target": targets if targets[1:] else targets[0],
        "known_dynamic_columns": task["known"],
        "past_dynamic_columns": task["past"],
        "static_columns": task["static"],
    }
    return entry | SCORING | ({"initial_cutoff": task["cutoffs"][0]} if "cutoffs" in task else {})


def summary_by_fev(task, forecasts, name, point="q0.5"):
    """`forecasts` are one model's rows of `Result.forecasts`, found by id and cutoff."""
    groups = dict(list(forecasts.groupby(["unique_id", "cutoff"], observed=True)))

    def prediction(item, target):
        series = item["id"] + f":{target}" * task.is_multivariate
        rows = groups[series, pd.Timestamp(item["timestamp"][-1])]
        quantiles = {str(level): rows[f"q{level}"].tolist() for level in task.quantile_levels}
        return {"predictions": rows[point].tolist()} | quantiles

    windows = []
    for window in task.iter_windows(num_proc=1):
        past = list(window.get_input_data()[0].select_columns(["id", "timestamp"]))
        windows.append({t: [prediction(item, t) for item in past] for t in task.target_columns})
    return task.evaluation_summary(windows, name)
