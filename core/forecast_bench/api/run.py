"""`run` and `leaderboard`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from forecast_bench.analysis.returns import as_returns
from forecast_bench.analysis.seasons import seasons_text
from forecast_bench.dataset import Dataset, Windows
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.experiment import (
    BASELINES,
    DEFAULT_BASELINE,
    Experiment,
    evaluate,
    recall,
)
from forecast_bench.evaluation.given.cells import GivenForecasts, free_label
from forecast_bench.evaluation.given.columns import compared
from forecast_bench.evaluation.own_data import OwnData
from forecast_bench.evaluation.scoring import Scorer
from forecast_bench.evaluation.selection import EVERYTHING, Selection, on_returns
from forecast_bench.evaluation.task import About, Task
from forecast_bench.execution.executors import Execution
from forecast_bench.reading.options import ReadOptions, as_names
from forecast_bench.report.progress import RunDisplay
from forecast_bench.report.provenance import python_call, with_command
from forecast_bench.report.result import Result
from forecast_bench.store.folders import locked
from forecast_bench.store.store import Store
from forecast_bench.suites.definition import Suite
from forecast_bench.suites.loading import LoadedSuite, as_published
from forecast_bench.suites.scoring import SuiteScores


def run(
    models: Any = None,
    datasets: str | Sequence[str] | None = None,
    *,
    data: Any = None,
    suite: str | os.PathLike[str] | Suite | None = None,
    compare: str | Sequence[str] | None = None,
    horizon: int | None = None,
    windows: int | None = None,
    step: int | None = None,
    refit: int | None = None,
    gap: int | None = None,
    test_size: float | None = None,
    test_start: object = None,
    end: object = None,
    metric: Any = None,
    baseline: Any = DEFAULT_BASELINE,
    uncertainty: str | None = None,
    reconciler: str | None = None,
    with_: Mapping[str, Any] | None = None,
    plain: bool = False,
    seed: int | Sequence[int] = 0,
    jobs: int | None = None,
    timeout: float | None = None,
    memory: float | None = None,
    scheduler: Any = None,
    device: str = "auto",
    store: str | os.PathLike[str] | None = None,
    cache: bool = True,
    progress: bool | None = None,
    **reading: Any,
) -> Result:
    """Backtest models on registered datasets or on your own `data`, and rank them.

    `models` holds names, selectors such as "ridge(lags=6)", globs, classes or plain functions, or
    maps labels to them; all registered models by default. `data` is a frame, a path, several paths
    or a `Dataset`, read with the options of `ReadOptions`. `progress` shows only on a terminal
    unless it is set. A step's keyword, such as `holidays="US"`, holds for every model, and so do
    those in `with_`. `metric` is a name, "file.py:name", a `Metric` or a function of
    (actual, forecast). `suite` is a published protocol, of whose tasks `datasets` may choose some;
    it runs only its baselines unless `models` are named. The other arguments are the flags of
    `forecast-bench run`.
    """
    call, given_here = python_call(run, locals()), dict(locals())
    execution = Execution(jobs, timeout, memory, scheduler, device)
    pinned = [None if date is None else str(date) for date in (test_start, end)]
    asked = Windows(horizon, windows, step, test_size, pinned[0], pinned[1], refit, gap)
    selection = Selection()
    try:
        keywords, reading = selection.step_keywords(with_, reading)
        options = ReadOptions.from_keywords(reading, run)
        configs = selection.models(several(models)) if models or not suite else []
        if uncertainty:
            selection.estimator(uncertainty)
        kept = Store(store) if cache else Store.temporary()
        scorer = Scorer(selection.registry.metrics, kept, selection.metric(metric))
        columns = as_names(compare)
        loaded, given = None, list[GivenForecasts]()
        if suite:
            _check_unchanged(asked, data is not None or bool(columns) or options != ReadOptions())
            loaded = LoadedSuite.of(selection, suite, several(datasets), refit)
            loaded.check(selection, scorer, uncertainty)
            tasks, configs = loaded.tasks, loaded.models(selection, configs)
        else:
            tasks, given, options = _tasks(
                selection, several(datasets), data, options, asked, columns
            )
        taken = [*(config.label for config in configs), *BASELINES]
        given = [replace(one, label=free_label(one.label, taken)) for one in given]
        reference = selection.baseline(baseline, [one.label for one in given])
        if loaded and not isinstance(reference, str):
            configs.insert(0, reference := as_published(reference))
    finally:
        selection.report_problems()
    if options.returns and baseline == DEFAULT_BASELINE:
        notices.info("Any model beats repeating the last return; --baseline mean is a real test.")
    if reconciler:
        selection.check_reconciler(reconciler, any(task.hierarchy for task in tasks))
    tasks = [replace(task.with_steps(keywords, plain), reconciler=reconciler) for task in tasks]
    own = tasks[-1] if data is not None else None
    tasks = [with_command(task, "run", given_here, reads=task is own) for task in tasks]
    seeds = list(dict.fromkeys(several(seed))) or [0]
    experiment = Experiment(selection, tasks, configs, reference, seeds, uncertainty, given)
    with locked(kept.folder), RunDisplay(progress) as display:
        evaluation = evaluate(experiment, kept, scorer, execution, display, display.cell_ended)
        if data is not None:
            evaluation.own_data = OwnData.of(
                tasks[-1].name, data, options, selection.typed, uncertainty=uncertainty
            )
        plain_models = list(dict.fromkeys(config.label for config in configs if config.plain))
        scores = SuiteScores.of(loaded, evaluation, plain_models) if loaded else None
        return Result(evaluation, call, scores, metric)


def leaderboard(
    models: str | Sequence[str] | None = None,
    datasets: str | Sequence[str] | None = None,
    *,
    metric: Any = None,
    baseline: str = DEFAULT_BASELINE,
    seed: int | Sequence[int] | None = None,
    store: str | os.PathLike[str] | None = None,
) -> Result:
    """Rank stored forecasts again, with no fitting: each dataset's most recent task."""
    call = python_call(leaderboard, locals())
    kept = Store(store, create=False)
    selection = Selection()
    scorer = Scorer(selection.registry.metrics, kept, selection.metric(metric))
    named = (several(models), several(datasets), several(seed))
    return Result(recall(kept, scorer, *named, baseline), call, metric=metric)


