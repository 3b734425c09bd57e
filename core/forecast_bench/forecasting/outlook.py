"""One forecast of the user's data, and all that can be asked of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats
from forecast_bench.distribution import quantiles_at
from forecast_bench.errors import InputError
from forecast_bench.execution.executors import Execution
from forecast_bench.forecasting.data import ForecastData, with_columns
from forecast_bench.forecasting.fitted import FitSettings, FittedStages
from forecast_bench.forecasting.predicting import own_paths
from forecast_bench.model import LEVELS, Forecast

if TYPE_CHECKING:
    from forecast_bench.forecasting.explanation import Explanation

MOST_PATH_VALUES = 100_000_000


def check_paths(count: object, forecasts: int = 1) -> None:
    if not (isinstance(count, int | np.integer) and count >= 1):
        raise InputError(f"--paths must be a whole number of at least 1, not {count!r}.")
    if count * forecasts > MOST_PATH_VALUES:
        raise InputError(
            f"{count:,} paths of {forecasts:,} forecasts are over the limit of "
            f"{MOST_PATH_VALUES:,} values; lower --paths."
        )


@dataclass(frozen=True, eq=False)
class Outlook:
    label: str
    steps: str  # what they did
    data: ForecastData
    settings: FitSettings
    forecast: Forecast  # of the gap's steps too
    learnt: FittedStages | None  # kept only if something beyond the forecast is wanted
    execution: Execution
    like_source: Callable[[pd.DataFrame], Any]  # gives a table as the kind of frame that came in
    quantity: str = ""  # the target's name, if all series share one

    def quantiles(self, series: Any, levels: tuple[float, ...]) -> Floats:
        """[series, wanted step, level], of some series."""
        return quantiles_at(self.forecast.take(series), levels)[:, self.settings.wanted]

    def table(self, levels: tuple[float, ...] = LEVELS) -> pd.DataFrame:
        """A row a forecast."""
        wanted = self.settings.wanted
        quantiles = quantiles_at(self.forecast, levels)[:, wanted].reshape(-1, len(levels)).T
        figures = {
            "forecast": self.forecast.mean[:, wanted].ravel(),
            **{f"q{level}": column for level, column in zip(levels, quantiles, strict=True)},
            "model": self.models.repeat(len(wanted)),
        }
        return pd.DataFrame({**self.data.labels_ahead(self.settings.wanted), **figures})

    @cached_property
    def models(self) -> np.ndarray:
        """[series], what made each forecast."""
        season = self.settings.seasons[0]
        names = np.array([self.label, "naive (fallback)", "seasonal-naive (fallback)"], object)
        is_seasonal = (season > 1) & (self.data.origins >= season)
        return np.asarray(names[np.where(np.asarray(self.forecast.fallback), 1 + is_seasonal, 0)])

    @cached_property
    def explanation(self) -> Explanation:
        from forecast_bench.forecasting.explanation import explain  # SciPy is slow to import

        with closing(self.execution.start()) as executor:
            return explain(self._learnt, self.data, self.forecast.mean, executor)

    def parts(self) -> pd.DataFrame:
        """A row a forecast, with the parts that sum to it."""
        figures = {"forecast": self.forecast.mean, **self.explanation.parts}
        columns = {name: one[:, self.settings.wanted].ravel() for name, one in figures.items()}
        return pd.DataFrame({**self.data.labels_ahead(self.settings.wanted), **columns})

    def totals(self, levels: tuple[float, ...] = LEVELS) -> pd.DataFrame:
        """A row a forecast, with the sum up to that step and the sum's own quantiles."""
        from forecast_bench.forecasting import paths  # SciPy is slow to import

        wanted, seed = self.settings.wanted, self.settings.seed
        if (own := self._own_paths(paths.PATHS_FOR_TOTALS)) is not None:
            quantiles = paths.total_quantiles(own, wanted, levels)
        else:
            quantiles = paths.running_totals(
                self.forecast, self._learnt.validation, self.data, wanted, levels, seed
            )
        figures = {f"q{level}": quantiles[..., at].ravel() for at, level in enumerate(levels)}
        sums = self.forecast.mean[:, wanted].cumsum(axis=1).ravel()
        return pd.DataFrame({**self.data.labels_ahead(wanted), "forecast": sums, **figures})

    def paths(self, count: int) -> Iterator[pd.DataFrame]:
        """Some paths at a time: the keys, `ds`, `path` from 1, and `value`."""
        from forecast_bench.forecasting import paths

        wanted, done = self.settings.wanted, 0
        check_paths(count, len(self.data.panel) * len(wanted))
        own, labels = self._own_paths(count), self.data.labels_ahead(wanted)
        drawn = paths.sample_paths(
            self.forecast, self._learnt.validation, self.data, count, self.settings.seed
        )
        for some in drawn if own is None else [own]:
            numbers = np.arange(done + 1, (done := done + some.shape[1]) + 1)
            rows = labels.iloc[np.tile(np.arange(len(labels)), len(numbers))].reset_index(drop=True)
            yield with_columns(
                rows,
                path=numbers.repeat(len(labels)),
                value=some[..., wanted].swapaxes(0, 1).ravel(),
            )

    def _own_paths(self, count: int) -> Floats | None:
        from forecast_bench.forecasting.paths import by_ranks

        with closing(self.execution.start()) as executor:
            own = own_paths(self._learnt, self.data, count, executor)
        return None if own is None else by_ranks(self.forecast, own)

    @property
    def _learnt(self) -> FittedStages:
        assert self.learnt
        return self.learnt

    def anomalies(self) -> pd.DataFrame:
        from forecast_bench.forecasting.anomalies import anomalies  # SciPy is slow to import

        with closing(self.execution.start()) as executor:
            return anomalies(self._learnt, self.data, executor)
