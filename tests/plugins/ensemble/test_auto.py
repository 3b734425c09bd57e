import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.evaluation.task import Task
from tests.panels import cell_of, dataset_of, forecasts_of, row_of, seasonal_values


def test_it_uses_the_stored_forecasts_of_its_members_and_names_their_weights():
    auto = "auto(members=['theta', 'naive'])"
    data = dataset_of(seasonal_values(20), 12)
    result = fb.run(
        ["theta", auto], data=data, horizon=6, windows=2, uncertainty="conformal", jobs=1
    )
    cell = cell_of(result, auto)
    assert set(cell_of(result, "theta").sources) < set(cell.sources)
    weights = result.evaluation.store.read_fit(cell.fit).details["weights"]
    assert weights["theta"] > weights["naive"] > 0
    assert sum(weights.values()) == pytest.approx(1, abs=0.002)


def test_falling_sales_get_no_negative_forecast_or_bound():
    sales = np.maximum(np.linspace(60, 1, 40) + np.random.default_rng(0).normal(size=40), 0)
    data = dataset_of([np.append(sales, np.zeros(6))])
    result = fb.run(["auto", "ets(bounds=False)"], data=data, horizon=6, windows=1, jobs=1)
    assert forecasts_of(result, "ets(bounds=False)").mean.min() < 0
    assert forecasts_of(result, "auto").quantiles.min() == 0
    assert row_of(result, "auto")["fallbacks"] == 0


@pytest.mark.parametrize(
    ("nonnegative", "floored"), [(None, [True, False]), (True, [True] * 2), (False, [False] * 2)]
)
def test_a_series_that_has_never_been_negative_gets_nothing_negative(nonnegative, floored):
    falling = 30.0 - np.arange(30)
    table = pd.DataFrame({"t": np.arange(30), "a": falling, "b": falling - 5})
    model = f"auto(members=['theta', 'ets(average=False)'], nonnegative={nonnegative})"
    ahead = fb.forecast(table, 6, model, time="t", target=["a", "b"]).groupby("unique_id")
    assert (ahead.forecast.min() == 0).tolist() == floored
    assert (ahead["q0.025"].min() == 0).tolist() == floored


@pytest.mark.parametrize(("refit", "starts"), [(None, [0, 2, 4, 7]), (8, [0, 8])])
def test_members_are_fitted_again_as_the_history_grows_unless_refit_is_given(refit, starts):
    auto, data = "auto(members=['theta'])", dataset_of(seasonal_values(2, 80), 12)
    result = fb.run([auto, "theta"], data=data, horizon=5, windows=9, refit=refit, jobs=1)
    # The history has 35 values at the first origin, and then 45, 55 and 70.
    growing = Task.of("", data, fb.Windows(5, 9, refit=refit)).fits(1.2)
    assert [windows.start for windows in growing] == starts
    ours, once = (forecasts_of(result, model).median for model in (auto, "theta"))
    same = np.isclose(ours, once).all(axis=(0, 2))
    assert same.tolist() == [bool(refit) or window < 2 for window in range(9)]
