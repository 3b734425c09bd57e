from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from tests.evaluations import words

MONTHS = pd.date_range("2020-01-01", periods=60, freq="MS")
LEVELS = {"Apples": 100, "=Pears": 400, "007": 50}
POINT_METRICS = ["mase", "rmsse", "mae", "rmse", "wape", "smape", "bias"]
BAND_METRICS = ["sql", "wql", "coverage_80", "coverage_95"]


@pytest.fixture
def sales():
    noise = np.random.default_rng(0).normal(size=(3, 60))
    shape = 1 + 0.3 * np.sin(np.arange(60) * np.pi / 6) + 0.05 * noise
    frame = pd.concat(
        pd.DataFrame({"Month": MONTHS, "Product": name, "Sales": (level * own).round()})
        for (name, level), own in zip(LEVELS.items(), shape, strict=True)
    )
    frame.to_csv("sales.csv", index=False)
    return frame.reset_index(drop=True)


def plan(sales, first="2024-07", last="2024-12", miss=10):
    """Forecasts that are too high by `miss`."""
    rows = sales[sales["Month"].between(first, last)]
    return rows.assign(Sales=rows["Sales"] + miss).rename(columns={"Sales": "Forecast"})


def score(forecasts, actual="sales.csv", **keywords):
    return fb.score(forecasts, actual=actual, jobs=1, **keywords)


def by_model(result):
    return result.scores.set_index("model")


def test_a_runs_forecasts_give_the_runs_own_scores(sales):
    ragged = sales[(sales["Product"] != "007") | sales["Month"].between("2023-09", "2024-09")]
    ragged = ragged.assign(Sales=ragged["Sales"].mask(ragged.index == 55))
    asked = {"horizon": 4, "windows": 9, "step": 2, "gap": 1, "uncertainty": "conformal"}
    run = fb.run(["drift", "naive"], data=ragged, seed=[1, 2], jobs=1, **asked)
    keys, figures = ["model", "seed"], [*POINT_METRICS, *BAND_METRICS, "horizon", "windows"]
    expected = run.scores.set_index(keys)[figures]
    for name in ("all.csv", "all.json", "all.parquet", "all.xlsx"):
        run.save_forecasts(name)
        result = score(name, ragged)
        pd.testing.assert_frame_equal(
            result.scores.set_index(keys).loc[expected.index, figures], expected
        )
        np.testing.assert_allclose(result.ratios[run.ratios.columns], run.ratios)


SHIFTING = """
import forecast_bench as fb

class Shift:
    def calibrate(self, backtest):
        return lambda history, forecast: forecast.quantiles + 5

@fb.hookimpl
def register_uncertainty():
    yield fb.UncertaintyRecord("shift", "", "shifting:Shift")
"""


def test_a_runs_file_keeps_the_median_that_was_scored_if_calibration_moved_it(sales, cli):
    (about := Path("site/shifting-1.dist-info")).mkdir(parents=True)
    (about / "METADATA").write_text("Name: shifting\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[forecast_bench]\nshifting = shifting\n")
    Path("site/shifting.py").write_text(SHIFTING)
    flags = ["-m", "drift", "--uncertainty", "shift", "--forecasts", "all.csv", "-o", "run.csv"]
    cli("run", "--data", "sales.csv", "--jobs", 1, *flags, PYTHONPATH=str(about.parent.absolute()))
    written, run = pd.read_csv("all.csv"), pd.read_csv("run.csv").set_index("model")
    np.testing.assert_allclose(written["q0.5"] - written["median"], 5)
    figures = POINT_METRICS + BAND_METRICS
    np.testing.assert_allclose(by_model(score("all.csv")).loc[run.index, figures], run[figures])


def test_a_run_on_registered_datasets_is_scored_against_them():
    names = ["m3-other", "airline"]
    run = fb.run("drift", names, jobs=1)
    run.save_forecasts("all.csv")
    expected = run.scores.set_index(["dataset", "model"])[POINT_METRICS + BAND_METRICS]
    found = score("all.csv", names).scores.set_index(["dataset", "model"])
    pd.testing.assert_frame_equal(found.loc[expected.index, expected.columns], expected)
    with pytest.raises(fb.InputError, match="holds forecasts of 'm3-other', 'airline'"):
        score("all.csv", pd.DataFrame({"y": np.arange(30.0)}))


