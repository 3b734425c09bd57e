"""A backtest's stored forecasts as the data of `forecast_layers`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.evaluation.reader import ForecastReader
from forecast_bench.evaluation.task import Task
from forecast_bench.report.charts.forecasts import BANDS, time_axis, trace
from forecast_bench.report.charts.theme import Row
from forecast_bench.report.series_frames import QUANTILES
from forecast_bench.report.stamps import local_times

MOST_POINTS = 480


def notable_series(errors: Floats) -> dict[str, int]:
    """The series with the median, the least and the greatest of `errors` [series]."""
    ranked = np.argsort(errors, kind="stable")[: max(int(np.count_nonzero(~np.isnan(errors))), 1)]
    places = {"typical": (len(ranked) - 1) // 2, "best": 0, "worst": -1}
    return {name: int(ranked[place]) for name, place in places.items()}


@dataclass(frozen=True)
class BacktestPlot:
    """Shows a task's last windows that do not overlap, up to `most` forecasts of a series."""

    task: Task
    most: int = MOST_POINTS

    @property
    def dated(self) -> bool:
        return bool(self.task.panel.clock.dtype.kind == "M")

    @property
    def quantity(self) -> str:
        """For the axis. The summary of a dataset with one series begins by naming it."""
        about = self.task.about
        return about.quantity or about.summary.partition(",")[0] * (len(self.task.panel) == 1)

    @property
    def windows(self) -> Ints:
        return self._apart(np.arange(self.task.windows))

    def observed(self, series: int) -> list[Row]:
        """The history, then the actual values from the first shown origin on."""
        values, origins = self.task.panel.series(series), self._origins(series)[1]
        first = int(origins[0]) if len(origins) else len(values)
        stop = min(int(origins[-1]) + self.task.horizon, len(values)) if len(origins) else first
        span = stop - first
        before = max(48, min(4 * span, 72), span // 2)
        parts = {"history": (max(first - before, 0), first), "actual": (max(first - 1, 0), stop)}
        return [
            trace(
                self._times(series, np.arange(*ends)), {name: values[slice(*ends)]}, 2 * self.most
            )
            for name, ends in parts.items()
        ]

    def forecasts(self, reader: ForecastReader, series: int) -> Row:
        """One line, with a break after each window unless each is a single step."""
        windows, origins = self._origins(series)
        found = reader.read(range(series, series + 1))[0, windows]
        assert found.quantiles is not None
        columns = {"forecast": found.mean}
        columns |= {key: found.quantiles[..., QUANTILES.index(q)] for key, q in BANDS.items()}
        times = self._times(series, origins[:, None] + np.arange(self.task.horizon))
        if self.task.horizon > 1 and len(windows) > 1:
            times = np.hstack([times, times[:, -1:]])
            breaks = np.full((len(windows), 1), np.nan)
            columns = {key: np.hstack([one, breaks]) for key, one in columns.items()}
        flat = {key: one.ravel() for key, one in columns.items()}
        return trace(times.ravel(), flat, self.most if len(windows) == 1 else times.size)

    def _apart(self, windows: Ints) -> Ints:
        stride = math.ceil(self.task.horizon / self.task.step)
        return windows[::-stride][: max(self.most // self.task.horizon, 1)][::-1]

    def _origins(self, series: int) -> tuple[Ints, Ints]:
        """The shown windows among those within the series' life, and their origins."""
        origins = self.task.origins[series]
        alive = (origins > 0) & (origins < self.task.panel.lengths[series])
        windows = self._apart(np.flatnonzero(alive))
        return windows, origins[windows]

    def _times(self, series: int, places: Ints) -> Ints:
        return np.asarray(self._clock.take(self.task.panel.starts[series] + places, mode="clip"))

    @cached_property
    def _clock(self) -> Ints:
        return time_axis(local_times(self.task.panel.clock, self.task.timezone))
