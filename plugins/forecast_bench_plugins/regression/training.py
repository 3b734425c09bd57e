"""From a history to a forecaster, around whichever learner a model brings."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Protocol

import numpy as np

from forecast_bench import FitInfo, Floats, Forecast, Future, Ints, Panel, Spec
from forecast_bench_plugins.regression.features import Features
from forecast_bench_plugins.regression.table import FeatureTable, TableInputs
from forecast_bench_plugins.shared.effects import Effects, FittedEffects
from forecast_bench_plugins.shared.numerics.extent import plausible
from forecast_bench_plugins.shared.windows.inputs import Singles
from forecast_bench_plugins.shared.windows.sampling import refuse_if_short

# The quantiles that are learnt. Other levels and the mean are read off the line through them.
GRID = (0.005, 0.025, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.975, 0.995)
SCORES = np.array([NormalDist().inv_cdf(level) for level in GRID])
LAGS = 3  # the running means sum up the rest
_MOST_VALUES = 1_000_000  # a larger panel is sampled
_CELLS_AT_A_TIME = 100_000
_RECENCY = 0.3  # an origin's weight halves this share of the history back
_WEIGHTS = (0.25, 3.0)  # the least and the most say of a window, beside a typical one
_WILD = 2.0  # a series whose targets are over this many times the usual size has less say
_FEWEST_ROWS = 3


class Rows(NamedTuple):
    inputs: TableInputs
    targets: Singles  # [row]
    weights: Singles  # [row], with a mean of 1
    ages: Ints  # [row], steps from the target to the end of its series

    def quantiles(self, errors: Floats | Singles) -> Floats:
        """[level of `GRID`], of `errors` [row]."""
        return np.quantile(errors, GRID, weights=self.weights, method="inverted_cdf")


class QuantileRegressor(Protocol):
    def __call__(self, inputs: TableInputs, steps: Ints) -> Singles:
        """[row, level of `GRID`], given each row's step [row]."""


