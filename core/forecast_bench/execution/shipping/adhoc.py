"""Models that no plugin offers: in a file, or an object of a script or notebook."""

from __future__ import annotations

import ast
import inspect
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from forecast_bench.errors import InputError, notices
from forecast_bench.execution.inputs import is_own, plugin_packages
from forecast_bench.execution.shipping.contents import Contents, fingerprint
from forecast_bench.execution.shipping.declaration import SerializedRecord, declared_tags
from forecast_bench.execution.shipping.model_file import ModelFile, split_file
from forecast_bench.execution.shipping.serialized import (
    SerializedModel,
    packed,
    refuse_to_run_on_import,
)
from forecast_bench.execution.tracing import file_of
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.failure import Failure
from forecast_bench.records import ModelRecord
from forecast_bench.selector import Selector

_LONGEST_SHOWN = 40  # characters of one value in a label


def adhoc_config(named: Any) -> ModelConfig | None:
    """None if `named` is a selector for a registered model."""
    refuse_to_run_on_import()
    if isinstance(named, str):
        if not (parts := split_file(named)):
            return None
        selector = Selector.parse(parts[1])
        return _config(ModelFile.of(parts[0], selector.name).record(), selector.parameters)
    if isinstance(named, ModelRecord):
        return _config(_serialized(named), {})
    model, parameters = _unwrapped(named)
    inner = model.func if isinstance(model, partial) else model
    name = getattr(inner, "__name__", type(inner).__name__).strip("<>")
    record = ModelRecord(name, "", model, **declared_tags(inner, name))
    config = _config(_serialized(record), parameters)
    if hasattr(inner, "__name__"):
        return config
    shown = _plain(getattr(inner, "__dict__", {}))  # tells two instances of one class apart
    return replace(config, label=str(Selector(name, shown | parameters)))


def _config(record: ModelRecord, parameters: Mapping[str, Any]) -> ModelConfig:
    return ModelConfig.of(record, parameters, fingerprint(record))


def _unwrapped(named: Any) -> tuple[Any, dict[str, Any]]:
    """A partial's plain keywords become parameters, as if they had been typed in a selector."""
    if not isinstance(named, partial):
        return named, {}
    plain = {key: value for key, value in named.keywords.items() if _is_literal(value)}
    others = {key: value for key, value in named.keywords.items() if key not in plain}
    if not (others or named.args):
        return named.func, plain
    if inspect.isclass(named.func):
        return named(), {}
    return partial(named.func, *named.args, **others), plain


def _serialized(record: ModelRecord) -> ModelRecord:
    model = record.implementation
    if isinstance(model, str) or record.scope == "ensemble":  # an ensemble runs in this process
        return record
    try:
        content = packed(model)
    except Exception as error:
        raise InputError(
            f"'{record.name}' cannot be sent to a worker ({Failure.of(error).cause}); open files, "
            "locks and connections inside fit, not in its constructor or a global that it uses."
        ) from error
    contents = Contents(model)
    modules = _own_modules(contents.modules)
    for constant, written in _changed_constants(modules):
        notices.warning(
            "%s has another value here than in its file. Workers import the file, so '%s' will "
            "use %r; edit the file, or make it a parameter.",
            *(constant, record.name, written),
        )
    kept = {field.name: getattr(record, field.name) for field in fields(ModelRecord)}
    # With no framework it has workers of its own, where its modules can clash with no others.
    sources = tuple(str(module.__file__) for module in modules)
    serialized = SerializedModel(content, contents.key, sources, tuple(contents.texts))
    kept.update(implementation=serialized, framework=None)
    return SerializedRecord(**kept)


def _own_modules(names: set[str]) -> list[ModuleType]:
    """Those that are the user's own, with any more that their globals come from."""
    found: dict[str, ModuleType] = {}
    waiting, plugins = list(names), plugin_packages()
    while waiting:
        if (name := waiting.pop()) in found or name.partition(".")[0] in plugins:
            continue
        file = file_of(sys.modules.get(name))
        if name != "__main__" and file.endswith(".py") and is_own(file):
            found[name] = sys.modules[name]
            held = list(vars(found[name]).values())
            waiting += [one.__name__ for one in held if inspect.ismodule(one)]
            waiting += [str(one.__module__) for one in held if isinstance(one, FunctionType | type)]
    return list(found.values())


def _changed_constants(modules: list[ModuleType]) -> Iterator[tuple[str, object]]:
    """Each "module.NAME" that holds another value here than its file gives it, with the file's."""
    for module in modules:
        try:
            tree = ast.parse(Path(str(module.__file__)).read_bytes())
        except (OSError, SyntaxError):
            continue  # the worker's import will tell the user
        names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
        stores = Counter(node.id for node in names if isinstance(node.ctx, ast.Store))
        for statement in tree.body:
            match statement:
                case ast.Assign([ast.Name(name)], ast.Constant(written)) | ast.AnnAssign(
                    ast.Name(name), _, ast.Constant(written)
                ) if stores[name] == 1:
                    held = getattr(module, name, written)
                    if type(held) is not type(written) or held != written:
                        yield f"{module.__name__}.{name}", written


def _plain(attributes: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in attributes.items()
        if not key.startswith("_") and _is_literal(value) and len(repr(value)) <= _LONGEST_SHOWN
    }


def _is_literal(value: object) -> bool:
    if type(value) in (list, tuple, dict):
        parts = value.items() if isinstance(value, dict) else value
        return all(map(_is_literal, parts))  # type: ignore[call-overload]
    return value is None or type(value) in (bool, int, float, str)
