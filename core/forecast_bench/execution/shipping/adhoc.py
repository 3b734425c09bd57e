"""Models that no plugin offers: in a file, or an object of a script or notebook."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import partial
from typing import Any

from forecast_bench.errors import InputError, notices
from forecast_bench.execution.shipping.declaration import SerializedRecord, declared_tags
from forecast_bench.execution.shipping.fingerprint import fingerprint, object_fingerprint
from forecast_bench.execution.shipping.model_file import ModelFile, split_file
from forecast_bench.execution.shipping.serialized import (
    SerializedModel,
    packed,
    refuse_to_run_on_import,
)
from forecast_bench.execution.shipping.sources import changed_constants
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
    key, sources = object_fingerprint(model)
    for constant, written in changed_constants(sources):
        notices.warning(
            "%s has another value here than in its file. Workers import the file, so '%s' will "
            "use %r; edit the file, or make it a parameter.",
            *(constant, record.name, written),
        )
    kept = {field.name: getattr(record, field.name) for field in fields(ModelRecord)}
    # With no framework it has workers of its own, where its modules can clash with no others.
    kept.update(implementation=SerializedModel(content, sources, key), framework=None)
    return SerializedRecord(**kept)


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
