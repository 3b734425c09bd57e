"""The accuracy and coverage that the defaults aim for, at full size."""

from statistics import geometric_mean

import pytest

import forecast_bench as fb

pytestmark = pytest.mark.acceptance

SIX = [f"{c}-{f}" for c in ("m3", "tourism") for f in ("monthly", "quarterly", "yearly")]
NETWORKS = ["ffnn", "lstm", "stacked-lstm", "dilated-cnn", "dilated-cnn-2d", "attention"]
# Measured on those sets with statsforecast 2.1.1 and chronos-forecasting 3.0.0.
CHRONOS_2_SQL = [0.6457, 0.9329, 2.4517, 1.1196, 1.2449, 2.5843]
PEER_MASE = {
    "ets": [0.8633, 1.1434, 2.6954, 1.5310, 1.5992, 2.7900],
    "theta": [0.8607, 1.1031, 2.5977, 1.6558, 1.6421, 2.5896],
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


def on_the_six(model, store):
    scores = fb.run(model, SIX, store=store).scores
    assert (scores["status"] == "ok").all()
    return scores[scores["model"] == model]


def test_auto_is_well_ahead_of_seasonal_naive_and_chronos_2(store):
    auto, baseline = on_the_six("auto", store), on_the_six("seasonal-naive", store)
    assert geometric_mean(auto["mase"]) <= 0.79 * geometric_mean(baseline["mase"])
    assert geometric_mean(auto["sql"]) <= 0.95 * geometric_mean(CHRONOS_2_SQL)


@pytest.mark.parametrize("model", PEER_MASE)
def test_smoothing_is_as_accurate_as_statsforecast(model, store):
    ours = geometric_mean(on_the_six(model, store)["mase"])
    assert ours <= 1.01 * geometric_mean(PEER_MASE[model])


@pytest.mark.parametrize(
    ("model", "percent", "distance"),
    [
        ("auto", 80, 0.03),
        ("auto", 95, 0.025),
        *((model, 80, 0.05) for model in ["sarima", "ets", "theta", *NETWORKS]),
    ],
)
def test_bands_hold_what_they_claim(model, percent, distance, store):
    coverage = on_the_six(model, store)[f"coverage_{percent}"]
    assert (coverage - percent / 100).abs().mean() <= distance


def test_auto_ranks_first_over_the_catalogue(store, shared, monkeypatch):
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(shared / "upstream"))
    assert fb.run(store=store).leaderboard.index[0] == "auto"


@pytest.mark.parametrize(
    "dataset",
    [
        pytest.param("taylor", marks=pytest.mark.xfail(strict=True, reason="a known miss")),
        *("m4-hourly", "bike-sharing", "m4-weekly"),
    ],
)
def test_auto_is_near_the_best_model_on_long_series(dataset, store, shared, monkeypatch):
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(shared / "upstream"))
    mase = fb.run(datasets=dataset, store=store).scores.set_index("model")["mase"]
    assert mase["auto"] <= 1.05 * mase.min()


def test_auto_is_near_the_best_model_on_intermittent_demand(store, shared):
    result = fb.run(data=shared / "data" / "car_parts.csv.gz", horizon=12, windows=1, store=store)
    rmsse = result.scores.set_index("model")["rmsse"]
    assert rmsse["auto"] <= 1.05 * rmsse.min()
