"""`score`: forecasts that were made earlier or elsewhere, against what happened."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forecast_bench.analysis.returns import as_returns
from forecast_bench.analysis.seasons import seasons_text
from forecast_bench.api.run import several
from forecast_bench.dataset import Dataset, Windows
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.experiment import DEFAULT_BASELINE, Experiment, evaluate
from forecast_bench.evaluation.given.cells import GivenForecasts, free_label
from forecast_bench.evaluation.given.matching import Actuals, Timing, match
from forecast_bench.evaluation.given.placing import place
from forecast_bench.evaluation.given.rows import Piece, board_rows
from forecast_bench.evaluation.own_data import OwnData
from forecast_bench.evaluation.scoring import Scorer
from forecast_bench.evaluation.selection import Selection, on_returns
from forecast_bench.evaluation.task import About, Task, with_totals
from forecast_bench.evaluation.windows import check_windows
from forecast_bench.execution.executors import Execution
from forecast_bench.reading.forecasts.files import OPTIONS, forecast_rows, forecast_table
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.paths import expanded, labelled_path
from forecast_bench.reading.read import Source, read_data
from forecast_bench.reading.table import RawTable
from forecast_bench.report.progress import RunDisplay
from forecast_bench.report.provenance import python_call, with_command
from forecast_bench.report.result import Result
from forecast_bench.selector import Selector
from forecast_bench.store.folders import locked
from forecast_bench.store.store import Store
from forecast_bench.timeindex.ticks import tick_at
from forecast_bench.wording import counted


def score(
    forecasts: Any,
    actual: Source,
    *,
    origin: object = None,
    gap: int | None = None,
    step: int | None = None,
    horizon: int | None = None,
    models: Any = None,
    refit: int | None = None,
    metric: Any = None,
    baseline: Any = DEFAULT_BASELINE,
    with_: Mapping[str, Any] | None = None,
    plain: bool = False,
    seed: int | Sequence[int] | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    memory: float | None = None,
    scheduler: Any = None,
    device: str = "auto",
    store: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Result:
    """Score forecasts against `actual` values, beside the baselines made at the same origins.

    `forecasts` is a path or a frame, several, or a dict of them by name. `actual` holds the history
    too: it is read with the options of `ReadOptions`, or names registered datasets. Those options
    after `forecast_`, as in `forecast_sheet`, describe the forecasts. `models` join the board as in
    `run`. The other arguments are the flags of `forecast-bench score`.
    """
    call, given_here = python_call(score, locals()), dict(locals())
    execution = Execution(jobs, timeout, memory, scheduler, device)
    check_windows(Windows(horizon=horizon, step=step, refit=refit, gap=gap))
    selection = Selection()
    try:
        keywords, reading = selection.step_keywords(with_, reading)
        own: dict[str, Any] = {
            name: reading.pop(f"forecast_{name}", None) or None for name in OPTIONS
        }
        options = ReadOptions.from_keywords(reading, score)
        layout = replace(ReadOptions(**own), date_order=own["date_order"] or options.date_order)
        files = _files(forecasts, layout, origin)
        asked = selection.models(several(models)) if several(models) else []
        baselines = [name for name, record in selection.registry.models.items() if record.baseline]
        kept = Store(store) if store else Store.temporary()
        scorer = Scorer(selection.registry.metrics, kept, selection.metric(metric))
        tasks, given = [], []
        for actuals in _actuals(actual, options, selection):
            pieces = [p for file in files for p in file.pieces(actuals, layout, gap or 0, step)]
            task, rows = place(actuals, board_rows(pieces), horizon, refit)
            notices.info("%s", _summary(actuals, task, rows))
            tasks.append(with_command(task.with_steps(keywords, plain), "score", given_here))
            given += rows
        # A run's file has the baselines as that run made them.
        fitted = [config.label for config in asked]
        given = [
            replace(one, label=free_label(one.label, fitted + baselines * (one.seed is None)))
            for one in given
        ]
        reference = selection.baseline(baseline, [one.label for one in given])
    finally:
        selection.report_problems()
    seeds = dict.fromkeys([*(one.seed for one in given if one.seed is not None), *several(seed)])
    configs = [*selection.models(baselines), *asked]
    experiment = Experiment(selection, tasks, configs, reference, list(seeds) or [0], None, given)
    with locked(kept.folder), RunDisplay(progress if asked else False) as display:
        evaluation = evaluate(experiment, kept, scorer, execution, display, display.cell_ended)
    if tasks[0].about == About():
        evaluation.own_data = OwnData.of(tasks[0].name, actual, options, selection.typed)
    return Result(evaluation, call, metric=metric)


@dataclass(frozen=True, eq=False)
class _ForecastFile:
    table: RawTable
    path: str
    label: str | None
    origin: str | None

    def pieces(
        self, actuals: Actuals, options: ReadOptions, gap: int, step: int | None
    ) -> Iterator[Piece]:
        found = forecast_rows(self.table, actuals.names, options)
        if not found:
            raise self.table.fault("it holds actual values, and no forecasts.")
        if found[0].cutoffs and (self.origin or gap or step):
            notices.warning(
                "%s gives its own origins, so --origin, --gap and --step do not apply to it.",
                self.table.source,
            )
        first = (
            tick_at(actuals.dataset, self.origin, "--origin", after=True) if self.origin else None
        )
        for rows in found:
            matched = match(rows, actuals, Timing(first, gap, step))
            yield Piece(matched, self.path, self.label, len({one.name for one in found}) == 1)


def _files(forecasts: Any, options: ReadOptions, origin: object) -> list[_ForecastFile]:
    named = forecasts.items() if isinstance(forecasts, Mapping) else [(None, forecasts)]
    sources: list[tuple[str | None, Any]] = []
    for label, given in named:
        for one in given if isinstance(given, list | tuple) else [given]:
            if isinstance(one, str | os.PathLike):
                typed, path = labelled_path(os.fspath(one))
                sources += [(label or typed, file) for file in expanded([path])]
            else:
                sources.append((label, one))
    origins = [str(date) for date in several(origin)]
    if not sources:
        raise InputError("Give the forecasts to score.")
    if len(origins) not in (0, 1, len(sources)):
        raise InputError(
            f"There are {len(origins)} origins for {counted(len(sources), 'file')}; give --origin "
            "once for all, or once for each."
        )
    return [
        _ForecastFile(
            forecast_table(source, options),
            source if isinstance(source, str) else "",
            None if label is None else str(label),
            origins[at % len(origins)] if origins else None,
        )
        for at, (label, source) in enumerate(sources)
    ]


def _actuals(actual: Source, options: ReadOptions, selection: Selection) -> Iterator[Actuals]:
    names = list(actual) if isinstance(actual, list | tuple) else [actual]
    shelf = selection.registry.datasets
    if isinstance(actual, Dataset):
        yield Actuals("data", _as_asked(as_returns(actual) if options.returns else actual, options))
    elif names and all(
        isinstance(name, str) and name.partition("(")[0] in shelf and not Path(name).is_file()
        for name in names
    ):
        if options.needs_a_file:
            raise InputError("The options for reading a file need a file as --actual.")
        for selector in (
            Selector.parse(on_returns(n, options.returns)) for n in dict.fromkeys(names)
        ):
            dataset = _as_asked(selection.dataset(selector), options)
            yield Actuals(str(selector), dataset, about=About.of(shelf[selector.name]))
    else:
        reading = read_data(actual, options)
        notices.info("%s", reading.summary)
        about = About(quantity=reading.options.quantity)
        yield Actuals(reading.name, _as_asked(reading.dataset, options), reading, about=about)


def _as_asked(dataset: Dataset, options: ReadOptions) -> Dataset:
    """A hierarchy's totals are scored as further series."""
    if options.seasons:
        dataset = replace(dataset, seasons=options.seasons, seasons_inferred=False)
    return with_totals(dataset)[0]


def _summary(actuals: Actuals, task: Task, rows: Sequence[GivenForecasts]) -> str:
    assert task.scored is not None
    used = task.scored.any(axis=2)
    cutoffs = (task.panel.starts[:, None] + task.origins - 1)[used]
    steps = f"steps {task.gap + 1} to {task.horizon}" if task.horizon > task.gap + 1 else ""
    season = seasons_text(task.seasons[:1])
    return (
        f"Scoring {', '.join(dict.fromkeys(row.label for row in rows))} on "
        f"{counted(task.scored.sum(), 'point')} of {task.name}: "
        f"{len(task.panel):,} of {counted(len(actuals.dataset.panel), 'series')}, "
        f"{steps or f'step {task.horizon}'}, {counted(task.windows, 'origin')} "
        f"(last seen {actuals.span(cutoffs)}); the baselines get {season}."
    )
