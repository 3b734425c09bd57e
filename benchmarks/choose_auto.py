"""Try members and weights for `auto` on windows that end before any published test.

    python -m benchmarks.choose_auto --shared ../shared -t "epf_*" -m qrnn -m "theta(effects=True)"

It prints the SQL of each member named, and of `auto` with them or, if none is named, with its own.
Members' forecasts are kept in --cache, so a change to the weights or the bands costs seconds to
try. Delete a member's files there after changing it.
"""

import argparse
import dataclasses
import fnmatch
import json
import logging
import pickle
import runpy
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import forecast_bench as fb
from forecast_bench.evaluation.finishing import MOST_FITS
from forecast_bench.evaluation.selection import Selection
from forecast_bench.evaluation.task import Task
from forecast_bench.pipeline.combine import Postprocessing, histories, typical
from forecast_bench.pipeline.fit import Fitting
from forecast_bench.pipeline.forecasts import Fitted, Forecasts
from forecast_bench_plugins.ensemble.auto import Auto

MOST_SERIES = {"walmart": 600, "restaurant": 200, "hospital": 300, "juice": 200, "trips": 200}
LEVELS = np.arange(1, 10) / 10
Source = Callable[[], tuple[fb.Dataset, fb.Windows, int | None]]  # with the season of its MASE


