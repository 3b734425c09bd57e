"""How much a backtest can tell, and what it tells about single series."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Backtest, Floats, Panel, Texts


def independent_windows(backtest: Backtest) -> float:
    """How many windows that do not overlap would cover what a series' backtest covers."""
    if not backtest.windows:
        return 0.0
    truth = backtest.truth
    spans = truth.panel.lengths - truth.origins[:, 0]
    return min(float(spans.mean()) / truth.spec.horizon, backtest.windows)


@dataclass(frozen=True, eq=False)
class BySeries:
    """Figures for the series of a backtest, which may be a sample, and one for all the others."""

    ids: Texts
    values: Floats  # [id, ...]
    default: Floats  # [...]

    @classmethod
    def same(cls, default: Floats) -> BySeries:
        return cls(np.empty(0, np.str_), np.empty((0, *default.shape)), default)

    def at(self, panel: Panel) -> Floats:
        """[series, ...]"""
        # The place of a new series is -1.
        return np.concatenate([self.values, self.default[None]])[panel.locate(self.ids)]
