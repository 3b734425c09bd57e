"""Known effects and planted outliers come back."""

import numpy as np
import pandas as pd
import pytest
from pandas.tseries.holiday import USFederalHolidayCalendar

import forecast_bench as fb
from forecast_bench.analysis.anomalies import expectation
from forecast_bench.analysis.decomposition import decompose
from tests.core.forecasting.shops import ELASTICITY, LIFT, READING, WEEK, monthly, shop


def assert_sums(parts):
    assert parts.filter(like="part_").sum(axis=1).to_numpy() == pytest.approx(parts.forecast)


@pytest.mark.parametrize("planned", [True, False])
def test_a_promotion_and_a_price_come_back_whether_or_not_the_plan_has_them(planned):
    data = shop()
    data.loc[data.index[[-9, -3]], "promo"] = 1
    if not planned:
        data.loc[data.sales.isna(), ["promo", "price"]] = [0, 10]
    model = fb.fit(data, 14, jobs=1, **READING)
    sizes = model.effects().set_index("name")["size"]
    assert sizes["promo"] == pytest.approx(100 * (LIFT - 1), rel=0.1)
    assert sizes["price"] == pytest.approx(ELASTICITY, rel=0.1)
    assert_sums(parts := model.explain())
    week = 100 * (WEEK - WEEK.mean())[parts.ds.dt.day_of_week]
    assert parts.part_season_7.to_numpy() == pytest.approx(week, abs=5)
    assert parts.part_trend.to_numpy() == pytest.approx(100 * WEEK.mean(), rel=0.05)
    assert (parts.part_promo.abs().max() > 50) == planned


@pytest.mark.parametrize("with_covariates", [False, True])
def test_a_holiday_effect_comes_back(with_covariates):
    data = shop(days=1050)  # to the middle of December
    fixed = ["01-01", "06-19", "07-04", "11-11", "12-25"]  # pandas lists only the days in lieu
    off = USFederalHolidayCalendar().holidays("2022", "2025", return_name=True)
    data.loc[data.date.isin(off.index) | data.date.dt.strftime("%m-%d").isin(fixed), "sales"] *= 0.5
    if not with_covariates:
        data["sales"] /= LIFT**data.promo * (data.price / 10) ** ELASTICITY
    reading = READING if with_covariates else {"target": "sales"}
    parts = fb.fit(data, 14, jobs=1, **reading).explain().set_index("ds")
    assert_sums(parts)
    christmas = parts.loc["2024-12-25"]
    assert christmas.part_holidays / (
        christmas.forecast - christmas.part_holidays
    ) == pytest.approx(-0.5, rel=0.1)


def test_any_model_can_be_explained(cli):
    monthly().to_csv("sales.csv", index=False)
    cli("forecast", "sales.csv", "--horizon", 5, "-m", "seasonal-naive", "--explain", "why.csv")
    assert_sums(parts := pd.read_csv("why.csv"))
    wave = 20 * np.sin(np.arange(5) * np.pi / 6)
    assert parts.part_season_12[:5].to_numpy() == pytest.approx(wave, abs=5)


@pytest.mark.parametrize("horizon", [5, 12, 30])
def test_a_line_and_a_wave_are_told_apart_at_any_horizon(horizon):
    time = np.arange(48 + horizon)
    line, wave = time - 30.0, 10 * np.sin(time * np.pi / 6)
    trend, seasons = decompose((line + wave)[None, :48], (line + wave)[None, 48:], (12,))
    assert trend[0] == pytest.approx(line[48:], abs=0.5)
    assert seasons[12][0] == pytest.approx(wave[48:], abs=0.5)


def test_planted_outliers_are_listed_and_promotions_are_not():
    data = shop()
    usual = data.sales[[100, 200, 300]].to_numpy()
    data.loc[[100, 200, 300], "sales"] *= [20, 1.5, 0.4]
    found = fb.fit(data, 14, "sarima", jobs=1, **READING).anomalies()
    assert found.ds.tolist() == data.date[[100, 200, 300]].tolist()
    assert found.y.tolist() == data.sales[[100, 200, 300]].tolist()
    assert found.expected.to_numpy() == pytest.approx(usual, rel=0.15)


@pytest.mark.parametrize("place", [3, 15, 27])
def test_an_outlier_in_any_of_three_years_is_found(place):
    values = monthly(["north"], 36).sales.to_numpy(copy=True)
    values[place] *= 3
    found = expectation(fb.Panel.from_series([values]), (12,))
    assert np.flatnonzero(found.unusual).tolist() == [place]


def test_it_says_what_the_model_did_with_each():
    data = monthly()
    data.loc[30, "sales"] *= 10
    actions = [
        fb.fit(data, 3, "ets", jobs=1, **steps).anomalies().action.tolist()
        for steps in ({}, {"plain": True})
    ]
    assert actions == [["replaced by robust"], ["kept"]]


@pytest.mark.parametrize("kind", ["noise", "walk", "counts", "rare", "constant"])
def test_ordinary_series_have_few_anomalies(kind):
    random, shape = np.random.default_rng(0), (200, 120)
    values = {
        "noise": random.normal(size=shape),
        "walk": random.normal(size=shape).cumsum(axis=1),
        "counts": random.poisson(3, shape),
        "rare": random.poisson(0.15, shape),
        "constant": np.full(shape, 19.99),
    }[kind]
    for seasons in ((1,), (12,)):
        assert expectation(fb.Panel.from_series(values), seasons).unusual.mean() < 0.004


@pytest.mark.parametrize("season", [1, 12])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_the_ends_of_a_steep_trend_are_not_unusual_but_a_spike_there_is(season, noise):
    line = 100 + 5 * np.arange(60) + np.random.default_rng(0).normal(0, noise, 60)
    data = pd.DataFrame({"month": pd.date_range("2020", periods=60, freq="MS"), "sales": line})
    model = fb.fit(data, 1, "naive", season=season, jobs=1)
    assert model.anomalies().empty
    spiked = data.assign(sales=line + 80 * (data.index == 59))
    assert model.anomalies(spiked).ds.tolist() == [data.month[59]]
