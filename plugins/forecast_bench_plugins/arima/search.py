"""Walk over a space of orders, looking for the lowest score."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from forecast_bench_plugins.arima.orders import Order, Space

Score: TypeAlias = Callable[[Order, Order | None], float]
"""Scores an order, given a scored one nearby to start from. Infinity rules it out."""

# Changes to (p, d, q, P, D, Q).
_STARTS = ((0, 0, 0, 0, 0, 0), (1, 0, 0, 1, 0, 0), (0, 0, 1, 0, 0, 1), (2, 0, 2, 1, 0, 1))
_MOVES = (
    *((0, 0, 0, P, 0, Q) for P, Q in ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, 1), (1, -1), (1, 1))),
    *((p, 0, q, 0, 0, 0) for p, q in ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, 1), (1, -1), (1, 1))),
    (-1, 0, -1, 0, 0, 0),
    *((0, d, 0, 0, D, 0) for d, D in ((-1, 0), (0, -1), (1, 0), (0, 1))),
)


def stepwise(space: Space, score: Score) -> dict[Order, float]:
    """Hyndman and Khandakar's search: move to the first better neighbour until there is none."""
    scores = {order: score(order, None) for order in _starts(space)}
    best = min(scores, key=scores.__getitem__)
    while True:
        for order in _neighbours(space, best):
            if order not in scores:
                scores[order] = score(order, best)
                if scores[order] < scores[best]:
                    best = order
                    break
        else:
            return scores


def grid(space: Space, score: Score) -> dict[Order, float]:
    """Every order, each started from the best of those with one term fewer."""
    scores: dict[Order, float] = {}
    for order in space:
        fewer = (_moved(space, order, move) for move in _MOVES if sum(move) == -1)
        known = [other for other in fewer if other in scores]
        scores[order] = score(order, min(known, key=scores.__getitem__, default=None))
    return scores


@lru_cache(maxsize=256)
def _starts(space: Space) -> tuple[Order, ...]:
    origins = [
        Order(0, d, 0, 0, D, 0, constant=True)
        for d in range(space.least.d, space.most.d + 1)
        for D in range(space.least.D, space.most.D + 1)
    ]
    return tuple(dict.fromkeys(_moved(space, one, move) for one in origins for move in _STARTS))


@lru_cache(maxsize=8192)
def _neighbours(space: Space, order: Order) -> tuple[Order, ...]:
    toggled = space.nearest(order._replace(constant=not order.constant))
    return tuple(dict.fromkeys([*(_moved(space, order, move) for move in _MOVES), toggled]))


def _moved(space: Space, order: Order, move: tuple[int, ...]) -> Order:
    p, d, q, P, D, Q = (order[i] + move[i] for i in range(6))
    return space.nearest(Order(p, d, q, P, D, Q, order.season, order.constant))
