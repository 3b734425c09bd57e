import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge

import forecast_bench as fb
from forecast_bench.evaluation.selection import Selection
from forecast_bench.testing import assert_conforms
from forecast_bench_plugins.bridges.sklearn_models import Sklearn
from tests.panels import seasonal_values

VALUES, SPEC, LAGS = seasonal_values(series=2), fb.Spec(4, (12,), seed=3), 6


def forecast(model, values=VALUES):
    panel = fb.Panel.from_series(values)
    return model.fit(panel, SPEC).predict(panel, panel.future(panel.lengths, SPEC.horizon))


@pytest.mark.parametrize(
    ("parameters", "regressor"),
    [
        ({"model": "Ridge", "alpha": 2}, Ridge(alpha=2)),
        ({"model": "sklearn.linear_model.Ridge"}, Ridge()),
        (
            {"model": "ExtraTreesRegressor", "n_estimators": 3},
            ExtraTreesRegressor(3, random_state=3),
        ),
    ],
)
def test_forecasts_equal_the_regressors_own_on_the_documented_windows(parameters, regressor):
    rows = [
        (y[at - LAGS : at + 1] - y[at - LAGS : at].mean()) / y.std()
        for y in VALUES
        for at in range(LAGS, len(y))
    ]
    regressor.fit(np.array(rows)[:, :-1], np.array(rows)[:, -1])
    for y, found in zip(VALUES, forecast(Sklearn(lags=LAGS, **parameters)).mean, strict=True):
        path = list(y)
        for _ in range(SPEC.horizon):
            window = np.array(path[-LAGS:])
            [change] = regressor.predict([(window - window.mean()) / y.std()])
            path.append(window.mean() + change * y.std())
        np.testing.assert_allclose(found, path[len(y) :])


def test_a_series_shorter_than_the_lags_falls_back():
    found = forecast(Sklearn("Ridge", lags=LAGS), [VALUES[0], VALUES[1][:3]])
    assert found.fallback.tolist() == [False, True]


def test_a_regressor_may_wrap_another():
    model = Sklearn("BaggingRegressor", estimator={"model": "Ridge", "alpha": 5}).choice.build()
    assert model.estimator.alpha == 5


def test_a_regressor_may_hold_a_list_of_others():
    steps = [
        ("scale", {"model": "sklearn.preprocessing.StandardScaler"}),
        ("fit", {"model": "Ridge"}),
    ]
    voters = [("one", {"model": "sklearn.pipeline.Pipeline", "steps": steps})]
    np.testing.assert_allclose(
        forecast(Sklearn("VotingRegressor", estimators=voters)).mean,
        forecast(Sklearn("sklearn.pipeline.Pipeline", steps=steps)).mean,
    )


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"model": "Rigde"}, "nearest is 'Ridge'"),
        ({"model": 3}, "name of a class"),
        ({"model": "absent_library.Regressor"}, "Cannot import"),
        ({"model": "sklearn.svm.SVC"}, "not a regressor"),
        ({"model": "logging.FileHandler", "filename": "made"}, "no fit method"),
        ({"model": "Ridge", "speed": 2}, "Cannot make Ridge"),
        ({"model": "Ridge", "options": 2}, "must be a dict"),
        ({"lags": 0}, "lags must be"),
    ],
)
def test_a_mistake_in_naming_is_told_and_runs_nothing(parameters, cause, tmp_path):
    with pytest.raises(fb.InputError, match=cause):
        Sklearn(**parameters)
    assert not (tmp_path / "made").exists()


def test_it_conforms():
    assert_conforms("sklearn(model='Ridge')")


def test_bridges_and_pretrained_models_run_only_when_named():
    everything = {config.label for config in Selection().models([])}
    named = {"sklearn", "statsforecast", "sktime", "darts", "neuralforecast", "chronos-2"}
    assert "naive" in everything
    assert not everything & named
