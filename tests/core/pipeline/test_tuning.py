import numpy as np
import pytest

import forecast_bench as fb
from tests.panels import cell_of, dataset_of, forecasts_of


def repeat(y, horizon, lag=1):
    return np.resize(y[-lag:], horizon)


def tuned(tune, **more):
    return fb.ModelRecord("repeat", "", repeat, parameters={"tune": tune, **more})


def test_the_choice_rests_on_the_history_and_is_reported():
    values = np.r_[np.resize([1.0, 5.0, 9.0], 60), np.resize([0.0, 7.0], 12)]
    result = fb.run(
        tuned({"lag": [1, 2, 3]}, folds=4), data=dataset_of([values]), horizon=2, windows=6
    )
    details = result.evaluation.fit(cell_of(result, "repeat")).details
    assert (details["tuned"], details["folds"]) == ({"lag": 3}, 4)
    assert [one["mase"] > 0 for one in details["candidates"]] == [True, True, False]
    assert forecasts_of(result, "repeat").mean[0, 0].tolist() == [1, 5]


def test_on_rare_demand_the_mean_is_chosen_and_not_zero():
    def flat(y, level):
        return level

    demand = 10.0 * (np.random.default_rng(0).random((20, 60)) < 0.2)
    model = fb.ModelRecord("flat", "", flat, parameters={"tune": {"level": [0, 2, 10]}})
    result = fb.run(model, data=dataset_of(demand), horizon=2, windows=1)
    assert result.evaluation.fit(cell_of(result, "flat")).details["tuned"] == {"level": 2}


def test_a_series_with_a_tiny_scale_does_not_decide_the_choice():
    def shifted(y, by):
        return by if y[:20].std() > 0.1 else 2 - by  # what suits the others fails the launch

    noise = np.random.default_rng(0).normal(size=(21, 60))
    noise[0] = np.where(np.arange(60) < 57, 1e-6 * noise[0], 300.0)
    model = fb.ModelRecord("shifted", "", shifted, parameters={"tune": {"by": [2, 0]}})
    result = fb.run(model, data=dataset_of(noise), horizon=2, windows=1, plain=True)
    assert result.evaluation.fit(cell_of(result, "shifted")).details["tuned"] == {"by": 0}


def test_any_registered_model_is_tuned_from_the_command_line(cli):
    cli("run", "-d", "airline", "-m", "arima(tune={'order': [(0, 1, 0), (1, 1, 1)]}, folds=2)")
    evaluation = fb.leaderboard("arima*").evaluation
    assert len(evaluation.fit(evaluation.listed()[-1]).details["candidates"]) == 2


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (tuned({"lag": 3}), "a list of candidates"),
        (tuned({}), "Write tune as"),
        (tuned({"lag": [1]}, folds=0), "folds must be"),
        (tuned({"lag": range(10_000)}), "the limit is"),
        ("drift(tune={'lag': [1]})", "no parameter 'lag'"),
    ],
)
def test_a_bad_grid_is_refused(model, message):
    with pytest.raises(fb.InputError, match=message):
        fb.run(model, data=dataset_of([np.arange(40.0)]))
