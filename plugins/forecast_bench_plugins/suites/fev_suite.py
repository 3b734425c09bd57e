"""Any benchmark in fev's format. The package itself scores the forecasts."""

from __future__ import annotations

import glob
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any

import datasets
import fev
import numpy as np
import pandas as pd
import yaml
from pydantic import ValidationError

from forecast_bench import (
    Floats,
    InputError,
    Ints,
    Outcome,
    PublishedScore,
    Split,
    Submission,
    Suite,
    SuiteTask,
    notices,
)
from forecast_bench_plugins.suites.fev_data import FevData

RESULTS = "results"  # the folder beside tasks.yaml, as in fev's repository
BASELINE = "seasonal_naive"  # what `fev.leaderboard` looks for, unless it is told otherwise
ERROR = "test_error"  # fev's name for each task's own metric
OF_MEANS = ("MSE", "RMSE", "RMSSE")
# For each of fev's metrics, the registered one that is the same or the nearest.
RANKED_BY = {"MAEB": "mae", "WAPEB": "wape", "RMSLE": "smape", "MQL": "wql"}
NOTE = "These figures are fev's own: means over windows and target columns."


def suite(path: str) -> Suite:
    file = Path(path).expanduser().absolute()
    tasks = _named(_read(file, path))
    lists = [[*map(_metric_name, [t.eval_metric, *t.extra_metrics])] for t in tasks.values()]
    metrics = [name for name in lists[0] if all(name in own for own in lists)]
    if len({own[0] for own in lists}) > 1:
        metrics.insert(0, ERROR)
    published = [*_published(file.parent / RESULTS, tasks, metrics)]
    # fev refuses two results of one name, so a published baseline keeps its own.
    names = {} if any(one.model == BASELINE for one in published) else {"seasonal-naive": BASELINE}
    runs = {name: FevRun(task, file.parent, names) for name, task in tasks.items()}
    return Suite(
        file.name,
        [
            SuiteTask(name, None, run.load, run.summarise, run.metric, run.family)
            for name, run in runs.items()
        ],
        metrics,
        published,
        note=NOTE,
    )


class FevRun:
    def __init__(self, task: Any, folder: Path, names: Mapping[str, str]) -> None:
        self.task, self.folder, self.names = task, folder, names
        self.family = task.dataset_config or task.dataset_path
        self.own_metric = _metric_name(task.eval_metric)
        self.metric = RANKED_BY.get(self.own_metric, self.own_metric.lower())
        self._places: list[tuple[Ints, range]] = []

    def load(self) -> list[Split]:
        """A relative path is sought from the working folder, as fev does, then beside the file."""
        path = self.task.dataset_path
        is_beside = not glob.glob(path) and glob.glob(path, root_dir=self.folder)  # noqa: PTH207
        try:
            with chdir(self.folder if is_beside else "."):
                data = FevData(self.task)
        except RuntimeError as error:  # fev's own message gives only the arguments
            cause = str(error.__context__ or error).splitlines()[0].rstrip(".")
            raise InputError(f"fev cannot read {path}: {cause}.") from error
        splits = data.splits()
        self._kept, self._places = data.kept, [(rows, windows) for _, rows, windows in splits]
        return [split for split, _, _ in splits]

    def summarise(self, submission: Submission) -> Mapping[str, Any]:
        windows = (
            predictions
            for outcome, places in zip(submission.outcomes, self._places, strict=True)
            for predictions in self._predictions(outcome, *places)
        )
        summary: dict[str, Any] = self.task.evaluation_summary(
            windows,
            self.names.get(submission.model, submission.model),
            inference_time_s=submission.seconds,
            trained_on_this_dataset=submission.may_have_seen,
        )
        return summary

    def _predictions(self, outcome: Outcome, rows: Ints, windows: range) -> Iterator[Any]:
        task, targets = self.task, self.task.target_columns
        columns = {str(level): outcome.quantile(level) for level in task.quantile_levels}
        columns["predictions"] = (
            outcome.mean if self.own_metric in OF_MEANS else outcome.quantile(0.5)
        )

        def of_items(forecasts: Floats, at: int) -> Floats:
            """[target, item, horizon]. fev wants a number even for a series with no value yet."""
            every = np.zeros((len(targets) * len(self._kept), task.horizon))
            begun = outcome.truth.origins[:, at] > 0
            every[rows[begun]] = forecasts[begun, at]
            return every.reshape(len(targets), -1, task.horizon)[:, self._kept[:, windows[at]]]

        for at in range(len(windows)):
            found = {name: of_items(forecasts, at) for name, forecasts in columns.items()}
            yield datasets.DatasetDict(
                {
                    target: datasets.Dataset.from_dict({n: one[place] for n, one in found.items()})
                    for place, target in enumerate(targets)
                }
            )


def _read(file: Path, shown: str) -> list[Any]:
    try:
        content = yaml.safe_load(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {shown}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"Cannot read {shown} as YAML: {' '.join(str(error).split())}.") from None
    entries = content.get("tasks") if isinstance(content, dict) else None
    if not (entries and isinstance(entries, list)):
        raise InputError(f"{shown} is no fev benchmark: it needs a list under 'tasks'.")
    tasks = []
    for place, entry in enumerate(entries, 1):
        try:
            tasks.append(fev.Task(**entry))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join(map(str, [*fault["loc"][:1], fault["msg"]]))
            raise InputError(f"Task {place} of {shown}: {cause.rstrip('.')}.") from None
        except TypeError as error:
            raise InputError(f"Task {place} of {shown}: {error}.") from None
    return tasks


def _named(tasks: list[Any]) -> dict[str, Any]:
    """Tasks that share a name are told apart by their places in the file."""
    names = [task.task_name or Path(task.dataset_path).stem for task in tasks]
    counts = Counter(names)
    return {
        name + f"-{place}" * (counts[name] > 1): task
        for place, (name, task) in enumerate(zip(names, tasks, strict=True), 1)
    }


def _metric_name(config: Any) -> str:
    return str(fev.metrics.get_metric(config).name)


def _published(
    folder: Path, tasks: Mapping[str, Any], metrics: list[str]
) -> Iterator[PublishedScore]:
    """Results count for a task only if fev itself takes them for the same one."""
    source = f"the folder '{RESULTS}' beside the benchmark's file"
    # The tasks join as models with a score of 1 on themselves, and so find their own rows.
    marks = {f"\n{name}": task for name, task in tasks.items()}
    own = [t.to_dict() | {"model_name": m} | dict.fromkeys(metrics, 1.0) for m, t in marks.items()]
    for file in sorted(folder.glob("*.csv")):
        try:
            with warnings.catch_warnings(action="ignore"):
                frames = [pd.DataFrame(own), pd.read_csv(file)]
                tables = {metric: fev.pivot_table(frames, metric) for metric in metrics}
        except Exception as error:
            notices.warning("Left out the results in %s: %s", file, error)
            continue
        for metric, table in tables.items():
            for mark in marks:
                found = table.loc[table[mark].notna(), ~table.columns.isin(marks)].iloc[0].dropna()
                for model, value in found.items():
                    yield PublishedScore(mark[1:], str(model), metric, float(value), source)
