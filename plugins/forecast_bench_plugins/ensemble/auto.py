"""A weighted average of models, with a band calibrated on the average's own errors."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forecast_bench import Backtest, FitInfo, Floats, Forecast, InputError, Panel, Spec, notices
from forecast_bench_plugins.ensemble.averaging import average
from forecast_bench_plugins.ensemble.members import PRETRAINED, default_members, prior_weights
from forecast_bench_plugins.ensemble.weights import learn_weights
from forecast_bench_plugins.uncertainty.conformal import Band, Conformal
from forecast_bench_plugins.uncertainty.evidence import BySeries


@dataclass(frozen=True)
class Auto:
    members: Sequence[str] | None = None  # None chooses them by the shape of the data
    nonnegative: bool | None = None  # None holds it for each series that has never been negative
    pretrained: bool = False

    def choose_members(
        self, history: Panel, spec: Spec, available: Collection[str]
    ) -> Sequence[str]:
        if self.nonnegative not in (True, False, None):
            raise InputError(
                f"'nonnegative' must be True, False or None, not {self.nonnegative!r}."
            )
        if self.pretrained not in (True, False):
            raise InputError(f"'pretrained' must be True or False, not {self.pretrained!r}.")
        extra = [PRETRAINED] if self.pretrained and PRETRAINED in available else []
        if self.pretrained and not extra:
            notices.warning("auto goes without %s, which needs the extra 'chronos'.", PRETRAINED)
        if self.members is None:
            return self._bounded([*extra, *default_members(history, spec, available)])
        listed = isinstance(self.members, list | tuple)
        if not (listed and all(isinstance(member, str) for member in self.members)):
            raise InputError(
                f"'members' must be a list like ['ets', 'theta'], not {self.members!r}."
            )
        return self._bounded([*extra, *self.members])

    def _bounded(self, members: Sequence[str]) -> list[str]:
        """The pipeline keeps the average within its members' bounds."""
        names = list(dict.fromkeys(members))
        if self.nonnegative is None:
            return names
        bounds = f"bounds={(0, None) if self.nonnegative else False}"
        return [n.replace("(", f"({bounds}, ", 1) if "(" in n else f"{n}({bounds})" for n in names]

    def learn(self, backtests: Mapping[str, Backtest]) -> _WeightedAverage:
        names, members = tuple(backtests), list(backtests.values())
        weights = learn_weights(members, prior_weights(names))
        band = Conformal().calibrate(_averaged_backtest(members, weights.default))
        return _WeightedAverage(names, weights, band)


@dataclass(frozen=True, eq=False)
class _WeightedAverage:
    names: tuple[str, ...]
    weights: BySeries  # [member]
    band: Band

    def combine(self, history: Panel, forecasts: Mapping[str, Forecast]) -> Forecast:
        members = [forecasts[name] for name in self.names]
        merged = average(members, self.weights.at(history), self.band.spec)
        return Forecast(merged.mean, self.band(history, merged), merged.fallback)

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
