"""How much each member counts, learnt from a backtest."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from forecast_bench import Backtest, Floats
from forecast_bench_plugins.uncertainty.evidence import BySeries


def learn_weights(backtests: Sequence[Backtest], prior: Floats) -> BySeries:
    truth = backtests[0].truth
    errors = np.stack([(truth.actual - one.mean) / truth.scale for one in backtests], axis=-1)
    errors = errors[np.isfinite(errors).all(axis=-1)]
    if not len(errors):
        return BySeries.same(prior)
    losses = np.abs(errors).mean(axis=0) + 1e-9
    weights = prior * (losses.min() / losses) ** 4
    return BySeries.same(weights / weights.sum())
