"""The step `transform`: a model forecasts logarithms, roots or changes in place of the values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecast_bench import (
    Floats,
    Forecast,
    Future,
    InputError,
    Ints,
    Note,
    Panel,
    Prepared,
    Spec,
    Texts,
)
from forecast_bench_plugins.shared.numerics.quantiles import quantile
from forecast_bench_plugins.steps.grids import grids

_NAMES = {
    "log": "logarithms",
    "sqrt": "square roots",
    "box-cox": "a Box-Cox transform",
    "difference": "changes",
    "returns": "log returns",
}
_SMALLEST_UNIT = 0.01  # of the typical size
_SHORTEST_GROUP = 4


class Transform:
    def __init__(self, value: object) -> None:
        if value not in ("none", *_NAMES):
            raise InputError(f"'transform' must be none, {', '.join(_NAMES)}; not {value!r}.")
        self.kind = str(value)

    def fit(self, history: Panel, spec: Spec) -> Transformed | None:
        if self.kind == "none":
            return None
        return Transformed(self.kind, spec, history.ids, Powers.of(history, self.kind, spec.season))


class Powers(NamedTuple):
    """A power of each series' values; or, if it has a unit, of 1 + |value| / unit with
    the value's sign, which John and Draper made for zeros and negative values.
    """

    powers: Floats  # 0 is the logarithm
    units: Floats  # 0 for none

    @classmethod
    def of(cls, history: Panel, kind: str, season: int) -> Powers:
        powers = np.full(len(history), {"sqrt": 0.5, "difference": 1.0}.get(kind, 0.0))
        units = np.zeros(len(history))
        logarithmic = np.arange(len(history) * (kind not in ("sqrt", "difference")))
        for series, _, grid in grids(history, logarithmic):
            sizes = np.where(grid != 0, np.abs(grid), np.nan)
            typical = np.nan_to_num(quantile(sizes, 0.5), nan=1)
            unit = np.fmax(np.fmin.reduce(sizes, axis=1), _SMALLEST_UNIT * typical)
            units[series] = np.where((grid < 0).any(axis=1), typical, unit * (grid == 0).any(1))
            if kind == "box-cox":
                powers[series] = _steadying(grid, units[series], max(season, _SHORTEST_GROUP))
        return cls(powers, units)

    def forward(self, values: Floats) -> Floats:
        """The fields broadcast against `values`, here and in `back`."""
        signed, logged = self.units > 0, self.powers == 0
        base = np.where(signed, 1 + np.abs(values) / np.where(signed, self.units, 1), values)
        changed = np.log(base, out=_raised(base, self.powers) - signed, where=logged)
        return np.where(signed, np.sign(values) * changed, changed)

    def back(self, values: Floats) -> Floats:
        signed, logged = self.units > 0, self.powers == 0
        sizes = np.where(signed, np.abs(values), values)
        base = _raised(sizes + signed, 1 / np.where(logged, 1, self.powers))
        base = np.exp(sizes, out=base, where=logged)
        return np.where(signed, np.sign(values) * (base - 1) * self.units, base)


@dataclass(frozen=True, eq=False)
class Transformed:
    kind: str
    spec: Spec
    ids: Texts
    fitted: Powers

    def prepare(self, history: Panel) -> Prepared:
        places = history.locate(self.ids)
        own = Powers(*(part[places] for part in self.fitted))
        if len(new := np.flatnonzero(places < 0)):
            own.powers[new], own.units[new] = Powers.of(
                history.take(new), self.kind, self.spec.season
            )
        each = Powers(*(np.repeat(part, history.lengths) for part in own))
        values = history.values
        if (lost := (values <= 0) & (each.powers == 0) & (each.units == 0)).any():
            # A zero has no logarithm, and another scale than the fit's would not suit the model.
            least = np.fmin.reduceat(np.where(values > 0, values, np.nan), history.offsets[:-1])
            values = np.where(lost, np.repeat(least / 2, history.lengths), values)
        levels = history.with_values(each.forward(values))
        differenced = self.kind in ("difference", "returns")

        def restore(forecast: Forecast, future: Future) -> Forecast:
            forecast = _summed(forecast, levels) if differenced else forecast
            with np.errstate(over="ignore", invalid="ignore"):
                return _undone(forecast, own, self.spec)

        values = levels.differences(1) if differenced else levels.values
        if differenced:  # with no change to show, it has not changed
            values[history.offsets[1:][np.isnan(levels.means(values))] - 1] = 0
        note = Note(f"forecast through {_NAMES[self.kind]}", len(history))
        return Prepared(values, restore, notes=[note])


def _raised(values: Floats, power: Floats | float) -> Floats:
    return np.asarray(np.sign(values) * np.abs(values) ** power)


def _steadying(grid: Floats, units: Floats, group: int) -> Floats:
    """[row], the power from 0 to 1 under which the spread does not grow with the level."""
    groups = grid[:, grid.shape[1] % group :].reshape(len(grid), -1, group)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log([np.abs(groups).mean(axis=2) + units[:, None], groups.std(axis=2)])
        used = np.isfinite(logs).all(axis=0)
        centres = logs.sum(axis=2, where=used, keepdims=True) / used.sum(axis=1, keepdims=True)
        levels, spreads = np.where(used, logs - centres, 0)
        slopes = (levels * spreads).sum(axis=1) / np.square(levels).sum(axis=1)
    return np.asarray((1 - np.nan_to_num(slopes)).clip(0, 1).round(1))


def _summed(changes: Forecast, levels: Panel) -> Forecast:
    """From each series' last value. The errors of different steps are taken as independent."""
    seen = np.where(np.isnan(levels.values), -1, np.arange(len(levels.values)))
    last: Ints = np.maximum.reduceat(seen, levels.offsets[:-1])
    unseen = (levels.offsets[1:] - 1 - last)[:, None]  # steps from there to the origin
    start = np.where(last < 0, np.nan, levels.values[last])[:, None]
    mean = start + changes.mean.cumsum(axis=1) + unseen * changes.mean.mean(axis=1, keepdims=True)
    if changes.quantiles is None:
        return Forecast(mean, None, changes.fallback)
    squares = _raised(changes.quantiles - changes.mean[..., None], 2)
    offsets = _raised(squares.cumsum(axis=1) + unseen[..., None] * squares[:, :1], 0.5)
    return Forecast(mean, mean[..., None] + offsets, changes.fallback)


def _undone(forecast: Forecast, powers: Powers, spec: Spec) -> Forecast:
    """Quantiles carry over as they are. The mean does not: it gains from the spread."""
    back = Powers(*(part[:, None, None] for part in powers)).back
    bounds = None if forecast.bounds is None else back(forecast.bounds)
    mean, quantiles = forecast.mean[..., None], forecast.quantiles
    if quantiles is None:
        return Forecast(back(mean)[..., 0], None, forecast.fallback, bounds)
    scores = spec.normal_scores - spec.normal_scores.mean()
    deviation = (quantiles @ scores / (scores @ scores or 1))[..., None]
    nodes, weights = np.polynomial.hermite_e.hermegauss(3)
    expected = back(mean + deviation * nodes) @ (weights / weights.sum())
    return Forecast(expected, back(quantiles), forecast.fallback, bounds)
