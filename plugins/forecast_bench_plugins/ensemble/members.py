"""Which models are worth running, judged by the shape of the data alone."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from forecast_bench import Panel, Spec

_VALUES_FOR_A_NETWORK = 2_000


def is_intermittent(history: Panel) -> bool:
    values = history.values
    return bool(2 * np.count_nonzero(values == 0) > np.count_nonzero(~np.isnan(values)))


def default_members(history: Panel, spec: Spec, available: Collection[str]) -> list[str]:
    names = ["ets", "theta", "sarima", "mstl", "ridge"]
    if is_intermittent(history):
        names = ["croston", "ets", "ridge"]
    if len(history.values) >= _VALUES_FOR_A_NETWORK:
        names.append("ffnn")
    return [name for name in names if name in available]