def test_several_months_of_forecast_outputs_are_one_row_beside_baselines_at_their_origins(
    sales, cli
):
    for month, suffix in (("06", "csv"), ("08", "json"), ("10", "xlsx")):
        sales[sales["Month"] <= f"2024-{month}"].to_csv("known.csv", index=False)
        words_ = ["known.csv", "--horizon", 4, "-m", "seasonal-naive", "--jobs", 1]
        cli("forecast", *words_, "-o", f"next-{month}.{suffix}")
    outputs = ["-o", "board.csv", "-o", "board.html", "--step-scores", "steps.csv"]
    done = cli("score", *sorted(Path().glob("next-*")), "--actual", "sales.csv", *outputs)
    scores = pd.read_csv("board.csv").set_index("model")[POINT_METRICS + BAND_METRICS]
    np.testing.assert_allclose(scores.loc["seasonal-naive (given)"], scores.loc["seasonal-naive"])
    assert pd.read_csv("steps.csv")["points"].tolist()[-4:] == [9, 9, 6, 6]
    said = " ".join(done.stdout.split())
    assert (
        "6 of 36 forecasts, whose actual values have not arrived (2025-01-01 to 2025-02-01)" in said
    )
    assert "by step" in said
    assert "3 origins (last seen 2024-06-01 to 2024-10-01)" in done.stderr
    assert "Error (and bias) by series" in Path("board.html").read_text(encoding="utf-8")
    assert not Path(".forecast-bench").exists()


def test_the_figures_are_those_worked_out_by_hand(sales):
    forecasts = plan(sales)
    forecasts["Forecast"] += np.random.default_rng(1).normal(0, 20, len(forecasts))
    result = score({"mine": forecasts})
    both = forecasts.merge(sales).assign(error=lambda f: f["Forecast"] - f["Sales"])
    history = sales[sales["Month"] < "2024-07"].groupby("Product")["Sales"]
    scales = history.apply(lambda values: values.diff(12).abs().mean())
    row = by_model(result).loc["mine"]
    assert row["mase"] == pytest.approx((both["error"].abs() / both["Product"].map(scales)).mean())
    last_year = sales.groupby("Product")["Sales"].diff(12)[sales["Month"] >= "2024-07"]
    assert by_model(result).loc["seasonal-naive", "mae"] == pytest.approx(last_year.abs().mean())
    for frame, key in ((result.series_scores, "Product"), (result.step_scores, "Month")):
        own, groups = frame[frame["model"] == "mine"], both.groupby(key, sort=False)
        np.testing.assert_allclose(own["bias"], groups["error"].mean())
        np.testing.assert_allclose(own["mae"], groups["error"].apply(lambda e: e.abs().mean()))
        np.testing.assert_allclose(
            own["relative_bias"], groups["error"].sum() / groups["Sales"].sum()
        )
    assert row[BAND_METRICS].isna().all()
    assert result.leaderboard.loc["mine", "failures"] == 0


def across(frame, style):
    dated = frame.assign(Month=frame["Month"].dt.strftime(style))
    return dated.pivot_table("Forecast", "Product", "Month", sort=False)


def messy(frame):
    table = across(frame, "%b-%y").rename(index={"007": "7", "Apples": "APPLES "})
    table["Total"] = table.sum(axis=1)
    table.loc["Total"] = table.sum()
    table.insert(0, "Owner", "Anna")
    text = table.to_csv(sep=";", decimal=",", float_format="%.2f")
    Path("plan.csv").write_text(f"Demand plan H2\n\n{text}", encoding="cp1252")
    return "plan.csv"


def grouped(frame):
    text = across(frame, "%b %Y").to_csv()
    Path("plan.csv").write_text(f"Details,Values,,,,,\n{text}")
    return "plan.csv"


def with_measures(frame):
    table = across(frame, "%Y-%m")
    return pd.concat({"Actual": table - 10, "Plan": table}, names=["Measure"]).reset_index()


def workbook(frame):
    across(frame, "Forecast %B %Y").to_excel(
        "plan.xlsx", engine_kwargs={"options": {"strings_to_formulas": False}}
    )
    return "plan.xlsx"


