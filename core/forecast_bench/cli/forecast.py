"""`forecast-bench forecast`"""

import sys
from typing import Annotated

import typer

from forecast_bench.cli.file_options import FileFlags
from forecast_bench.cli.options import ExecutionFlags, StepFlags, Uncertainty, flag, with_groups
from forecast_bench.cli.results import Output, check_outputs, deliver
from forecast_bench.errors import notices, printable
from forecast_bench.report.output import CHART_SUFFIXES, TABLE_SUFFIXES, check_rows, write_table

ROWS_SHOWN = 400
ROWS_SHOWN_WHEN_SAVED = 60


@with_groups
def command(
    *,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="CSV, Excel, Parquet or .tsf; - is standard input."),
    ],
    horizon: Annotated[
        int | None, flag(None, "--horizon", "STEPS", "How far ahead to forecast.")
    ] = None,
    model: Annotated[
        str, flag(None, "--model -m", "MODEL", "A name, or name(parameter=value).")
    ] = "auto",
    output: Annotated[
        list[str] | None,
        flag(None, "--output -o", "FILE", "A .csv, .tsv, .json, .parquet or .xlsx. Repeatable."),
    ] = None,
    plot: Annotated[
        str | None, flag(None, "--plot", "FILE", "Draw the forecast: .png, .svg or .html.")
    ] = None,
    uncertainty: Uncertainty = None,
    seed: Annotated[int, flag(None, "--seed", "N", "For models that use chance.")] = 0,
    steps: StepFlags,
    file: FileFlags,
    execution: ExecutionFlags,
) -> None:
    """Forecast what comes next in your own file."""
    from rich.console import Console

    from forecast_bench.api.forecast import Outlook, look_ahead
    from forecast_bench.evaluation.predict import ModelFailed
    from forecast_bench.execution.executors import Execution
    from forecast_bench.reading.read import source_paths
    from forecast_bench.report.forecast_table import forecast_table

    inputs, tables = source_paths(files), output or ()
    outputs = [
        Output(tables, TABLE_SUFFIXES, lambda outlook, path: write_table(outlook.table, path)),
        Output([plot], CHART_SUFFIXES, Outlook.plot),
    ]
    check_outputs(outputs, inputs)

    def check_size(rows: int) -> None:
        for path in tables:
            check_rows(path, rows)

    try:
        running = Execution(**vars(execution))
        outlook = look_ahead(
            inputs,
            file.options(),
            horizon,
            model,
            uncertainty,
            seed,
            running,
            steps.keywords(),
            steps.plain,
            check_size,
        )
    except ModelFailed as failure:
        for line in failure.log.splitlines()[-20:]:
            print(printable(line), file=sys.stderr)
        notices.error("%s", failure)
        raise typer.Exit(1) from None

    def show() -> None:
        steps = len(outlook.table) // len(outlook.reading.dataset.panel)
        most_rows = ROWS_SHOWN_WHEN_SAVED if output else ROWS_SHOWN
        console = Console(width=None if sys.stdout.isatty() else 200)
        console.print(forecast_table(outlook.table, steps, most_rows))

    deliver(outlook, outputs, show)
