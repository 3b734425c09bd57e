"""A weighted average of models, with a band calibrated on the average's own errors."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forecast_bench import Backtest, FitInfo, Floats, Forecast, InputError, Panel, Spec
from forecast_bench_plugins.ensemble.averaging import average
from forecast_bench_plugins.ensemble.members import default_members, prior_weights, with_settings
from forecast_bench_plugins.ensemble.weights import learn_weights
from forecast_bench_plugins.uncertainty.conformal import Band, Conformal, never_negative
from forecast_bench_plugins.uncertainty.evidence import BySeries


@dataclass(frozen=True)
class Auto:
    members: Sequence[str] | None = None  # None chooses them by the shape of the data
    nonnegative: bool | None = None  # None holds it for each series that has never been negative
    holidays: bool | str = True  # these two go to the members that it chooses itself
    month_days: bool = True

    def choose_members(
        self, history: Panel, spec: Spec, available: Collection[str]
    ) -> Sequence[str]:
        if self.nonnegative not in (True, False, None):
            raise InputError(
                f"'nonnegative' must be True, False or None, not {self.nonnegative!r}."
            )
        days = {"holidays": self.holidays, "month_days": self.month_days}
        passed = {name: value for name, value in days.items() if value is not True}
        if self.members is None:
            return with_settings(default_members(history, spec, available), passed)
        if passed:
            raise InputError(f"With 'members', give '{next(iter(passed))}' to each of them.")
        listed = isinstance(self.members, list | tuple)
        if not (listed and all(isinstance(member, str) for member in self.members)):
            raise InputError(
                f"'members' must be a list like ['ets', 'theta'], not {self.members!r}."
            )
        return list(dict.fromkeys(self.members))

    def learn(self, backtests: Mapping[str, Backtest]) -> _Combination:
        names, members = tuple(backtests), list(backtests.values())
        weights = learn_weights(members, prior_weights(names))
        band = Conformal().calibrate(_averaged_backtest(members, weights.default))
        return _Combination(names, weights, band, self.nonnegative)


@dataclass(frozen=True, eq=False)
class _Combination:
    names: tuple[str, ...]
    weights: BySeries  # [member]
    band: Band
    nonnegative: bool | None

    def combine(self, history: Panel, forecasts: Mapping[str, Forecast]) -> Forecast:
        members = [forecasts[name] for name in self.names]
        merged = average(members, self.weights.at(history.rows), self.band.spec)
        floors = self._floors(history)[:, None]
        quantiles = np.maximum(self.band.unbounded(history, merged), floors[..., None])
        return Forecast(np.maximum(merged.mean, floors), quantiles, merged.fallback)

    def _floors(self, history: Panel) -> Floats:
        if self.nonnegative is None:
            return np.where(never_negative(history), 0.0, -np.inf)
        return np.full(len(history), 0.0 if self.nonnegative else -np.inf)

    def describe(self) -> FitInfo:
        weights = dict(zip(self.names, self.weights.default.round(3).tolist(), strict=True))
        return FitInfo(details={"weights": weights})


def _averaged_backtest(members: Sequence[Backtest], weights: Floats) -> Backtest:
    """With the weights of the whole panel: a series' own have already seen these errors."""
    if untested := [member for member in members if not member.windows]:
        return untested[0]
    truth = members[0].truth
    alike = np.tile(weights, (len(truth.panel), 1))
    windows = [
        average([member.forecast(window) for member in members], alike, truth.spec)
        for window in range(members[0].windows)
    ]
    quantiles = [one.quantiles for one in windows if one.quantiles is not None]
    return Backtest(
        truth,
        np.stack([one.mean for one in windows], axis=1),
        np.stack(quantiles, axis=1) if quantiles else None,
        np.stack([np.asarray(one.fallback) for one in windows], axis=1),
    )
