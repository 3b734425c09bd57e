"""How a user names a model or dataset: `name`, a glob, or `name(parameter=literal, ...)`."""

from __future__ import annotations

import ast
import fnmatch
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from forecast_bench.errors import InputError


@dataclass(frozen=True)
class Selector:
    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> Selector:
        """Parameters are Python literals, parsed and never evaluated."""
        name, bracket, rest = text.strip().partition("(")
        if not bracket:
            return cls(name)
        try:
            call = ast.parse(f"f({rest}", mode="eval").body
            if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
                raise ValueError
            parameters = {kw.arg: ast.literal_eval(kw.value) for kw in call.keywords if kw.arg}
            if call.args or len(parameters) != len(call.keywords):
                raise ValueError
        except (SyntaxError, ValueError, TypeError):
            raise InputError(
                f"Cannot read '{text}': write each parameter once, as name=value, with a plain "
                "value such as 3, 'text', True or (1, 1, 0)."
            ) from None
        return cls(name.strip(), parameters)

    @property
    def is_glob(self) -> bool:
        return any(mark in self.name for mark in "*?[")

    def matches(self, name: str) -> bool:
        return fnmatch.fnmatchcase(name, self.name)

    def __str__(self) -> str:
        if not self.parameters:
            return self.name
        listed = ", ".join(f"{key}={value!r}" for key, value in sorted(self.parameters.items()))
        return f"{self.name}({listed})"


def parse_keyword(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`, where a value that is no Python literal is text, as in `holidays=US`."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(
            f"Cannot read '--with {text}': write it as KEY=VALUE, such as holidays=US."
        )
    try:
        return key, ast.literal_eval(value.capitalize() if value.isalpha() else value)
    except (SyntaxError, ValueError, TypeError):
        return key, value


def matching(named: Sequence[str], stored: list[str], kind: str) -> list[str]:
    """The stored labels that the user's selectors mean. Naming none means all."""
    found = []
    for text in named:
        if text in stored:
            found.append(text)
            continue
        selector = Selector.parse(text)
        matches = [
            n for n in stored if (selector.matches(n) if selector.is_glob else n == str(selector))
        ]
        if not matches:
            raise InputError(
                f"The store has no results for the {kind} '{text}'; it has: {', '.join(stored)}."
            )
        found += matches
    return list(dict.fromkeys(found)) if named else stored
