"""What a fit learnt, as JSON and one buffer of arrays, so that reading it runs no code from it.

Only this package's own records are written or rebuilt, field by field, and no constructor runs.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecast_bench.store.keys import key_of

_PLUGINS = "forecast_bench_plugins"
_STAGES = ("pipeline.prepare", "pipeline.predict", "pipeline.combine")
_CORE = {
    f"forecast_bench.{name}"
    for name in ("model", "panel", "step", "hierarchies.reconciliation", *_STAGES)
}
_CONTAINERS: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


class NotPlainData(Exception):
    """A fit holds a function, or an object of another package."""


@dataclass(frozen=True, eq=False)
class State:
    nodes: NDArray[np.uint8]  # JSON: a list in which a node names earlier ones by their places
    buffer: NDArray[np.uint8]

    @classmethod
    def of(cls, fitted: object) -> State:
        writer = _Writer()
        writer.add(fitted)
        parts = (json.dumps(writer.nodes).encode(), writer.buffer)
        return cls(*(np.frombuffer(part, np.uint8) for part in parts))

    def restored(self) -> Any:
        made: list[Any] = []
        for node in json.loads(self.nodes.tobytes()):
            made.append(self._value(made, *node) if isinstance(node, list) else node)
        return made[-1]

    def _value(self, made: list[Any], kind: str, *parts: Any) -> Any:
        if kind in ("array", "scalar"):
            dtype, shape, start = parts
            array = np.frombuffer(self.buffer, dtype, int(np.prod(shape)), start).reshape(shape)
            return array.copy() if kind == "array" else array[()]
        if kind == "class":
            return _own_class(*parts)
        children = [made[place] for place in parts]
        if kind in _CONTAINERS:
            return _CONTAINERS[kind](children)
        if kind == "dict":
            return dict(zip(children[::2], children[1::2], strict=True))
        record, content = children
        if issubclass(record, Enum):
            return record(content)
        if issubclass(record, tuple):
            return tuple.__new__(record, content)
        instance = object.__new__(record)
        for field, value in zip(fields(record), content, strict=True):
            object.__setattr__(instance, field.name, value)
        return instance


class _Writer:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.buffer = bytearray()
        self._seen: dict[int, tuple[object, int]] = {}  # holds each object, so no id is reused

    def add(self, value: Any) -> int:
        if id(value) not in self._seen:
            node = self._node(value)
            self._seen[id(value)] = (value, len(self.nodes))
            self.nodes.append(node)
        return self._seen[id(value)][1]

    def _node(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            place = [value.dtype.str, value.shape, len(self.buffer)]
            self.buffer += value.tobytes()
            return ["array" if isinstance(value, np.ndarray) else "scalar", *place]
        if kind in _CONTAINERS.values():
            return [kind.__name__, *map(self.add, value)]
        if kind is dict:
            return ["dict", *(self.add(part) for pair in value.items() for part in pair)]
        if isinstance(value, type):
            _own_class(value.__module__, value.__qualname__)
            return ["class", value.__module__, value.__qualname__]
        record = self.add(kind)
        if isinstance(value, Enum | tuple):
            return [
                "record",
                record,
                self.add(
                    getattr(value, "_value_", None) if isinstance(value, Enum) else tuple(value)
                ),
            ]
        return ["record", record, self.add([getattr(value, one.name) for one in fields(value)])]


def _own_class(module: str, name: str) -> Any:
    def is_own(module: str) -> bool:
        return module in _CORE or module.partition(".")[0] == _PLUGINS

    found = getattr(import_module(module), name, None) if is_own(module) else None
    is_own_class = isinstance(found, type) and is_own(found.__module__)
    if not (is_own_class and (is_dataclass(found) or issubclass(found, Enum | tuple))):  # type: ignore[arg-type]
        raise NotPlainData(f"{module}.{name}")
    return found


@cache
def code_version() -> str:
    """Of all the code that can give a state its meaning."""
    plugins = find_spec(_PLUGINS)
    assert plugins
    files = sorted(Path(str(plugins.origin)).parent.rglob("*.py"))
    files += [Path(str(import_module(name).__file__)) for name in sorted({*_CORE, __name__})]
    return key_of(*(file.read_text(encoding="utf-8") for file in files))
