from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import norm

import forecast_bench as fb
from tests.core.hierarchies.stores import HIERARCHY, sales

KEYS, ALL = ["state", "zone", "product"], "(all)"
SALES = sales()


def forecast(data=SALES, model="theta", **options):
    return fb.forecast(data, 3, model, jobs=1, **HIERARCHY | options)


def assert_adds_up(table, column="forecast", within=("ds",)):
    bottom = table[(table[KEYS] != ALL).all(axis=1)]
    for names, rows in table.groupby(KEYS):
        parts = bottom[((bottom[KEYS] == list(names)) | (np.array(names) == ALL)).all(axis=1)]
        expected = parts.groupby(list(within))[column].sum().to_numpy()
        assert rows.sort_values(list(within))[column].to_numpy() == pytest.approx(expected, 1e-12)


def history_of(data, **options):
    task = fb.run("naive", data=data, horizon=1, windows=1, jobs=1, **HIERARCHY | options)
    [panel] = (one.panel for one in task.evaluation.tasks.values())
    return {name: panel.series(at) for at, name in enumerate(panel.ids)}, panel


@pytest.mark.parametrize("reconciler", [None, "bottom-up", "top-down", "mint-shrink"])
def test_every_level_is_forecast_and_adds_up(reconciler):
    table = forecast(reconciler=reconciler)
    assert len(table) == 3 * (1 + 2 + 5) * (1 + 2)
    assert_adds_up(table)
    assert ((table["q0.1"] < table.forecast) & (table.forecast < table["q0.9"])).all()


def test_top_down_keeps_the_totals_own_forecast():
    alone = fb.forecast(SALES.groupby("week").units.sum(), 3, "theta", season=1, jobs=1)
    assert forecast(reconciler="top-down").forecast[:3].tolist() == pytest.approx(alone.forecast)


def test_nothing_that_was_never_negative_becomes_so():
    rare = np.random.default_rng(0).poisson(0.2, len(SALES))
    falling = (120 - 1.5 * (SALES.index % 80)) * (SALES.zone == "n1")
    table = forecast(SALES.assign(units=rare + falling), reconciler="mint-ols")
    assert table.filter(regex="forecast|q0").to_numpy().min() == 0
    assert_adds_up(table)


@pytest.mark.parametrize("label", ["Total", "(all)", "Everywhere"])
def test_rows_that_are_totals_are_not_counted_twice(label):
    states = SALES.groupby(["week", "state", "product"], as_index=False).units.sum()
    whole = SALES.groupby(["week", "product"], as_index=False).units.sum()
    data = pd.concat([SALES, states.assign(zone=label), whole.assign(zone=label, state=label)])
    assert_frame_equal(forecast(data), forecast())


def test_a_later_file_of_one_week_has_the_same_rows_of_totals():
    states = SALES.groupby(["week", "state", "product"], as_index=False).units.sum()
    data = pd.concat([SALES, states.assign(zone="Everywhere")])
    fb.fit(data[data.week < data.week.max()], 1, "naive", jobs=1, **HIERARCHY).save("m")
    ahead = fb.load("m", jobs=1).predict(data[data.week == data.week.max()])
    assert ahead.forecast[0] == pytest.approx(SALES.groupby("week").units.sum().iloc[-1])


def test_a_series_that_is_only_named_like_a_total_is_kept():
    expected = forecast().forecast[:3].tolist()
    for names in ({"cocoa": "All"}, {"s3": "Total"}):
        assert forecast(SALES.replace(names)).forecast[:3].tolist() == pytest.approx(expected)
    with pytest.raises(fb.InputError, match="'north/n1/All' is named like a total, but is not"):
        forecast(SALES.replace({"tea": "All"}))
    with pytest.raises(fb.InputError, match="is no sum of other series"):
        forecast(SALES.replace({"cocoa": ALL}))


def test_twins_beside_a_series_of_zeros_are_no_totals():
    data = SALES.query("state == 'south' and product == 'tea'")
    data = data.assign(units=(data.index % 80 + 1.0) * (data.zone != "s3"))
    assert history_of(data)[0]["(all)/(all)/(all)"][-1] == 160


