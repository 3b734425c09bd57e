import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from tests.evaluations import words

ASKED = {"horizon": 5, "windows": 6, "jobs": 1}


@pytest.fixture
def days():
    random = np.random.default_rng(0)
    frame = pd.concat(
        pd.DataFrame({"day": pd.date_range("2024-01-01", periods=140), "shop": shop})
        for shop in ("a", "b")
    ).reset_index(drop=True)
    frame["sales"] = random.integers(50, 150, len(frame)).astype(float)
    return frame.assign(sales_plan=frame["sales"] + 2)


def test_a_column_is_a_row_and_changes_no_other(days, cli):
    days.to_csv("days.csv", index=False)
    flags = ["--horizon", 5, "--windows", 6, "--jobs", 1, "--data", "days.csv", "-m", "drift"]
    assert "by step" in cli("run", *flags, "--compare", "Sales Plan").stdout
    scores = fb.leaderboard().scores.set_index("model")
    assert scores.loc["sales_plan", ["mae", "bias"]].tolist() == [2, 2]
    assert scores.loc["sales_plan", ["sql", "coverage_80", "seconds"]].isna().all()
    alone = fb.run("drift", data=days.drop(columns="sales_plan"), **ASKED).scores
    assert alone["mase"].tolist() == scores["mase"][alone["model"]].tolist()


@pytest.mark.parametrize(
    "roles",
    [
        {"target": "sales*"},
        {"target": "sales", "known": "*p*l*"},
        {"target": "sales", "past": "*_plan"},
        {"layout": "columns"},
    ],
)
def test_no_glob_gives_the_column_to_a_model(days, roles):
    result = fb.run("naive", data=days, compare="sales_plan", **ASKED | roles)
    panel = result.evaluation.tasks["data"].panel
    np.testing.assert_array_equal(panel.values, days["sales"])
    assert panel.known.names + panel.past.names + panel.static.names == ()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"known": "sales_plan"}, "both --compare and --known"),
        ({"target": "Sales plan"}, "both --compare and --target"),
        ({"compare": "budget"}, "--compare names 'budget', which is no column"),
        ({"compare": "shop", "target": "sales"}, "'a' is not a number"),
        ({"data": None, "datasets": "airline"}, "needs --data"),
    ],
)
def test_a_column_that_cannot_be_compared_is_refused(days, keywords, message):
    with pytest.raises(fb.InputError, match=message):
        fb.run("naive", **{"data": days, "compare": "sales_plan"} | keywords)


def test_all_are_scored_only_where_each_column_has_a_value(days):
    days["naive"] = (days["sales"] - 1).mask((days["shop"] == "b") & (days["day"] > "2024-05-09"))
    days["old"] = days["sales"].where(days["day"] < "2024-02")
    whole = fb.run("naive", data=days, target="sales", **ASKED).forecasts.query("model == 'naive'")
    result = fb.run("naive", data=days, compare=["sales_plan", "naive", "old"], **ASKED)
    kept = whole[(whole["unique_id"] == "a") | (whole["ds"] <= "2024-05-09")]
    scores = result.scores.set_index("model")
    assert scores.loc["naive", "mae"] == pytest.approx((kept["y"] - kept["forecast"]).abs().mean())
    assert scores.loc["naive (given)", "bias"] == -1
    assert set(result.forecasts.groupby("model").size()) == {50}
    assert "empty at 10 of the 60 scored points (in 'b')" in words(result)
    assert "old was skipped on data: it has no value in the scored windows" in words(result)


def test_a_column_is_summed_as_the_target_is_and_can_be_the_baseline(days):
    days.loc[139, "sales_plan"] = np.nan  # so that week's sum would be too low
    weekly = {"freq": "W", "aggregate": "sum", "horizon": 2, "windows": 2, "baseline": "sales_plan"}
    result = fb.run("naive", data=days, compare="sales_plan", jobs=1, **weekly)
    assert result.scores.set_index("model").loc["sales_plan", "bias"] == 14
    assert result.ratios.loc["data", "sales_plan"] == 1
