"""Which models are worth running, judged by the shape of the data alone."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from forecast_bench import Floats, Panel, Spec

# On less data than this, a member adds nothing and its library's import is most of the wait.
_VALUES_FOR_MORE_MEMBERS = 2_000
_PRIOR_WEIGHTS = {"theta": 1.3, "blend": 2.0, "qrnn": 2.0, "boosting": 1.3}


def default_members(history: Panel, spec: Spec, available: Collection[str]) -> list[str]:
    """Window models come first, so that their slow imports start first."""
    size, members = len(history.values), []
    # A window model needs a horizon to learn from, before the one that it is weighed on.
    if history.lengths.max() > max(2 * spec.horizon, 5):
        members += ["blend", "qrnn", "boosting"] if size >= _VALUES_FOR_MORE_MEMBERS else ["blend"]
    if history.mostly_zero:
        members += ["croston", "ets"]
    elif size >= _VALUES_FOR_MORE_MEMBERS or len(spec.seasons) > 1:
        members += ["ets", "theta", "mstl", "sarima"]
    else:
        members += ["ets", "theta", "sarima"]
    members = [name for name in members if name in available]
    if len(history.known):
        return [
            name if name in ("qrnn", "boosting") else f"{name}(effects=True)" for name in members
        ]
    return members


def prior_weights(selectors: Sequence[str]) -> Floats:
    """Before any evidence. The statistical models err alike, so together they get about half."""
    names = [selector.partition("(")[0] for selector in selectors]
    weights = np.array([_PRIOR_WEIGHTS.get(name, 1.0) for name in names])
    return np.asarray(weights / weights.sum())
