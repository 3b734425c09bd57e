"""Sample paths and running totals, against processes whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import norm

import forecast_bench as fb


def fitted(values, model, horizon=8, **options):
    table = pd.DataFrame(np.transpose(values)).rename(columns=lambda at: f"s{at}")
    return fb.fit(
        table.assign(t=table.index),
        horizon,
        model,
        time="t",
        target="s*",
        season=1,
        jobs=1,
        **options,
    )


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize(
    ("model", "values", "variance"),
    [("mean", noise((10, 600)), 8), ("naive", noise((10, 600)).cumsum(axis=1), 204)],
    ids=["noise", "walk"],
)
def test_a_total_spreads_as_the_process_does(model, values, variance):
    totals = (made := fitted(values, model)).totals()
    last = totals.groupby("unique_id").tail(1)
    width = (last["q0.9"] - last["q0.1"]).mean()
    assert width == pytest.approx(2 * norm.ppf(0.9) * variance**0.5, rel=0.1)
    ahead = made.predict()
    assert totals.forecast.tolist() == pytest.approx(ahead.groupby("unique_id").forecast.cumsum())
    assert_frame_equal(totals[::8], ahead[::8].drop(columns="model"))


def test_paths_have_the_forecasts_quantiles_and_repeat_with_the_seed():
    values = 50 + noise((2, 200)).cumsum(axis=1)
    made = fitted(values, "theta", 3)
    paths, ahead = made.paths(4000), made.predict()
    for level in (0.1, 0.5, 0.9):
        below = paths.value.to_numpy().reshape(4000, -1) < ahead[f"q{level}"].to_numpy()
        assert below.mean(axis=0) == pytest.approx(level, abs=0.03)
    assert_frame_equal(paths, fitted(values, "theta", 3).paths(4000))
    assert not paths.value.equals(fitted(values, "theta", 3, seed=1).paths(4000).value)


def test_series_that_err_together_have_paths_that_do():
    values = noise((6, 600))
    values[:3] += 2 * noise(600, seed=1)
    paths = fitted(values, "mean", 2).paths(3000).value.to_numpy().reshape(3000, 6, 2)
    correlations = np.corrcoef(paths[..., 0].T)
    assert correlations[[0, 0, 1], [1, 2, 2]] == pytest.approx(0.8, abs=0.12)
    assert correlations[[0, 3, 4], [3, 4, 5]] == pytest.approx(0, abs=0.15)


def test_paths_keep_zeros_and_bounds():
    values = np.random.default_rng(0).poisson(0.4, (3, 200)) * 1.0
    paths = fitted(values, "croston").paths(500).value
    assert paths.min() == 0
    assert (paths == 0).mean() == pytest.approx(np.exp(-0.4), abs=0.15)


class Seesaw:
    """Its paths go up at one step and down at the next."""

    uncertainty = "native"

    def fit(self, history, spec):
        self.spec = spec
        return self

    def predict(self, history, future):
        zeros = np.zeros((len(history), self.spec.horizon))
        return fb.Forecast.normal(zeros, zeros + 1, self.spec)

    def sample(self, history, future, count):
        return 5 * noise((len(history), count, 1)) * (-1) ** np.arange(self.spec.horizon)


def test_a_models_own_paths_give_the_dependence_and_the_band_gives_the_spread():
    made = fitted(noise((2, 60)), Seesaw, 2)
    paths = made.paths(1000).value.to_numpy().reshape(1000, 2, 2)
    assert paths[..., 0] == pytest.approx(-paths[..., 1], abs=0.01)
    assert np.quantile(paths, 0.9) == pytest.approx(norm.ppf(0.9), abs=0.02)
    assert made.totals()["q0.9"][1] == pytest.approx(0, abs=0.01)


def test_the_command_writes_both_and_refuses_too_many(cli):
    pd.DataFrame({"t": range(50), "y": 20 + noise(50)}).to_csv("a.csv", index=False)
    words = (
        "forecast",
        "a.csv",
        "--horizon",
        3,
        "--gap",
        1,
        "-m",
        "mean",
        "--paths-output",
        "p.csv",
    )
    cli(*words, "--paths", 4, "--totals", "t.csv", "--quantiles", 0.98)
    assert pd.read_csv("p.csv")[["path", "ds"]].to_numpy().tolist() == [
        [path, ds] for path in (1, 2, 3, 4) for ds in (51, 52, 53)
    ]
    assert pd.read_csv("t.csv").forecast.tolist() == pytest.approx([20, 40, 60], abs=1.5)
    assert "lower --paths" in cli(*words, "--paths", 10**8, status=2).stderr
    assert "go together" in cli(*words, status=2).stderr
