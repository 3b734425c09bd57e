"""`forecast-bench download`"""

from typing import Annotated

import typer


def command(
    datasets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DATASET]...", help="Globs allowed. All but the large by default."),
    ] = None,
) -> None:
    """Fetch datasets into the folder that FORECAST_BENCH_DATA names, or your cache folder."""
    from forecast_bench.api.download import download

    for name, paths in download(*datasets or ()).items():
        print(f"{name}: ready in {paths[0].parent}" if paths else f"{name}: needs no download")
