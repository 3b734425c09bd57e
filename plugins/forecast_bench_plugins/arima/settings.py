"""The parameters of `arima` and `sarima`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from forecast_bench import InputError, Refusal, Spec
from forecast_bench_plugins.shared.numerics.profile import carried_season

_LARGEST = {
    "order": (50, 3, 50),
    "max_order": (50, 2, 50),
    "seasonal_order": (5, 2, 5),
    "max_seasonal_order": (5, 1, 5),
}
_CHOICES: dict[str, tuple[Any, ...]] = {
    "constant": (None, True, False),
    "search": ("stepwise", "grid"),
    "criterion": ("aicc", "aic", "bic", "rmse"),
    "average": (True, False),
    "transform": ("auto", "log", "none"),
    "engine": ("numba", "statsmodels"),
}
_LONGEST_LAG = 1000
_LARGEST_GRID = 5000


@dataclass(frozen=True, kw_only=True)
class ArimaSettings:
    order: Sequence[int] | None = None  # (p, d, q); searched if None
    seasonal_order: Sequence[int] | None = None  # (P, D, Q); searched if None
    max_order: Sequence[int] = (5, 2, 5)
    max_seasonal_order: Sequence[int] | None = None  # (1, 1, 1), or (2, 1, 2) for a long series
    constant: bool | None = None
    search: str = "stepwise"
    criterion: str = "aicc"
    holdout: int | None = None  # how many final observations the criterion "rmse" scores
    average: bool = True
    transform: str = "auto"
    window: int = 5000  # only so many of the latest observations are used
    engine: str = "numba"

    @staticmethod
    def takes_keyword(keyword: str, parameters: Mapping[str, Any]) -> bool:
        """Logarithms enter its likelihood. Other transforms it leaves to the step."""
        return keyword == "transform" and parameters.get(keyword) in _CHOICES["transform"]

    @property
    def averages(self) -> bool:
        """Whether several models may share a forecast. Holdout errors give them no weights."""
        return self.average and self.order is None and self.criterion != "rmse"

    def polynomial_season(self, spec: Spec) -> int:
        """The one season that gets seasonal differences and terms, or 1."""
        if self.seasonal_order is not None:
            return spec.season if any(self.seasonal_order) else 1
        return carried_season(spec.seasons)

    def validate(self, spec: Spec) -> None:
        for name, allowed in _CHOICES.items():
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"{name}={value!r} is not one of {', '.join(map(repr, allowed))}.")
        for name, largest in _LARGEST.items():
            if getattr(self, name) is not None or name == "max_order":
                _check_order(name, getattr(self, name), largest)
        _check_count("window", self.window, 10)
        if self.holdout is not None:
            _check_count("holdout", self.holdout, 1)
        self._check_size(spec)

    def _check_size(self, spec: Spec) -> None:
        if self.seasonal_order is not None and any(self.seasonal_order):
            if spec.season == 1:
                raise Refusal("seasonal_order needs a season: give one with --season.")
            if max(self.seasonal_order) * spec.season > _LONGEST_LAG:
                raise Refusal(
                    f"seasonal_order reaches back more than {_LONGEST_LAG} steps: leave it out, "
                    "and the season goes through Fourier terms."
                )
        size = 1
        if self.order is None:
            size *= (self.max_order[0] + 1) * (self.max_order[2] + 1)
        if self.seasonal_order is None and self.polynomial_season(spec) > 1:
            P, _, Q = self.max_seasonal_order or (2, 1, 2)
            size *= (P + 1) * (Q + 1)
        if self.search == "grid" and size > _LARGEST_GRID:
            raise InputError(
                f"The grid has {size:,} orders and the limit is {_LARGEST_GRID:,}: "
                "lower max_order, or search stepwise."
            )


def _check_order(name: str, value: Any, largest: tuple[int, int, int]) -> None:
    triple = isinstance(value, tuple | list) and len(value) == 3
    if not triple or not all(
        isinstance(count, Integral) and 0 <= int(count) <= most
        for count, most in zip(value, largest, strict=True)
    ):
        hint = "; the season itself is set with --season" if "seasonal" in name else ""
        raise InputError(
            f"{name}={value!r} is not three whole numbers from (0, 0, 0) to {largest}{hint}."
        )


def _check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name}={value!r} is not a whole number of at least {least}.")
