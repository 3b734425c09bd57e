"""Progress on standard error while a run goes on."""

from __future__ import annotations

from collections.abc import Sequence

from rich.console import Console
from rich.progress import Progress

from forecast_bench.harness.cell import Cell
from forecast_bench.harness.engine import Watcher
from forecast_bench.harness.evaluation import Evaluation
from forecast_bench.harness.jobs import Job


class RunDisplay(Watcher):
    def __init__(self) -> None:
        self._progress = Progress(console=Console(stderr=True), transient=True)
        self._bar = self._progress.add_task("Fitting", total=0)
        self._jobs = 0

    def __enter__(self) -> RunDisplay:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    def jobs_added(self, jobs: Sequence[Job]) -> None:
        self._jobs += len(jobs)
        self._progress.update(self._bar, total=self._jobs)

    def job_ended(self, job: Job) -> None:
        self._progress.advance(self._bar)

    def cell_ended(self, evaluation: Evaluation, cell: Cell) -> None:
        self._progress.update(self._bar, description=f"{len(evaluation.cells)} cells")
