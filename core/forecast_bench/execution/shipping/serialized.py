"""A model with the source of the user's modules that it needs, so that it runs on any machine."""

from __future__ import annotations

import contextlib
import functools
import io
import pickle
import pkgutil
import random
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from forecast_bench.errors import InputError
from forecast_bench.execution.shipping.sources import Source, read_source

# A copy of one of these, as in `from random import gauss`, would escape the harness's seeding.
GLOBAL_GENERATORS = {
    id(random.gauss.__self__): "random:gauss.__self__",  # type: ignore[attr-defined]
    id(np.random.normal.__self__): "numpy.random:normal.__self__",  # type: ignore[attr-defined]
}

_importing: list[None] = []  # has an entry while this process imports a model's modules


@dataclass(frozen=True, eq=False)
class SerializedModel:
    content: str | bytes  # "module:attribute", or a pickle
    sources: Mapping[str, Source]
    fingerprint: str
    folders: tuple[str, ...] = ()  # for what cannot travel, such as a compiled module

    def open(self) -> Any:
        """The model, on the very source that was fingerprinted, whatever the disk now holds."""
        _Importer.serve(self)
        with importing_a_model():
            if isinstance(self.content, str):
                return pkgutil.resolve_name(self.content)
            return pickle.loads(self.content)

    @property
    def is_current(self) -> bool:
        files = [source for source in self.sources.values() if source.path]
        with contextlib.suppress(OSError):
            return all(read_source(str(source.path)) == source.text for source in files)
        return False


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


class _Importer(MetaPathFinder):
    def __init__(self, serialized: SerializedModel) -> None:
        self.serialized = serialized
        self.served: set[str] = set()

    @classmethod
    def serve(cls, serialized: SerializedModel) -> None:
        """Only an ensemble's process ever meets a second serialized, and it forgets the first."""
        for other in [finder for finder in sys.meta_path if isinstance(finder, cls)]:
            if other.serialized.fingerprint == serialized.fingerprint:
                return
            sys.meta_path.remove(other)
            _forget(other.served)
        sys.meta_path.insert(0, cls(serialized))
        sys.path += [f for f in serialized.folders if f not in sys.path and Path(f).is_dir()]

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if (source := self.serialized.sources.get(fullname)) is None:
            return None
        self.served.add(fullname)
        if source.path:
            spec = spec_from_file_location(fullname, source.path, loader=_Loader(source))
        else:
            spec = ModuleSpec(fullname, None)
        assert spec
        spec.submodule_search_locations = None if source.folders is None else list(source.folders)
        return spec


def _forget(modules: Iterable[str]) -> None:
    for name in modules:
        sys.modules.pop(name, None)


class _Loader(SourceLoader):
    def __init__(self, source: Source) -> None:
        self.source = source

    def get_filename(self, fullname: str) -> str:
        return str(self.source.path)

    def get_data(self, path: str) -> bytes:
        return self.source.text if path == self.source.path else Path(path).read_bytes()
