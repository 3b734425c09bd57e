"""`forecast`: what happens next in your own data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from forecast_bench.analysis.seasons import (
    SIGNIFICANCE_FOR_FORECASTS,
    calendar_periods,
    shortest_showing,
)
from forecast_bench.dataset import Dataset
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.predict import Prediction, predict
from forecast_bench.evaluation.selection import Selection
from forecast_bench.execution.executors import Execution
from forecast_bench.model import LEVELS
from forecast_bench.reading.future import check_horizon, extended, user_stamps
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.read import Reading, Source, read_data
from forecast_bench.report.progress import RunDisplay
from forecast_bench.wording import counted, listed

DEFAULT_MODEL = "auto"


def forecast(
    data: Source,
    horizon: int | None = None,
    model: Any = DEFAULT_MODEL,
    *,
    uncertainty: str | None = None,
    with_: Mapping[str, Any] | None = None,
    plain: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    timeout: float | None = None,
    memory: float | None = None,
    scheduler: Any = None,
    device: str = "auto",
    **reading: Any,
) -> Any:
    """Forecast each series for `horizon` steps after its last value.

    `data` is a frame, a Series, a path or several paths, read with the options of `ReadOptions`.
    The result has unique_id (or your key columns), ds, forecast, q0.025 to q0.975, and model.
    """
    execution = Execution(jobs, timeout, memory, scheduler, device)
    steps, reading = Selection().step_keywords(with_, reading)
    options = ReadOptions.from_keywords(reading, forecast)
    outlook = look_ahead(data, options, horizon, model, uncertainty, seed, execution, steps, plain)
    return outlook.reading.like_source(outlook.table)


@dataclass(frozen=True, eq=False)
class Outlook:
    reading: Reading
    table: pd.DataFrame

    def history(self, count: int) -> pd.DataFrame:
        """The first `count` series, with unique_id, ds and y."""
        dataset = self.reading.dataset
        panel = dataset.panel.take(np.arange(min(count, len(dataset.panel))))
        series = np.repeat(np.arange(len(panel)), panel.lengths)
        stamps = user_stamps(self.reading, dataset, series, panel.starts[series] + panel.positions)
        return pd.DataFrame({"unique_id": panel.ids[series], "ds": stamps, "y": panel.values})

    def plot(self, path: str) -> None:
        from forecast_bench.report.charts.forecasts import MOST_SERIES, plot_forecast

        ids = self.reading.dataset.panel.ids
        named = self.table.assign(
            unique_id=np.repeat(ids.astype(object), len(self.table) // len(ids))
        )
        plot_forecast(self.history(MOST_SERIES), named, path)


def look_ahead(
    data: Source,
    options: ReadOptions,
    horizon: int | None,
    model: Any,
    uncertainty: str | None,
    seed: int,
    execution: Execution,
    steps: Mapping[str, Any],
    plain: bool,
    check_size: Callable[[int], None] = lambda rows: None,
) -> Outlook:
    if horizon is not None:
        check_horizon(horizon)
    reading = read_data(data, options, SIGNIFICANCE_FOR_FORECASTS)
    notices.info("%s", reading.summary)
    if not options.seasons:
        _tell_of_a_lone_cycle(reading.dataset)
    horizon = horizon or reading.dataset.windows.horizon
    if horizon is None:
        raise InputError("Say how many steps ahead to forecast with --horizon, such as 12.")
    dataset = extended(reading, horizon)
    check_size(len(dataset.panel) * horizon)
    with RunDisplay() as display:
        prediction = predict(
            dataset,
            horizon,
            model,
            uncertainty=uncertainty,
            seed=seed,
            steps=steps,
            plain=plain,
            execution=execution,
            watcher=display,
        )
    return Outlook(reading, _table(reading, dataset, prediction))


def _tell_of_a_lone_cycle(dataset: Dataset) -> None:
    panel = dataset.panel
    if dataset.seasons == (1,) and panel.clock.dtype.kind == "M":
        for period in calendar_periods(panel.clock)[:1]:
            if period <= panel.lengths.max() < shortest_showing(period):
                notices.warning(
                    f"One cycle cannot show a season; give --season {period} if there is one."
                )


def _table(reading: Reading, dataset: Dataset, prediction: Prediction) -> pd.DataFrame:
    count, horizon = prediction.mean.shape
    series = np.repeat(np.arange(count), horizon)
    ticks = (reading.dataset.panel.ends[:, None] + np.arange(horizon)).ravel()
    quantiles = prediction.quantiles.reshape(-1, len(LEVELS)).T
    return pd.DataFrame(
        {
            **{name: key.iloc[series].reset_index(drop=True) for name, key in reading.keys.items()},
            "ds": user_stamps(reading, dataset, series, ticks),
            "forecast": prediction.mean.ravel(),
            **{f"q{level}": column for level, column in zip(LEVELS, quantiles, strict=True)},
            "model": _models(reading.dataset, prediction)[series],
        }
    )


def _models(dataset: Dataset, prediction: Prediction) -> np.ndarray[Any, Any]:
    """[series], what made each forecast."""
    panel, season = dataset.panel, dataset.seasons[0]
    fallen = np.flatnonzero(prediction.fallback)
    if len(fallen):
        notices.warning(
            f"{prediction.model} could not forecast {counted(len(fallen), 'series')} "
            f"({listed(panel.ids[fallen])}), so a naive forecast stands in."
        )
    names = np.array([prediction.model, "naive (fallback)", "seasonal-naive (fallback)"], object)
    return names[prediction.fallback * np.where((season > 1) & (panel.lengths >= season), 2, 1)]
