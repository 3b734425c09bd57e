import json
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.cli.app import app
from forecast_bench.reading import limits
from forecast_bench.reading.read import read_data

CASES = Path(__file__).parents[2] / "cases"
NETWORKS = {"lstm", "ffnn"}


def cases():
    listings = CASES / "cases.json", CASES.parent / "hard_cases" / "reading.json"
    for case in (
        case | {"path": str(listing.parent / case["file"])}
        for listing in listings
        for case in json.loads(listing.read_text(encoding="utf-8"))
    ):
        unavailable = bool(NETWORKS & set(case["args"])) and not find_spec("keras")
        needs = pytest.mark.skipif(unavailable, reason="needs the keras extra")
        yield pytest.param(case, id=case["file"], marks=needs)


def run_case(case):
    model = [] if "--model" in case["args"] else ["--model", "naive"]
    words = [
        "forecast",
        case["path"],
        "--horizon",
        str(case["horizon"]),
        "--jobs",
        "1",
    ]
    app([*words, "--output", "out.csv", *model, *case["args"]], standalone_mode=False)
    return pd.read_csv("out.csv", dtype={"unique_id": str, "ds": str})


@pytest.mark.parametrize("case", list(cases()))
def test_files_as_users_bring_them(case):
    expect = case["expect"]
    if expect["outcome"] == "refusal":
        with pytest.raises(fb.InputError) as caught:
            run_case(case)
        message = str(caught.value).replace(case["path"], "").lower()
        assert all(word in message for word in expect["message_has"])
        return
    table = run_case(case)
    ids = expect["series"] if expect["series"] != 1 else [Path(case["file"]).stem]
    if isinstance(count := ids, int):
        ids = table["unique_id"].unique()
        assert len(ids) == count
    assert table["unique_id"].value_counts().to_dict() == dict.fromkeys(ids, case["horizon"])
    first = table[table["unique_id"] == ids[0]]
    for written, expected in zip(first["ds"].iloc[[0, -1]], ("first_ds", "last_ds"), strict=True):
        if expected in expect:
            parse = int if isinstance(expect[expected], int) else datetime.fromisoformat
            assert parse(written) == parse(expect[expected])
    if "naive" in expect:
        assert first["forecast"].iloc[0] == pytest.approx(expect["naive"], rel=1e-9)
    assert table["forecast"].between(*expect.get("between", (-1e300, 1e300))).all()
    quantiles = table.filter(like="q0.").to_numpy()
    assert quantiles.shape[1] == 11
    assert (np.diff(quantiles) >= 0).all()


def sales():
    index = pd.MultiIndex.from_product([[7, 8], ["tea"], pd.date_range("2024", periods=30)])
    frame = index.to_frame(index=False, name=["store", "item", "day"])
    return frame.assign(sold=np.arange(60) % 30 % 7 + frame["store"] * 10.0)


def test_keys_come_back_with_their_names_and_types_and_fallbacks_are_shown(caplog):
    frame = sales().drop(range(30, 57))
    table = fb.forecast(frame, 2, "seasonal-naive", id=["store", "item"], season=7, jobs=1)
    assert table[["store", "item", "forecast", "model"]].to_numpy().tolist() == [
        [7, "tea", 72, "seasonal-naive"],
        [7, "tea", 73, "seasonal-naive"],
        [8, "tea", 81, "naive (fallback)"],
        [8, "tea", 81, "naive (fallback)"],
    ]
    assert table["ds"].tolist() == list(pd.date_range("2024-01-31", periods=2)) * 2
    assert "could not forecast 1 series ('8/tea')" in caplog.text


def test_the_future_of_a_known_covariate_moves_the_forecast(caplog):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"day": pd.date_range("2024", periods=202), "promo": random.random(202) < 0.3}
    )
    frame.loc[200:, "promo"] = [True, False]
    frame["sold"] = (50 + 30 * frame["promo"] + random.normal(size=202)).where(frame.index < 200)
    table = fb.forecast(frame, 2, "arima", known="promo", jobs=1)
    assert table["forecast"].tolist() == pytest.approx([80, 50], abs=2)
    fb.forecast(frame, 2, "naive", known="promo", jobs=1)
    assert any("naive" in line and "covariates" in line for line in caplog.messages)


@pytest.mark.parametrize("horizon", [None, 0, -3, 2.5, limits.HORIZON + 1])
def test_an_unusable_horizon_is_refused(horizon):
    with pytest.raises(fb.InputError, match="--horizon"):
        fb.forecast(sales(), horizon)


def test_a_horizon_past_the_last_possible_date_is_refused():
    with pytest.raises(fb.InputError, match="9999"):
        fb.forecast(pd.Series([1.0, 2, 3], pd.date_range("2020", periods=3, freq="YS")), 9000)


def test_a_season_too_doubtful_for_a_baseline_is_still_forecast():
    months = pd.date_range("2020-01-01", periods=30, freq="MS")
    wave = np.sin(np.arange(42) * np.pi / 6)
    draws = (50 + wave[:30] + np.random.default_rng(seed).normal(size=30) for seed in range(50))
    frames = (pd.DataFrame({"ds": months, "y": y}) for y in draws)
    frame = next(
        one
        for one in frames
        if read_data(one, None, 0.01).dataset.seasons != read_data(one, None, 0.05).dataset.seasons
    )
    assert np.corrcoef(fb.forecast(frame, 12, "ridge")["forecast"], wave[30:])[0, 1] > 0.5


@pytest.mark.parametrize(("months", "told"), [(11, False), (12, True), (15, True), (16, False)])
def test_a_lone_cycle_is_told_how_to_declare_its_season(months, told, caplog):
    frame = pd.DataFrame({"ds": pd.date_range("2024-01", periods=months, freq="MS"), "y": 5.0})
    fb.forecast(frame, horizon=1, model="naive")
    assert ("--season 12" in caplog.text) == told
