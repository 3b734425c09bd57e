"""For the user's own data: which model to use, how far off it is, and what to run next."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from forecast_bench.evaluation.own_data import OwnData
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.findings import Findings
from forecast_bench.evaluation.task import Task
from forecast_bench.report.bias import ErrorSums, figures
from forecast_bench.report.board.bands import on_bands
from forecast_bench.report.board.phrases import duration, listing, percent, quantity
from forecast_bench.selector import parse_keyword
from forecast_bench.store.cell import Cell
from forecast_bench.wording import counted

LARGE_LEAD = 0.05  # a smaller one is seldom worth a more complex model, unless it is confirmed
TELLING_SHARE = 0.75  # a larger error says that the values lie around zero, and little else
SLOW_SECONDS, TIMES_QUICKER = 10, 5  # when a quicker model that is nearly as good is worth naming


class Command(str):
    """A line to copy, which must not be wrapped or escaped as prose is."""

    __slots__ = ()


def recommended(findings: Findings) -> str | None:
    simplest = findings.simplest_baseline
    if simplest and findings.lead_over(simplest) <= LARGE_LEAD:
        return simplest
    return findings.best


def advice(board: Board, own: OwnData, model: str, with_paths: bool) -> Iterator[str]:
    grid, dataset = board.grid, own.dataset
    cell = next(cell for cell in grid.cells(dataset, model) if cell.status == "ok")
    where = f" for {dataset}" * (len(grid.datasets) > 1)
    yield " ".join(
        [
            f"{'Keep' if cell.given else 'Use'} {model}{where}: "
            f"{_reason(board.findings[dataset], model)}.",
            *_typical_error(board, cell),
            *_quicker(board, cell),
        ]
    )
    yield from on_bands(grid, model, dataset)
    if cell.given:
        return
    task = board.evaluation.tasks[dataset]
    text = f"To forecast {counted(task.horizon - task.gap, 'step')} ahead"
    if task.panel.known:
        text += f", add rows with the future values of {listing(task.panel.known.names)}, and run"
    yield text + ", with your file and the options for reading it" * (own.paths is None) + ":"
    yield _command(own, task, model, with_paths)


def _reason(findings: Findings, model: str) -> str:
    rival = findings.best_baseline or findings.baseline
    if model == findings.simplest_baseline:
        return "it is simple, and no model was clearly better"
    if model in findings.beating(rival):
        return f"it has the least error, and its lead over {rival} is more than chance"
    return "it has the least error so far, though that may be luck"


def _typical_error(board: Board, cell: Cell) -> Iterator[str]:
    """Series differ in size and even in unit, so only one of them is told in its own."""
    task = board.evaluation.tasks[cell.dataset]
    found = figures(sums := ErrorSums.of(board.evaluation, cell).by_series)
    largest = int(np.lexsort(sums[:2])[-1])
    error, share = found["mae"][largest], found["wape"][largest]
    if not np.isfinite(error):
        return
    text = f"off by {quantity(float(f'{error:.3g}'))} on average"
    text += f", or {_share(share)} of the actual values" * bool(share < TELLING_SHARE)
    if len(task.panel) == 1:
        yield f"Its forecasts were {text}."
        return
    yield f"On {task.panel.ids[largest]}, the largest series, it was {text}."
    if share < TELLING_SHARE and (typical := float(np.nanmedian(found["wape"]))) < TELLING_SHARE:
        yield f"On a typical series it was off by {_share(typical)}."


def _share(share: float) -> str:
    return percent(share, 0 if share >= 0.1 else 1 if share >= 0.001 else 3)


def _quicker(board: Board, cell: Cell) -> Iterator[str]:
    findings = board.findings[cell.dataset]
    for other in findings.listed if cell.seconds > SLOW_SECONDS else ():
        own, lead = board.grid.cells(cell.dataset, other)[0], findings.lead_over(other)
        is_quick = own.status == "ok" and own.seconds * TIMES_QUICKER < cell.seconds
        if is_quick and lead <= LARGE_LEAD and not own.given:
            yield (
                f"If time matters, {other} took {duration(own.seconds)} in place of "
                f"{duration(cell.seconds)}, with {percent(lead / (1 - lead), 1)} more error."
            )
            return


def _command(own: OwnData, task: Task, model: str, with_paths: bool) -> Command:
    """For the shell, unless the data or the model is an object of Python's."""

    def shown(path: str) -> str:
        return Path(path).name if Path(path).is_absolute() and not with_paths else path

    paths = ["FILE"] if own.paths is None else [*map(shown, own.paths)]
    typed = shown(own.typed.get(model, model))
    keywords = {
        "horizon": task.horizon - task.gap,
        "gap": task.gap,
        **own.keywords,
        "plain": task.plain,
        "reconciler": task.reconciler,
    }
    keywords = {key: value for key, value in keywords.items() if value}
    if not (paths and typed):
        data = repr(paths if paths[1:] else paths[0]) if paths else "data"
        settings = [f"{key}={value!r}" for key, value in {**keywords, **task.steps}.items()]
        named = f"model={repr(typed) if typed else model}"
        return Command(f"fb.forecast({', '.join([data, named, *settings])})")
    words = ["forecast-bench", "forecast", *paths, "-m", typed]
    for key, value in keywords.items():
        for one in value if isinstance(value, list | tuple) else [value]:
            words += [f"--{key.replace('_', '-')}", *[str(one)] * (one is not True)]
    for key, value in task.steps.items():
        text = f"{key}={value}"
        words += ["--with", text if parse_keyword(text)[1] == value else f"{key}={value!r}"]
    return Command(shlex.join(words))
