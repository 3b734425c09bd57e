"""A command's outputs: all are checked before the work, and one that fails costs no other."""

import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forecast_bench.cli.main import BAD_INPUT
from forecast_bench.cli.options import flag
from forecast_bench.errors import InputError, notices
from forecast_bench.reading.paths import AnyPath
from forecast_bench.report.output import CHART_SUFFIXES, TABLE_SUFFIXES, Output, check_outputs

if TYPE_CHECKING:
    from forecast_bench.report.result import Result

PANEL = "Ranking and output"


def deliver(result: object, outputs: Iterable[Output], show: Callable[[], object]) -> None:
    """Write each file and show the result. Then tell of any that failed, and exit."""
    writers: list[tuple[AnyPath, Callable[[], object]]] = [
        (path, partial(output.write, result, path)) for output in outputs for path in output.wanted
    ]
    failures = []
    for name, write in [*writers, ("the output", show)]:
        try:
            write()
        except InputError as error:
            failures.append(str(error))
        except Exception as error:
            from forecast_bench.pipeline.failure import Failure

            failures.append(f"Cannot write {name}: {Failure.of(error).cause.rstrip('.')}.")
    for failure in failures:
        notices.error("%s", failure)
    if failures:
        raise typer.Exit(BAD_INPUT)


@dataclass
class OutputFlags:
    """Those of `run`, `score` and `leaderboard`."""

    output: Annotated[
        list[Path] | None,
        flag(PANEL, "--output -o", "FILE", ".csv, .json, .md, .tex or .html. Repeatable."),
    ] = None
    forecasts: Annotated[
        Path | None, flag(PANEL, "--forecasts", "FILE", "Every forecast, with its actual value.")
    ] = None
    series_scores: Annotated[
        Path | None, flag(PANEL, "--series-scores", "FILE", "The score of each series.")
    ] = None
    step_scores: Annotated[
        Path | None, flag(PANEL, "--step-scores", "FILE", "The score at each step ahead.")
    ] = None
    critical_difference: Annotated[
        Path | None,
        flag(PANEL, "--critical-difference", "FILE", "A chart of mean ranks: .pdf, .svg or .png."),
    ] = None

    @property
    def outputs(self) -> list[Output]:
        from forecast_bench.report.result import RESULT_SUFFIXES, Result

        return [
            Output(self.output or (), RESULT_SUFFIXES, Result.save),
            Output([self.forecasts], TABLE_SUFFIXES, Result.save_forecasts),
            Output([self.series_scores], TABLE_SUFFIXES, Result.save_series_scores),
            Output([self.step_scores], TABLE_SUFFIXES, Result.save_step_scores),
            Output([self.critical_difference], CHART_SUFFIXES, Result.save_critical_difference),
        ]

    def check(self, inputs: Sequence[str] = (), *more: Output) -> None:
        check_outputs([*self.outputs, *more], inputs)

    def deliver(self, result: "Result", *more: Output) -> None:
        result.command = shlex.join(["forecast-bench", *sys.argv[1:]])
        deliver(result, [*self.outputs, *more], result.show)
        if not result.evaluation.succeeded:
            raise typer.Exit(1)
