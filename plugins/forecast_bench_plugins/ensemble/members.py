"""Which models are worth running, judged by the shape of the data alone."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from forecast_bench import Floats, Panel, Spec

PRETRAINED = "chronos-2"
# On less data than this, a member adds nothing but a wait.
_VALUES_FOR_NETWORKS = 300
_VALUES_FOR_MSTL = 2_000
_VALUES_FOR_TREES = 5_000
# On a longer series the table models are far ahead, and the slower of the others do not pay.
_LONG = 5_000
# The statistical models err alike, so each gets little.
_PRIOR_WEIGHTS = {"theta": 1.3, "blend": 2.0, "boosting": 3.0, "qrnn": 4.0, PRETRAINED: 12.0}


def default_members(history: Panel, spec: Spec, available: Collection[str]) -> list[str]:
    """Those with slow imports come first, so that they start first."""
    # Zeros, as before a launch, and gaps teach little.
    size, longest = np.count_nonzero(np.abs(history.values) > 0), int(history.lengths.max())
    # A model that trains needs a horizon to learn from, before the one that it is weighed on.
    trains, short, dense = (
        longest > max(2 * spec.horizon, 5),
        longest <= _LONG,
        not history.mostly_zero,
    )
    networks = trains and size >= _VALUES_FOR_NETWORKS
    effects = ["effects=True"] if len(history.known) else []
    candidates = [
        ("boosting", [], trains and size >= _VALUES_FOR_TREES),
        # One is cautious and one fits closely. With plenty of data, one finds the effects itself.
        ("qrnn", effects if short else [], networks),
        ("qrnn", ["penalty=0.25", *effects], networks),
        ("blend", effects, trains and short),
        ("croston", [], not dense),
        ("ets", effects, True),
        ("theta", effects, dense),
        ("mstl", effects, dense and short and (size >= _VALUES_FOR_MSTL or len(spec.seasons) > 1)),
        ("sarima", effects, dense and short),
    ]
    return [
        f"{name}({', '.join(settings)})" if settings else name
        for name, settings, wanted in candidates
        if wanted and name in available
    ]


def prior_weights(selectors: Sequence[str]) -> Floats:
    """Before any evidence."""
    weights = np.array([_PRIOR_WEIGHTS.get(one.partition("(")[0], 1.0) for one in selectors])
    return np.asarray(weights / weights.sum())
