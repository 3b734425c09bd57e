"""`forecast-bench list`"""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer

from forecast_bench.errors import notices, printable
from forecast_bench.records import StepRecord
from forecast_bench.registry import Registry, Shelf

NOTHING_OFFERED = "it offers nothing; mark its hooks with @hookimpl and let them yield records"
WIDEST_NAME = 32


class RecordKind(StrEnum):
    models = "models"
    datasets = "datasets"
    metrics = "metrics"
    uncertainty = "uncertainty"
    steps = "steps"
    reconcilers = "reconcilers"
    suites = "suites"
    plugins = "plugins"


def command(kind: Annotated[RecordKind, typer.Argument(metavar="|".join(RecordKind))]) -> None:
    """Show what is on offer."""
    registry = Registry()
    if kind is RecordKind.plugins:
        print_table(("Plugin", "Package", "Offers", "Status"), _plugin_rows(registry))
    else:
        shelf: Shelf[Any] = getattr(registry, kind)
        rows = [(name, _status(shelf, name), record.summary) for name, record in shelf.items()]
        print_table(("Name", "Status", "Summary"), rows)
        for hint in dict.fromkeys(filter(None, map(shelf.install_command, shelf))):
            names = [name for name in shelf if shelf.install_command(name) == hint]
            print(printable(f"For {', '.join(names)}: {hint}"))
    for problem in registry.problems:
        notices.warning("%s", problem)


def _status(shelf: Shelf[Any], name: str) -> str:
    record = shelf[name]
    if record.missing:
        return "unavailable"
    if getattr(record, "downloads", None):
        from forecast_bench.catalogue.downloads import is_downloaded

        if not is_downloaded(record):
            return "not downloaded"
    if isinstance(record, StepRecord):
        return "on" if record.default else "when named"
    return "when named" if getattr(record, "only_when_named", False) else "ready"


def _plugin_rows(registry: Registry) -> Iterable[Sequence[str]]:
    shelves = [getattr(registry, kind) for kind in RecordKind if kind is not RecordKind.plugins]
    for plugin in registry.plugins:
        counts = {shelf.kind: sum(o is plugin for o in shelf.owners.values()) for shelf in shelves}
        offers = ", ".join(f"{n} {kind}{'s' * (n > 1)}" for kind, n in counts.items() if n)
        status = "; ".join(plugin.problems) or ("ok" if offers else NOTHING_OFFERED)
        yield plugin.name, f"{plugin.package} {plugin.version}", offers, status


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    cells = [[*map(printable, row)] for row in rows]
    table = Table(*(Column(text, overflow="fold") for text in headings), box=None, pad_edge=False)
    # The first column gives way last, but one long name must leave room for the others.
    table.columns[0].width = min(max(len(row[0]) for row in (headings, *cells)), WIDEST_NAME)
    for row in cells:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False).print(table)