def with_views(frame):
    with pd.ExcelWriter(
        "next.xlsx", engine_kwargs={"options": {"strings_to_formulas": False}}
    ) as book:
        library(frame).rename(columns={"Forecast": "forecast"}).to_excel(book, sheet_name="a")
        across(frame, "%Y-%m").to_excel(book, sheet_name="b")
    return "next.xlsx"


LAYOUTS = {
    "our own workbook": with_views,
    "messy": messy,
    "two header rows": grouped,
    "workbook": workbook,
    "measures": with_measures,
    "a series a column": lambda f: f.pivot_table("Forecast", "Month", "Product"),
    "other names": lambda f: f.set_axis(["Period", "Fruit", "Units"], axis=1),
    "more columns": lambda f: f.assign(Price=2.5, Actual=1.0, **{"Forecast error": 3.0}),
    "month ends": lambda f: f.assign(Month=f["Month"] + pd.offsets.MonthEnd()),
    "year and month": lambda f: f.assign(Year=2024, Month=f["Month"].dt.month_name()),
    "made on": lambda f: f.assign(**{"Forecast date": "2024-07-09"}),
    "shuffled": lambda f: f.sample(frac=1, random_state=0),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_colleagues_spreadsheet_is_read_however_it_is_laid_out(sales, layout):
    result = score({"anna": LAYOUTS[layout](plan(sales))})
    steps = result.step_scores.query("model == 'anna'")
    assert steps[["step", "points", "bias"]].to_numpy().tolist() == [
        [n, 3, 10] for n in range(1, 7)
    ]


def test_an_empty_cell_among_named_and_numbered_series_costs_one_point(sales):
    across(plan(sales)[1:], "%b %Y")[[f"{m:%b %Y}" for m in MONTHS[-6:]]].to_csv("plan.csv")
    assert score("plan.csv").step_scores.query("model == 'plan'")["points"].tolist() == [
        2,
        *[3] * 5,
    ]


def test_several_keys_are_matched_by_their_labels_in_any_order(sales):
    shops = pd.concat(
        [sales.assign(Shop="North"), sales.assign(Shop="South", Sales=sales["Sales"] * 2)]
    )
    forecasts = plan(shops).rename(columns={"Shop": "Where"})[
        ["Where", "Month", "Forecast", "Product"]
    ]
    result = score(forecasts, shops)
    assert result.series_scores.query("model == 'forecast'")["bias"].tolist() == [10] * 6


def test_the_totals_of_a_hierarchy_are_scored_too(sales):
    shops = pd.concat([sales.assign(Shop="North"), sales.assign(Shop="South")])
    levels = {"hierarchy": ["Shop", "Product"]}
    made = fb.forecast(shops[shops["Month"] < "2024-07"], 3, "naive", jobs=1, **levels)
    found = score(made, shops, **levels).series_scores.query("model == 'naive (given)'")
    bias = found.set_index(["Shop", "Product"])["bias"]
    assert len(bias) == 12
    assert bias["(all)", "(all)"] == pytest.approx(bias["North", "(all)"] * 2)


def test_results_are_kept_only_in_a_store_that_is_named(sales):
    fb.run(["naive", "drift", "mean"], data=sales, jobs=1, cache=False).save_forecasts("all.csv")
    result = score("all.csv", store="kept")
    again = fb.leaderboard(store="kept")
    pd.testing.assert_frame_equal(again.errors, result.errors)
    assert again.leaderboard["failures"].sum() == 0


def test_a_lone_series_needs_no_name(sales):
    apples = sales[sales["Product"] == "Apples"].drop(columns="Product")
    made = fb.forecast(apples[:50], 5, "naive", jobs=1).assign(unique_id="last-months-file")
    scores = by_model(score(made, apples))
    assert scores.loc["naive (given)", "mase"] == scores.loc["naive", "mase"]


def library(frame):
    return frame.rename(columns={"Product": "unique_id", "Month": "ds"})


def test_statsforecasts_columns_are_a_row_for_each_model_with_its_intervals(sales):
    frame = library(plan(sales)).assign(cutoff=pd.Timestamp("2024-05-01"), y=0.0)
    point = frame.pop("Forecast")
    frame["AutoETS"], frame["CES"] = point, point - 12
    for side, sign in (("lo", -1), ("hi", 1)):
        frame[f"AutoETS-{side}-80"], frame[f"AutoETS-{side}-95"] = (
            point + sign * 9,
            point + sign * 11,
        )
        frame[f"CES-{side}-90"] = point - 12 + sign * 3
    result = score(frame)
    scores = by_model(result)
    assert scores.loc["AutoETS", ["bias", "coverage_80", "coverage_95"]].tolist() == [10, 0, 1]
    assert scores.loc["CES", "bias"] == -2
    assert scores.loc["CES", BAND_METRICS].isna().all()
    assert np.isnan(scores.loc["AutoETS", "sql"])
    assert "0.0% for q0.05, 100.0% for q0.95" in words(result)
    assert result.step_scores["step"].min() == 2
    assert [
        row["x"] for row in result.plot("calibration").datasets["rows"] if row["model"] == "AutoETS"
    ] == [[0.025, 0.1, 0.9, 0.975]]


def test_prophets_fitted_values_are_not_scored_as_forecasts(sales):
    apples = sales[sales["Product"] == "Apples"].drop(columns="Product")
    yhat = apples["Sales"] + np.where(apples["Month"] < "2024-03", 0, 7)
    frame = pd.DataFrame(
        {"ds": MONTHS, "trend": 1.0, "yhat_lower": yhat - 8, "yhat_upper": yhat + 8}
    )
    frame = frame.assign(trend_lower=0.0, trend_upper=2.0, yearly=3.0, yhat=yhat)
    with pytest.raises(fb.InputError, match=r"fitted values.*--origin"):
        score(frame, apples)
    result = score({"prophet": frame}, apples, origin="2024-02")
    row = by_model(result).loc["prophet"]
    assert row[["horizon", "mae", "coverage_80"]].tolist() == [10, 7, 1]
    assert np.isnan(row["coverage_95"])
    assert "left out 50 of 60 forecasts, for times up to their origin" in words(result)


def test_a_gap_or_an_origin_moves_the_baselines_back(sales):
    for when in ({"gap": 2}, {"origin": "2024-04"}):
        made = score(plan(sales), **when).forecasts.query(
            "model == 'naive' and unique_id == 'Apples'"
        )
        assert made["ds"].tolist() == list(MONTHS[-6:])
        assert set(made["forecast"]) == {sales["Sales"][51]}


def test_a_series_has_the_origin_of_those_that_end_with_it(sales):
    late = plan(sales).query("Product == 'Apples' or Product == '007' and Month >= '2024-10'")
    stale = plan(sales, "2024-03", "2024-08").query("Product == '=Pears'")
    cutoffs = score(pd.concat([late, stale])).forecasts.groupby("unique_id")["cutoff"].max()
    assert cutoffs.dt.month.to_dict() == {"Apples": 6, "007": 6, "=Pears": 2}


def test_a_file_of_one_forecast_after_another_has_an_origin_every_step(sales):
    scores = by_model(score(plan(sales, "2024-01"), step=1))
    moves = sales.groupby("Product")["Sales"].diff()[sales["Month"] >= "2024-01"]
    assert scores.loc["naive", ["horizon", "windows"]].tolist() == [1, 12]
    assert scores.loc["naive", "mae"] == pytest.approx(moves.abs().mean())


def test_rivals_are_ranked_on_the_points_that_all_have(sales):
    for first, last, name in (("2024-01", "2024-06", "jan"), ("2024-07", "2024-12", "jul")):
        plan(sales, first, last, 5).to_csv(f"anna_{name}_2024.csv", index=False)
        short = plan(sales, first, last, -3).groupby("Product").head(2)
        short[short["Product"] != "007"].to_csv(f"bob {first}.csv", index=False)
    result = score(["anna_*.csv", "bob *.csv"], baseline="anna", metric="mae")
    assert set(result.forecasts.groupby("model").size()) == {2 * 2 * 2}
    assert result.ratios.loc["sales", "bob"] == pytest.approx(0.6)
    assert (
        "lacks 28 of the 36 points that others forecast (the series '007'; step 3 to 6)"
        in words(result)
    )


def test_files_that_share_no_origin_are_one_row_and_versions_are_two(sales):
    plan(sales, "2024-01", "2024-06").to_csv("old.csv", index=False)
    for name in ("new v1", "new v2"):
        plan(sales).to_csv(f"{name}.csv", index=False)
    assert by_model(score(["old.csv", "new v1.csv"])).loc["old + new v1", "windows"] == 2
    assert {"new v1", "new v2"} <= set(by_model(score("new*.csv")).index)
    with pytest.raises(
        fb.InputError, match=r"in common \(a after 2023-12-01; b after 2024-06-01\)"
    ):
        score(["a=old.csv", "b=new v1.csv"])


def test_what_does_not_match_is_named(sales):
    forecasts = plan(sales).replace({"Product": {"Apples": "Plums"}})
    known = sales[(sales["Product"] != "007") | (sales["Month"] != "2024-08")]
    said = words(score(forecasts, known))
    assert "6 of 18 forecasts, of series that the actual values lack ('Plums')" in said
    assert "1 of 18 forecasts, whose actual values are missing ('2024-08-01')" in said


def test_quantiles_that_only_some_forecasts_have_are_not_scored(sales):
    banded = plan(sales, "2024-01", "2024-06").assign(**{"q0.1": 0.0, "q0.9": 1e4})
    result = score({"mine": [banded, plan(sales)]}, metric="sql")
    assert by_model(result).loc["mine", BAND_METRICS].isna().all()
    assert "only some forecasts have q0.1, q0.9" in words(result)
    assert "sql is undefined for mine" in words(result)


DAYS = pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=200), "y": np.arange(200.0)})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.assign(Month=f["Month"] + pd.DateOffset(years=1)), "have not arrived"),
        (lambda f: f.assign(Product="x" + f["Product"]), "actual values lack .*'xApples'"),
        (lambda f: f[f["Product"] == "007"].drop(columns="Product"), "names no series"),
        (lambda f: pd.concat([f, f]), "two forecasts of 'Apples' for 2024-07-01"),
        (lambda f: pd.concat([f, f.assign(Month=f["Month"] + pd.Timedelta(days=7))]), "shorter"),
        (lambda f: f[f["Month"].dt.month % 3 == 1], "3 or more steps .* --aggregate"),
        (
            lambda f: f.rename(columns={"Forecast": "A"}).assign(B=1.5),
            "'A', 'B' .* --forecast-target",
        ),
        (lambda f: f.drop(columns="Month"), "--forecast-time"),
        (
            lambda f: f.assign(Month=f["Month"].dt.month + 100).rename(columns={"Month": "ds"}),
            "write them alike",
        ),
        (lambda f: f[:0], "no rows"),
    ],
)
def test_forecasts_that_cannot_be_scored_are_refused_with_the_cause(sales, change, message):
    with pytest.raises(fb.InputError, match=message):
        score(change(plan(sales)))


