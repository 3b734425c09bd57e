"""How much a backtest can tell, and what it tells about single series."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Backtest, Floats, Ints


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

    rows: Ints  # ascending
    values: Floats  # [row, ...]
    default: Floats  # [...]

    @classmethod
    def same(cls, default: Floats) -> BySeries:
        return cls(np.empty(0, np.int64), np.empty((0, *default.shape)), default)

    def at(self, rows: Ints) -> Floats:
        """[series, ...]"""
        result = np.broadcast_to(self.default, (len(rows), *self.default.shape)).copy()
        known = np.isin(rows, self.rows)
        result[known] = self.values[np.searchsorted(self.rows, rows[known])]
        return result
