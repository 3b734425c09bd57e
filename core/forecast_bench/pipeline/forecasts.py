"""Forecasts at many origins, as arrays: what a job returns and the store keeps."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast_bench.arrays import Bools, Floats, Ints
from forecast_bench.model import LEVELS, FitInfo, Forecast

MEDIAN = LEVELS.index(0.5)


@dataclass(frozen=True, eq=False)
class Forecasts:
    """NaN wherever a series has no history yet."""

    mean: Floats  # [series, window, horizon]
    median: Floats  # the model's own, whichever estimator made the quantiles
    quantiles: Floats | None  # [series, window, horizon, level]
    fallback: Bools  # [series, window]

    @classmethod
    def blank(cls, series: int, windows: int, horizon: int, quantiles: bool) -> Forecasts:
        shape = (series, windows, horizon)
        return cls(
            np.full(shape, np.nan),
            np.full(shape, np.nan),
            np.full((*shape, len(LEVELS)), np.nan) if quantiles else None,
            np.zeros((series, windows), dtype=np.bool_),
        )

    def __getitem__(self, where: Any) -> Forecasts:
        """Indexes series and windows."""
        quantiles = None if self.quantiles is None else self.quantiles[where]
        return Forecasts(self.mean[where], self.median[where], quantiles, self.fallback[where])

    def __setitem__(self, where: Any, other: Forecasts) -> None:
        self.mean[where], self.median[where] = other.mean, other.median
        self.fallback[where] = other.fallback
        if self.quantiles is not None:
            if other.quantiles is None:
                raise ValueError("it gave quantiles for some forecasts and not for others")
            self.quantiles[where] = other.quantiles

    def all_fell_back(self) -> bool:
        return bool((self.fallback | np.isnan(self.mean[..., 0])).all())

    def at(self, rows: Ints | slice, window: int) -> Forecast:
        found = self[rows, window]
        return Forecast(found.mean, found.quantiles, found.fallback)

    def put(self, rows: Ints | slice, window: int, forecast: Forecast) -> None:
        median = forecast.mean if forecast.quantiles is None else forecast.quantiles[..., MEDIAN]
        fallback = np.asarray(False if forecast.fallback is None else forecast.fallback)
        self[rows, window] = Forecasts(forecast.mean, median, forecast.quantiles, fallback)


def merge_fits(pieces: Sequence[tuple[Ints, FitInfo]], series: int) -> FitInfo:
    """One description for all the series, from those of some of them: (rows, description)."""

    def spread(name: str, blank: object) -> Any:
        given = [(rows, getattr(fit, name)) for rows, fit in pieces]
        given = [(rows, values) for rows, values in given if values is not None and np.size(values)]
        if not given:
            return None
        merged = np.full(series, blank, dtype=object if blank == "" else np.float64)
        for rows, values in given:
            merged[rows] = values
        return merged

    forms = spread("forms", "")
    first = pieces[0][1] if pieces else FitInfo()
    return FitInfo(
        () if forms is None else forms.tolist(),
        spread("log_likelihood", np.nan),
        spread("parameters", np.nan),
        spread("observations", np.nan),
        curves={name: [float(value) for value in curve] for name, curve in first.curves.items()},
        # Through JSON, so that no framework's object travels to the parent or into the store.
        details=json.loads(json.dumps(dict(first.details), default=_plain)),
    )


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else repr(value)
