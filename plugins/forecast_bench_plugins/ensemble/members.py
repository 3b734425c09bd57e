"""Which models are worth running, judged by the shape of the data alone."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from forecast_bench import Floats, Panel, Spec

_NETWORKS = ("ffnn", "attention")  # the first that is installed
# On less data than this, a member adds nothing and its library's import is most of the wait.
_VALUES_FOR_MORE_MEMBERS = 2_000
_VALUES_FOR_A_NETWORK = 10_000
_PRIOR_WEIGHTS = {"theta": 1.3, "ridge": 2.0, "boosting": 1.3} | dict.fromkeys(_NETWORKS, 2.0)


def default_members(history: Panel, spec: Spec, available: Collection[str]) -> list[str]:
    """Window models come first, so that their slow imports start first."""
    size, members = len(history.values), []
    # A window model needs a horizon to learn from, before the one that it is weighed on.
    if history.lengths.max() > max(2 * spec.horizon, 5):
        members += ["ridge", "boosting"] if size >= _VALUES_FOR_MORE_MEMBERS else ["ridge"]
        if size >= _VALUES_FOR_A_NETWORK:
            members += [name for name in _NETWORKS if name in available][:1]
    if history.mostly_zero:
        members += ["croston", "ets"]
    elif size >= _VALUES_FOR_MORE_MEMBERS or len(spec.seasons) > 1:
        members += ["ets", "theta", "mstl", "sarima"]
    else:
        members += ["ets", "theta", "sarima"]
    return [name for name in members if name in available]


def prior_weights(selectors: Sequence[str]) -> Floats:
    """Before any evidence. The statistical models err alike, so together they get about half."""
    names = [selector.partition("(")[0] for selector in selectors]
    priors = dict(_PRIOR_WEIGHTS)
    if "boosting" in names:  # the two correct one anchor, so they share a weight
        priors["ridge"] -= priors["boosting"]
    weights = np.array([priors.get(name, 1.0) for name in names])
    return np.asarray(weights / weights.sum())
