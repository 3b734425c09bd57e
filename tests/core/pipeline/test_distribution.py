import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import forecast_bench as fb
from forecast_bench.distribution import checked_levels, quantiles_at
from forecast_bench.model import LEVELS
from tests.core.forecasting.shops import monthly


def forecast_of(distribution):
    return fb.Forecast(np.zeros((1, 1)), distribution.ppf(LEVELS)[None, None])


def test_a_normal_is_exact_between_the_known_levels():
    levels = [0.025, 0.05, 0.25, 0.5, 0.95, 0.975]
    assert quantiles_at(forecast_of(stats.norm), levels)[0, 0] == pytest.approx(
        stats.norm.ppf(levels)
    )


def test_tails_are_near_those_of_a_heavy_tailed_distribution():
    levels, heavy = [0.001, 0.01, 0.98, 0.99, 0.999], stats.t(3)
    assert quantiles_at(forecast_of(heavy), levels)[0, 0] == pytest.approx(
        heavy.ppf(levels), rel=0.15
    )


@given(st.lists(st.floats(0.001, 0.999), min_size=2), st.integers(0, 99))
def test_quantiles_ascend_and_stay_within_bounds(levels, seed):
    known = np.sort(np.random.default_rng(seed).poisson(2, (3, 2, len(LEVELS)))).astype(float)
    forecast = fb.Forecast(known[..., 5], known).within(np.tile([0.0, 5.0], (3, 2, 1)))
    found = quantiles_at(forecast, checked_levels(levels))
    assert (np.diff(found) >= 0).all()
    assert 0 <= found.min() <= found.max() <= 5


@pytest.mark.parametrize("levels", ["0.5,98", "a", "", [0.0005], [], "nan"])
def test_other_levels_are_refused(levels):
    with pytest.raises(fb.InputError, match=r"from 0\.001 to 0\.999"):
        checked_levels(levels)


def test_the_levels_that_are_asked_for_are_the_columns(cli):
    monthly().to_csv("sales.csv", index=False)
    shown = cli(
        "forecast",
        "sales.csv",
        "--horizon",
        1,
        "-m",
        "naive",
        "--quantiles",
        "0.98,.05",
        "-o",
        "a.csv",
    )
    assert "q0.98" in shown.stdout
    with open("a.csv", encoding="utf-8-sig") as file:  # noqa: PTH123
        assert next(file).strip() == "unique_id,ds,forecast,q0.05,q0.98,model"


@pytest.mark.acceptance
def test_the_upper_tail_holds_on_the_competition_sets():
    result = fb.run("auto", ["m3-*ly", "tourism-*"])
    exceeded = []
    for _, rows in result.forecasts.query("model == 'auto'").groupby("dataset"):
        known = rows.filter(like="q0.").to_numpy()[None]
        tails = quantiles_at(fb.Forecast(rows.forecast.to_numpy()[None], known), [0.98, 0.99])[0]
        exceeded.append((rows.y.to_numpy()[:, None] > tails).mean(axis=0))
    print(np.round(exceeded, 4), np.mean(exceeded, axis=0))
    assert np.mean(exceeded, axis=0) == pytest.approx([0.02, 0.01], abs=0.01)
