"""`forecast-bench check` and `forecast-bench new-plugin`"""

from typing import Annotated

import typer

from forecast_bench.cli.options import flag
from forecast_bench.errors import printable


def check(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL|STEP",
            help="A name, name(parameter=value) or file.py:Name; for a step, name or name=value.",
        ),
    ],
    timeout: Annotated[float, flag(None, "--timeout", "SECONDS", "The limit for one check.")] = 600,
) -> None:
    """Check that a model or a step keeps to the plugin contract."""
    from forecast_bench.testing.conformance import findings

    statuses = []
    for finding in findings(model, timeout):
        print(finding, flush=True)
        statuses.append(finding.status)
    counts = [f"{statuses.count(one)} {one}" for one in ("failed", "passed", "skipped")]
    print(printable(f"{model}: {', '.join(counts)}."))
    if "failed" in statuses:
        raise typer.Exit(1)


def new_plugin(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Of the model, its package and the new folder.")
    ],
) -> None:
    """Write a plugin package with a working model, ready to install."""
    from forecast_bench.testing.scaffold import write_plugin

    folder = write_plugin(name)
    print(
        f"Wrote ./{folder}; the model is in {next(folder.glob('src/*/model.py'))}. Next:\n"
        f"  pip install -e ./{folder}\n"
        f"  forecast-bench check {name}\n"
        f"  forecast-bench run -m {name} -d airline"
    )
