"""Which models are worth running, judged by the shape of the data alone."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from forecast_bench import Floats, Panel, Spec

_NETWORKS = ("ffnn", "attention")  # the first that is installed
# On less data than this, importing a member's library would be most of the wait.
_VALUES_FOR_MSTL = 300
_VALUES_FOR_A_NETWORK = 10_000
_PRIOR_WEIGHTS = {"theta": 1.3, "ridge": 0.7, "boosting": 1.3} | dict.fromkeys(_NETWORKS, 2.0)


def default_members(history: Panel, spec: Spec, available: Collection[str]) -> list[str]:
    size = len(history.values)
    if history.mostly_zero:
        members = ["croston", "ets"]
    elif size >= _VALUES_FOR_MSTL or len(spec.seasons) > 1:
        members = ["ets", "theta", "mstl", "sarima"]
    else:
        members = ["ets", "theta", "sarima"]
    # A window model needs a horizon to learn from, before the one that it is weighed on.
    if history.lengths.max() > max(2 * spec.horizon, 5):
        members += ["ridge", "boosting"]
        if size >= _VALUES_FOR_A_NETWORK:
            members += [name for name in _NETWORKS if name in available][:1]
    return [name for name in members if name in available]


def prior_weights(selectors: Sequence[str]) -> Floats:
    """Before any evidence. The statistical models err alike, so together they get about half."""
    weights = np.array([_PRIOR_WEIGHTS.get(one.partition("(")[0], 1.0) for one in selectors])
    return np.asarray(weights / weights.sum())
