"""`forecast-bench score`"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from forecast_bench.cli.file_options import FileFlags
from forecast_bench.cli.options import (
    ExecutionFlags,
    Models,
    RankingFlags,
    StepFlags,
    flag,
    with_groups,
)
from forecast_bench.cli.results import OutputFlags
from forecast_bench.reading.paths import expanded, labelled_path

_when = partial(flag, "When the forecasts were made (unless a column says so)")
_flag = partial(flag, "Reading the forecasts (each is inferred when left out)")


@dataclass
class OriginFlags:
    origin: Annotated[
        list[str] | None,
        _when("--origin", "DATE", "The last time that was seen. Once, or once for each file."),
    ] = None
    gap: Annotated[
        int | None, _when("--gap", "STEPS", "Between the origin and the first forecast.")
    ] = None
    step: Annotated[
        int | None, _when("--step", "STEPS", "Between origins, if a file holds one after another.")
    ] = None


@dataclass
class ForecastFileFlags:
    forecast_target: Annotated[
        list[str] | None, _flag("--forecast-target", "COLUMN", "A column of forecasts. Repeatable.")
    ] = None
    forecast_time: Annotated[
        list[str] | None, _flag("--forecast-time", "COLUMN", "The time that is forecast.")
    ] = None
    forecast_id: Annotated[
        list[str] | None, _flag("--forecast-id", "COLUMN", "What names the series. Repeatable.")
    ] = None
    forecast_layout: Annotated[str | None, _flag("--forecast-layout", "LAYOUT", "As --layout.")] = (
        None
    )
    forecast_date_order: Annotated[
        str | None, _flag("--forecast-date-order", "ORDER", "As --date-order.")
    ] = None
    forecast_decimal: Annotated[str | None, _flag("--forecast-decimal", ".|,", "As --decimal.")] = (
        None
    )
    forecast_sheet: Annotated[str | None, _flag("--forecast-sheet", "NAME", "As --sheet.")] = None
    forecast_separator: Annotated[
        str | None, _flag("--forecast-separator", "MARK", "As --separator.")
    ] = None
    forecast_encoding: Annotated[
        str | None, _flag("--forecast-encoding", "NAME", "As --encoding.")
    ] = None


@with_groups
def command(
    *,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FORECASTS...", help="Files of forecasts. NAME=FILE names a row."),
    ],
    actual: Annotated[
        list[str],
        flag(
            None,
            "--actual",
            "DATA",
            "The history and what happened: a file or a dataset. Repeatable.",
        ),
    ],
    horizon: Annotated[
        int | None, flag(None, "--horizon", "STEPS", "Score only so many steps of each forecast.")
    ] = None,
    model: Models = None,
    refit: Annotated[
        int | None, flag(None, "--refit", "N", "Fit models again every N origins.")
    ] = None,
    store: Annotated[
        Path | None, flag(None, "--store", "DIR", "Keep the results there, for `leaderboard`.")
    ] = None,
    when: OriginFlags,
    ranking: RankingFlags,
    outputs: OutputFlags,
    layout: ForecastFileFlags,
    file: FileFlags,
    steps: StepFlags,
    execution: ExecutionFlags,
) -> None:
    """Score forecasts that were made earlier or elsewhere."""
    outputs.check(expanded([*actual, *(labelled_path(one)[1] for one in files)]))
    from forecast_bench.api.score import score

    result = score(
        files,
        actual,
        horizon=horizon,
        models=model,
        refit=refit,
        with_=steps.keywords(),
        plain=steps.plain,
        store=store,
        progress=True,
        **vars(when) | vars(ranking) | vars(execution) | vars(file.options()),
        **vars(layout),
    )
    outputs.deliver(result)