def sources(shared: Path) -> Iterator[tuple[str, Source]]:
    """The benchmark's tasks, the competition sets, and others so that no kind of data is rare."""
    load = runpy.run_path(str(shared / "score_tasks.py"))["load"]

    def read(table: Any, horizon: int, windows: int, season: int | None, **options: Any) -> Any:
        options = {"id": "unique_id", "target": "y", "missing": "gap"} | options
        dataset = fb.read_data(table, fb.ReadOptions(**options)).dataset
        return dataset, fb.Windows(horizon, windows), season

    def benchmark(task: dict[str, Any]) -> Any:
        table, windows = load(shared / "tasks", task, earlier=True)
        roles = {role: task[role] for role in ("known", "past", "static") if task[role]}
        return read(table, task["horizon"], windows, task["mase_season"], **roles)

    def competition(name: str) -> Any:
        record = Selection().registry.datasets[name]
        dataset = record.load()(**record.parameters)
        panel = dataset.panel.until(dataset.panel.lengths - dataset.windows.horizon)
        return dataclasses.replace(dataset, panel=panel), fb.Windows(), None

    def power(rule: str, horizon: int, windows: int, season: int) -> Any:
        """Short histories with many windows: means of the first years of the power markets."""
        pieces = []
        for name in ("epf_be", "epf_de", "epf_fr", "proenfo_gfc14"):
            table = pd.read_csv(shared / f"tasks/{name}.csv.gz", parse_dates=["ds"], index_col="ds")
            days = table.drop(columns="unique_id").resample("D").mean()
            for column, first in [
                (c, first) for c in days for first in (0, 910)[: len(days) // 731 + 1]
            ]:
                values = days[column].iloc[first : first + 580].to_numpy()
                series = pd.Series(values, pd.date_range("2012-01-02", periods=580, name="ds"))
                means = series.resample(rule).mean().rename("y").reset_index()
                pieces.append(means.assign(unique_id=f"{name} {column} {first}"))
        return read(pd.concat(pieces), horizon, windows, season)

    def trips() -> Any:
        table = pd.read_csv(shared / "data/hier_tourismlarge.csv.gz")
        return read(
            table.loc[table.ds.between("2009", "2016"), ["unique_id", "ds", "y"]], 12, 4, 12
        )

    for name, task in json.loads((shared / "tasks/tasks.json").read_text("utf-8")).items():
        yield name.replace("/", "_"), partial(benchmark, task)
    for family in ("m3", "tourism"):
        for name in (f"{family}-{step}" for step in ("yearly", "quarterly", "monthly")):
            yield name, partial(competition, name)
    yield "days", partial(power, "D", 28, 16, 7)
    yield "weeks", partial(power, "W", 13, 4, 1)
    yield "trips", trips
    load_file, juice = shared / "data/victoria_load.csv.gz", shared / "data/orange_juice.csv.gz"
    weather, offers = ["temperature", "workday"], ["price", "rival_price", "deal", "feat"]
    yield "victoria", partial(read, load_file, 48, 20, 48, id=None, target="load", known=weather)
    yield "juice", partial(read, juice, 8, 3, 1, known=offers)


class Experiment:
    def __init__(self, shared: Path, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.sources, self.selection = folder, dict(sources(shared)), Selection()
        self.task, self.member = cache(self._task), cache(self._member)

    def _kept(self, name: str, make: Callable[[], Any]) -> Any:
        if not (path := self.folder / f"{name}.pickle").exists():
            path.write_bytes(pickle.dumps(make()))
        return pickle.loads(path.read_bytes())

    def _task(self, name: str) -> tuple[Task, int]:
        def make() -> tuple[Task, int]:
            dataset, windows, season = self.sources[name]()
            if (most := MOST_SERIES.get(name, 800)) < len(dataset.panel):
                rows = np.sort(np.random.default_rng(0).permutation(len(dataset.panel))[:most])
                panel = dataclasses.replace(dataset.panel.take(rows), rows=np.arange(most))
                dataset = dataclasses.replace(dataset, panel=panel, keys={})
            task = Task.of(name, dataset, windows)
            return task, season or task.seasons[0]

        return self._kept(name, make)

    def _member(self, name: str, selector: str) -> tuple[Fitted, Fitted]:
        """At the validation origins, and at the scored ones."""
        task = self.task(name)[0]
        config = self.selection.member(selector).with_steps(self.selection.steps, {}, False)

        def run(part: Task, windows: range) -> Fitted:
            origins = part.origins[:, windows.start : windows.stop]
            return Fitting(config, None, origins, part.spec(), is_part=True)(part.panel)

        def make() -> tuple[Fitted, Fitted]:
            fits = task.fits(self.selection.registry.models["auto"].refit_growth)
            parts = [run(task, windows) for windows in fits]
            marks = [
                part.set_aside.astype(np.int64) + windows.start
                for part, windows in zip(parts, fits, strict=True)
                if part.set_aside is not None
            ]
            joined = Fitted(
                Forecasts.joined([part.forecasts for part in parts], axis=1),
                parts[0].fit,
                sum(part.seconds for part in parts),
                set_aside=np.min(marks, axis=0) if marks else None,
            )
            return run(task.validation, range(task.validation.windows)), joined

        return self._kept(f"{name} {selector}", make)

    def combined(self, name: str, auto: fb.Ensemble) -> fb.Floats:
        """The quantiles [series, window, horizon, level] that a run would give."""
        task = self.task(name)[0]
        spec, earlier = task.spec(), task.validation
        chosen = auto.choose_members(task.first_history(), spec, self.selection.available)
        members = {selector: self.member(name, selector) for selector in chosen}
        marks = [one.set_aside for _, one in members.values() if one.set_aside is not None]
        set_aside = np.min(marks, axis=0) if marks else None
        sample = np.searchsorted(task.panel.rows, earlier.panel.rows)
        quantiles = np.full((*task.origins.shape, task.horizon, len(spec.levels)), np.nan)
        fitted = None
        for window, rows, history in histories(task.panel, task.origins, set_aside):
            if fitted is None or window % -(-task.windows // MOST_FITS) == 0:
                known = typical(task.panel, set_aside, window).take(
                    sample, task.origins[sample, window]
                )
                origins = np.hstack([earlier.origins, task.origins[sample, :window]])
                truth, backtests = fb.Truth(known, origins, spec), {}
                for selector, (first, later) in members.items():
                    parts = [first.forecasts, later.forecasts[sample, :window]]
                    backtests[selector] = Forecasts.joined(parts, axis=1).backtest(truth)
                fitted = Postprocessing.fit(auto, None, backtests)
            given = {key: later.forecasts.at(rows, window) for key, (_, later) in members.items()}
            quantiles[rows, window] = fitted(history, given).quantiles
        return quantiles

    def score(self, name: str, quantiles: fb.Floats) -> tuple[float, float, float]:
        """SQL, MASE, and the share that the 80% band holds."""
        task, season = self.task(name)
        truth = fb.Truth(task.panel, task.origins, fb.Spec(task.horizon, (season,)))
        errors = (truth.actual[..., None] - quantiles[..., 1:-1]) / truth.scale[..., None]
        errors = errors[np.isfinite(errors).all(axis=-1)]
        loss = 2 * np.maximum(LEVELS * errors, (LEVELS - 1) * errors).mean()
        return loss, np.abs(errors[:, 4]).mean(), np.mean(errors[:, 0] * errors[:, -1] <= 0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("-t", "--tasks", default="*", help="a glob")
    parser.add_argument("-m", "--member", action="append")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--cache", type=Path, default=Path("build/choose_auto"))
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    experiment, rows, started = Experiment(args.shared, args.cache), {}, time.process_time()
    for name in fnmatch.filter(experiment.sources, args.tasks):
        made = {m: experiment.member(name, m)[1].forecasts.quantiles for m in args.member or ()}
        rows[name] = {member: experiment.score(name, one)[0] for member, one in made.items()}
        scores = experiment.score(name, experiment.combined(name, Auto(args.member)))
        rows[name] |= dict(zip(("auto", "its MASE", "its 80% band"), scores, strict=True))
    table = pd.DataFrame(rows).T
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    print(table.round(3).to_string(), f"\n{time.process_time() - started:.0f} CPU seconds")


if __name__ == "__main__":
    main()