class TrainingTable:
    """Draws rows to learn from, more of them from recent times."""

    def __init__(
        self, history: Panel, spec: Spec, lags: int | None, calendar: bool, effects: bool
    ) -> None:
        refuse_if_short(history, spec.horizon)
        self.spec, self.rng = spec, np.random.default_rng(spec.seed)
        self.effects = Effects(True).fit(history, spec) if effects else None
        if self.effects:
            history = history.with_values(self.effects.prepare(history).values)
        self.features = Features.choose(history, spec, lags or LAGS, calendar)
        reach = max(_MOST_VALUES // len(history), self.features.reach)
        cells = np.minimum(history.lengths, reach).sum() + len(history) * spec.horizon
        if (kept := int(len(history) * 2 * _MOST_VALUES // cells) + 1) < len(history):
            history = history.take(np.sort(self.rng.choice(len(history), kept, replace=False)))
        self._table = table = FeatureTable(self.features, history, reach, None)
        warm = np.minimum(max(self.features.season, 3), table.lengths // 3)[table.series]
        self._origins = np.flatnonzero((table.places >= warm) & (table.ages > 0) & (table.unit > 0))
        # An error counts as it does in MASE, within limits.
        scales = history.means(np.abs(history.differences(self.features.season)))
        with np.errstate(all="ignore"):
            sizes = np.nan_to_num(table.unit / scales[table.series], nan=1, posinf=1)
        self._weights = sizes / (np.median(sizes[self._origins]) if len(self._origins) else 1)
        self.values = int(np.count_nonzero(~np.isnan(table.values)))
        # Roughly how many independent errors the overlapping windows hold.
        self.evidence = self.values / spec.horizon**0.5

    def draw(self, count: int, steps: Ints | None = None) -> Rows | None:
        """About `count` rows at some of `steps`, which count from 1. None if there are too few."""
        table, origins = self._table, self._origins
        steps = np.arange(1, self.spec.horizon + 1) if steps is None else steps
        origins = origins[table.ages[origins] >= steps[0]]
        weights = 1 / (table.ages[origins] / table.lengths.max() + _RECENCY)
        if len(origins) > (most := count // min(len(steps), 2)):
            waits = self.rng.exponential(size=len(origins)) / weights
            drawn = np.sort(np.argpartition(waits, most)[:most])
            origins, weights = origins[drawn], np.maximum(weights[drawn] * most / weights.sum(), 1)
        each = int(np.clip(count // max(len(origins), 1), 1, len(steps)))
        spread = (self.rng.random((len(origins), 1)) + np.arange(each)) * len(steps) / each
        steps = steps[spread.astype(int)]
        targets = table.targets(origins, steps).ravel()
        if np.count_nonzero(seen := ~np.isnan(targets)) < _FEWEST_ROWS:
            return None
        weights = np.repeat(weights * self._weights[origins].clip(*_WEIGHTS), each)[seen]
        series = np.unique(np.repeat(table.series[origins], each)[seen], return_inverse=True)[1]
        sizes = np.bincount(series, np.abs(targets[seen])) / np.bincount(series) + 1e-9
        weights *= (
            np.minimum(_WILD * np.median(sizes[sizes > 1e-6 * sizes.max()]) / sizes, 1)[series] ** 2
        )
        inputs = table.inputs(origins, steps)
        return Rows(
            inputs._replace(values=inputs.values[seen]),
            targets[seen],
            (weights / weights.mean()).astype(np.float32),
            table.ages[origins[:, None] + steps].ravel()[seen],
        )

    def forecaster(self, regressor: QuantileRegressor | None, info: FitInfo) -> TableForecaster:
        """With no `regressor`, as when nothing in the history moves, it forecasts the level."""
        return TableForecaster(self.features, self.effects, regressor, _readout(self.spec), info)


@dataclass(frozen=True, eq=False)
class TableForecaster:
    features: Features
    effects: FittedEffects | None
    regressor: QuantileRegressor | None
    readout: Floats  # [level of GRID, 1 + level], gives the mean and the quantiles that are wanted
    info: FitInfo

    def describe(self) -> FitInfo:
        return self.info

    def predict(self, history: Panel, future: Future) -> Forecast:
        prepared = self.effects.prepare(history) if self.effects else None
        history = history.with_values(prepared.values) if prepared else history
        cells = np.minimum(history.lengths, self.features.reach) + 3 * self.features.horizon
        edges = np.flatnonzero(np.diff(np.cumsum(cells) // _CELLS_AT_A_TIME)) + 1
        parts = [
            self._predict(history.take(rows), future.take(rows))
            for rows in np.split(np.arange(len(history)), edges)
        ]
        made = np.concatenate(parts) @ self.readout
        unseen = np.asarray(np.isnan(history.tail(4 * self.features.memory)).all(axis=1))
        forecast = plausible(Forecast(made[..., 0], made[..., 1:], unseen), history)
        return prepared.restore(forecast, future) if prepared and prepared.restore else forecast

    def _predict(self, history: Panel, future: Future) -> Floats:
        table = FeatureTable(self.features, history, self.features.reach, future)
        steps = np.tile(np.arange(1, self.features.horizon + 1), (len(history), 1))
        if self.regressor is None:
            outputs = (np.sqrt(steps.reshape(-1, 1)) * SCORES).astype(np.float32)
        else:
            outputs = np.sort(self.regressor(table.inputs(table.ends, steps), steps.ravel()))
        return table.unscaled(outputs.reshape(*steps.shape, -1))


def _readout(spec: Spec) -> Floats:
    """Quantiles are taken to be straight between those learnt, against their normal scores."""

    def shares(scores: Floats) -> Floats:
        above = np.searchsorted(SCORES, scores).clip(1, len(GRID) - 1)
        part = ((scores - SCORES[above - 1]) / np.diff(SCORES)[above - 1])[:, None]
        return np.asarray(
            np.eye(len(GRID))[above] * part + np.eye(len(GRID))[above - 1] * (1 - part)
        )

    scores = np.linspace(-4, 4, 161)
    mean = np.average(shares(scores), axis=0, weights=np.exp(-(scores**2) / 2))
    return np.vstack([mean, shares(spec.normal_scores)]).T
