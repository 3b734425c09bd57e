"""Forecasts at many origins, as arrays: what a job returns and the store keeps."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecast_bench.arrays import Bools, Floats, Ints
from forecast_bench.backtest import Backtest
from forecast_bench.metric import Truth
from forecast_bench.model import LEVELS, FitInfo, Forecast
from forecast_bench.pipeline.failure import Failure
from forecast_bench.step import Note

MEDIAN = LEVELS.index(0.5)
NEVER = 2**31 - 1  # in place of the window from which a value was set aside


@dataclass(frozen=True, eq=False)
class Forecasts:
    """NaN wherever a series has no history yet."""

    mean: Floats  # [series, window, horizon]
    median: Floats  # the model's own, whichever estimator made the quantiles
    quantiles: Floats | None  # [series, window, horizon, level]
    fallback: Bools  # [series, window]
    bounds: Floats | None = None  # [series, window, horizon, 2]

    @classmethod
    def blank(
        cls, series: int, windows: int, horizon: int, quantiles: bool, bounds: bool = False
    ) -> Forecasts:
        shape = (series, windows, horizon)
        return cls(
            np.full(shape, np.nan),
            np.full(shape, np.nan),
            np.full((*shape, len(LEVELS)), np.nan) if quantiles else None,
            np.zeros((series, windows), dtype=np.bool_),
            np.full((*shape, 2), [-np.inf, np.inf]) if bounds else None,
        )

    @classmethod
    def of(cls, forecast: Forecast) -> Forecasts:
        """Of one origin, with no axis of windows."""
        median = forecast.mean if forecast.quantiles is None else forecast.quantiles[..., MEDIAN]
        fallback = (
            np.zeros(len(median), np.bool_) if forecast.fallback is None else forecast.fallback
        )
        return cls(forecast.mean, median, forecast.quantiles, fallback, forecast.bounds)

    @classmethod
    def joined(cls, parts: Sequence[Forecasts], axis: int) -> Forecasts:
        """Along series or windows. It has quantiles and bounds only if all of its parts do."""
        parts = [part for part in parts if part.mean.shape[axis]] or parts[:1]
        arrays = zip(*(vars(part).values() for part in parts), strict=True)
        joined: list[Any] = [
            None if any(a is None for a in same) else np.concatenate(same, axis) for same in arrays
        ]
        return cls(*joined)

    @classmethod
    def gathered(cls, parts: Sequence[tuple[Ints, Forecasts]]) -> Forecasts:
        """From those of some series each, with their places."""
        _, windows, horizon = parts[0][1].mean.shape
        banded = all(part.quantiles is not None for _, part in parts)
        bounded = any(part.bounds is not None for _, part in parts)
        whole = cls.blank(sum(len(rows) for rows, _ in parts), windows, horizon, banded, bounded)
        for rows, part in parts:
            whole[rows] = part
        return whole

    def __getitem__(self, where: Any) -> Forecasts:
        """Indexes series and windows."""
        return replace(self, **{n: a[where] for n, a in vars(self).items() if a is not None})

    def __setitem__(self, where: Any, other: Forecasts) -> None:
        if self.quantiles is not None and other.quantiles is None:
            raise ValueError("it gave quantiles for some forecasts and not for others")
        for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            if ours is not None and theirs is not None:
                ours[where] = theirs

    def all_fell_back(self) -> bool:
        return bool((self.fallback | np.isnan(self.mean[..., 0])).all())

    def at(self, rows: Ints | slice, window: int) -> Forecast:
        found = self[rows, window]
        return Forecast(found.mean, found.quantiles, found.fallback, found.bounds)

    def put(self, rows: Ints | slice, window: int, forecast: Forecast) -> None:
        self[rows, window] = self.of(forecast)

    def backtest(self, truth: Truth) -> Backtest:
        return Backtest(truth, self.mean, self.quantiles, self.fallback)


@dataclass(frozen=True, eq=False)
class Fitted:
    """What a job returns and the store keeps."""

    forecasts: Forecasts
    fit: FitInfo
    seconds: float = 0.0
    wall_seconds: float = 0.0
    set_aside: Ints | None = None  # [observation], from which of its windows on, or `NEVER`
    fallback_reason: Failure | None = None  # why all of it fell back
    step_notes: Sequence[Note] = ()
    step_seconds: float = 0.0
    predictor: NDArray[np.uint8] | None = (
        None  # a pickle, for `fit` alone; no lasting store has one
    )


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
        notes=list(dict.fromkeys(str(note) for _, fit in pieces for note in fit.notes)),
    )


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else repr(value)
