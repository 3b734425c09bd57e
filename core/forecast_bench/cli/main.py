"""The `forecast-bench` command."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from forecast_bench.errors import InputError, notices

BAD_INPUT = 2
MODULES = {
    "run": "run",
    "forecast": "forecast",
    "leaderboard": "leaderboard",
    "describe": "describe",
    "list": "listing",
    "download": "download",
    "store": "store",
    "new-plugin": "new_plugin",
    "check": "check",
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, module in MODULES.items():
    if find_spec(f"{__package__}.{module}"):
        app.command(name)(import_module(f"{__package__}.{module}").command)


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


def main() -> None:
    try:
        app()
    except InputError as error:
        notices.error("%s", error)
        sys.exit(BAD_INPUT)