def test_a_months_forecast_is_not_scored_against_its_first_day():
    for month in (
        {"Month": ["Jun 2024"], "Plan": [5000.0]},
        {"Item": ["all"], "2024-06": [5000.0]},
    ):
        with pytest.raises(fb.InputError, match=r"months or longer periods.*--aggregate"):
            score(pd.DataFrame(month), DAYS)
        summed = by_model(score(pd.DataFrame(month), DAYS, freq="M", aggregate="sum"))
        assert summed.loc["forecast", "bias"] == 5000 - DAYS["y"][DAYS["ds"].dt.month == 6].sum()


def test_weeks_that_begin_on_another_day_are_refused():
    weeks = DAYS[::7]
    forecasts = pd.DataFrame({"ds": weeks["ds"][-5:] + pd.Timedelta(days=2), "forecast": 1.0})
    with pytest.raises(fb.InputError, match="weekly on Mondays"):
        score(forecasts, weeks)


@pytest.mark.parametrize("freq", ["h", "D"])
def test_times_in_another_zone_are_the_same_moments(freq):
    times = pd.date_range(end="2024-10-29", periods=120, freq=freq, tz="Europe/Berlin")
    actual = pd.DataFrame({"ds": times, "y": np.arange(120.0)})
    forecasts = pd.DataFrame(
        {"ds": times[-60:].tz_convert("UTC"), "forecast": np.arange(61.0, 121)}
    )
    assert by_model(score(forecasts, actual)).loc["forecast", ["horizon", "mae"]].tolist() == [
        60,
        1,
    ]
