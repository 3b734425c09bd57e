from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.seasonal import seasonal_decompose

import forecast_bench as fb
from forecast_bench.evaluation import task
from forecast_bench.evaluation.selection import Selection
from forecast_bench.suites.loading import LoadedSuite
from forecast_bench_plugins.shared.naive2 import naive2

NAMES = {"Naive": "naive", "sNaive": "seasonal-naive", "Naive2": "naive2"}


@pytest.fixture
def upstream(shared, monkeypatch):
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(shared / "upstream"))
    return shared / "upstream"


def test_the_baselines_reproduce_m4s_published_scores(shared, upstream, cli):
    shown = cli("run", "--suite", "m4", "--summary", "m4.csv", "--jobs", 1).stdout
    assert "Naive2 (published)" in shown
    ours = pd.read_csv("m4.csv").set_index(["task", "model"])
    published = pd.read_csv(shared / "reference" / "published_scores.csv")
    published = published.query(
        "source == 'm4_competition' and model in @NAMES and metric != 'ACD'"
    )
    assert len(published) == 20
    for row in published.itertuples():
        found = ours.loc[(row.dataset.replace("_", "-"), NAMES[row.model]), row.metric.lower()]
        # Seasonal naive's hourly OWA is 0.6275, and was published as 0.627.
        assert found == pytest.approx(row.value, abs=6e-4), row


def test_m4_runs_the_frequencies_that_are_downloaded(shared, tmp_path):
    Path("downloads").mkdir()
    for file in (shared / "upstream").glob("Weekly-*"):
        Path("downloads", file.name).write_bytes(file.read_bytes())
    assert [one.name for one in LoadedSuite.of(Selection(), "m4", [], None).tasks] == ["m4-weekly"]


@pytest.mark.parametrize("season", [7, 12])
def test_naive2_follows_the_classical_decomposition(season):
    rng, times = np.random.default_rng(season), np.arange(100)
    y = (50 + times / 9) * (1 + 0.3 * np.sin(2 * np.pi * times / season)) + rng.normal(size=100)
    others = [y[: 3 * season - 1], y - 60, np.full(100, 3.0), np.where(times % season, y, 0)]
    found = naive2(fb.Panel.from_series([y, *others]), fb.Spec(season, (season,))).mean
    indices = seasonal_decompose(y, "multiplicative", period=season).seasonal
    assert found[0] == pytest.approx(y[-1] / indices[-1] * indices[-season:])
    assert (found[1:] == [[one[-1]] for one in others]).all()


def test_owa_divides_by_naive2_over_the_whole_dataset_however_it_is_cut_up(monkeypatch):
    monkeypatch.setattr(task, "BLOCK_SIZE", 3000)
    result = fb.run(["naive2", "drift"], "m1-quarterly", metric="owa", jobs=1)
    assert len(result.evaluation.tasks["m1-quarterly"].blocks) > 2
    scores = result.scores.set_index("model")
    parts = scores[["smape", "mase"]]
    assert list(scores.owa) == pytest.approx(list((parts / parts.loc["naive2"]).mean(axis=1)))


def test_ett_scores_every_origin_of_the_standardised_test_months(upstream):
    values = pd.read_csv(upstream / "ETTh1.csv", index_col="date").to_numpy()
    values = (values - values[:8640].mean(axis=0)) / values[:8640].std(axis=0)
    tasks = LoadedSuite.of(Selection(), "ett", [], None).tasks
    assert [one.horizon for one in tasks] == [96, 192, 336, 720]
    for one in tasks:
        assert (one.origins == np.arange(11520, 14400 - one.horizon + 1)).all()
        assert one.training == 8640
        assert np.allclose(one.panel.values, values[:14400].T.ravel())


@pytest.mark.acceptance
def test_ett_gives_the_error_that_plain_arithmetic_gives(upstream):
    values = pd.read_csv(upstream / "ETTh1.csv", index_col="date").to_numpy()
    values /= values[:8640].std(axis=0)
    origins, steps = np.arange(11520, 14400 - 95)[:, None], np.arange(96)
    errors = values[origins + steps] - values[origins - 24 + steps % 24]
    [row] = fb.run(datasets="etth1-96", suite="ett", jobs=1).summary.itertuples()
    assert (row.mse, row.mae) == pytest.approx((np.mean(errors**2), np.abs(errors).mean()))
