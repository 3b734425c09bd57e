"""One set of trees for all steps: a row is a window and a step ahead of it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from forecast_bench import Ints, Panel, Spec
from forecast_bench_plugins.regression.targets import tamed_targets
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles
from forecast_bench_plugins.shared.windows.model import Learnt, TrainingData, WindowForecaster
from forecast_bench_plugins.shared.windows.settings import WindowSettings

_MOST_ROWS = 80_000
_LAGS = 4  # of each channel, unless asked for more: the guides sum up the rest


class _Table(NamedTuple):
    features: Singles  # [row, feature]
    targets: Singles  # [row]


@dataclass(frozen=True, eq=False)
class _Trees:
    regressor: HistGradientBoostingRegressor
    lags: int

    def __call__(self, inputs: Inputs) -> Singles:
        count, horizon, _ = inputs.ahead.shape
        features = _features(inputs, np.arange(count * horizon), self.lags)
        outputs: Singles = self.regressor.predict(features).astype(np.float32)
        return outputs.reshape(count, 1, horizon)


@dataclass(frozen=True, kw_only=True)
class Boosting(WindowSettings):
    base: str | None = "blend"
    trees: int = 150
    leaves: int = 31
    learning_rate: float = 0.08

    def check(self) -> None:
        super().check()
        self.check_count("trees", most=10_000)
        self.check_count("leaves", least=2, most=4096)
        self.check_number("learning_rate", 1e-8, 1)

    def fit(self, history: Panel, spec: Spec) -> WindowForecaster:
        data = TrainingData(history, spec, self)
        lags = self.lags or _LAGS
        trees, unseen, curves = self.trees, None, {}
        if validation := data.validation:
            held = _table(data, validation, lags)
            trial = self._grow(data, _table(data, data.training, lags), trees, held)
            curves = {
                "training": (-2 * trial.train_score_[1:]).tolist(),
                "validation": (-2 * trial.validation_score_[1:]).tolist(),
            }
            trees = int(np.argmin(curves["validation"])) + 1
            unseen = _Trees(trial, lags)(validation.inputs)
        final = self._grow(data, _table(data, data.complete, lags), trees)
        return data.forecaster(Learnt(_Trees(final, lags), unseen, curves, {"trees": trees}))

    def _grow(
        self, data: TrainingData, table: _Table, trees: int, held: _Table | None = None
    ) -> HistGradientBoostingRegressor:
        regressor = HistGradientBoostingRegressor(
            learning_rate=self.learning_rate,
            max_iter=trees,
            max_leaf_nodes=self.leaves,
            min_samples_leaf=int(np.clip(len(table.targets) ** 0.5 / 2, 5, 200)),
            max_features=0.4,
            max_bins=63,
            early_stopping=held is not None,
            n_iter_no_change=12,
            random_state=data.spec.seed % 2**32,
        )
        if held is None:
            return regressor.fit(*table)
        return regressor.fit(*table, X_val=held.features, y_val=held.targets)


def _table(data: TrainingData, examples: Examples, lags: int) -> _Table:
    """Rows are drawn by weight, as fitting with weights takes several times as long."""
    weights = examples.weights[..., 1].ravel()
    cells = np.flatnonzero(weights) if weights.any() else np.arange(len(weights))
    if len(cells) > _MOST_ROWS:
        waits = data.rng.exponential(size=len(cells)) / (weights[cells] + 1e-9)
        cells = cells[np.sort(np.argsort(waits)[:_MOST_ROWS])]
    targets = tamed_targets(examples).ravel()[cells]
    return _Table(_features(examples.inputs, cells, lags), targets)


def _features(inputs: Inputs, cells: Ints, lags: int) -> Singles:
    """`cells` count through [window, horizon]."""
    rows, steps = np.divmod(cells, inputs.ahead.shape[1])
    recent = inputs._replace(sequence=inputs.sequence[:, -lags:]).flat()
    return np.hstack([recent[rows], inputs.ahead[rows, steps], steps[:, None]], dtype=np.float32)
