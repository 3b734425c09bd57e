"""`forecast-bench forecast`"""

import sys
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import typer

from forecast_bench.cli.file_options import FileFlags
from forecast_bench.cli.options import (
    ExecutionFlags,
    Gap,
    Reconciler,
    StepFlags,
    Uncertainty,
    flag,
    with_groups,
)
from forecast_bench.cli.results import deliver
from forecast_bench.errors import ModelFailed, notices, printable

ROWS_SHOWN = 400
ROWS_SHOWN_WHEN_SAVED = 60
_output = partial(flag, "Output")


@dataclass
class ForecastOutputFlags:
    output: Annotated[
        list[str] | None,
        _output("--output -o", "FILE", ".csv, .tsv, .json, .parquet, .xlsx or .html. Repeatable."),
    ] = None
    quantiles: Annotated[
        str | None, _output("--quantiles", "LEVELS", "Those to write, such as 0.05,0.98.")
    ] = None
    plot: Annotated[
        str | None, _output("--plot", "FILE", "Draw the forecast: .png, .svg, .pdf or .html.")
    ] = None
    series: Annotated[
        list[str] | None, _output("--series", "NAME", "Those to draw. Repeatable; globs allowed.")
    ] = None
    explain: Annotated[
        str | None, _output("--explain", "FILE", "Each forecast in parts that sum to it.")
    ] = None
    anomalies: Annotated[
        str | None, _output("--anomalies", "FILE", "Each unusual value in the history.")
    ] = None
    totals: Annotated[
        str | None, _output("--totals", "FILE", "Running sums, with their quantiles.")
    ] = None
    paths: Annotated[int | None, _output("--paths", "N", "How many sample paths to draw.")] = None
    paths_output: Annotated[
        str | None, _output("--paths-output", "FILE", "Where to write them.")
    ] = None
    save: Annotated[str | None, _output("--save", "FILE", "Keep the fitted model.")] = None


@with_groups
def command(
    *,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE...", help="CSV, Excel, Parquet or .tsf; - is standard input."),
    ] = None,
    horizon: Annotated[
        int | None, flag(None, "--horizon", "STEPS", "How far ahead to forecast.")
    ] = None,
    gap: Gap = None,
    model: Annotated[
        str | None, flag(None, "--model -m", "MODEL", "A name, or name(parameter=value); auto.")
    ] = None,
    load: Annotated[
        str | None, flag(None, "--load", "FILE", "Forecast with a saved model, with no fitting.")
    ] = None,
    uncertainty: Uncertainty = None,
    reconciler: Reconciler = None,
    seed: Annotated[int, flag(None, "--seed", "N", "For models that use chance.")] = 0,
    wanted: ForecastOutputFlags,
    steps: StepFlags,
    file: FileFlags,
    execution: ExecutionFlags,
) -> None:
    """Forecast what comes next in your own file."""
    from forecast_bench.execution.pool import start_early
    from forecast_bench.registry import Registry

    registry = Registry()
    if not (execution.scheduler or load):
        start_early(registry, model or "auto")

    from rich.console import Console

    from forecast_bench.api.fit import Request
    from forecast_bench.api.forecast import Files, look_ahead
    from forecast_bench.distribution import checked_levels
    from forecast_bench.evaluation.selection import Selection
    from forecast_bench.execution.executors import Execution
    from forecast_bench.reading.read import source_paths
    from forecast_bench.report.forecast_table import forecast_table

    inputs, tables = source_paths(files) if files else None, wanted.output or ()
    levels, selection = checked_levels(wanted.quantiles), Selection(registry)
    flags: dict[str, Any] = vars(wanted) | {
        "output": tables,
        "series": wanted.series or (),
        "levels": levels,
    }
    del flags["quantiles"]
    written = Files(**flags)
    written.check([*(inputs or ()), *filter(None, [load])])
    keywords, _ = selection.step_keywords(steps.keywords(), {})
    try:
        answer = look_ahead(
            inputs,
            file.options(),
            Request(model, horizon, gap, uncertainty, seed, keywords, steps.plain, reconciler),
            selection,
            Execution(**vars(execution)),
            load,
            written,
        )
    except ModelFailed as failure:
        for line in failure.log.splitlines()[-20:]:
            print(printable(line), file=sys.stderr)
        notices.error("%s", failure)
        raise typer.Exit(1) from None

    def show() -> None:
        most_rows = ROWS_SHOWN_WHEN_SAVED if tables else ROWS_SHOWN
        console = Console(width=None if sys.stdout.isatty() else 200)
        table, ahead = answer.outlook.table(levels), answer.outlook.settings.horizon
        console.print(forecast_table(table, ahead, most_rows))

    deliver(answer, written.outputs, show)
