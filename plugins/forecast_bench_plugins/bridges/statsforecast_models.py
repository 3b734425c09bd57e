"""statsforecast's models, fitted once and carried to later origins by their `forward`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from statsforecast import models

from forecast_bench import Floats, Panel, Spec, notices
from forecast_bench_plugins.bridges.choice import Bridge, Library, LibraryModel
from forecast_bench_plugins.bridges.local import Series, SeriesBySeries, lacks_intervals

_SEVERAL_SEASONS = ("MSTL", "AutoTBATS", "TBATS")


class StatsForecast(Bridge):
    LIBRARY = Library.of_module("statsforecast", models)

    def __init__(self, model: str = "AutoARIMA", **parameters: Any) -> None:
        self.choice = self.LIBRARY.choose(model, parameters)

    def fit(self, history: Panel, spec: Spec) -> SeriesBySeries:
        kind = self.choice.kind
        if len(history.known) and not kind.uses_exog and history.rows[0] == 0:
            notices.info("statsforecast's %s uses no covariates.", kind.__name__)
        return SeriesBySeries.fit(_StatsForecastAdapter(self.choice, spec), history, spec)


@dataclass(frozen=True)
class _FittedLocal:
    model: Any
    widths: list[float] | None  # of the central intervals, in percent; None if it has none


@dataclass(frozen=True)
class _StatsForecastAdapter:
    choice: LibraryModel
    spec: Spec

    def fit(self, series: Series) -> _FittedLocal:
        several = self.choice.kind.__name__ in _SEVERAL_SEASONS
        season = sorted(self.spec.seasons) if several else self.spec.season
        model = self.choice.build(season_length=season, test_size=self.spec.horizon)
        if isinstance(model, models.MSTL) and model.season_length == [1]:
            # Nothing is taken out, so this is its forecast; MSTL itself needs another package here.
            model = model.trend_forecaster
        model.fit(series.y, series.known if model.uses_exog else None)
        widths = sorted({_width(level) for level in self.spec.levels} - {0})
        return _FittedLocal(model, widths if _has_intervals(model, series) else None)

    def forecast(
        self, fitted: _FittedLocal, series: Series, same: bool
    ) -> tuple[Floats, Floats | None]:
        if not (same or hasattr(fitted.model, "forward")):
            # Not its `forecast`, which for some models lacks the intervals that `predict` has.
            fitted, same = self.fit(series), True
        model, horizon = fitted.model, self.spec.horizon
        known, coming = (series.known, series.coming) if model.uses_exog else (None, None)
        if same:
            found = model.predict(horizon, X=coming, level=fitted.widths)
        else:
            found = model.forward(series.y, horizon, X=known, X_future=coming, level=fitted.widths)
        if fitted.widths is None:
            return found["mean"], None
        return found["mean"], np.column_stack([found[_key(level)] for level in self.spec.levels])


def _has_intervals(model: Any, series: Series) -> bool:
    coming = series.known[-1:] if model.uses_exog and series.known is not None else None
    try:
        model.predict(1, X=coming, level=[80])
    except Exception as error:
        if not lacks_intervals(error):
            raise
        return False
    return True


def _width(level: float) -> float:
    return round(abs(200 * level - 100), 6)


def _key(level: float) -> str:
    return "mean" if level == 0.5 else f"{'lo' if level < 0.5 else 'hi'}-{_width(level)}"
