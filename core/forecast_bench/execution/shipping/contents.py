"""A hash of what an object holds and does, equal from one process to the next.

A pickle will not serve: it holds random ids of classes, line numbers and the order of sets.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from forecast_bench.execution.shipping.serialized import GLOBAL_GENERATORS, SerializedModel
from forecast_bench.records import Record
from forecast_bench.store.keys import key_of

MOST_TEXTS = 10_000  # each is looked for on disk
_PLAIN = (type(None), bool, int, float, complex, str, bytes, type(...), TypeVar)
# Bookkeeping, some of which appears only once a class has been pickled or inspected.
_NOT_BEHAVIOUR = {
    *("__annotate_func__", "__annotations__", "__annotations_cache__", "__dict__", "__doc__"),
    *("__firstlineno__", "__module__", "__slotnames__", "__weakref__", "_abc_impl"),
    *(f"__pydantic_{part}__" for part in ("core_schema", "serializer", "validator")),
    *("__pydantic_parent_namespace__", "__signature__"),
}


def fingerprint(record: Record) -> str:
    """Which code it is. The modules that the code lies in are a result's dependencies."""
    if isinstance(code := record.implementation, str):
        return code
    return code.fingerprint if isinstance(code, SerializedModel) else Contents(code).key


def key_of_records(*records: Record) -> str:
    return key_of(*((fingerprint(one), sorted(one.parameters.items())) for one in records))


class Contents:
    """Follows an object as cloudpickle would, and notes its strings and the modules it names."""

    def __init__(self, root: object) -> None:
        self.modules: set[str] = set()
        self.texts: set[str] = set()
        self._pickler = cloudpickle.Pickler(io.BytesIO())
        self._seen: dict[int, tuple[object, str]] = {}  # holds each object, so no id is reused
        self.key = self._hash(root)

    def _hash(self, value: Any) -> str:
        if type(value) is str and len(self.texts) < MOST_TEXTS:
            self.texts.add(value)
        if type(value) in _PLAIN:
            return repr(value)
        if name := GLOBAL_GENERATORS.get(id(value)):
            return name
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, f"cycle through {type(value).__name__}")
            self._seen[id(value)] = (value, key_of(type(value).__name__, *self._parts(value)))
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return [value, value.dtype]
        if type(value) in (set, frozenset):
            return sorted(map(self._hash, value))
        if type(value) in (list, tuple, dict):
            return [*map(self._hash, value.items() if isinstance(value, dict) else value)]
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return [value.__name__]
        if isinstance(value, FunctionType | type):
            if (reduced := self._pickler.reducer_override(value)) is NotImplemented:  # by name
                self.modules.add(value.__module__)
                return [value.__module__, value.__qualname__]
            return [self._hash(_defined(value, reduced))]
        if isinstance(value, CodeType):
            shape = (value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames)
            steps = (value.co_code, value.co_exceptiontable, value.co_names)
            return [shape, steps, self._hash(value.co_consts)]
        if isinstance(value, PurePath):
            self.texts.add(str(value))
        return [self._hash(_state(value))]


def _defined(value: FunctionType | type, reduced: Any) -> Any:
    if isinstance(value, type):
        own = sorted(vars(value).keys() - _NOT_BEHAVIOUR) if value.__module__ != "builtins" else []
        return value.__name__, value.__bases__, {name: vars(value)[name] for name in own}
    used = sorted(reduced[2][1]["__globals__"].items())  # those that its code refers to
    defaults = (value.__defaults__, value.__kwdefaults__)
    return value.__code__, defaults, used, value.__closure__, vars(value)


def _state(value: Any) -> Any:
    # numba's pickles hold a random id, and those of `functools.cache` only a name.
    maker = type(value).__module__.partition(".")[0]
    if maker in ("numba", "functools") and hasattr(value, "__wrapped__"):
        return type(value), value.__wrapped__, getattr(value, "targetoptions", None)
    if type(value).__name__ in ("cell", "member_descriptor", "getset_descriptor"):
        try:
            return getattr(value, "__name__", None) or value.cell_contents
        except ValueError:
            return None
    reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return getattr(value, "__module__", None), reduced
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]
