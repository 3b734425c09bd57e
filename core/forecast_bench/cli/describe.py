"""`forecast-bench describe`"""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from forecast_bench.cli.file_options import FileFlags
from forecast_bench.cli.options import flag, with_groups
from forecast_bench.cli.results import deliver
from forecast_bench.reading.paths import expanded
from forecast_bench.report.output import CHART_SUFFIXES, Output, check_outputs

WIDEST = 100


@with_groups
def command(
    data: Annotated[
        list[str],
        typer.Argument(metavar="DATASET|FILE...", help="A dataset, files, or - for piped text."),
    ],
    file: FileFlags,
    plot: Annotated[
        Path | None, flag(None, "--plot", "FILE", "Draw it, as .png, .svg or .html.")
    ] = None,
) -> None:
    """Show statistics, seasons, and whether the data can be forecast at all."""
    from forecast_bench.api.describe import Description, examine
    from forecast_bench.report.description import as_text

    outputs = [Output([plot], CHART_SUFFIXES, Description.plot)]
    check_outputs(outputs, expanded(data))
    found = examine(data[0] if len(data) == 1 else data, file.options())
    width = min(max(shutil.get_terminal_size().columns, 60), WIDEST)
    deliver(found, outputs, lambda: print(as_text(found.title, found.figures, width)))