def test_a_file_with_some_of_the_series_leaves_the_totals_whole(capsys):
    data = SALES.assign(price=1.0 + SALES.index % 3, size=SALES.zone.str[1].astype(int))
    last = data.week == data.week.max()
    data = data.assign(units=data.units.mask(last))
    model = fb.fit(data, 1, "theta", known="price", static="size", jobs=1, **HIERARCHY)
    some, whole = (t.sort_values(KEYS) for t in (model.predict(data[-20:]), model.predict()))
    assert some.forecast.tolist() == pytest.approx(whole.forecast.tolist())
    model = fb.fit(SALES[~last], 1, "naive", jobs=1, **HIERARCHY)
    assert_frame_equal(
        model.predict(SALES[last][:-1]), model.predict(SALES[:-1]), check_exact=False
    )
    assert "1 series stopped early" in capsys.readouterr().err


def test_a_key_that_does_not_nest_is_refused_by_name():
    with pytest.raises(fb.InputError, match=r"'state' does not nest in 'zone'.*write state/zone"):
        forecast(hierarchy=["zone/state", "product"])
    moved = SALES.assign(
        state=SALES.state.mask((SALES.zone == "s1") & (SALES["product"] == "tea"), "north")
    )
    with pytest.raises(fb.InputError, match="'zone' does not nest in 'state', as 's1' lies in"):
        forecast(moved)


def test_labels_that_recur_under_every_parent_nest():
    assert len(forecast(hierarchy="state/zone/product")) == 3 * (1 + 2 + 5 + 10)


def test_one_key_or_some_of_them_will_do():
    tea = SALES[SALES["product"] == "tea"].drop(columns=["state", "product"])
    assert forecast(tea, hierarchy="Zone").unique_id.unique().tolist()[:2] == [ALL, "n1"]
    assert len(forecast(hierarchy="state", id=["zone", "product"])) == 3 * (1 + 2 + 10)


def test_a_late_start_adds_nothing_a_gap_is_bridged_and_an_end_is_zero():
    data, week = SALES.assign(units=1.0), SALES.index % 80
    tea = SALES["product"] == "tea"
    absent = (data.zone == "n1") & (week < 10) | (data.zone == "n2") & (week == 20)
    data = data[~(tea & (absent | (data.zone == "s1") & (week >= 60)))]
    total = history_of(data)[0]["(all)/(all)/(all)"]
    assert total.tolist() == [9] * 10 + [10] * 50 + [9] * 20
    assert_adds_up(forecast(data))


@pytest.mark.parametrize("start", [60, 66])
def test_a_launch_among_the_validation_origins_leaves_the_other_bands_alone(start):
    launched = SALES[(SALES.zone != "n1") | (SALES.index % 80 >= start)]
    widths = [
        forecast(data).query("zone == 's1' and product == 'tea'").eval("`q0.9` - `q0.1`").mean()
        for data in (SALES, launched)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_a_totals_covariate_is_the_mean_of_its_parts():
    _, panel = history_of(SALES.assign(offer=(SALES.zone == "n1") * 1.0), known="offer")
    offers = dict(zip(panel.ids, panel.known.values[panel.offsets[:-1], 0], strict=True))
    assert [offers[f"{state}/(all)/(all)"] for state in (ALL, "north", "south")] == [0.2, 0.5, 0]


def test_a_label_stays_one_though_a_total_has_the_mean_of_its_parts():
    offer = np.random.default_rng(0).choice(["leaflet", "shelf"], len(SALES), p=[0.2, 0.8])
    data = SALES.assign(offer=np.where(SALES.index % 80 < 77, offer, "shelf"))
    data["units"] *= np.where(data.offer == "leaflet", 1.5, 1)
    data["units"] = data.units.mask(data.week == data.week.max())
    model = fb.fit(data, 1, "sarima", known="offer", jobs=1, **HIERARCHY)
    assert_frame_equal(model.predict(data[data.index % 80 >= 77]), model.predict())
    [effect] = model.effects().to_dict("records")
    assert (effect["name"], effect["kind"]) == ("offer=leaflet", "per cent")
    assert effect["size"] == pytest.approx(50, rel=0.1)


def test_a_saved_model_reconciles_later_data_and_its_paths_add_up(capsys):
    fb.fit(SALES[SALES.week < "2016-06"], 3, "theta", jobs=1, **HIERARCHY).save("m")
    model = fb.load("m", jobs=1)
    assert "again" not in capsys.readouterr().err
    assert_frame_equal(later := model.predict(SALES[SALES.week >= "2016-06"]), model.predict(SALES))
    assert_adds_up(later)
    assert_adds_up(paths := model.paths(500, SALES), "value", ("path", "ds"))
    top = paths[(paths[KEYS] == ALL).all(axis=1)].groupby("ds").value
    width = (later["q0.9"] - later["q0.1"])[:3].to_numpy()
    assert (top.quantile(0.9) - top.quantile(0.1)).to_numpy() == pytest.approx(width, rel=0.25)


def test_the_board_scores_each_level_by_crps(cli):
    SALES.to_csv("sales.csv", index=False)
    flags = ("--hierarchy", "state/zone", "--hierarchy", "product", "--target", "units")
    told = cli(
        "run",
        "--data",
        "sales.csv",
        "-m",
        "mean",
        "--horizon",
        2,
        "--windows",
        2,
        *flags,
        "-o",
        "a.html",
    ).stdout
    assert "crps by level" in told
    result = fb.leaderboard()
    scores = result.level_scores.query("model == 'mean'").set_index("level")
    assert scores.series.to_dict() == {
        **{"total": 1, "state": 2, "product": 2, "state/zone": 5, "state × product": 4},
        **{"state/zone × product": 10, "all levels": 24},
    }
    assert scores.score["all levels"] == pytest.approx(scores.score[:-1].mean())
    rows = result.forecasts.query("model == 'mean'")
    assert_adds_up(rows)
    # Its bands are about normal, and a normal's CRPS is known.
    deviation = (rows["q0.9"] - rows["q0.1"]) / (2 * norm.ppf(0.9))
    z = (rows.y - rows["q0.5"]) / deviation
    crps = deviation * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5)
    assert scores.score["all levels"] == pytest.approx(crps.sum() / rows.y.abs().sum(), rel=0.03)


