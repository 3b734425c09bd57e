"""A weighted average of models, with a band calibrated on the average's own errors."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forecast_bench import Backtest, FitInfo, Floats, Forecast, InputError, Panel, Spec
from forecast_bench_plugins.ensemble.members import default_members
from forecast_bench_plugins.ensemble.weights import learn_weights
from forecast_bench_plugins.uncertainty.conformal import Band, Conformal
from forecast_bench_plugins.uncertainty.evidence import BySeries


@dataclass(frozen=True)
class Auto:
    members: Sequence[str] | None = None  # None chooses them by the shape of the data
    nonnegative: bool | None = None  # None holds it for each series that has never been negative

    def choose_members(
        self, history: Panel, spec: Spec, available: Collection[str]
    ) -> Sequence[str]:
        if self.nonnegative not in (True, False, None):
            raise InputError(
                f"'nonnegative' must be True, False or None, not {self.nonnegative!r}."
            )
        if self.members is None:
            return default_members(history, spec, available)
        listed = isinstance(self.members, list | tuple)
        if not (listed and all(isinstance(member, str) for member in self.members)):
            raise InputError(
                f"'members' must be a list of models, such as ['ets', 'theta'], not {self.members!r}."
            )
        return list(dict.fromkeys(self.members))

    def learn(self, backtests: Mapping[str, Backtest]) -> _Average:
        members = list(backtests.values())
        weights = learn_weights(members, np.full(len(members), 1 / len(members)))
        band = Conformal().calibrate(_averaged_backtest(members, weights.default))
        return _Average(tuple(backtests), weights, band, self.nonnegative)


@dataclass(frozen=True, eq=False)
class _Average:
    names: tuple[str, ...]
    weights: BySeries  # [member]
    band: Band
    nonnegative: bool | None

    def combine(self, history: Panel, forecasts: Mapping[str, Forecast]) -> Forecast:
        members = [forecasts[name] for name in self.names]
        average = _average(members, self.weights.at(history.rows), self.band.spec)
        floors = self._floors(history)[:, None]
        quantiles = np.maximum(self.band(history, average), floors[..., None])
        return Forecast(np.maximum(average.mean, floors), quantiles, average.fallback)

    def _floors(self, history: Panel) -> Floats:
        if self.nonnegative is None:
            lowest = np.fmin.reduceat(history.values, history.offsets[:-1])
            return np.where(lowest >= 0, 0.0, -np.inf)
        return np.full(len(history), 0.0 if self.nonnegative else -np.inf)

    def describe(self) -> FitInfo:
        weights = dict(zip(self.names, self.weights.default.round(3).tolist(), strict=True))
        return FitInfo(details={"weights": weights})


def _average(members: Sequence[Forecast], weights: Floats, spec: Spec) -> Forecast:
    """Means and quantiles averaged by `weights` [series, member], leaving out fallbacks."""
    worked = np.ones(weights.shape, dtype=np.bool_)
    for index, member in enumerate(members):
        if member.fallback is not None:
            worked[:, index] = ~member.fallback
    fallback = ~worked.any(axis=1)
    shares = _shares(weights * (worked | fallback[:, None]))
    mean = np.einsum("sm,msh->sh", shares, [member.mean for member in members])
    return Forecast(mean, _average_quantiles(members, shares, spec), fallback)


def _average_quantiles(members: Sequence[Forecast], shares: Floats, spec: Spec) -> Floats | None:
    """A member with no quantiles moves the median, and leaves the width to the others."""
    banded = {at: one.quantiles for at, one in enumerate(members) if one.quantiles is not None}
    if not banded:
        return None
    middle = spec.levels.index(0.5)
    medians = [banded[at][..., middle] if at in banded else m.mean for at, m in enumerate(members)]
    result = np.einsum("sm,msh->sh", shares, medians)[..., None]
    for share, at in zip(_shares(shares[:, list(banded)]).T, banded, strict=True):
        result = result + share[:, None, None] * (banded[at] - medians[at][..., None])
    return np.asarray(result)


def _shares(weights: Floats) -> Floats:
    weights = np.maximum(weights, 1e-100)  # a row of zeros becomes equal shares
    return weights / weights.sum(axis=1, keepdims=True)


def _averaged_backtest(members: Sequence[Backtest], weights: Floats) -> Backtest:
    """With the weights of the whole panel: a series' own have already seen these errors."""
    first = members[0]
    if not first.windows:
        return first
    alike = np.tile(weights, (len(first.mean), 1))
    windows = [
        _average([member.forecast(window) for member in members], alike, first.truth.spec)
        for window in range(first.windows)
    ]
    quantiles = [one.quantiles for one in windows if one.quantiles is not None]
    return Backtest(
        first.truth,
        np.stack([one.mean for one in windows], axis=1),
        np.stack(quantiles, axis=1) if quantiles else None,
        np.stack([np.asarray(one.fallback) for one in windows], axis=1),
    )
