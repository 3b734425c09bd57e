"""A hash of what an object holds and does, equal from one process to the next.

A pickle will not serve: it holds random ids of classes, line numbers and the order of sets.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from forecast_bench.execution.shipping.serialized import GLOBAL_GENERATORS
from forecast_bench.store.keys import key_of

_PLAIN = (type(None), bool, int, float, complex, str, bytes, type(...), TypeVar)
# Bookkeeping, some of which appears only once a class has been pickled or inspected.
_NOT_BEHAVIOUR = {
    *("__annotate_func__", "__annotations__", "__annotations_cache__", "__dict__", "__doc__"),
    *("__firstlineno__", "__module__", "__slotnames__", "__weakref__", "_abc_impl"),
    *(f"__pydantic_{part}__" for part in ("core_schema", "serializer", "validator")),
    *("__pydantic_parent_namespace__", "__signature__"),
}


class Contents:
    """Follows an object as cloudpickle would, and notes the modules that it refers to by name."""

    def __init__(self, root: object) -> None:
        self.modules: set[str] = set()
        self._seen: dict[int, tuple[object, str]] = {}  # holds each object, so no id is reused
        self.key = self._hash(root)

    def _hash(self, value: Any) -> str:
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
            return self._module(value)
        if _is_importable(value):
            self.modules.add(value.__module__)
            return [value.__module__, value.__qualname__]
        return [self._hash(self._state(value))]

    def _module(self, module: ModuleType) -> list[str]:
        # After `import a.b` the name is `a`, and the code may use any of its loaded parts.
        inner = f"{module.__name__}."
        self.modules |= {name for name in list(sys.modules) if f"{name}.".startswith(inner)}
        return [module.__name__]

    def _state(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.modules.update(_imported(value))
            shape = (value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames)
            return shape, value.co_code, value.co_exceptiontable, value.co_consts, value.co_names
        if isinstance(value, FunctionType):
            used = sorted(set(_global_names(value.__code__)) & value.__globals__.keys())
            defaults = (value.__defaults__, value.__kwdefaults__)
            around = ({name: value.__globals__[name] for name in used}, value.__closure__)
            return value.__code__, defaults, around, vars(value)
        if isinstance(value, type):
            own = sorted(vars(value).keys() - _NOT_BEHAVIOUR)
            return value.__name__, value.__bases__, {name: vars(value)[name] for name in own}
        # numba's pickles hold a random id, and those of `functools.cache` only a name.
        maker = type(value).__module__.partition(".")[0]
        if maker in ("numba", "functools") and hasattr(value, "__wrapped__"):
            return type(value), value.__wrapped__, getattr(value, "targetoptions", None)
        return _reduced(value)


def _is_importable(value: Any) -> bool:
    """Whether a pickle would hold only its name."""
    if not callable(value) or not isinstance(name := getattr(value, "__qualname__", None), str):
        return False
    if (module := getattr(value, "__module__", None)) == "builtins" and isinstance(value, type):
        return True
    if module == "__main__" or module not in sys.modules:
        return False
    found: object = sys.modules[module]
    for part in name.split("."):
        found = getattr(found, part, None)
    return found is value


def _reduced(value: Any) -> Any:
    if type(value).__name__ in ("cell", "member_descriptor", "getset_descriptor"):
        return _contained(value)
    reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return reduced
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _contained(holder: Any) -> Any:
    """A closure's value, or the name of a slot."""
    try:
        return getattr(holder, "__name__", None) or holder.cell_contents
    except ValueError:
        return None


def _global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _imported(code: CodeType) -> Iterator[str]:
    module = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            yield (module := step.argval)
        elif step.opname == "IMPORT_FROM":
            yield f"{module}.{step.argval}"
