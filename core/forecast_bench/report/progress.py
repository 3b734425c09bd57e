"""Progress on standard error while models are fitted. A run that fits nothing shows none."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from rich.console import Console
from rich.text import Text

from forecast_bench.errors import notices, printable
from forecast_bench.evaluation.engine import Watcher
from forecast_bench.evaluation.experiment import Evaluation
from forecast_bench.evaluation.jobs import Job
from forecast_bench.evaluation.ranking.grid import Grid
from forecast_bench.report.board.phrases import duration, percent
from forecast_bench.store.cell import Cell

if TYPE_CHECKING:
    from rich.live import Live
    from rich.progress import Progress

FIRST_LINE_SECONDS = 30.0  # off a terminal; each later line comes after twice as long
LONGEST_SILENCE = 600.0


class RunDisplay(Watcher):
    """Live rows and a bar on a terminal.

    Elsewhere a long run gives a line now and then, and `progress` asks for one as each model
    finishes.
    """

    def __init__(self, progress: bool | None = None) -> None:
        self._console = Console(stderr=True, force_jupyter=False)
        # Rich takes FORCE_COLOR, which every notebook sets, for a terminal.
        is_terminal = self._console.is_interactive and self._console.file.isatty()
        self._is_live = is_terminal and progress is not False
        self._is_plain = bool(progress) and not self._is_live
        self._is_sparse = progress is not False and not self._is_live
        self._began, self._next_line = time.monotonic(), FIRST_LINE_SECONDS
        self._live: Live | None = None
        self._waiting: Counter[str] = Counter()  # jobs, by model
        self._jobs = 0
        self._ended: Counter[str] = Counter()  # cells, by model
        self._unshown: list[str] = []
        self._rows: list[tuple[float, str]] = []  # each after its place in the order

    def __enter__(self) -> RunDisplay:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def jobs_added(self, jobs: Sequence[Job]) -> None:
        self._jobs += len(jobs)
        self._waiting.update(job.config.label for job in jobs)
        if jobs:
            self._draw()

    def job_ended(self, job: Job) -> None:
        self._waiting[job.config.label] -= 1
        self._draw()
        self.still_running()

    def still_running(self) -> None:
        elapsed, waiting = time.monotonic() - self._began, +self._waiting
        if self._is_sparse and waiting and elapsed >= self._next_line:
            self._next_line = elapsed + min(elapsed, LONGEST_SILENCE)
            done = f"{self._jobs - waiting.total():,} of {self._jobs:,} jobs done"
            notices.info("%s after %s; fitting %s.", done, duration(elapsed), next(iter(waiting)))

    def cell_ended(self, evaluation: Evaluation, cell: Cell) -> None:
        every = len(evaluation.tasks) * len(evaluation.seeds)
        self._ended[cell.model] += 1
        if self._ended[cell.model] == every and cell.model in evaluation.models:
            self._unshown.append(cell.model)
        wanted = self._jobs and (self._is_live or self._is_plain)
        if not (wanted and self._ended[evaluation.baseline] == every):
            return
        while self._unshown:
            self._rows.append(_row(evaluation, self._unshown.pop(0)))
            if self._is_plain:
                count = f"[{len(self._rows)}/{len(evaluation.models)}]"
                self._console.out(count, self._rows[-1][1], highlight=False)
            self._draw()

    @cached_property
    def _bar(self) -> Progress:
        from rich import progress

        bar = progress.Progress(
            progress.BarColumn(24),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=self._console,
        )
        bar.add_task("")
        return bar

    def _draw(self) -> None:
        if not self._is_live:
            return
        from rich.console import Group
        from rich.live import Live

        waiting = +self._waiting
        fitting = printable(f"fitting {next(iter(waiting))}") if waiting else ""
        done = self._jobs - waiting.total()
        self._bar.update(
            self._bar.task_ids[0], total=self._jobs, completed=done, description=fitting
        )
        best = sorted(self._rows, key=lambda row: row[0])[: max(self._console.height - 4, 1)]
        rows = [Text(text, no_wrap=True, overflow="ellipsis") for _, text in best]
        view = Group(*[Text("So far", "bold")] * bool(rows), *rows, self._bar)
        if self._live is None:
            self._live = Live(view, console=self._console, transient=True, redirect_stdout=False)
            self._live.start(refresh=True)
        self._live.update(view)


def _row(evaluation: Evaluation, model: str) -> tuple[float, str]:
    grid = Grid(replace(evaluation, models=[evaluation.baseline, model]))
    width = min(max(map(len, evaluation.models)), 32)
    ran = grid.has_forecasts[:, 1]
    skill, spent = percent(grid.skill[1], 1), duration(grid.seconds[ran, 1].sum())
    text = f"{model:{width}}  " + (f"skill {skill:>7}  {spent:>6}" if ran.any() else "no result")
    if ran.any() and not ran.all():
        text += f"  no result on {np.count_nonzero(~ran)} of {len(ran)} datasets"
    return np.nan_to_num(-grid.skill[1]), printable(text)
