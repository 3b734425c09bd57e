"""Carries the user's own modules to a machine that does not share their disk."""

from __future__ import annotations

import os
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path

from forecast_bench.execution.inputs import is_own, plugin_packages
from forecast_bench.execution.shipping.serialized import MIRROR, mirrored
from forecast_bench.store.dependencies import ABSENT, state
from forecast_bench.store.keys import key_of

_mirrors: dict[tuple[str, str], tempfile.TemporaryDirectory[str]] = {}  # by run and contents
_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class OwnModules:
    files: Mapping[str, bytes]  # by their absolute paths on the user's machine
    folders: tuple[str, ...]  # from which they are imported

    @classmethod
    def of(cls, sources: Iterable[str]) -> OwnModules:
        files = {path: Path(path).read_bytes() for path in sources if Path(path).is_file()}
        folders = [Path(folder).absolute() for folder in sys.path if is_own(f"{folder}{os.sep}")]
        for path in map(Path, files):
            folders.append(next(one for one in path.parents if not (one / "__init__.py").exists()))
        return cls(files, tuple(dict.fromkeys(map(str, folders))))

    def with_wanted(self, dependencies: Mapping[str, str], missed: Iterable[str]) -> OwnModules:
        """With those that a machine lacked, or had another version of. Itself if there are none."""
        modules = (one for one in dependencies if one.startswith("file ") and one.endswith(".py"))
        others = (one for one in modules if state(one) not in (dependencies[one], ABSENT))
        wanted = [Path(one.removeprefix("file ")).absolute() for one in others]
        for top in {name.partition(".")[0] for name in missed} - plugin_packages().keys():
            if spec := PathFinder.find_spec(top, self.folders):
                inside = spec.submodule_search_locations or ()
                wanted += [file for folder in inside for file in Path(folder).rglob("*.py")]
                wanted += [Path(spec.origin)] if spec.origin else []
        new = {str(path) for path in wanted if path.suffix == ".py"} - self.files.keys()
        if not (new and self.folders):
            return self
        return OwnModules({**self.files, **{p: Path(p).read_bytes() for p in new}}, self.folders)

    def mirror(self, run: str) -> str:
        """On the other machine: a folder with copies, unless it has these very files."""
        files = self.files.items()
        if all(Path(path).is_file() and Path(path).read_bytes() == text for path, text in files):
            return ""
        with _lock:
            if (key := (run, key_of(sorted(files)))) not in _mirrors:
                _mirrors[key] = tempfile.TemporaryDirectory()
                for path, text in files:
                    copy = mirrored(path, _mirrors[key].name)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(text)
            return _mirrors[key].name

    def environment(self, mirror: str) -> dict[str, str]:
        folders = [*(str(mirrored(folder, mirror)) for folder in self.folders), *self.folders]
        return {MIRROR: mirror, "PYTHONPATH": os.pathsep.join(folders)} if folders else {}


def remove_mirrors(run: str) -> None:
    with _lock:
        for key in [key for key in _mirrors if key[0] == run]:
            _mirrors.pop(key).cleanup()
