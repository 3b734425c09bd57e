"""sktime's forecasters."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sktime.forecasting.base import BaseForecaster
from sktime.registry import all_estimators

from forecast_bench import Floats, InputError, Panel, Spec
from forecast_bench_plugins.bridges.choice import Bridge, Library, LibraryModel
from forecast_bench_plugins.bridges.local import Series, SeriesBySeries


@cache
def _forecasters(wanted: str) -> Mapping[str, type]:
    return dict(all_estimators("forecaster"))


class Sktime(Bridge):
    """Fits again at each origin, as sktime's own `evaluate` does.

    `update=True` keeps the first fit's parameters instead. It is not the default because many
    forecasters' `update` moves the cutoff and ignores the new values.
    """

    LIBRARY = Library("sktime", _forecasters)

    def __init__(
        self, model: str = "ThetaForecaster", update: bool = False, **parameters: Any
    ) -> None:
        self.choice, self.update = self.LIBRARY.choose(model, parameters), update
        if not issubclass(self.choice.kind, BaseForecaster):
            raise InputError(f"'{model}' is not an sktime forecaster.")

    def fit(self, history: Panel, spec: Spec) -> SeriesBySeries:
        return SeriesBySeries.fit(_SktimeAdapter(self.choice, self.update, spec), history, spec)


@dataclass(frozen=True)
class _SktimeAdapter:
    choice: LibraryModel
    update: bool
    spec: Spec

    def fit(self, series: Series) -> Any:
        season = self.spec.season
        model = self.choice.build(sp=season, season_length=season, random_state=self.spec.seed)
        return model.fit(pd.Series(series.y), fh=np.arange(1, self.spec.horizon + 1))

    def forecast(self, fitted: Any, series: Series, same: bool) -> tuple[Floats, Floats | None]:
        if not (same or self.update):
            model = self.fit(series)
        else:
            model = copy.deepcopy(fitted)  # predicting may advance its random generator
            if not same:
                model.update(pd.Series(series.y), update_params=False)
        mean = model.predict().to_numpy(np.float64)
        if not model.get_tag("capability:pred_int"):
            return mean, None
        return mean, model.predict_quantiles(alpha=list(self.spec.levels)).to_numpy(np.float64)
