"""The parameters that the models share, and checks of their values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from forecast_bench import InputError

_TRANSFORMS = ("auto", "none")


class Settings:
    """Checks of a model's parameters, by name."""

    def check_count(self, name: str, most: int, least: int = 1, optional: bool = False) -> None:
        value = getattr(self, name)
        if not ((optional and value is None) or is_count(value, least, most)):
            raise InputError(
                f"'{name}' must be a whole number from {least} to {most:,}, not {value!r}."
            )

    def check_number(self, name: str, low: float, high: float, optional: bool = False) -> None:
        value = getattr(self, name)
        if optional and value is None:
            return
        if isinstance(value, bool) or not (isinstance(value, Real) and low <= float(value) <= high):
            raise InputError(f"'{name}' must be a number from {low:g} to {high:g}, not {value!r}.")

    def check_choice(self, name: str, choices: Collection[object]) -> None:
        value = getattr(self, name)
        if value not in tuple(choices):
            listed = ", ".join(map(repr, choices))
            raise InputError(f"'{name}' must be one of {listed}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class WindowSettings(Settings):
    base: str | None = None
    lags: int | None = None
    scaler: str = "window"
    transform: str = "auto"
    calendar: bool = True
    early_stopping: bool = True

    @staticmethod
    def takes_keyword(keyword: str, parameters: Mapping[str, Any]) -> bool:
        """Square roots are chosen window by window. Other transforms are left to the step."""
        return keyword == "transform" and parameters.get(keyword) in _TRANSFORMS

    def check(self) -> None:
        self.check_choice("base", (None, "blend"))
        self.check_count("lags", most=10_000, optional=True)
        self.check_choice("scaler", ("window", "minmax", "standard"))
        self.check_choice("transform", _TRANSFORMS)
        self.check_choice("calendar", (True, False))
        self.check_choice("early_stopping", (True, False))
        if self.base and self.scaler != "window":
            raise InputError("'base' scales each window by itself: leave 'scaler' out.")


def is_count(value: object, least: int, most: int) -> bool:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    return whole and least <= int(value) <= most  # type: ignore[call-overload]
