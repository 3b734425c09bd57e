"""A model that no plugin offers, in a form that a worker can open."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import pickle
import pkgutil
import random
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from forecast_bench.errors import InputError
from forecast_bench.execution.tracing import file_of
from forecast_bench.store.dependencies import stamp

MIRROR = "FORECAST_BENCH_MIRROR"  # on a cluster, the folder with copies of the user's modules
# A copy of one of these, as in `from random import gauss`, would escape the harness's seeding.
GLOBAL_GENERATORS = {
    id(random.gauss.__self__): "random:gauss.__self__",  # type: ignore[attr-defined]
    id(np.random.normal.__self__): "numpy.random:normal.__self__",  # type: ignore[attr-defined]
}

_importing: list[None] = []  # has an entry while this process imports a model's modules


@dataclass(frozen=True, eq=False)
class SerializedModel:
    content: tuple[str, str] | bytes  # a file and a name in it, or a pickle
    fingerprint: str
    sources: tuple[str, ...] = ()  # the user's modules that it is known to need
    texts: tuple[str, ...] = ()  # the strings that it holds, as some may name files

    def open(self) -> Any:
        with importing_a_model():
            if isinstance(self.content, bytes):
                return pickle.loads(self.content)
            return getattr(import_file(self.content[0]), self.content[1])


def mirrored(path: str, mirror: str) -> Path:
    return Path(mirror, *Path(path).parts[1:]) if mirror else Path(path)


class _ImportedFile:
    """As a part of its package if it is in one, and with its neighbours importable."""

    def __init__(self, path: Path) -> None:
        self.path, self._since, self._before = path, time.time_ns(), set(sys.modules)
        root, parts = path.parent, [path.stem]
        while (root / "__init__.py").is_file() and root.name.isidentifier():
            root, parts = root.parent, [root.name, *parts]
        self._folders = list(dict.fromkeys(map(str, (root, path.parent))))
        sys.path[:0] = self._folders
        taken = parts[0] in sys.modules or parts[0] in sys.stdlib_module_names
        if all(map(str.isidentifier, parts)) and not taken and len(parts) > 1:
            self.module = import_module(".".join(parts).removesuffix(".__init__"))
            return
        name = path.stem if path.stem.isidentifier() and not taken else "model_file"
        spec = spec_from_file_location(name, path)
        assert spec
        sys.modules[name] = self.module = module_from_spec(spec)
        # Bytecode is checked by size and whole seconds, so a quick edit would go unseen.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(self.module))

    def _brought(self) -> Iterator[tuple[str, str]]:
        for name in sys.modules.keys() - self._before:
            if not (file := file_of(sys.modules.get(name))).startswith(self._folders[0]):
                continue
            inside = tuple(f"{folder}{os.sep}{name.partition('.')[0]}" for folder in self._folders)
            if file.startswith(inside) or file == str(self.path):
                yield name, file

    def is_edited(self) -> bool:
        stamps = (stamp(file) for _, file in self._brought())
        return any(found is None or found[2] > self._since for found in stamps)

    def forget(self) -> None:
        for name, _ in list(self._brought()):
            del sys.modules[name]
        for folder in filter(sys.path.__contains__, self._folders):
            sys.path.remove(folder)


_imported: list[_ImportedFile] = []


def forget_file() -> None:
    while _imported:
        _imported.pop().forget()


def import_file(path: str) -> ModuleType:
    """Only an ensemble's process ever meets a second file, and it forgets the first."""
    found = mirrored(path, os.environ.get(MIRROR, ""))
    if _imported and (_imported[0].path != found or _imported[0].is_edited()):
        forget_file()
    if not _imported:
        _imported.append(_ImportedFile(found))
    return _imported[0].module


@contextlib.contextmanager
def importing_a_model() -> Iterator[None]:
    _importing.append(None)
    try:
        yield
    finally:
        _importing.pop()


def refuse_to_run_on_import() -> None:
    """Each worker imports the model's file, so a run that it starts would start another."""
    if _importing:
        raise InputError(
            "The model's file starts a run when it is imported; move that under "
            "`if __name__ == '__main__':`."
        )


def packed(model: object) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream).dump(model)
    return stream.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if name := GLOBAL_GENERATORS.get(id(value)):
            return pkgutil.resolve_name, (name,)
        # cloudpickle would send only the name of a notebook's `@cache` function.
        if isinstance(value, functools._lru_cache_wrapper) and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Any, parameters: Mapping[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
