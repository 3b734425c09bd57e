"""Which models are worth running, judged by the shape of the data alone."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from forecast_bench import Floats, Panel

_NETWORKS = ("ffnn", "attention")  # the first that is installed
_VALUES_FOR_A_NETWORK = 1_000  # below this, loading its framework is most of the wait
_PRIOR_WEIGHTS = {"theta": 1.3, "ridge": 0.7, "boosting": 1.3} | dict.fromkeys(_NETWORKS, 2.0)


def is_intermittent(history: Panel) -> bool:
    values = history.values
    return bool(2 * np.count_nonzero(values == 0) > np.count_nonzero(~np.isnan(values)))


def default_members(history: Panel, available: Collection[str]) -> list[str]:
    local = ["croston", "ets"] if is_intermittent(history) else ["ets", "theta", "mstl", "sarima"]
    members = [name for name in (*local, "ridge", "boosting") if name in available]
    if len(history.values) >= _VALUES_FOR_A_NETWORK:
        members += [name for name in _NETWORKS if name in available][:1]
    return members


def prior_weights(selectors: Sequence[str]) -> Floats:
    """Before any evidence. The statistical models err alike, so together they get half."""
    weights = np.array([_PRIOR_WEIGHTS.get(one.partition("(")[0], 1.0) for one in selectors])
    return np.asarray(weights / weights.sum())
