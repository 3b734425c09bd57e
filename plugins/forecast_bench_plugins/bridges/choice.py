"""A library's class and its parameters, from the literals that a user can type."""

from __future__ import annotations

import copy
import difflib
import enum
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from forecast_bench import InputError, Panel, Spec

_LEAST_WINDOW = 8


@dataclass(frozen=True)
class Library:
    name: str
    classes: Callable[[str], Mapping[str, type]]  # those of a name, or all if there is none

    @classmethod
    def of_module(cls, name: str, module: ModuleType) -> Library:
        def classes(wanted: str) -> Mapping[str, type]:
            if found := getattr(module, wanted, None):
                return {wanted: found}
            return dict.fromkeys(getattr(module, "__all__", dir(module)), object)

        return cls(name, classes)

    def find(self, name: object) -> type:
        """One of the library's classes by its name, or anyone's by its full dotted name."""
        if not isinstance(name, str):
            raise InputError(f"model must be the name of a class in quotes, not {name!r}.")
        try:
            known = {name: pkgutil.resolve_name(name)} if "." in name else self.classes(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"Cannot import '{name}': {error}.") from None
        if name not in known:
            spellings = {one.lower(): one for one in known}
            close = difflib.get_close_matches(name.lower(), spellings, n=1)
            hint = f"; the nearest is '{spellings[close[0]]}'." if close else "."
            raise InputError(f"{self.name} has no model named '{name}'{hint}")
        found = known[name]
        if missing := getattr(found, "error_message", None):  # Darts' stand-in for a class
            raise InputError(f"{name} needs another package. {missing}")
        # Checked before anything is called, so that a selector cannot run just any class.
        if not (inspect.isclass(found) and hasattr(found, "fit")):
            raise InputError(f"'{name}' is not a model class: it has no fit method.")
        return found

    def choose(self, name: object, parameters: Mapping[str, Any]) -> LibraryModel:
        """`options` holds parameters whose names are taken, such as AutoETS's own `model`."""
        given = dict(parameters)
        if not isinstance(options := given.pop("options", {}), dict):
            raise InputError(f"options must be a dict such as {{'model': 'ZZA'}}, not {options!r}.")
        kind = self.find(name)
        own = parameters_of(kind)
        given = {key: self._value(one, own.get(key)) for key, one in (given | options).items()}
        return LibraryModel(kind, given)

    def _value(self, value: Any, parameter: inspect.Parameter | None) -> Any:
        if isinstance(value, dict) and "model" in value:
            inner = {key: one for key, one in value.items() if key != "model"}
            return self.choose(value["model"], inner).build()
        if isinstance(value, list | tuple):  # the members of an ensemble, or a pipeline's steps
            return type(value)(self._value(one, None) for one in value)
        if parameter and isinstance(parameter.default, enum.Enum) and isinstance(value, str):
            members = type(parameter.default).__members__
            if value.upper() not in members:
                raise InputError(f"{parameter.name} must be one of: {', '.join(members).lower()}.")
            return members[value.upper()]
        return value


class Bridge:
    """A model whose `model` names a class of `LIBRARY`, and whose other parameters go to that."""

    LIBRARY: ClassVar[Library]

    @classmethod
    def takes_keyword(cls, keyword: str, parameters: Mapping[str, Any]) -> bool:
        """A step stands aside only for a parameter that is given, and that the class has."""
        default = inspect.signature(cls).parameters["model"].default
        return keyword in parameters and keyword in parameters_of(
            cls.LIBRARY.find(parameters.get("model", default))
        )


@dataclass(frozen=True)
class LibraryModel:
    kind: Any
    given: Mapping[str, Any]

    def build(self, **offered: Any) -> Any:
        """A new model. It takes those of `offered` that it names and the user has not set."""
        named = parameters_of(self.kind)
        taken = {key: value for key, value in offered.items() if key in named}
        try:
            # A copy, since a default argument may itself be a model, which all would then share.
            return copy.deepcopy(self.kind(**taken | dict(self.given)))
        except Exception as error:  # several libraries raise the bare class
            cause = str(error).rstrip(".")
            raise InputError(f"Cannot make {self.kind.__name__}: {cause}.") from error


def parameters_of(kind: type) -> dict[str, inspect.Parameter]:
    """The constructor's parameters, and those of each base that it passes `**kwargs` on to."""
    found: dict[str, inspect.Parameter] = {}
    for base in kind.__mro__[:-1]:
        if constructor := vars(base).get("__init__"):
            own = inspect.signature(constructor).parameters
            found = {**own, **found}
            if all(one.kind is not one.VAR_KEYWORD for one in own.values()):
                break
    return found


def input_window(history: Panel, spec: Spec) -> int:
    """How many lags a window model reads unless it is told."""
    wanted = max(2 * spec.horizon, 2 * spec.season, _LEAST_WINDOW)
    return max(min(wanted, int(np.median(history.lengths)) // 2), 1)
