"""The loss, the optimiser and early stopping, against hand calculation."""

import numpy as np
import pytest
from sklearn.metrics import mean_pinball_loss

from forecast_bench import Panel, Spec
from forecast_bench_plugins.shared.networks.objective import Adam, step_losses
from forecast_bench_plugins.shared.networks.schedule import Budget, Schedule, Update
from forecast_bench_plugins.shared.windows.calibration import width
from forecast_bench_plugins.shared.windows.inputs import Examples
from forecast_bench_plugins.shared.windows.model import TrainingData
from forecast_bench_plugins.shared.windows.settings import WindowSettings


def schedule_of(steps, batch=8, shuffle=True, **settings):
    panel = Panel.from_series([np.random.default_rng(0).normal(size=90)])
    data = TrainingData(panel, Spec(1), WindowSettings(lags=1, scaler="minmax", **settings))
    return Schedule(data, Budget(steps, batch, 0.01, 0, shuffle, 3), np.zeros(1), "mse")


def runs_of(schedule, errors=None):
    """The one weight counts the runs, and `errors` is how far off each one's outputs are."""

    def outputs(weights, inputs):
        return schedule.data.validation.targets[:, None, :, 1] + errors[int(weights[0]) - 1]

    while not schedule.finished:
        yield (run := schedule.next_batches())
        state = run.state._replace(weights=run.state.weights + 1)
        schedule.review(Update(state, state.weights, 0.0), outputs)


def test_the_quantile_loss_is_the_pinball_loss_of_three_quantiles():
    random = np.random.default_rng(0)
    outputs, targets = random.normal(size=(50, 4, 1)), random.normal(size=(50, 1, 2))
    median, below, above = outputs[:, 0], width(np, outputs[:, 1]), width(np, outputs[:, 2])
    expected = sum(
        weight * mean_pinball_loss(targets[..., 0], quantile, alpha=level)
        for weight, level, quantile in (
            (1, 0.1, median - below),
            (2, 0.5, median),
            (1, 0.9, median + above),
        )
    )
    losses = step_losses(np, "quantile", outputs, Examples(None, targets, np.ones((50, 1, 2)), 0))
    assert losses.mean() == pytest.approx(expected)


def test_a_steady_gradient_moves_a_weight_by_the_rate_at_every_step():
    run = schedule_of(50, early_stopping=False).next_batches()
    state = Adam(np.zeros(1), np.zeros(1), np.zeros(1))
    for rate in run.rates:
        state = state.step(np, np.array([3.0]), rate, 0)
    assert state.weights[0] == pytest.approx(-0.01 * 5, rel=1e-4)


@pytest.mark.parametrize("shuffle", [True, False])
def test_each_epoch_visits_every_window_once(shuffle):
    schedule = schedule_of(3 * 12, shuffle=shuffle, early_stopping=False)
    epochs = np.vstack([run.rows for run in runs_of(schedule)]).reshape(3, -1)
    for epoch in epochs:
        assert sorted(epoch[epoch >= 0]) == list(range(89))
    assert (epochs[0] == epochs[1]).all() != shuffle


def test_training_returns_to_its_best_weights_and_settles_on_all_windows():
    schedule = schedule_of(100)
    runs = list(runs_of(schedule, errors=[3, 1, 2, 2, 2, 0]))
    assert schedule.curves["validation"] == pytest.approx([9, 1, 4, 4, 4])
    assert [run.state.weights[0] for run in runs] == [0, 1, 2, 3, 4, 2, 3]
    complete = [run.examples is schedule.data.complete for run in runs]
    assert complete == [False] * 5 + [True] * 2
    assert runs[-1].rates[-1] < runs[4].rates[-1] / 4
