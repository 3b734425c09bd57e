"""Sizing and pruning the store."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from forecast_bench.errors import InputError
from forecast_bench.selector import matching
from forecast_bench.store.archive import UNFINISHED
from forecast_bench.store.cell import Cell
from forecast_bench.store.folders import locked
from forecast_bench.store.store import Store

KINDS = ("latest", "tasks", "cells", "forecasts", "fits", "dependencies", "scores", "logs")
ABANDONED_AFTER = 3600  # seconds; a younger unfinished file may be another run's


@dataclass(frozen=True)
class Usage:
    by_dataset: dict[str, tuple[int, int]]  # cells, bytes
    prunable: int
    total: int


def usage(store: Store) -> Usage:
    sizes = _sizes(store)
    by_dataset, needed = {}, set()
    for name, key in store.latest_tasks().items():
        cells = store.cells(key)
        needed |= (own := _needed(store, name, key, cells, sizes))
        by_dataset[name] = (len(cells), sum(sizes.get(path, 0) for path in own))
    prunable = sum(size for path, size in sizes.items() if path not in needed)
    return Usage(by_dataset, prunable, sum(sizes.values()))


def prune(store: Store, models: Sequence[str] = (), datasets: Sequence[str] = ()) -> int:
    """Delete what `leaderboard` no longer shows, and the results named. Returns the bytes freed."""
    try:
        with locked(store.folder, alone=True):
            return _prune(store, models, datasets)
    except BlockingIOError:
        raise InputError("A run is using this store; prune it when that has ended.") from None


def _prune(store: Store, models: Sequence[str], datasets: Sequence[str]) -> int:
    sizes, latest = _sizes(store), store.latest_tasks()
    cells = {name: store.cells(key) for name, key in latest.items()}
    if store.has_damage and "*" not in datasets:
        raise InputError(
            "Pruning could lose intact results; run those models again first, or delete "
            "everything with -d '*'."
        )
    chosen = matching(datasets, list(latest), "dataset") if models or datasets else []
    stored = list(dict.fromkeys(cell.model for name in chosen for cell in cells[name]))
    dropped = matching(models, stored, "model")
    needed: set[Path] = set()
    for name, key in latest.items():
        kept = [cell for cell in cells[name] if not (name in chosen and cell.model in dropped)]
        if kept:
            needed |= _needed(store, name, key, kept, sizes)
    freed = 0
    for path in sizes.keys() - needed:
        with suppress(FileNotFoundError):
            if path.suffix != UNFINISHED or time.time() - path.stat().st_mtime > ABANDONED_AFTER:
                path.unlink()
                freed += sizes[path]
    return freed


def _sizes(store: Store) -> dict[Path, int]:
    sizes = {}
    for path in (path for kind in KINDS for path in (store.folder / kind).rglob("*.*")):
        with suppress(FileNotFoundError):
            sizes[path] = path.stat().st_size
    return sizes


def _needed(
    store: Store, name: str, task_key: str, cells: Sequence[Cell], present: Iterable[Path]
) -> set[Path]:
    needed = {store.latest_path(name), store.path("tasks", task_key)}
    for cell in cells:
        needed |= {store.cell_path(task_key, cell.model, cell.seed)}
        needed |= {store.path("fits", cell.fit), store.path("logs", cell.log)}
        keys = (*cell.sources, *(part.key for part in cell.parts))
        needed |= {store.path("forecasts", key) for key in keys}
        needed |= {store.path("dependencies", key) for key in cell.dependencies}
    fits = {cell.fit for cell in cells}
    scores = (path for path in present if path.parent.name == "scores")
    return needed | {path for path in scores if path.stem.partition("-")[0] in fits}
