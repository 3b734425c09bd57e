"""Darts' models: a global one is fitted on the whole panel, any other on each series."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from darts import TimeSeries, models
from darts.models.forecasting.forecasting_model import GlobalForecastingModel

from forecast_bench import Floats, Forecast, Forecaster, Future, Panel, Refusal, Spec
from forecast_bench_plugins.bridges.choice import Choice, Library, input_window
from forecast_bench_plugins.bridges.local import Series, SeriesBySeries, with_fallbacks

SAMPLES = 500  # Darts gives intervals as sample paths
_SERIES_A_CALL = 64
_LIBRARY = Library.of_module("darts", models)


class Darts:
    def __init__(self, model: str = "ExponentialSmoothing", **parameters: Any) -> None:
        self.choice = _LIBRARY.choose(model, parameters)

    def fit(self, history: Panel, spec: Spec) -> Forecaster:
        if not issubclass(self.choice.kind, GlobalForecastingModel):
            return SeriesBySeries.fit(_Local(self.choice, spec), history, spec)
        window = input_window(history, spec)
        model = self.choice.build(
            lags=window,
            input_chunk_length=window,
            output_chunk_length=spec.horizon,
            random_state=spec.seed,
            pl_trainer_kwargs={"accelerator": spec.device, "enable_progress_bar": False},
        )
        usable = np.flatnonzero(history.lengths >= model.min_train_series_length)
        if not len(usable):
            raise Refusal(f"it needs a series of {model.min_train_series_length} values")
        model.fit([_time_series(history.series(index)) for index in usable.tolist()])
        return _Global(model, spec)


@dataclass(frozen=True)
class _Local:
    choice: Choice
    spec: Spec

    def fit(self, series: Series) -> Any:
        names = ("K", "seasonality_period", "seasonal_periods", "season_length")
        offered: dict[str, Any] = dict.fromkeys(names, self.spec.season)
        if self.spec.season == 1:
            offered["seasonal"] = None
        choice = self.choice
        if ".sf_auto_" in choice.kind.__module__:  # these hide statsforecast's parameters
            choice = Choice(choice.kind, {"season_length": self.spec.season, **choice.given})
        model = choice.build(random_state=self.spec.seed, **offered)
        model.fit(_time_series(series.y))
        return model

    def forecast(self, fitted: Any, series: Series, same: bool) -> tuple[Floats, Floats | None]:
        asked: dict[str, Any] = {"n": self.spec.horizon}
        if not same and fitted.supports_transferable_series_prediction:
            asked["series"] = _time_series(series.y)
        elif not same:
            fitted = self.fit(series)
        mean = fitted.predict(**asked).values()[:, 0]
        if not fitted.supports_probabilistic_prediction:
            return mean, None
        paths = fitted.predict(num_samples=SAMPLES, random_state=self.spec.seed, **asked)
        return mean, _quantiles(paths, self.spec)


@dataclass(frozen=True)
class _Global:
    model: Any
    spec: Spec

    def predict(self, history: Panel, future: Future) -> Forecast:
        sampled = self.model.supports_probabilistic_prediction
        mean = np.full((len(history), self.spec.horizon), np.nan)
        quantiles = np.full((*mean.shape, len(self.spec.levels)), np.nan) if sampled else None
        usable = np.flatnonzero(history.lengths >= -(self.model.extreme_lags[0] or 0))
        for start in range(0, len(usable), _SERIES_A_CALL):
            rows = usable[start : start + _SERIES_A_CALL]
            found = self.model.predict(
                self.spec.horizon,
                series=[_time_series(history.series(row)) for row in rows],
                num_samples=SAMPLES if sampled else 1,
                random_state=self.spec.seed,
            )
            mean[rows] = [paths.all_values()[:, 0].mean(axis=1) for paths in found]
            if quantiles is not None:
                quantiles[rows] = [_quantiles(paths, self.spec) for paths in found]
        return with_fallbacks(mean, quantiles)


def _time_series(y: Floats) -> Any:
    return TimeSeries.from_values(y.copy())


def _quantiles(paths: Any, spec: Spec) -> Floats:
    """[horizon, level]"""
    return np.asarray(np.quantile(paths.all_values()[:, 0], spec.levels, axis=1).T)
