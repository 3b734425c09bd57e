"""A backtest's stored forecasts as the data of `forecast_layers`."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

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

    def forecasts(self, reader: ForecastReader, series: int) -> list[Row]:
        """A line for each window, or one through them all if each is a single step."""
        windows, origins = self._origins(series)
        found = reader.read(range(series, series + 1))[0, windows]
        assert found.quantiles is not None
        columns = {"forecast": found.mean}
        columns |= {key: found.quantiles[..., QUANTILES.index(q)] for key, q in BANDS.items()}
        stamps = self._times(series, origins[:, None] + np.arange(self.task.horizon))
        lines: Iterable[tuple[int | slice, ...]] = (
            [(slice(None), 0)] if self.task.horizon == 1 else zip(range(len(windows)))
        )
        return [
            trace(stamps[line], {key: one[line] for key, one in columns.items()}, self.most)
            for line in lines
        ]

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
        panel = self.task.panel
        stamps = panel.clock.take(panel.starts[series] + places.ravel(), mode="clip")
        return time_axis(local_times(stamps, self.task.timezone)).reshape(places.shape)
