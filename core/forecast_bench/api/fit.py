"""`fit` and `load`: a model that is fitted once and used on later data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from forecast_bench.analysis.seasons import (
    SIGNIFICANCE_FOR_FORECASTS,
    calendar_periods,
    shortest_showing,
)
from forecast_bench.dataset import Dataset
from forecast_bench.distribution import checked_levels
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.selection import Selection
from forecast_bench.evaluation.windows import check_gap
from forecast_bench.execution.executors import Execution
from forecast_bench.forecasting import saving
from forecast_bench.forecasting.data import ForecastData
from forecast_bench.forecasting.fitted import Fit, FitSettings, FittedStages, fit_model, shares
from forecast_bench.forecasting.outlook import Outlook
from forecast_bench.forecasting.predicting import predict
from forecast_bench.forecasting.state import code_version
from forecast_bench.forecasting.update import read_update, updated
from forecast_bench.model import Forecast
from forecast_bench.reading.future import check_horizon
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.paths import AnyPath
from forecast_bench.reading.read import Source, read_data
from forecast_bench.report.output import replacing
from forecast_bench.report.progress import RunDisplay
from forecast_bench.store.archive import pack
from forecast_bench.wording import counted, listed

DEFAULT_MODEL = "auto"


def fit(
    data: Source,
    horizon: int | None = None,
    model: Any = DEFAULT_MODEL,
    *,
    gap: int = 0,
    uncertainty: str | None = None,
    reconciler: str | None = None,
    with_: Mapping[str, Any] | None = None,
    plain: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    timeout: float | None = None,
    memory: float | None = None,
    scheduler: Any = None,
    device: str = "auto",
    **reading: Any,
) -> FittedModel:
    """Fit a model to keep. The arguments are those of `forecast`, but it needs no plan."""
    selection = Selection()
    steps, reading = selection.step_keywords(with_, reading)
    request = Request(model, horizon, gap, uncertainty, seed, steps, plain, reconciler)
    options = ReadOptions.from_keywords(reading, fit)
    execution = Execution(jobs, timeout, memory, scheduler, device)
    return request.fit(data, options, selection, execution, needs_plan=False)


def load(path: AnyPath, model: Any = None, **execution: Any) -> FittedModel:
    """Open a saved model. It runs no code from the file.

    If the model's code has changed since, or it is not built in, it is fitted again from the
    history that the file keeps. One of your own, or a bridge, must be named again as `model`.
    `execution` takes `jobs`, `timeout`, `memory`, `scheduler` and `device`.
    """
    return opened(path, model, Execution(**execution))


def opened(path: AnyPath, model: Any, execution: Execution) -> FittedModel:
    saved = saving.SavedModel.read(Path(path).expanduser())
    selection = Selection() if model else saving.CautiousSelection(path, saved.label)
    config = selection.model(model or saved.selector)
    if config.label != saved.label:
        raise InputError(f"{path} holds {saved.label}, not {config.label}; fit that one anew.")
    reason = "it is not one of the built-in models that can be kept whole"
    if saved.learnt and saved.learnt.get("code") != code_version():
        reason = "its code has changed since it was saved"
    elif saved.learnt and not model:
        with closing(execution.start()) as executor:
            learnt = saving.learnt_from_entry(saved, config, selection, executor, execution.device)
        return FittedModel(replace(saved, learnt=None), learnt, execution)
    notices.info(f"Fitting {saved.label} again from the history in {path}, as {reason}.")
    selection.step_keywords(saved.settings.steps, {})  # a step's plugin may be missing too
    made = _fit(saved.data, model or saved.selector, saved.settings, selection, execution, True)
    described = replace(saved, steps=made.steps, weights=made.weights, learnt=None)
    return FittedModel(described, made.learnt, execution, made.forecast)


@dataclass(frozen=True)
class Request:
    """What a user asks of a fit, before the data have been read."""

    model: Any
    horizon: int | None
    gap: int | None
    uncertainty: str | None
    seed: int
    steps: Mapping[str, Any]
    plain: bool
    reconciler: str | None

    def fit(
        self,
        source: Source,
        options: ReadOptions,
        selection: Selection,
        execution: Execution,
        *,
        keep: bool = True,
        needs_plan: bool = True,
        check: Callable[[ForecastData, int], None] = lambda data, horizon: None,
    ) -> FittedModel:
        if self.horizon is not None:
            check_horizon(self.horizon)
        check_gap(self.gap)
        reading = read_data(source, options, SIGNIFICANCE_FOR_FORECASTS)
        notices.info("%s", reading.summary)
        dataset = reading.dataset
        if not options.seasons:
            _tell_of_a_lone_cycle(dataset)
        if (horizon := self.horizon or dataset.windows.horizon) is None:
            raise InputError("Say how many steps ahead to forecast with --horizon, such as 12.")
        asked = {name: value for name, value in vars(self).items() if name != "model"}
        asked.update(horizon=horizon, gap=self.gap or 0)
        settings = FitSettings(**asked, seasons=tuple(dataset.seasons), timezone=dataset.timezone)
        if self.reconciler:
            selection.check_reconciler(self.reconciler, bool(dataset.hierarchy))
        steps = settings.wanted.stop
        data = ForecastData.of(reading, steps, steps * needs_plan).aggregated(
            dataset.hierarchy, settings.seasons[0]
        )
        check(data, horizon)
        made = _fit(data, self.model, settings, selection, execution, keep)
        selector = self.model if isinstance(self.model, str) else None
        described = saving.SavedModel(
            *(made.label, selector, settings, reading.options, str(reading.clock.calendar)),
            *(data, made.steps, made.weights),
        )
        return FittedModel(described, made.learnt, execution, made.forecast, reading.like_source)


class FittedModel:
    """What `fit` and `load` return.

    Each method's `data` is read as the fitted data were, unless a keyword of `ReadOptions` says
    otherwise. It may hold later values, only the latest ones, new series, or another plan of the
    known covariates. Without `data`, the fitted data are forecast.
    """

    def __init__(
        self,
        described: saving.SavedModel,
        learnt: FittedStages | None,
        execution: Execution,
        forecast: Forecast | None = None,
        like_source: Callable[[pd.DataFrame], Any] = lambda table: table,
    ) -> None:
        self._described, self._learnt, self._execution = described, learnt, execution
        self._forecast, self._like_source = forecast, like_source

    @property
    def horizon(self) -> int:
        return self._described.settings.horizon

    @property
    def steps(self) -> str:
        """What the steps did, such as "3 outliers set aside; holidays of US"."""
        return self._described.steps

    @property
    def weights(self) -> dict[str, float]:
        """An ensemble's members, and each one's share."""
        return dict(self._described.weights)

    def predict(
        self,
        data: Source = None,
        *,
        horizon: int | None = None,
        quantiles: Any = None,
        **reading: Any,
    ) -> Any:
        """The table that `forecast` returns. `horizon` may be shorter than the fitted one."""
        levels = checked_levels(quantiles)
        check_horizon(self.horizon if horizon is None else horizon)
        outlook = self.outlook(data, ReadOptions.from_keywords(reading, self.predict), horizon)
        return outlook.like_source(outlook.table(levels))

    def totals(self, data: Source = None, *, quantiles: Any = None, **reading: Any) -> Any:
        """A row a forecast, with the running sum over the horizon and that sum's own quantiles."""
        levels = checked_levels(quantiles)
        outlook = self.outlook(data, ReadOptions.from_keywords(reading, self.totals))
        return outlook.like_source(outlook.totals(levels))

    def paths(self, count: int, data: Source = None, **reading: Any) -> Any:
        """`count` possible futures of all the series, as rows with `ds`, `path` and `value`."""
        outlook = self.outlook(data, ReadOptions.from_keywords(reading, self.paths))
        return outlook.like_source(pd.concat(outlook.paths(count), ignore_index=True))

    def explain(self, data: Source = None, **reading: Any) -> Any:
        """A row a forecast: `forecast`, and columns named `part_…` that sum to it."""
        outlook = self.outlook(data, ReadOptions.from_keywords(reading, self.explain))
        return outlook.like_source(outlook.parts())

    def effects(self, data: Source = None, **reading: Any) -> Any:
        """For each known covariate and for holidays: `name`, `kind`, `size` and `text`."""
        outlook = self.outlook(data, ReadOptions.from_keywords(reading, self.effects))
        rows = [(*effect, str(effect)) for effect in outlook.explanation.effects]
        return outlook.like_source(pd.DataFrame(rows, columns=["name", "kind", "size", "text"]))

    def anomalies(self, data: Source = None, **reading: Any) -> Any:
        """A row for each unusual value `y`, with what was `expected` and the model's `action`."""
        outlook = self.outlook(data, ReadOptions.from_keywords(reading, self.anomalies), 0)
        return outlook.like_source(outlook.anomalies())

    def save(self, path: AnyPath) -> None:
        """Write one file, which holds a copy of the fitted data."""
        assert self._learnt
        with closing(self._execution.start()) as executor:
            learnt = saving.learnt_as_entry(self._learnt, executor)
        with replacing(path) as partial, partial.open("wb") as file:
            pack(replace(self._described, learnt=learnt).entry(), file)

    def outlook(self, source: Source, options: ReadOptions, horizon: Any = None) -> Outlook:
        described, like_source = self._described, self._like_source
        data, settings, forecast = described.data, described.settings, self._forecast
        if horizon is not None and not (
            isinstance(horizon, int | np.integer) and 0 <= horizon <= self.horizon
        ):
            raise InputError(
                f"The model was fitted for a horizon of {self.horizon}; give that or a shorter "
                f"one, or fit it again for {horizon}."
            )
        settings = settings if horizon is None else replace(settings, horizon=int(horizon))
        needed = settings.wanted.stop if settings.horizon else 0
        if source is not None:
            given = {name: value for name, value in asdict(options).items() if value is not None}
            reading = read_update(
                source, described.options, given, described.frequency, data.bottom_history
            )
            data, forecast, like_source = (
                updated(data, reading, needed, settings.seasons[0]),
                None,
                reading.like_source,
            )
        elif data.planned < needed:
            raise InputError(
                f"The fitted data do not give {listed(data.panel.known.names)} for "
                f"{counted(needed, 'step')} ahead; give data that do, in rows with no target."
            )
        if forecast is None:
            assert self._learnt
            with closing(self._execution.start()) as executor:
                forecast = predict(self._learnt, data, executor)
        if len(fallen := np.flatnonzero(np.asarray(forecast.fallback))):
            notices.warning(
                f"{described.label} could not forecast {counted(len(fallen), 'series')} "
                f"({listed(data.panel.ids[fallen])}), so a naive forecast stands in."
            )
        return Outlook(
            *(described.label, described.steps, data, settings, forecast),
            *(self._learnt, self._execution, like_source, described.options.quantity),
        )

    def __repr__(self) -> str:
        series = counted(len(self._described.data.panel), "series")
        return f"<{self._described.label}, fitted on {series} for a horizon of {self.horizon}>"


def _fit(
    data: ForecastData,
    model: Any,
    settings: FitSettings,
    selection: Selection,
    execution: Execution,
    keep: bool,
) -> Fit:
    with RunDisplay() as display:
        made = fit_model(data, model, settings, selection, execution, display, keep)
    if made.steps:
        notices.info("Steps: %s.", made.steps)
    if made.weights:
        notices.info("%s averages %s.", made.label, shares(made.weights))
    return made


def _tell_of_a_lone_cycle(dataset: Dataset) -> None:
    panel = dataset.panel
    if dataset.seasons == (1,) and panel.clock.dtype.kind == "M":
        for period in calendar_periods(panel.clock)[:1]:
            if period <= panel.lengths.max() < shortest_showing(period):
                notices.warning(
                    f"One cycle cannot show a season; give --season {period} if there is one."
                )
