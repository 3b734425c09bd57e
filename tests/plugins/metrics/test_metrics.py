import numpy as np
import pytest
from sklearn import metrics as reference

import forecast_bench as fb
from forecast_bench_plugins.metrics.definitions import DECILES, aic, bic
from tests.panels import dataset_of, forecasts_of, row_of, seasonal_values


class Skewed:
    """Its median is the last value, and its expected value is higher."""

    def fit(self, history, spec):
        self.spec = spec
        return self

    def predict(self, history, future):
        last = np.repeat(history.tail(1), self.spec.horizon, axis=1)
        return fb.Forecast(last + 3, last[..., None] + 8 * (np.array(self.spec.levels) - 0.5))


def test_every_metric_matches_scikit_learn_or_its_formula():
    values = seasonal_values(series=4, length=40) * [[1], [2], [5], [0.1]]
    data = dataset_of(values, season=12)
    result = fb.run(Skewed, data=data, horizon=3, windows=2, uncertainty="native", cache=False)
    found, row = forecasts_of(result, "Skewed"), row_of(result, "Skewed")
    actual, mean, median = values[:, -6:].ravel(), found.mean.ravel(), found.mean.ravel() - 3
    changes = [[one[12:end] - one[: end - 12] for end in (34, 37)] for one in values]
    scale = np.repeat([np.abs(c).mean() for one in changes for c in one], 3)
    squared_scale = np.repeat([np.square(c).mean() for one in changes for c in one], 3)

    def pinball(divisor):
        losses = [
            reference.mean_pinball_loss(
                actual / divisor, (median + 8 * (q - 0.5)) / divisor, alpha=q
            )
            for q in DECILES
        ]
        return 2 * np.mean(losses)

    error = np.abs(actual - median)
    expected = {
        "mae": reference.mean_absolute_error(actual, median),
        "mse": reference.mean_squared_error(actual, mean),
        "rmse": reference.root_mean_squared_error(actual, mean),
        "mape": 100 * reference.mean_absolute_percentage_error(actual, median),
        "smape": np.mean(200 * error / (actual + median)),
        "wape": error.sum() / actual.sum(),
        "mase": np.mean(error / scale),
        "rmsse": np.sqrt(np.mean((actual - mean) ** 2 / squared_scale)),
        "sql": pinball(scale),
        "wql": pinball(actual.mean()),
        "bias": np.mean(mean - actual),
        "coverage_80": np.mean(error <= 3.2),
        "coverage_95": np.mean(error <= 3.8),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    assert np.isnan(row["aic"])


def test_rmse_over_one_step_windows_is_the_root_of_the_pooled_squares():
    values = [5, 5, 6, 9, 5, 5]  # the last three steps: 3, -4, 0
    result = fb.run("naive", data=dataset_of([values]), horizon=1, windows=3, cache=False)
    assert row_of(result, "naive")["rmse"] == pytest.approx((25 / 3) ** 0.5)
    assert row_of(result, "naive")["mae"] == pytest.approx(7 / 3)


def test_rmse_pools_hundreds_of_default_one_step_windows():
    [values] = seasonal_values(series=1, length=2000)
    row = row_of(fb.run("naive", data=dataset_of([values]), horizon=1, cache=False), "naive")
    assert row["windows"] >= 200
    assert row["rmse"] == pytest.approx(np.sqrt(np.mean(np.diff(values)[-row["windows"] :] ** 2)))


def test_a_flat_history_is_left_out_of_mase_and_counted_and_a_gap_is_not_scored():
    data = dataset_of([[7, 7, 7, 9, 9], [0, 2, 4, np.nan, 10]])
    result = fb.run("naive", data=data, horizon=2, windows=1, cache=False)
    assert row_of(result, "naive")["mase"] == pytest.approx(6 / 2)
    assert row_of(result, "naive")["mae"] == pytest.approx((2 + 2 + 6) / 3)
    assert result.evaluation.scores["data", "naive", 0].left_out == 1


def test_mostly_zero_demand_is_ranked_by_rmsse():
    result = fb.run("naive", data=dataset_of([[0, 0, 3, 0] * 6]), horizon=2, cache=False)
    assert result.evaluation.scores["data", "naive", 0].metric == "rmsse"


def test_information_criteria_by_hand():
    fit = fb.FitInfo((), np.array([-10.0]), np.array([3.0]), np.array([np.e**2]))
    assert (aic.value(fit), bic.value(fit)) == pytest.approx((26, 26))


def test_true_quantiles_of_rare_demand_are_calibrated_despite_ties():
    def oracle(y, horizon, levels):
        return np.full(horizon, 0.25), np.tile(np.greater(levels, 0.75), (horizon, 1))

    demand = np.tile([0, 0, 0, 1], (3, 10))
    result = fb.run(oracle, data=dataset_of(demand), horizon=4, uncertainty="native", cache=False)
    scores = result.evaluation.scores["data", "oracle", 0]
    np.testing.assert_allclose(scores.below, fb.Spec(4).levels)


@pytest.mark.parametrize(
    ("values", "model", "expected"),
    [
        # The last four are scored, but for a zero. Up is the commoner sign in the first two.
        ([1, 2, 1, 3, -1, 1, -2, -1, 4, 0], "naive", 2 / 2),
        ([1, 2, 1, 3, -1, 1, -2, 1, -4, 0], "naive", 3 / 2),
        ([-1, -2, -1, -3, -1, -1, 2, 1, 4, 1], "naive", 1 / 4),
        # A price rises or falls. No change is no call, and half wrong; a gap is not scored.
        ([1, 2, 3, 4, 5, 6, 5, np.nan, 7, 8], "naive", 1.5 / 1),
        ([1, 2, 3, 4, 5, 6, 5, 6, 7, 8], "drift", 1 / 1),
    ],
)
def test_direction_is_wrong_signs_over_those_of_the_commoner_one(values, model, expected):
    task = {"horizon": 1, "windows": 4, "metric": "direction", "cache": False}
    result = fb.run(model, data=dataset_of([values]), **task)
    assert row_of(result, model)["direction"] == pytest.approx(expected)
