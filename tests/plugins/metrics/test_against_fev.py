"""Which metrics are fev's, as docs/scoring.md lists them."""

import numpy as np
import pytest

import forecast_bench as fb
from forecast_bench_plugins.metrics.definitions import DECILES
from tests.panels import dataset_of, forecasts_of, row_of, seasonal_values

pytestmark = pytest.mark.peers

HORIZON, SEASON, LENGTH = 2, 12, 48
VALUES = seasonal_values(series=3, length=LENGTH) * [[1], [4], [0.3]]
ALWAYS = {"mase": 1, "sql": 1, "mae": 1, "mse": 1, "mape": 100, "smape": 100}
ONE_WINDOW = ("rmse", "rmsse", "wape", "wql")


def fevs(name, found, windows):
    from fev.metrics import get_metric

    scores = [
        get_metric(name).compute(
            y_true=VALUES[:, origin : origin + HORIZON, None],
            y_pred=found.mean[:, window, :, None],
            y_past=VALUES[:, :origin].reshape(-1, 1),
            y_past_lengths=np.full(len(VALUES), origin),
            q_pred=found.quantiles[:, window, :, None, 1:-1],
            seasonality=SEASON,
            quantile_levels=list(DECILES),
        )
        for window, origin in enumerate(range(LENGTH - windows * HORIZON, LENGTH, HORIZON))
    ]
    return np.mean(scores)  # as `Task.evaluation_summary` does


@pytest.mark.parametrize("windows", [1, 5])
def test_the_metrics_agree_with_fevs_where_the_manual_says(windows):
    data = dataset_of(VALUES, SEASON)
    result = fb.run("naive", data=data, horizon=HORIZON, windows=windows, cache=False, jobs=1)
    found, row = forecasts_of(result, "naive"), row_of(result, "naive")
    for name, factor in ALWAYS.items():
        assert row[name] == pytest.approx(factor * fevs(name, found, windows)), name
    for name in ONE_WINDOW:
        assert (row[name] == pytest.approx(fevs(name, found, windows))) == (windows == 1), name
