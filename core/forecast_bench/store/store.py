"""The result store. docs/store.md describes the format."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from forecast_bench.errors import InputError, notices
from forecast_bench.model import FitInfo
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.forecasts import Fitted, Forecasts
from forecast_bench.step import Note
from forecast_bench.store.archive import (
    UNFINISHED,
    Damaged,
    read_archive,
    write_archive,
    writing,
)
from forecast_bench.store.cell import Cell, Part
from forecast_bench.store.folders import temporary_folder
from forecast_bench.store.keys import key_of

FORMAT = 2
MARKER = "FORMAT"
DEFAULT_FOLDER = Path(".forecast-bench")


class Store:
    is_lasting = True

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, *, create: bool = True
    ) -> None:
        self.folder = Path(folder or DEFAULT_FOLDER).expanduser().absolute()
        self.has_damage = False  # an entry that says what is kept could not be read
        self.to_delete: set[str] = set()  # forecasts to discard once no other cell may need them
        marker = self.folder / MARKER
        if marker.is_file():
            found = marker.read_text(encoding="ascii", errors="replace").strip()
            self._check_format(found)
            if create and int(found) < FORMAT:  # older entries are read as they are
                self._write_text(MARKER, f"{FORMAT}\n")
        elif not create:
            raise InputError(f"There is no store at {self.folder}; `forecast-bench run` makes one.")
        elif self._holds_other_files():
            raise InputError(f"{self.folder} holds other files; give --store a folder of its own.")
        else:
            self._write_text(MARKER, f"{FORMAT}\n")
            self._write_text(".gitignore", "*\n")

    def _write_text(self, name: str, text: str) -> None:
        with writing(self.folder / name) as file:
            file.write(text.encode())

    @classmethod
    def temporary(cls) -> Store:
        """A store that is deleted when nothing refers to it any more."""
        return _TemporaryStore()

    def _holds_other_files(self) -> bool:
        """Pruning deletes files, so a store never moves in with anyone."""
        names = [path.name for path in self.folder.glob("*") if path.suffix != UNFINISHED]
        return bool(names) and not (self.folder / MARKER).is_file()  # another run may be making it

    def _check_format(self, found: str) -> None:
        if not found.isdecimal():
            raise InputError(f"{self.folder / MARKER} is damaged; it should hold a format number.")
        if int(found) > FORMAT:
            raise InputError(
                f"The store at {self.folder} has format {found}, and this version reads up to "
                f"{FORMAT}; upgrade forecast-bench or choose another --store."
            )

    def path(self, kind: str, key: str) -> Path:
        return self.folder / kind / f"{key}.{'txt' if kind == 'logs' else 'zip'}"

    def latest_path(self, dataset: str) -> Path:
        return self.path("latest", key_of(dataset))

    def cell_path(self, task_key: str, model: str, seed: int) -> Path:
        return self.path(f"cells/{task_key}", key_of(model, seed))

    def intact(self, kind: str, key: str) -> bool:
        if not (path := self.path(kind, key)).exists():
            return False
        try:
            read_archive(path)
        except Damaged:
            notices.warning("The stored entry %s is damaged, and will be computed again.", path)
            self._discard(kind, key)
            return False
        return True

    def delete_marked(self) -> None:
        while self.to_delete:
            self._discard("forecasts", self.to_delete.pop())

    def _discard(self, kind: str, key: str) -> None:
        with suppress(OSError):
            self.path(kind, key).unlink()

    def write(self, kind: str, key: str, content: object) -> None:
        write_archive(self.path(kind, key), content)

    def read(self, kind: str, key: str) -> Any:
        return read_archive(self.path(kind, key))

    def read_fitted(self, key: str) -> Fitted:
        entry = self.read("forecasts", key)
        entry.update(forecasts=Forecasts(**entry["forecasts"]), fit=FitInfo(**entry["fit"]))
        reason = entry.pop("excuse", None) or entry.get("fallback_reason")  # format 1 has the first
        notes = [Note(*note) for note in entry.get("step_notes", ())]
        return Fitted(
            **entry | {"fallback_reason": reason and Failure(**reason), "step_notes": notes}
        )

    def read_fit(self, key: str) -> FitInfo:
        return FitInfo(**self.read("fits", key))

    def write_log(self, text: str) -> str:
        with writing(self.path("logs", key := key_of(text))) as file:
            file.write(text.encode(errors="replace"))
        return key

    def make_latest(self, dataset: str, task_key: str) -> None:
        """Make it the task that `leaderboard` shows for its dataset."""
        write_archive(self.latest_path(dataset), {"dataset": dataset, "task": task_key})

    def latest_tasks(self) -> dict[str, str]:
        """The key of each dataset's most recent task."""
        return dict(sorted((entry["dataset"], entry["task"]) for entry in self._all("latest")))

    def write_cell(self, task_key: str, cell: Cell) -> None:
        write_archive(self.cell_path(task_key, cell.model, cell.seed), cell)

    def read_cell(self, task_key: str, model: str, seed: int) -> Cell | None:
        with suppress(Damaged):
            return _cell(read_archive(self.cell_path(task_key, model, seed)))
        return None

    def cells(self, task_key: str) -> list[Cell]:
        found = map(_cell, self._all(f"cells/{task_key}"))
        return sorted(found, key=lambda cell: (cell.model, cell.seed))

    def _all(self, kind: str) -> Iterator[Any]:
        for path in (self.folder / kind).glob("*.zip"):
            try:
                yield read_archive(path)
            except Damaged as damage:
                self.has_damage = True
                notices.warning("%s", damage)


class _TemporaryStore(Store):
    is_lasting = False

    def __init__(self) -> None:
        self._keeper = temporary_folder()
        super().__init__(self._keeper.name)


def _cell(entry: dict[str, Any]) -> Cell:
    parts = [Part(p["key"], range(*p["rows"]), range(*p["windows"])) for p in entry["parts"]]
    entry.update(parts=tuple(parts), notes=tuple(entry["notes"]), sources=tuple(entry["sources"]))
    if "recipe" in entry:  # format 1
        entry["plan"] = entry.pop("recipe")
    return Cell(**entry)
