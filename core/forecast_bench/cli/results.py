"""What `run` and `leaderboard` do with their result."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forecast_bench.cli.options import flag
from forecast_bench.errors import InputError
from forecast_bench.report.output import TABLE_SUFFIXES, check_output

if TYPE_CHECKING:
    from forecast_bench.report.result import Result

PANEL = "Ranking and output"


@dataclass
class OutputFlags:
    output: Annotated[
        list[Path] | None,
        flag(PANEL, "--output -o", "FILE", ".csv, .json, .md or .html. Repeatable."),
    ] = None
    forecasts: Annotated[
        Path | None, flag(PANEL, "--forecasts", "FILE", "Every forecast, with its actual value.")
    ] = None
    series_scores: Annotated[
        Path | None, flag(PANEL, "--series-scores", "FILE", "The score of each series.")
    ] = None

    def check(self, inputs: Sequence[str] = ()) -> None:
        """Before the work, so that a mistyped name costs nothing."""
        from forecast_bench.report.result import RESULT_SUFFIXES

        results = list(dict.fromkeys(self.output or ()))
        tables = [path for path in (self.forecasts, self.series_scores) if path]
        taken = set()
        for paths, suffixes in ((results, RESULT_SUFFIXES), (tables, TABLE_SUFFIXES)):
            for path in paths:
                check_output(path, suffixes, inputs)
                if path.resolve() in taken:
                    raise InputError(f"Two outputs are both named {path}; rename one.")
                taken.add(path.resolve())

    def deliver(self, result: "Result") -> None:
        result.command = shlex.join(["forecast-bench", *sys.argv[1:]])
        for path in self.output or ():
            result.save(path)
        if self.forecasts:
            result.save_forecasts(self.forecasts)
        if self.series_scores:
            result.save_series_scores(self.series_scores)
        result.show()
        if not result.evaluation.succeeded:
            raise typer.Exit(1)
