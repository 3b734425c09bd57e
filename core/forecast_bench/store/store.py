"""The result store. docs/store.md describes the format."""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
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
    decoded,
    encoded,
    read_archive,
    write_archive,
    writing,
)
from forecast_bench.store.cell import Cell, Part
from forecast_bench.store.dependencies import state
from forecast_bench.store.folders import temporary_folder
from forecast_bench.store.keys import key_of

FORMAT = 2
MARKER = "FORMAT"
DEFAULT_FOLDER = Path(".forecast-bench")
MOST_IN_MEMORY = 2**25  # bytes of a temporary store; the rest goes to a temporary folder


class Store:
    is_lasting = True

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, *, create: bool = True
    ) -> None:
        self.folder = Path(folder or DEFAULT_FOLDER).expanduser().absolute()
        self._begin()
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

    def _begin(self) -> None:
        self.has_damage = False  # an entry that says what is kept could not be read
        self.to_delete: set[str] = set()  # forecasts to discard once no other cell may need them
        self._found: dict[str, str] = {}  # by job, the key of what its outcome depends on
        # Each is looked at once, as a store is opened for one run.
        self._current: dict[str, bool] = {}
        self._states: dict[str, str] = {}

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

    def keep_dependencies(self, found: Mapping[str, str]) -> str:
        """Returns their key. Most results of a run share one."""
        if not self._current.get(key := key_of(listed := sorted(found.items()))):
            self.write("dependencies", key, dict(listed))
            self._current[key] = True
        return key

    def is_current(self, dependencies: str) -> bool:
        """Whether all that the entry lists is as it was."""
        if dependencies not in self._current:
            try:
                listed = self.read("dependencies", dependencies).items()
                self._current[dependencies] = all(self._state(name) == was for name, was in listed)
            except Damaged:
                self._current[dependencies] = False
        return self._current[dependencies]

    def _state(self, name: str) -> str:
        return self._states.get(name) or self._states.setdefault(name, state(name))

    def write_job(self, job: str, outcome: Fitted | Failure, used: Mapping[str, str]) -> None:
        """Of a failure only the dependencies are kept: an ensemble may go on without it."""
        dependencies = self.keep_dependencies(used)
        if isinstance(outcome, Fitted):
            self.write("forecasts", f"{job}-{dependencies}", outcome)
        self._found[job] = dependencies

    def find_job(self, job: str) -> bool:
        """Whether an earlier run has left forecasts for it that are still good."""
        for key in self._versions.get(job, ()):
            if self.is_current(key) and self.intact("forecasts", f"{job}-{key}"):
                self._found[job] = key
                return True
        return False

    def adopt_job(self, job: str) -> bool:
        """Whether another run that shares the store has done it meanwhile.

        Nothing is read: NumPy parses headers with `ast`, which early releases of Python 3.11
        cannot run on two threads.
        """
        for key, is_current in self._current.copy().items():
            if is_current and self.path("forecasts", f"{job}-{key}").exists():
                self._found[job] = key
                return True
        return False

    @cached_property
    def _versions(self) -> dict[str, list[str]]:
        """By job, the dependencies of its stored forecasts."""
        versions = defaultdict(list)
        for path in (self.folder / "forecasts").glob("*-*.zip"):
            job, _, dependencies = path.stem.partition("-")
            versions[job].append(dependencies)
        return versions

    def dependencies_of(self, job: Part) -> str:
        return self._found.get(job.key, "")

    def stored(self, job: Part) -> Part:
        """Where the forecasts of a job lie, once it has been found or written."""
        return replace(job, key=f"{job.key}-{self.dependencies_of(job)}")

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
        self.write("latest", key_of(dataset), {"dataset": dataset, "task": task_key})

    def latest_tasks(self) -> dict[str, str]:
        """The key of each dataset's most recent task."""
        return dict(sorted((entry["dataset"], entry["task"]) for entry in self._all("latest")))

    def write_cell(self, task_key: str, cell: Cell) -> None:
        self.write(f"cells/{task_key}", key_of(cell.model, cell.seed), cell)

    def read_cell(self, task_key: str, model: str, seed: int) -> Cell | None:
        with suppress(Damaged):
            return _cell(self.read(f"cells/{task_key}", key_of(model, seed)))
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
    """In memory while it is small. It serves one run, so nothing in it can go stale."""

    is_lasting = False

    def __init__(self) -> None:
        self._begin()
        self._held: dict[tuple[str, str], tuple[str, dict[str, Any]]] = {}
        self._room = MOST_IN_MEMORY
        self._keepers: list[tempfile.TemporaryDirectory[str]] = []

    @property
    def folder(self) -> Path:  # type: ignore[override]
        if not self._keepers:
            self._keepers.append(temporary_folder())  # of two threads' folders, the first is used
        return Path(self._keepers[0].name)

    def write(self, kind: str, key: str, content: object) -> None:
        text, arrays = encoded(content)
        self._room -= len(text) + sum(array.nbytes for array in arrays.values())
        if self._room < 0:
            self._held.pop((kind, key), None)
            super().write(kind, key, content)
        else:
            self._held[kind, key] = text, {name: array.copy() for name, array in arrays.items()}

    def read(self, kind: str, key: str) -> Any:
        if (kind, key) in self._held:
            text, arrays = self._held[kind, key]
            return decoded(text, lambda name: arrays[name].copy())
        if self._room >= 0:
            raise Damaged(f"There is no entry {kind}/{key}.")
        return super().read(kind, key)

    def intact(self, kind: str, key: str) -> bool:
        return (kind, key) in self._held or (self._room < 0 and super().intact(kind, key))

    def find_job(self, job: str) -> bool:
        return job in self._found

    def adopt_job(self, job: str) -> bool:
        return False

    def keep_dependencies(self, found: Mapping[str, str]) -> str:
        return ""

    def delete_marked(self) -> None:
        """There is no next run."""


def _cell(entry: dict[str, Any]) -> Cell:
    parts = [Part(p["key"], range(*p["rows"]), range(*p["windows"])) for p in entry["parts"]]
    entry.update(parts=tuple(parts), notes=tuple(entry["notes"]), sources=tuple(entry["sources"]))
    entry["dependencies"] = tuple(entry.get("dependencies", ()))
    if "recipe" in entry:  # format 1
        entry["plan"] = entry.pop("recipe")
    return Cell(**entry)
