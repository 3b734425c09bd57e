"""Why a forecast is what it is, found by asking the model what it would be otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecast_bench.analysis.anomalies import expectation
from forecast_bench.analysis.decomposition import decompose, history_needed
from forecast_bench.arrays import Floats
from forecast_bench.execution.executors import Executor
from forecast_bench.forecasting.data import ForecastData, is_flag
from forecast_bench.forecasting.fitted import FittedStages
from forecast_bench.forecasting.predicting import predict
from forecast_bench.panel import Covariates

_TRIAL_STEPS = slice(None, None, 3)  # apart, as a lasting change may be unlike any in the history
_NEGLIGIBLE = 1e-9  # of a forecast


class Effect(NamedTuple):
    """What one thing does to the forecast, over the steps at which it acts."""

    name: str
    kind: str  # "per cent", "amount", "elasticity" or "per unit"
    size: float

    def __str__(self) -> str:
        if self.kind == "elasticity":
            change = 1.1**self.size - 1
            return f"{self.name}: {change:+.1%} when 10% higher (elasticity {self.size:.2f})"
        if self.kind == "per cent":
            return f"{self.name}: {self.size:+.{int(abs(self.size) < 10)}f}%"
        return f"{self.name}: {self.size:+.3g}" + " for each unit more" * (self.kind == "per unit")


@dataclass(frozen=True, eq=False)
class Explanation:
    parts: dict[str, Floats]  # [series, step] each, by column name; they sum to the forecast
    effects: list[Effect]


def explain(
    learnt: FittedStages, data: ForecastData, mean: Floats, executor: Executor
) -> Explanation:
    """A covariate's part is what the forecast loses when that one alone takes its usual value."""
    future, usual = data.future.known, _usual_values(data)
    everywhere = np.broadcast_to(usual[:, None], future.values.shape)

    def forecast(known: Floats, without: list[str]) -> Floats:
        values = data.panel.known.values.copy()
        values[(data.panel.offsets[1:, None] + np.arange(-data.steps, 0))] = known
        panel = replace(data.panel, known=Covariates(future.names, values))
        return predict(learnt, replace(data, panel=panel), executor, without).mean

    steps, effects, removed, plain = {}, [], [], mean
    for name in _steps_with_effects(learnt):
        removed.append(name)
        before, plain = plain, forecast(future.values, removed)
        if (acts := np.abs(before - plain) > _NEGLIGIBLE * np.abs(before)).any():
            steps[name] = before - plain
            effects.append(_change(name.replace("_", " "), before[acts], plain[acts]))
    covariates, base = {}, plain
    if any("known" in member.config.record.covariates for member in learnt.members.values()):
        for name, columns in _groups(future.names).items():
            reset = future.values.copy()
            reset[..., columns] = everywhere[..., columns]
            otherwise = plain if np.array_equal(reset, future.values) else forecast(reset, removed)
            covariates[name] = plain - otherwise
            for column in columns:
                tried, made = future.values, plain
                if not (tried[..., column] != everywhere[..., column]).any():
                    tried = _trial(data, reset, columns, column)
                    made = forecast(tried, removed)
                effects += _effect(
                    data, column, *(a[data.bottom] for a in (tried, reset, made, otherwise))
                )
        base = forecast(everywhere, removed) if covariates else plain
    seasons = learnt.spec.seasons
    width = min(history_needed(seasons), int(data.origins.max()))
    recent = data.history.since(np.maximum(data.origins - width, 0))
    smooth = recent.with_values(expectation(recent, seasons).smooth)
    trend, by_season = decompose(smooth.tail(width), base, seasons)
    parts = {"trend": trend, **{f"season_{m}": part for m, part in by_season.items()}, **steps}
    parts |= {f"covariate_{n}" if n in (*parts, "rest") else n: p for n, p in covariates.items()}
    parts["rest"] = mean - sum(parts.values())
    return Explanation({f"part_{name}": part for name, part in parts.items()}, effects)


def _steps_with_effects(learnt: FittedStages) -> list[str]:
    configs = (member.config for member in learnt.members.values())
    steps = (step.record for config in configs for step in config.possible_steps())
    return list(dict.fromkeys(step.name for step in steps if step.explains))


def _groups(names: tuple[str, ...]) -> dict[str, list[int]]:
    """The columns of each covariate. One of text has a column "name=label" for each label."""
    groups: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        groups.setdefault(name.partition("=")[0], []).append(column)
    return groups


def _usual_values(data: ForecastData) -> Floats:
    """[series, column]: off for a flag, the commonest label, and else the recent median."""
    history = data.history
    known, series = history.known, np.repeat(np.arange(len(history)), history.lengths)
    # Long enough for a year of weeks or two of months; a price's level of long ago is not usual.
    recent = history.positions >= (history.lengths - max(52, 8 * data.steps))[series]
    grouped = pd.DataFrame(known.values[recent]).groupby(series[recent])
    usual: Floats = grouped.median().fillna(0.0).to_numpy(copy=True)
    known = data.bottom_history.known
    for columns in _groups(known.names).values():
        if is_flag(known.values[:, columns]):
            commonest = np.nan_to_num(known.values[:, columns]).sum(axis=0).argmax()
            usual[:, columns] = (np.arange(len(columns)) == commonest) * (len(columns) > 1)
    return usual


def _trial(data: ForecastData, usual: Floats, group: list[int], column: int) -> Floats:
    """For an effect that the plan does not show: an unusual value that the history has seen."""
    tried, history = usual.copy(), data.history
    values = history.known.values[:, column]
    if is_flag(values[history.offsets[data.bottom.start] :]):
        tried[:, _TRIAL_STEPS, group] = np.equal(group, column)
        return tried
    series = np.repeat(np.arange(len(history)), history.lengths)
    low, high = (pd.Series(values).groupby(series).quantile(p).to_numpy() for p in (0.05, 0.95))
    middle = usual[:, 0, column]
    further = np.where(middle - low > high - middle, low, high)
    tried[:, _TRIAL_STEPS, column] = np.where(np.isnan(further), middle, further)[:, None]
    return tried


def _effect(
    data: ForecastData, column: int, tried: Floats, usual: Floats, made: Floats, otherwise: Floats
) -> Iterator[Effect]:
    """Of the bottom series."""
    name, first = data.panel.known.names[column], data.panel.offsets[data.bottom.start]
    values = data.panel.known.values[first:, column]
    new, old = tried[..., column], usual[..., column]
    if is_flag(values):
        if (raised := new > old).any():
            yield _change(name, made[raised], otherwise[raised])
    elif (moved := new != old).any():
        pairs = [(a[moved], b[moved]) for a, b in ((new, old), (made, otherwise))]
        if is_relative := np.nanmin(values) > 0 and bool((np.array(pairs) > 0).all()):
            pairs = [(np.log(a), np.log(b)) for a, b in pairs]
        cause, result = (a - b for a, b in pairs)
        kind = "elasticity" if is_relative else "per unit"
        yield Effect(name, kind, float(cause @ result / (cause @ cause)))


def _change(name: str, made: Floats, otherwise: Floats) -> Effect:
    if (otherwise >= 0).all() and otherwise.sum() > 0.1 * made.sum():
        return Effect(name, "per cent", float(100 * (made.sum() / otherwise.sum() - 1)))
    return Effect(name, "amount", float(np.mean(made - otherwise)))
