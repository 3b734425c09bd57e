"""Darts' models: a global one is fitted on the whole panel, any other on each series."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from darts import TimeSeries, models
from darts.models.forecasting.forecasting_model import ForecastingModel, GlobalForecastingModel

from forecast_bench import Floats, Forecast, Forecaster, Future, InputError, Panel, Refusal, Spec
from forecast_bench_plugins.bridges.choice import (
    Bridge,
    Library,
    LibraryModel,
    input_window,
    parameters_of,
)
from forecast_bench_plugins.bridges.local import (
    Series,
    SeriesBySeries,
    lacks_intervals,
    with_fallbacks,
)

SAMPLES = 500  # Darts gives intervals as sample paths
_SERIES_A_CALL = 64
_TRIAL_SAMPLES = 20


class Darts(Bridge):
    LIBRARY = Library.of_module("darts", models)

    def __init__(self, model: str = "ExponentialSmoothing", **parameters: Any) -> None:
        self.choice = self.LIBRARY.choose(model, parameters)
        if not issubclass(self.choice.kind, ForecastingModel):
            raise InputError(f"'{model}' is not a Darts forecasting model.")

    def fit(self, history: Panel, spec: Spec) -> Forecaster:
        if not issubclass(self.choice.kind, GlobalForecastingModel):
            return SeriesBySeries.fit(_Local(self.choice, spec), history, spec)
        given, dtype = dict(self.choice.given), "float64"
        if hasattr(self.choice.kind, "to_cpu"):  # a network; the others run without PyTorch
            from forecast_bench_plugins.shared.devices import lightning_settings

            trainer = lightning_settings(spec.device) | given.get("pl_trainer_kwargs", {})
            given["pl_trainer_kwargs"] = trainer
            if trainer["accelerator"] not in ("cpu", "cuda"):  # it may be Apple's GPU
                dtype = "float32"
        if self.choice.kind.__name__ == "GlobalNaiveSeasonal":  # its window is its season
            given = {"input_chunk_length": spec.season, "output_chunk_length": 1} | given
        window = given.get("input_chunk_length", input_window(history, spec))
        model = LibraryModel(self.choice.kind, given).build(
            lags=window,
            input_chunk_length=window,
            output_chunk_length=spec.horizon,
            training_length=window + spec.horizon,
            add_relative_index=True,  # TFT needs some input about the future
            random_state=spec.seed,
        )
        usable = np.flatnonzero(history.lengths >= model.min_train_series_length)
        if not len(usable):
            raise Refusal(f"it needs a series of {model.min_train_series_length} values")
        series = [_time_series(history.series(index), dtype) for index in usable.tolist()]
        model.fit(series)
        return _Global(model, dtype, _has_spread(model, series[:_SERIES_A_CALL], spec), spec)


def _has_spread(model: Any, series: list[Any], spec: Spec) -> bool:
    """Darts calls any network with dropout probabilistic, though its samples are all the same."""
    if not model.supports_probabilistic_prediction:
        return False
    found = model.predict(1, series=series, num_samples=_TRIAL_SAMPLES, random_state=spec.seed)
    values = np.array([paths.all_values() for paths in found])
    rounding = 10 * np.finfo(values.dtype).resolution  # by a sample's place in its batch
    return not np.allclose(values, values[..., :1], rtol=rounding, atol=0)


@dataclass(frozen=True)
class _Local:
    choice: LibraryModel
    spec: Spec

    def fit(self, series: Series) -> Any:
        names = ("K", "seasonality_period", "seasonal_periods", "season_length")
        offered: dict[str, Any] = dict.fromkeys(names, self.spec.season)
        offered["test_size"] = self.spec.horizon
        if self.spec.season == 1:
            offered["seasonal"] = None
        choice = self.choice
        if wrapped := _wrapped_parameters(choice.kind):
            hidden = {name: offered[name] for name in offered if name in wrapped}
            choice = LibraryModel(choice.kind, hidden | dict(choice.given))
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
        # ARIMA's paths all start from one known state, so their first step has no spread.
        if not fitted.supports_probabilistic_prediction or isinstance(fitted, models.ARIMA):
            return mean, None
        try:
            paths = fitted.predict(num_samples=SAMPLES, random_state=self.spec.seed, **asked)
        except Exception as error:
            if not lacks_intervals(error):
                raise
            return mean, None
        return mean, _quantiles(paths, self.spec)


def _wrapped_parameters(kind: type) -> Collection[str]:
    """Darts' wrapper of a statsforecast model hides that model's parameters behind `**kwargs`."""
    if ".sf_" not in kind.__module__:
        return ()
    from statsforecast import models as wrapped

    return parameters_of(getattr(wrapped, kind.__name__, object))


@dataclass(frozen=True)
class _Global:
    model: Any
    dtype: str
    sampled: bool
    spec: Spec

    def predict(self, history: Panel, future: Future) -> Forecast:
        sampled = self.sampled
        mean = np.full((len(history), self.spec.horizon), np.nan)
        quantiles = np.full((*mean.shape, len(self.spec.levels)), np.nan) if sampled else None
        usable = np.flatnonzero(history.lengths >= -(self.model.extreme_lags[0] or 0))
        for start in range(0, len(usable), _SERIES_A_CALL):
            rows = usable[start : start + _SERIES_A_CALL]
            found = self.model.predict(
                self.spec.horizon,
                series=[_time_series(history.series(row), self.dtype) for row in rows],
                num_samples=SAMPLES if sampled else 1,
                random_state=self.spec.seed,
            )
            mean[rows] = [paths.all_values()[:, 0].mean(axis=1) for paths in found]
            if quantiles is not None:
                quantiles[rows] = [_quantiles(paths, self.spec) for paths in found]
        return with_fallbacks(mean, quantiles)


def _time_series(y: Floats, dtype: str = "float64") -> Any:
    return TimeSeries.from_values(y.astype(dtype))


def _quantiles(paths: Any, spec: Spec) -> Floats:
    """[horizon, level]"""
    return np.asarray(np.quantile(paths.all_values()[:, 0], spec.levels, axis=1).T)
