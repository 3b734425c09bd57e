"""The models `arima` and `sarima`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from forecast_bench import Panel, Refusal, Spec
from forecast_bench_plugins.arima import kernels
from forecast_bench_plugins.arima.estimation import Engine
from forecast_bench_plugins.arima.fitting import Fitter
from forecast_bench_plugins.arima.forecaster import (
    ArimaFit,
    ArimaForecaster,
    fill_covariates,
)
from forecast_bench_plugins.arima.settings import ArimaSettings
from forecast_bench_plugins.shared.numerics.profile import own_seasons

_MOST_COVARIATES = 200  # the time grows with their square


@dataclass(frozen=True, kw_only=True)
class Sarima(ArimaSettings):
    """Seasonal ARIMA, fitted to each series alone, with regression on known covariates."""

    def fit(self, history: Panel, spec: Spec) -> ArimaForecaster:
        self.validate(spec)
        if len(history.known) > _MOST_COVARIATES:
            raise Refusal(
                f"There are {len(history.known)} known covariates and the limit is "
                f"{_MOST_COVARIATES}: name fewer with --known."
            )
        engine, fits = self._engine(), {}
        for index, name in enumerate(history.ids.tolist()):
            known = history.known.values[history.span(index)]
            usual = np.nansum(known, axis=0) / np.maximum(np.isfinite(known).sum(axis=0), 1)
            values = history.series(index)
            own = replace(spec, seasons=own_seasons(values, spec.seasons))
            branches = Fitter(self, own, engine).fit(values, fill_covariates(known, usual))
            fits[name] = ArimaFit(branches, usual)
        return ArimaForecaster(fits, spec, self.window, textbook=self.order is not None)

    def _engine(self) -> Engine:
        if self.engine == "numba":
            return kernels.maximise_likelihood
        from forecast_bench_plugins.arima import sarimax  # statsmodels takes seconds to import

        return sarimax.maximise_likelihood


@dataclass(frozen=True, kw_only=True)
class Arima(Sarima):
    """The same with no regard for seasons."""

    seasonal_order: None = field(default=None, init=False)
    max_seasonal_order: None = field(default=None, init=False)

    def fit(self, history: Panel, spec: Spec) -> ArimaForecaster:
        return super().fit(history, replace(spec, seasons=(1,)))
