"""Known covariates that mark the same days as a pattern does, such as a holiday flag."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from forecast_bench import Bools, Covariates, Floats, Ints
from forecast_bench_plugins.steps.special_days.calendars import weekdays
from forecast_bench_plugins.steps.special_days.day_grid import Block, Coming, daily_means


class Markers(NamedTuple):
    columns: Ints  # [series], or -1 for none
    sizes: Floats  # [series], how far it departs from what is usual on a marked day

    @classmethod
    def find(
        cls, block: Block, known: Covariates, pattern: Floats | Bools, least: float
    ) -> Markers:
        """For each series, the covariate that best follows `pattern` [series or 1, day], if their
        correlation is over `least`.
        """
        found = cls(np.full(len(block.series), -1), np.ones(len(block.series)))
        best = np.full(len(block.series), least)
        for column in range(len(known)):
            daily = _departures(block, known, column)
            seen, daily = np.isfinite(daily) * pattern, np.nan_to_num(daily)
            shared = (daily * seen).sum(axis=1)
            norms = np.linalg.norm(daily, axis=1) * np.linalg.norm(seen, axis=1)
            better = np.abs(shared) > best * norms
            best[better] = np.abs(shared[better]) / norms[better]
            found.columns[better] = column
            found.sizes[better] = np.square(daily * seen).sum(axis=1)[better] / shared[better]
        return found

    def take(self, some: Ints | Bools) -> Markers:
        return Markers(self.columns[some], self.sizes[some])

    def past(self, block: Block, known: Covariates) -> Bools:
        """[series, day], which days are marked."""
        marked = np.zeros(block.values.shape[:2], np.bool_)
        for column in np.unique(self.columns[self.columns >= 0]).tolist():
            shown = _departures(block, known, column) / self.sizes[:, None] > 0.5
            marked |= shown & (self.columns == column)[:, None]
        return marked

    def coming(self, recent: Block, coming: Coming) -> Bools:
        """[series, horizon], which steps are marked."""
        days, times = weekdays(coming.days[recent.series]), coming.times(recent)
        marked, members = np.zeros(days.shape, np.bool_), np.arange(len(days))[:, None]
        for column in np.unique(self.columns[self.columns >= 0]).tolist():
            week = recent.showing(coming.known_before.values[:, column]).usual_week()
            departures = coming.known.values[recent.series, :, column] - week[members, days, times]
            marked |= (departures / self.sizes[:, None] > 0.5) & (self.columns == column)[:, None]
        return marked


def _departures(block: Block, known: Covariates, column: int) -> Floats:
    return daily_means(block.showing(known.values[:, column]).departures())
