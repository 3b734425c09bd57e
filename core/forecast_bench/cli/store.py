"""`forecast-bench store`"""

from enum import StrEnum
from typing import Annotated

import typer

from forecast_bench.cli.listing import print_table
from forecast_bench.cli.options import Datasets, Models, StoreFolder
from forecast_bench.errors import InputError


class Action(StrEnum):
    size = "size"
    prune = "prune"


def command(
    action: Annotated[Action, typer.Argument(metavar="size|prune")] = Action.size,
    model: Models = None,
    dataset: Datasets = None,
    store: StoreFolder = None,
) -> None:
    """Show the store's size, or delete outdated results and any that you name."""
    from rich.filesize import decimal

    from forecast_bench.store.store import Store
    from forecast_bench.store.upkeep import prune, usage

    opened = Store(store, create=False)
    if action is Action.prune:
        print(f"Freed {decimal(prune(opened, model or (), dataset or ()))}.")
        return
    if model or dataset:
        raise InputError("--model and --dataset go with `store prune`.")
    used = usage(opened)
    rows = [(name, str(cells), decimal(size)) for name, (cells, size) in used.by_dataset.items()]
    print_table(("Dataset", "Cells", "Size"), rows)
    print(f"{decimal(used.total)} in all; `store prune` would free {decimal(used.prunable)}.")
