"""What must hold for every built-in model, on series of any kind, under default settings."""

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.registry import DISTRIBUTION, Registry
from tests.plugins.varied import healthy, table_of, wild_series

HORIZON = 12
MODELS = Registry().models
QUICK = {"naive", "seasonal-naive", "drift", "mean", "croston", "ets", "theta", "mstl"}
QUICK |= {"arima", "sarima", "blend", "ridge"}


@pytest.fixture(
    params=[
        pytest.param(name, marks=() if name in QUICK else pytest.mark.acceptance)
        for name, record in MODELS.items()
        if MODELS.owners[name].package == DISTRIBUTION
        and not (record.only_when_named or record.may_have_seen or MODELS.install_command(name))
    ]
)
def model(request):
    return request.param


def forecasts(series, model):
    """By id, [horizon, column]: the mean and the eleven quantiles."""
    table = fb.forecast(table_of(series), HORIZON, model, season=12, jobs=1)
    values = table.filter(regex=r"^(forecast|q0\.)").to_numpy().reshape(len(series), HORIZON, -1)
    return dict(zip(table.unique_id[::HORIZON], values, strict=True))


def strays(y, forecast):
    """Over ten ranges beyond the data, and beyond where its own latest pace would take it."""
    margin = 10 * np.ptp(y) + 1e-6 * np.abs(y).max()
    changes = np.diff(y[-3:]) if len(y) > 1 else np.zeros(1)
    rise, fall = HORIZON * max(changes.min(), 0), HORIZON * min(changes.max(), 0)
    return (
        not y.min() + fall - margin <= forecast.min() <= forecast.max() <= y.max() + rise + margin
    )


def disagrees(forecast):
    """The mean lies outside an 80% band that is not all zeros, and no long tail explains it."""
    mean, quantiles = forecast[:, 0], forecast[:, 1:]
    low, high, implied = quantiles[:, 1], quantiles[:, -2], quantiles.mean(axis=1)
    rounding = 1e-6 * np.abs(mean)
    inside = (np.minimum(low, implied) - rounding <= mean) & (
        mean <= np.maximum(high, implied) + rounding
    )
    return not (inside | ((low == 0) & (high == 0))).all()


def test_no_forecast_strays_far_from_the_data_or_from_its_own_band(model):
    series = wild_series(2100, seed=0)
    made = forecasts(series, model)
    assert [name for name, y in series.items() if strays(y, made[name])] == []
    assert [name for name in series if disagrees(made[name])] == []


def test_a_tenth_of_wild_series_hardly_moves_the_others(model):
    rng = np.random.default_rng(1)
    others = {f"healthy-{index}": healthy(rng, 72) for index in range(210)}
    alone = forecasts(others, model)
    together = forecasts(others | wild_series(21, seed=1, lengths=(72, 73)), model)
    before, after = (np.array([made[name] for name in others]) for made in (alone, together))
    moved = np.abs(after - before)[..., 0].sum(axis=1) / before[..., 0].sum(axis=1)
    assert moved.max() < 0.03
    for low, high in ((1, -1), (2, -2)):
        widths = [(made[..., high] - made[..., low]).mean(axis=1) for made in (before, after)]
        np.testing.assert_allclose(widths[1], widths[0], rtol=0.2)


@pytest.mark.parametrize("year", [2024, 2025])
def test_hotel_nights_after_the_pandemic_are_forecast_better_than_by_last_year_again(shared, year):
    nights = pd.read_csv(shared / "data/eurostat_hotel_nights.csv", index_col=0, parse_dates=True)
    history, actual = nights.loc[: str(year - 1)], nights.loc[str(year)].to_numpy()
    table = fb.forecast(history.reset_index(), 12, target=list(nights), jobs=1)
    made = table.pivot(index="ds", columns="unique_id", values="forecast")[list(nights)]
    errors = [np.nansum(np.abs(one.to_numpy() - actual)) for one in (made, history[-12:])]
    assert errors[0] < errors[1]
    assert table.forecast.between(table["q0.1"], table["q0.9"]).all()