def test_a_catalogue_can_name_a_hierarchy():
    SALES.to_csv("sales.csv", index=False)
    entry = "shops: {file: sales.csv, target: units, hierarchy: [state/zone, product], horizon: 2}"
    Path("datasets.yaml").write_text(entry)
    assert len(fb.run("naive", "shops", windows=1, jobs=1).level_scores.level.unique()) == 7


def test_bands_hold_at_the_top_at_the_bottom_and_for_totals_over_the_horizon():
    held = []
    for seed in range(6):
        data = sales(weeks=500, seed=seed)
        weeks = data.week.unique()
        model = fb.fit(data[data.week < weeks[200]], 4, "theta", jobs=1, **HIERARCHY)
        total = data.groupby("week").units.sum().to_numpy()
        bottom = data.units.to_numpy().reshape(10, -1)
        for origin in range(200, 496, 12):
            outlook = model.outlook(data[data.week < weeks[origin]], fb.ReadOptions())
            actual = np.vstack([total, bottom])[:, origin : origin + 4]
            for table, truth in ((outlook.table(), actual), (outlook.totals(), actual.cumsum(1))):
                low, high = (
                    table[q].to_numpy().reshape(-1, 4)[[0, *range(-10, 0)]]
                    for q in ("q0.1", "q0.9")
                )
                inside = (low <= truth) & (truth <= high)
                held.append([inside[0].mean(), inside[1:].mean()])
    shares = np.reshape(held, (-1, 4)).mean(axis=0)
    print("top, bottom; and their running totals:", shares)
    assert shares == pytest.approx(0.8, abs=0.05)


MISSED = pytest.mark.xfail(strict=True, reason="a known miss")


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("name", "hierarchy", "horizon", "end", "target"),
    [
        pytest.param(
            "tourismlarge", ["state/zone/region", "purpose"], 12, None, 0.115, marks=MISSED
        ),
        ("labour", "state/sex/status", 12, "2019-12", 0.0069),
        pytest.param("traffic", "half/quarter/unique_id", 7, None, 0.058, marks=MISSED),
    ],
)
def test_crps_on_published_hierarchies(shared, name, hierarchy, horizon, end, target):
    data = shared / "data" / f"hier_{name}.csv.gz"
    result = fb.run(
        "auto", data=data, target="y", hierarchy=hierarchy, horizon=horizon, windows=1, end=end
    )
    print(result)
    assert result.errors["auto"].item() <= target
