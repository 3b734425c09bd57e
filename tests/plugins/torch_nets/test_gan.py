"""The GAN. Functions named `probe_*` run in another interpreter, with PyTorch."""

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.forecasting.state import State
from forecast_bench.registry import Registry
from forecast_bench.testing import assert_conforms
from tests.panels import row_of, seasonal_values
from tests.plugins.shared.apart import interpreter_for

pytestmark = pytest.mark.skipif(
    bool(Registry().models["gan"].missing), reason="needs the torch extra"
)


@pytest.fixture(scope="module")
def apart():
    with interpreter_for("gan") as interpreter:
        yield lambda probe, *arguments: interpreter.submit(probe, *arguments).result()


def fitted(values, spec, **parameters):
    history = fb.Panel.from_series(values)
    forecaster = Registry().models["gan"].load()(**parameters).fit(history, spec)
    return forecaster, history, history.future(history.lengths, spec.horizon)


def probe_peaks(seed):
    """The shares of the draws near 45, between, and near 55, where each value is one of the two."""
    rng = np.random.default_rng(seed)
    values = rng.choice([45, 55], (20, 150)) + rng.normal(0, 0.5, (20, 150))
    forecaster, *question = fitted(values, fb.Spec(2, seed=seed))
    draws = forecaster.sample(*question, 200)
    return np.histogram(draws, [43, 47, 53, 57])[0] / draws.size


@pytest.mark.parametrize("seed", [10, 11, 12])
def test_a_future_with_two_peaks_gets_mass_on_both(apart, seed):
    low, between, high = apart(probe_peaks, seed)
    assert min(low, high) > 0.3  # the best bell curve has 0.19 on each, and 0.45 between
    assert between < 0.2


def probe_draws():
    forecaster, *question = fitted(seasonal_values(2, 60), fb.Spec(4, (12,)), steps=60)
    restored = State.of(forecaster).restored()
    return [(one.predict(*question), one.sample(*question, 5000)) for one in (forecaster, restored)]


def test_the_forecast_is_that_of_the_paths_and_survives_as_plain_arrays(apart):
    (forecast, paths), (again, same_paths) = apart(probe_draws)
    np.testing.assert_array_equal(again.quantiles, forecast.quantiles)
    np.testing.assert_array_equal(same_paths, paths)
    below = (paths[..., None] < forecast.quantiles[:, None]).mean(axis=1)
    assert np.abs(below - fb.Spec(4).levels).max() < 0.05
    assert (np.abs(paths.mean(axis=1) - forecast.mean) < 0.1 * paths.std(axis=1)).all()
    assert abs(np.corrcoef(paths[..., 0])[0, 1]) < 0.1  # each series has its own noise


def probe_adversary_alone():
    values = np.tile([10.0, 20, 40, 20], (8, 20)) + np.random.default_rng(0).normal(size=(8, 80))
    forecaster, *question = fitted(values, fb.Spec(4, (4,)), supervised=0)
    return forecaster.predict(*question).mean


def test_the_discriminator_alone_teaches_a_season(apart):
    assert np.abs(apart(probe_adversary_alone) - [10, 20, 40, 20]).mean() < 3


def test_a_saved_model_gives_paths_that_hang_together(tmp_path):
    walk = 100 + np.random.default_rng(0).normal(size=600).cumsum()
    model = fb.fit(pd.Series(walk), 6, "gan")
    model.save(tmp_path / "model")
    paths = fb.load(tmp_path / "model").paths(300)
    pd.testing.assert_frame_equal(paths, model.paths(300))
    by_step = paths.pivot(index="path", columns="ds", values="value").to_numpy()
    assert np.corrcoef(by_step.T)[4, 5] > 0.6  # 0.91 in a random walk


@pytest.mark.acceptance
def test_it_conforms():
    assert_conforms("gan")


@pytest.mark.acceptance
def test_it_has_skill_on_monthly_m3():
    result = fb.run("gan", "m3-monthly", cache=False)
    assert row_of(result, "gan")["mase"] < 0.85 * row_of(result, "seasonal-naive")["mase"]
