"""The form of one ARIMA model, and the set of forms that a search may try."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from forecast_bench import Floats


class Order(NamedTuple):
    p: int
    d: int
    q: int
    P: int = 0
    D: int = 0
    Q: int = 0
    season: int = 1
    constant: bool = False  # a mean of the differenced series; after one difference, a drift

    @property
    def counts(self) -> tuple[int, int, int, int, int]:
        """As the kernels take it."""
        return self.p, self.q, self.P, self.Q, self.season

    @property
    def terms(self) -> int:
        return self.p + self.q + self.P + self.Q

    @property
    def lost(self) -> int:
        """How many observations differencing uses up."""
        return self.d + self.D * self.season

    @property
    def differencing(self) -> Floats:
        return differencing_polynomial(self.d, self.D, self.season)

    def __str__(self) -> str:
        text = f"ARIMA({self.p},{self.d},{self.q})"
        if self.P or self.D or self.Q:
            text += f"({self.P},{self.D},{self.Q})[{self.season}]"
        if self.constant:
            text += " with " + ("mean", "drift", "constant")[min(self.d + self.D, 2)]
        return text


@cache
def differencing_polynomial(plain: int, seasonal: int, season: int) -> Floats:
    polynomial: Floats = np.ones(1)
    for lag in [1] * plain + [season] * seasonal:
        polynomial = np.pad(polynomial, (0, lag)) - np.pad(polynomial, (lag, 0))
    return polynomial


@dataclass(frozen=True)
class Space:
    """Every order between two corners."""

    least: Order
    most: Order
    constant: bool | None  # None leaves it to the search

    def constants(self, differences: int) -> tuple[bool, ...]:
        """A mean is always fitted, a drift may be, and a quadratic trend is not."""
        if self.constant is not None:
            return (self.constant,)
        return ((True,), (True, False), (False,))[min(differences, 2)]

    def nearest(self, order: Order) -> Order:
        p, d, q, P, D, Q, season = map(min, map(max, order[:7], self.least), self.most)
        allowed = self.constants(d + D)
        constant = order.constant if order.constant in allowed else allowed[0]
        return Order(p, d, q, P, D, Q, season, constant)

    def __iter__(self) -> Iterator[Order]:
        ranges = (range(self.least[i], self.most[i] + 1) for i in range(6))
        for p, d, q, P, D, Q in itertools.product(*ranges):
            for constant in self.constants(d + D):
                yield Order(p, d, q, P, D, Q, self.most.season, constant)
