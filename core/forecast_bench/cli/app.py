"""The commands of `forecast-bench`."""

from collections.abc import Callable
from typing import Annotated

import typer

from forecast_bench.cli import (
    describe,
    download,
    forecast,
    listing,
    plugins,
    run,
    score,
    store,
)

COMMANDS: dict[str, Callable[..., None]] = {
    "run": run.command,
    "forecast": forecast.command,
    "score": score.command,
    "leaderboard": run.leaderboard,
    "describe": describe.command,
    "list": listing.command,
    "download": download.command,
    "store": store.command,
    "new-plugin": plugins.new_plugin,
    "check": plugins.check,
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in COMMANDS.items():
    app.command(name)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"forecast-bench {version('forecast-bench')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the forecasting model that is really best for your data, and forecast with it."""