def several(given: Any) -> list[Any]:
    if given is None:
        return []
    if isinstance(given, Mapping):
        return [{label: model} for label, model in given.items()]
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _check_unchanged(asked: Windows, has_data: bool) -> None:
    """Results under another protocol must never stand beside the published ones."""
    if has_data:
        raise InputError("A suite has its own data and seasons; leave out --data and its options.")
    for name, value in vars(asked).items():
        if value is not None and name != "refit":
            raise InputError(f"A suite has its own windows; leave out --{name.replace('_', '-')}.")


def _tasks(
    selection: Selection,
    datasets: list[str],
    data: Any,
    options: ReadOptions,
    asked: Windows,
    compare: Sequence[str],
) -> tuple[list[Task], list[GivenForecasts], ReadOptions]:
    if compare and options.hierarchy:
        raise InputError("--compare cannot be combined with --hierarchy; run each on its own.")
    if compare and (data is None or isinstance(data, Dataset)):
        raise InputError("--compare names a column of your own file or frame, so it needs --data.")
    if data is None and options.needs_a_file:
        raise InputError("The options for reading a file need --data.")
    registered = data is None or datasets
    named = [on_returns(one, options.returns) for one in datasets or [EVERYTHING]]
    tasks = selection.tasks(named, asked, options.seasons) if registered else []
    given: list[GivenForecasts] = []
    if data is not None:
        own, given, options = _own_task(data, options, asked, compare)
        tasks.append(own)
        if any(task.name == own.name for task in tasks[:-1]):
            raise InputError(f"Your data and a registered dataset are both named '{own.name}'.")
    return tasks, given, options


def _own_task(
    data: Any, options: ReadOptions, asked: Windows, compare: Sequence[str]
) -> tuple[Task, list[GivenForecasts], ReadOptions]:
    """With the options that read the same series when no column is compared."""
    if isinstance(data, Dataset):
        dataset = as_returns(data) if options.returns else data
        return Task.of("data", dataset, asked, options.seasons), [], options
    from forecast_bench.reading.read import read_data

    reading = read_data(data, options, compare=compare)
    if compare and not reading.compared:
        raise InputError(f"{reading.source} has no columns for --compare to name.")
    about = About(quantity=reading.options.quantity)
    task = Task.of(reading.name, reading.dataset, asked, options.seasons, about)
    horizon = task.horizon - task.gap
    spacing = "" if task.step == horizon else f", {task.step} steps apart"
    spacing += f", after a gap of {task.gap}" * bool(task.gap)
    placed = f"horizon {horizon}, {task.windows} window{'s' * (task.windows > 1)}{spacing}"
    notices.info("%s; %s.", reading.summary.rstrip("."), placed)
    if task.seasons != reading.dataset.seasons:
        notices.info(
            "The history before the first origin shows %s, and models get only that; "
            "--season overrides it.",
            seasons_text(task.seasons),
        )
    if not compare:
        return task, [], options
    options = replace(options, target=reading.options.target)
    return *compared(task, reading.dataset.panel, reading.compared), options
