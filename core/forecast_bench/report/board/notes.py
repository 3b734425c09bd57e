"""All that a reader should know before trusting the figures: failures first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.grid import Grid
from forecast_bench.evaluation.scoring import DEFAULT_METRIC, Scores
from forecast_bench.report.board.bands import narrow_bands
from forecast_bench.report.board.phrases import listing, percent
from forecast_bench.store.cell import Cell
from forecast_bench.wording import counted

OUTCOMES = {"failed": "failed", "timeout": "timed out", "skipped": "was skipped"}
DECISIVE_SHARE = 0.5
MEAN_WORSE_BY = 0.05  # than the median, beyond what chance gives on so many forecasts
MEANS_OUTSIDE = 0.1  # the share outside their own 80% band that is worth a note


def notes(board: Board, with_logs: bool = False) -> list[str]:
    """A file may be sent on, so it names no log: their paths mean something only here."""
    grid, evaluation = board.grid, board.evaluation
    cells = evaluation.listed()
    found = [f"{name} failed to load, and is left out." for name in evaluation.broken_datasets]
    found += _failures(grid, cells, with_logs and evaluation.store.is_lasting)
    for model in grid.models:
        if absent := [name for name in grid.datasets if not grid.cells(name, model)]:
            found.append(f"{model} was not run on {listing(absent)}.")
    found += _by_model((c, f"on {{}}: {note}.") for c in cells for note in c.notes)
    found += _fallbacks(cells)
    seen = "may have been trained on {}, which would flatter it."
    found += _by_model((cell, seen) for cell in cells if cell.may_have_seen)
    found += narrow_bands(grid)
    for name in grid.datasets:
        found += on_dataset(board, name)
    return found


def on_dataset(board: Board, name: str) -> Iterator[str]:
    grid, task = board.grid, board.evaluation.tasks[name]
    row, baseline = grid.datasets.index(name), board.evaluation.baseline
    metric = grid.metrics[row]
    yield from _on_steps(grid, name)
    if task.panel.mostly_zero and not (
        task.hierarchy or task.metric or board.evaluation.scorer.asked
    ):
        yield (
            f"{name} is mostly zeros, so it is ranked by {metric}: on {DEFAULT_METRIC}, "
            "forecasting zero would win."
        )
    ran = [m for m in grid.models if any(cell.status == "ok" for cell in grid.cells(name, m))]
    undefined = [model for model in ran if not grid.scored(name, model)]
    if undefined and undefined == ran:
        yield f"{metric} is undefined on {name}, which is left out; choose another --metric."
    elif not grid.rated[row]:
        yield (
            f"{baseline} has no score on {name}, which is left out of the skill; choose another "
            "--baseline."
        )
    elif undefined:
        yield f"{metric} is undefined for {listing(undefined)} on {name}."
    elif grid.errors[row, grid.baseline] == 0:
        yield f"{baseline} makes no error on {name}, so any error counts as 100 times worse."
    if best := board.findings[name].best:
        yield from _on_series(grid, name, best)
        yield from _on_bounds(grid, name)
    for model in grid.models:
        for scores in grid.scored(name, model)[:1]:
            yield from _on_means(f"The forecast column (the mean) of {model} on {name}", scores)


def _on_steps(grid: Grid, name: str) -> Iterator[str]:
    """What most models were given, and then how it differed for others."""
    if grid.evaluation.tasks[name].plain:
        yield f"{name} was run with --plain: models got only the steps that were named."
    models: dict[str, list[str]] = {}
    for model in grid.models:
        for cell in grid.cells(name, model)[:1]:
            models.setdefault(cell.steps, []).append(model)
    models.pop("", None)
    for place, steps in enumerate(sorted(models, key=lambda steps: -len(models[steps]))):
        yield f"Steps on {name}{f' for {listing(models[steps])}' if place else ''}: {steps}."


def _on_series(grid: Grid, name: str, best: str) -> Iterator[str]:
    scores = next(filter(None, map(grid.bounded, grid.cells(name, best))))
    ids = grid.evaluation.tasks[name].panel.ids
    if scores.left_out:
        left_out = counted(scores.left_out, "series")
        yield f"Left out {left_out} of {name}, on which {scores.metric} is undefined."
    losses, scored = scores.by_series[0], int(np.count_nonzero(scores.by_series[1]))
    # Of two or three series, one is bound to be large.
    decisive = max(DECISIVE_SHARE, 1.8 / max(scored, 1))
    if 0 < (total := losses.sum()) < np.inf and (share := losses.max() / total) > decisive:
        yield (
            f"One series decides the {scores.metric} of {name}: {ids[losses.argmax()]} is "
            f"{percent(share)} of the error of {best}."
        )


def _on_bounds(grid: Grid, name: str) -> Iterator[str]:
    ids, baseline = grid.evaluation.tasks[name].panel.ids, grid.evaluation.baseline
    metric = grid.metrics[grid.datasets.index(name)]
    weights = {
        model: np.min([grid.weights(c) for c in grid.cells(name, model) if grid.scores(c)], axis=0)
        for model in grid.models
        if grid.scored(name, model)
    }
    shared = weights.get(baseline, np.ones(len(ids)))
    if extreme := ids[shared < 1].tolist():
        yield (
            f"The {metric} of {listing(extreme)} in {name} is extreme even for {baseline}, as when "
            "a history barely varies. Ratios, skill, ranks and tests weigh "
            f"{'each' if len(extreme) > 1 else 'it'} as one ordinary series; the {metric} shown "
            "is not adjusted."
        )
    models: dict[tuple[str, ...], list[str]] = {}
    for model, own in weights.items():
        if series := tuple(ids[own < shared].tolist()):
            models.setdefault(series, []).append(model)
    for series, names in models.items():
        yield (
            f"{listing(names)} missed {listing(series)} in {name} by far more than other series. "
            f"Ratios, skill, ranks and tests cap that error; the {metric} shown has all of it."
        )


def _on_means(subject: str, scores: Scores) -> Iterator[str]:
    faults = []
    if scores.checked and scores.mean_over_median > 1 + MEAN_WORSE_BY + scores.checked**-0.5:
        times = scores.mean_over_median
        size = f"{times:.1f} times the rmsse of" if times < 100 else "far more error than"
        faults.append(f"has {size} its own median")
    if scores.mean_outside > MEANS_OUTSIDE:
        faults.append(f"lies outside its own 80% band {percent(scores.mean_outside)} of the time")
    if faults:
        yield f"{subject} {', and '.join(faults)}. Prefer its q0.5."


def _failures(grid: Grid, cells: list[Cell], with_logs: bool) -> Iterator[str]:
    alike: dict[tuple[str, str, str], list[Cell]] = {}
    for cell in cells:
        if cell.status != "ok":
            alike.setdefault((cell.model, cell.status, cell.cause), []).append(cell)
    for (model, status, cause), group in alike.items():
        where = listing(list(dict.fromkeys(cell.dataset for cell in group)))
        log = next((grid.evaluation.store.path("logs", c.log) for c in group if c.log), None)
        kept = f" Its log: {log}" if log and with_logs else ""
        yield f"{model} {OUTCOMES[status]} on {where}: {cause.rstrip('.')}.{kept}"


def _fallbacks(cells: list[Cell]) -> Iterator[str]:
    counts: dict[str, dict[str, int]] = {}
    for cell in cells:
        if cell.fallbacks:
            own = counts.setdefault(cell.model, {})
            own[cell.dataset] = max(cell.fallbacks, own.get(cell.dataset, 0))
    for model, own in counts.items():
        places = [f"{counted(count, 'series')} of {name}" for name, count in own.items()]
        yield f"{model} fell back to seasonal naive on {listing(places)}."


def _by_model(remarks: Iterable[tuple[Cell, str]]) -> Iterator[str]:
    """One sentence for each model and remark, with its datasets in place of the first {}."""
    datasets: dict[tuple[str, str], dict[str, None]] = {}
    for cell, remark in remarks:
        datasets.setdefault((cell.model, remark), {})[cell.dataset] = None
    for (model, remark), names in datasets.items():
        yield f"{model} {remark.replace('{}', listing(list(names)), 1)}"
