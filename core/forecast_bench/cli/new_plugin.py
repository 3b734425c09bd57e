"""`forecast-bench new-plugin`"""

from typing import Annotated

import typer


def command(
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
