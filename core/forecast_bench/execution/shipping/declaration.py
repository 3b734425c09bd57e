"""The record of a model that no plugin offers, from what its class says of itself."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import Any

from forecast_bench.errors import InputError
from forecast_bench.records import ModelRecord

_TAGS: dict[str, type] = {
    **{"scope": str, "uncertainty": str, "chunk_size": int, "environment": dict},
    **dict.fromkeys(("gaps", "any_rows", "new_series", "seeded"), bool),
    **dict.fromkeys(("covariates", "may_have_seen"), tuple),
}


@dataclass(frozen=True, kw_only=True)
class SerializedRecord(ModelRecord):
    """Its implementation is a `SerializedModel`."""

    def load(self) -> Any:
        return self.implementation.open()


def declared_tags(model: Any, name: str) -> dict[str, Any]:
    """The fields of `ModelRecord` that the model states as class (or function) attributes."""
    is_function = callable(model) and not (inspect.isclass(model) or hasattr(model, "fit"))
    if not (is_function or hasattr(model, "fit") or hasattr(model, "choose_members")):
        raise InputError(
            f"'{name}' is not a model; give a class with fit(history, spec), or a function of one "
            "series."
        )
    holder = model if is_function or inspect.isclass(model) else type(model)
    if hasattr(model, "fit"):
        _check_fit(holder, name)
    # Splitting a panel would change what a global model learns, so a class must ask for it.
    scope = "ensemble" if hasattr(model, "choose_members") else "global"
    tags: dict[str, Any] = {"scope": "local", "any_rows": True} if is_function else {"scope": scope}
    try:
        own_parameters = inspect.signature(holder).parameters
    except ValueError:
        raise InputError(f"'{name}' has no signature; wrap it: lambda y: {name}(y).") from None
    for tag, kind in _TAGS.items():
        value = getattr(holder, tag, None)
        if value is None or tag in own_parameters or inspect.isroutine(value):
            continue
        tags[tag] = tuple(value) if isinstance(value, list) else value
        if not isinstance(tags[tag], kind):
            raise InputError(f"'{name}.{tag}' must be a {kind.__name__}, not {value!r}.")
    try:
        ModelRecord("model", "", None, **tags).validate()
    except ValueError as error:
        raise InputError(f"In '{name}', {error}.".replace(" of 'model'", "")) from None
    return tags


def _check_fit(holder: Any, name: str) -> None:
    """Another library's estimator has a `fit` too, which would fail in some obscure way."""
    fit = getattr(holder, "fit", None)
    takes = list(inspect.signature(fit).parameters)[1:2] if inspect.isfunction(fit) else []
    if takes == ["X"] and hasattr(holder, "get_params"):
        raise InputError(
            f"'{name}' is a scikit-learn estimator; name it as \"sklearn(model='{name}')\"."
        )
