"""One forecast of the user's data, and all that can be asked of it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from forecast_bench.execution.executors import Execution
from forecast_bench.forecasting.data import ForecastData
from forecast_bench.forecasting.explanation import Explanation, explain
from forecast_bench.forecasting.fitted import Learnt, Settings
from forecast_bench.model import LEVELS, Forecast
from forecast_bench.pipeline.distribution import quantiles_at


@dataclass(frozen=True, eq=False)
class Outlook:
    label: str
    steps: str  # what they did
    data: ForecastData
    settings: Settings
    forecast: Forecast  # of the gap's steps too
    learnt: Learnt | None  # kept only if something beyond the forecast is wanted
    execution: Execution
    like_source: Callable[[pd.DataFrame], Any]  # gives a table as the kind of frame that came in

    def table(self, levels: tuple[float, ...] = LEVELS) -> pd.DataFrame:
        """A row a forecast."""
        wanted = self.settings.wanted
        quantiles = quantiles_at(self.forecast, levels)[:, wanted].reshape(-1, len(levels)).T
        figures = {
            "forecast": self.forecast.mean[:, wanted].ravel(),
            **{f"q{level}": column for level, column in zip(levels, quantiles, strict=True)},
            "model": self._models.repeat(len(wanted)),
        }
        return pd.DataFrame({**self.data.labels_ahead(self.settings.wanted), **figures})

    @property
    def _models(self) -> np.ndarray:
        """[series], what made each forecast."""
        season = self.settings.seasons[0]
        names = np.array([self.label, "naive (fallback)", "seasonal-naive (fallback)"], object)
        is_seasonal = (season > 1) & (self.data.origins >= season)
        return names.take(np.asarray(self.forecast.fallback) * np.where(is_seasonal, 2, 1))

    def history(self, series: np.ndarray) -> pd.DataFrame:
        """Of some series: unique_id, ds and y."""
        panel = self.data.panel.take(series, self.data.origins[series])
        rows = np.repeat(series, panel.lengths)
        stamps = self.data.labels(rows, panel.positions)["ds"]
        return pd.DataFrame(
            {"unique_id": self.data.panel.ids[rows], "ds": stamps, "y": panel.values}
        )

    @cached_property
    def explanation(self) -> Explanation:
        assert self.learnt
        with closing(self.execution.start()) as executor:
            return explain(self.learnt, self.data, self.forecast.mean, executor)

    def parts(self) -> pd.DataFrame:
        """A row a forecast, with the parts that sum to it."""
        figures = {"forecast": self.forecast.mean, **self.explanation.parts}
        columns = {name: one[:, self.settings.wanted].ravel() for name, one in figures.items()}
        return pd.DataFrame({**self.data.labels_ahead(self.settings.wanted), **columns})

    def anomalies(self) -> pd.DataFrame:
        from forecast_bench.forecasting.anomalies import anomalies  # SciPy is slow to import

        assert self.learnt
        with closing(self.execution.start()) as executor:
            return anomalies(self.learnt, self.data, executor)
