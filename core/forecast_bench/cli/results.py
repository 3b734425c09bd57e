"""What `run` and `leaderboard` do with their result."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forecast_bench.cli.options import flag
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

    def check(self, inputs: Iterable[str] = ()) -> None:
        """Before the work, so that a mistyped name costs nothing."""
        for path in self.output or ():
            check_output(path, (*TABLE_SUFFIXES, ".md", ".html"), inputs)
        if self.forecasts:
            check_output(self.forecasts, TABLE_SUFFIXES, inputs)

    def deliver(self, result: "Result") -> None:
        for path in self.output or ():
            result.save(path)
        if self.forecasts:
            result.save_forecasts(self.forecasts)
        result.show()
        if not result.evaluation.succeeded:
            raise typer.Exit(1)
