"""A fitted model on later data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import forecast_bench as fb
from tests.core.forecasting.shops import ELASTICITY, READING, monthly, shop

SALES = monthly()
EARLIER = SALES[SALES.month < "2023-07"]


class Counted:
    """Forecasts the last value plus the number of series that it was fitted on, and logs fits."""

    def fit(self, history, spec):
        with Path("fits.txt").open("a") as log:
            log.write("fit\n")
        self.added, self.horizon = len(history), spec.horizon
        return self

    def predict(self, history, future):
        return fb.Forecast(np.repeat(history.tail(1), self.horizon, axis=1) + self.added)


def fits():
    return len(Path("fits.txt").read_text().split())


@pytest.fixture(scope="module")
def fitted():
    return fb.fit(EARLIER, 6, jobs=1)


def test_on_its_own_data_it_gives_what_forecast_does(fitted):
    expected = fb.forecast(EARLIER, 6, jobs=1)
    assert_frame_equal(fitted.predict(), expected)
    assert_frame_equal(fitted.predict(EARLIER), expected)


@pytest.mark.parametrize("model", ["ets", "sarima", "ridge"])
def test_later_data_get_the_forecast_that_a_backtest_makes_at_that_origin(model):
    later = fb.fit(SALES[SALES.month < "2023-01"], 6, model, season=12, jobs=1).predict(EARLIER)
    scored = fb.run(model, data=SALES, horizon=6, windows=2, season=12, jobs=1).forecasts
    scored = scored[(scored.model == model) & (scored.cutoff == "2023-06-01")]
    assert later.forecast.to_numpy() == pytest.approx(scored.forecast.to_numpy(), rel=1e-6)


@pytest.mark.parametrize("first", ["2023-07", "2023-03", "2019-06"])
def test_a_file_of_the_latest_months_is_joined_to_the_kept_history(fitted, first):
    assert_frame_equal(fitted.predict(SALES[SALES.month >= first]), fitted.predict(SALES))


def test_months_that_neither_file_has_are_gaps(fitted, capsys):
    holed = SALES.assign(sales=SALES.sales.mask(SALES.month.between("2023-07", "2023-09")))
    assert_frame_equal(fitted.predict(SALES[SALES.month >= "2023-10"]), fitted.predict(holed))
    assert "the steps between are gaps" in capsys.readouterr().err


def test_series_are_told_apart_by_name_and_a_new_one_changes_no_other(fitted):
    west = monthly(["a", "b", "west"]).query("shop == 'west'")
    mixed = fitted.predict(pd.concat([west, SALES[SALES.shop == "south"]])).set_index("unique_id")
    alone = fitted.predict(SALES).set_index("unique_id")
    assert mixed.forecast["south"].to_numpy() == pytest.approx(alone.forecast["south"], rel=1e-3)
    time = np.arange(60, 66)
    expected = 150 + time + 20 * np.sin(time * np.pi / 6)
    assert mixed.forecast["west"].to_numpy() == pytest.approx(expected, rel=0.03)


def test_it_fits_again_only_when_the_model_cannot_take_the_series(capsys):
    model = fb.fit(EARLIER, 2, Counted, jobs=1, plain=True)
    before, last = fits(), SALES.groupby("shop").sales.last()
    assert model.predict(SALES).forecast[0] == pytest.approx(last["north"] + 2)
    assert fits() == before
    assert model.predict(SALES[SALES.shop == "north"]).forecast[0] == pytest.approx(
        last["north"] + 1
    )
    assert "is fitted again" in capsys.readouterr().err


def test_a_lone_series_is_the_same_one_under_another_file_name():
    north = SALES[SALES.shop == "north"].drop(columns="shop")
    north[:54].to_csv("june.csv", index=False)
    north[54:].to_csv("december.csv", index=False)
    model = fb.fit("june.csv", 3, "ets", jobs=1)
    assert model.predict("december.csv").forecast.tolist() == pytest.approx(
        model.predict(north).forecast.tolist()
    )


def test_another_plan_of_prices_needs_no_plan_at_the_fit():
    data = shop()
    model = fb.fit(data.dropna(), 14, jobs=1, **READING)
    with pytest.raises(fb.InputError, match="do not give 'promo', 'price' for 14 steps ahead"):
        model.predict()
    plans = (data.assign(price=data.price.where(data.sales.notna(), p)) for p in (10, 9))
    usual, cheaper = (model.predict(plan.tail(20)).forecast.sum() for plan in plans)
    assert cheaper / usual == pytest.approx(0.9**ELASTICITY, rel=0.04)


def test_a_category_need_not_occur_in_the_later_file():
    data = shop().assign(promo=lambda t: np.where(t.promo, "leaflet", "none"))
    data.loc[data.index[-20:], "promo"] = "none"
    model = fb.fit(data, 14, "sarima", jobs=1, **READING)
    assert_frame_equal(model.predict(data.tail(20)), model.predict())


@pytest.mark.parametrize(
    ("frequency", "told"), [("D", "is daily"), ("QS", "is quarterly"), ("W", "is weekly")]
)
def test_data_of_another_frequency_are_refused(fitted, frequency, told):
    dates = pd.date_range("2023-07-01", periods=40, freq=frequency)
    with pytest.raises(fb.InputError, match=f"fitted on monthly.*{told}"):
        fitted.predict(pd.DataFrame({"month": dates, "shop": "north", "sales": np.arange(40.0)}))


def test_the_horizon_may_be_shorter_and_never_longer(fitted):
    whole = fitted.predict()
    assert_frame_equal(
        fitted.predict(horizon=2), whole.groupby("unique_id").head(2).reset_index(drop=True)
    )
    with pytest.raises(fb.InputError, match="fitted for a horizon of 6"):
        fitted.predict(horizon=7)


def test_a_gap_leaves_out_the_first_steps():
    whole = fb.forecast(SALES, 5, "ets", jobs=1)
    later = fb.forecast(SALES, 3, "ets", gap=2, jobs=1)
    assert_frame_equal(later, whole.groupby("unique_id").tail(3).reset_index(drop=True))


def test_a_backtest_with_a_gap_scores_the_same_steps_from_earlier_origins():
    line = pd.DataFrame({"t": np.arange(40), "y": np.arange(40.0)})
    result = fb.run(
        "naive", data=line, time="t", horizon=2, windows=3, gap=4, baseline="naive", jobs=1
    )
    assert result.forecasts.ds.tolist() == list(range(34, 40))
    assert result.forecasts.cutoff.tolist() == [29, 29, 31, 31, 33, 33]
    assert result.scores[["horizon", "mae"]].to_numpy().tolist() == [[2, 5.5]]
    result.save("page.html")
    assert "5 to 6 steps ahead" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("frequency", ["D", "h"])
@pytest.mark.parametrize("change", ["2021-03-28", "2021-10-31"])
def test_a_later_file_may_have_the_other_offset_of_summer_time(frequency, change):
    last = pd.Timestamp(change, tz="Europe/Berlin") + pd.Timedelta(days=2)
    times = pd.date_range(end=last.normalize(), periods=200, freq=frequency)
    line = pd.DataFrame({"time": times, "load": np.arange(200.0)})
    for name, rows in {"first": line[:120], "rest": line[120:], "whole": line}.items():
        rows.to_csv(f"{name}.csv", index=False)
    model = fb.fit("first.csv", 2, "mean", jobs=1)
    expected = fb.forecast("whole.csv", 2, "mean", jobs=1).ds
    for later in (model.predict("rest.csv"), model.predict("whole.csv")):
        if frequency == "D":
            assert later.ds.dt.date.tolist() == expected.dt.date.tolist()
        else:
            assert later.ds.tolist() == expected.tolist()
        assert later.forecast.tolist() == pytest.approx([99.5] * 2)


def test_absent_rows_between_the_files_are_zeros_if_that_is_what_they_mean(capsys):
    sold = SALES[(SALES.shop == "south") | ~SALES.month.between("2023-07", "2023-09")]
    model = fb.fit(EARLIER, 2, "mean", missing="zero", jobs=1)
    later = model.predict(sold[sold.month >= "2023-07"])
    assert later.forecast[0] == pytest.approx(sold.sales[sold.shop == "north"].sum() / 60)
    assert "steps between" not in capsys.readouterr().err


def test_one_column_of_a_wide_file_continues_its_series(capsys):
    wide = SALES.pivot_table("sales", "month", "shop").reset_index()
    model = fb.fit(wide[:54], 2, "mean", jobs=1)
    later = model.predict(wide[["month", "south"]][54:])
    assert later.unique_id[0] == "south"
    assert later.forecast[0] == pytest.approx(wide.south.mean())
    assert "not forecast: 'north'" in capsys.readouterr().err


def test_a_file_that_ends_inside_the_fitted_history_is_refused():
    with pytest.raises(fb.InputError, match="has seen what it would forecast"):
        fb.fit(SALES, 2, "mean", jobs=1).predict(EARLIER)
    undated = SALES[["sales"]]
    with pytest.raises(fb.InputError, match="with their times"):
        fb.fit(undated[:54], 2, "mean", jobs=1).predict(undated[54:60])


@pytest.mark.parametrize("asked", [{"hierarchy": "shop"}, {"season": 4}, {"save": "again"}])
def test_what_a_loaded_model_cannot_change_is_refused(asked):
    fb.fit(EARLIER, 2, "mean", jobs=1).save("m")
    with pytest.raises(fb.InputError, match=f"--{next(iter(asked))}"):
        fb.forecast(SALES, load="m", jobs=1, **asked)


@pytest.mark.parametrize(("months", "uncertainty"), [(60, "perturbation"), (2, None)])
def test_totals_and_paths_need_no_bands_at_the_validation_origins(months, uncertainty):
    def last(y):
        return y[-1]

    model = fb.fit(monthly(months=months), 3, last, uncertainty=uncertainty, jobs=1)
    totals, paths = model.totals(), model.paths(2000)
    sums = paths.groupby(["unique_id", "path"]).value.sum().groupby("unique_id")
    assert sums.quantile(0.9).tolist() == pytest.approx(totals["q0.9"][2::3].tolist(), rel=0.05)


def test_a_horizon_of_zero_is_refused(fitted):
    with pytest.raises(fb.InputError, match="--horizon is 0"):
        fitted.predict(horizon=0)


def test_keys_keep_their_values_in_a_saved_model_and_beside_columns_of_the_same_name():
    data = SALES.assign(path="home", action=pd.Categorical(1 + SALES.index // 60))
    fb.fit(data, 1, "theta", id=["path", "action"], target="sales", jobs=1).save("m")
    model = fb.load("m", jobs=1)
    assert model.predict().action.tolist() == [1, 2]
    assert model.paths(1)[["path_id", "path"]].to_numpy().tolist() == [["home", 1]] * 2
    assert "action_id" in model.anomalies()
