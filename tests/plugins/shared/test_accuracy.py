"""The accuracy that the window models are held to, on full datasets."""

from dataclasses import replace

import numpy as np
import pytest

import forecast_bench as fb
from forecast_bench.registry import Registry

pytestmark = pytest.mark.acceptance

NETWORKS = ["ffnn", "lstm", "stacked-lstm", "dilated-cnn", "dilated-cnn-2d", "attention"]
MODELS = [*NETWORKS, "blend", "ridge", "boosting"]
COMPETITIONS = [f"{a}-{b}" for a in ("m3", "tourism") for b in ("yearly", "quarterly", "monthly")]


@pytest.fixture
def run(tmp_path_factory):
    store = tmp_path_factory.getbasetemp() / "windowed-store"  # so nothing is fitted twice
    return lambda *arguments, **options: fb.run(*arguments, store=store, **options)


@pytest.fixture
def _downloads(shared, monkeypatch):
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(shared / "upstream"))


def scores_of(result, model):
    scores = result.scores[result.scores["model"] == model]
    assert (scores["status"] == "ok").all()
    return scores.set_index("dataset")


@pytest.mark.parametrize(
    ("model", "most"), [("ffnn", 0.85), ("lstm", 0.87), ("dilated-cnn", 0.87), ("attention", 0.87)]
)
def test_mase_on_monthly_m3(run, model, most):
    assert scores_of(run(model, "m3-monthly"), model)["mase"].item() <= most


@pytest.mark.parametrize("model", MODELS)
def test_skill_over_the_catalogue_is_positive(run, model):
    result = run(model)
    assert len(scores_of(result, model)) >= 17
    assert result.leaderboard.loc[model, "skill"] > 0


@pytest.mark.usefixtures("_downloads")
@pytest.mark.parametrize("model", MODELS)
def test_prices_get_nearly_a_random_walk(run, model):
    result = run([model, "naive"], ["eurusd", "ecb-rates", "sp500"])
    ours, naive = scores_of(result, model), scores_of(result, "naive")
    assert (ours["mase"] / naive["mase"]).max() <= 1.03
    assert ours["fallbacks"].sum() == 0


@pytest.mark.parametrize("model", NETWORKS)
def test_80_percent_intervals_hold_about_80_percent(run, model):
    coverage = scores_of(run(model, COMPETITIONS), model)["coverage_80"]
    assert (coverage - 0.8).abs().mean() <= 0.05


def bike_sharing_error(run, model, flags=False, weather=False):
    """With the holiday and working-day flags known or dropped, and the weather known or past."""
    record = Registry().datasets.find("bike-sharing")
    data = record.load()(**record.parameters)
    known, past = data.panel.known, data.panel.past
    none = fb.Covariates.none(len(data.panel.values))
    known = known if flags else none
    if weather:
        known = fb.Covariates(known.names + past.names, np.hstack([known.values, past.values]))
        past = none
    data = replace(data, panel=replace(data.panel, known=known, past=past))
    return scores_of(run(model, data=data), model)["mase"].item()


@pytest.mark.usefixtures("_downloads")
@pytest.mark.parametrize("model", MODELS)
def test_known_flags_and_weather_lower_the_error_on_bike_sharing(run, model):
    informed = bike_sharing_error(run, model, flags=True, weather=True)
    assert informed < 0.9 * bike_sharing_error(run, model)


@pytest.mark.usefixtures("_downloads")
@pytest.mark.xfail(strict=True, reason="a target that is not met: the flags do not help")
def test_known_flags_alone_lower_the_error_on_bike_sharing(run):
    informed = sum(bike_sharing_error(run, model, flags=True) for model in MODELS)
    assert informed < sum(bike_sharing_error(run, model) for model in MODELS)
