from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from tests.core.execution.misbehaving import TRACED, LastValue, walks
from tests.panels import (
    cell_of,
    dataset_of,
    forecasts_of,
    monthly_dataset,
    row_of,
    seasonal_values,
)

ORIGIN = 64  # the second of three


def with_covariates(values):
    column = values.reshape(-1, 1)
    known = np.tile(np.arange(values.shape[1]) % 5.0, len(values))[:, None]
    return monthly_dataset(
        values, past=fb.Covariates(("echo",), column * 2), known=fb.Covariates(("promo",), known)
    )


def assert_blind_to_the_future(models, **options):
    values = seasonal_values(length=72)
    values[1, [20, ORIGIN - 1]] = np.nan  # a gap must not be filled from after it
    changed = values.copy()
    changed[:, ORIGIN:] = -3 * changed[:, ORIGIN:] + 7
    before, after = (
        fb.run(models, data=with_covariates(one), horizon=4, windows=3, cache=False, **options)
        for one in (values, changed)
    )
    for model in before.evaluation.models:
        one, other = forecasts_of(before, model), forecasts_of(after, model)
        np.testing.assert_array_equal(one.mean[:, :2], other.mean[:, :2], model)
        np.testing.assert_array_equal(one.quantiles[:, :2], other.quantiles[:, :2], model)
        assert (one.quantiles[:, 2] != other.quantiles[:, 2]).any(), model


def test_no_registered_model_sees_past_its_origin():
    assert_blind_to_the_future(None)


@pytest.mark.parametrize("uncertainty", ["conformal", "perturbation"])
def test_no_refit_tuning_or_estimator_sees_past_its_origin(uncertainty):
    def recent_mean(y, span=1):
        return y[-span:].mean()

    tuned = fb.ModelRecord("tuned", "", recent_mean, parameters={"tune": {"span": [1, 3, 12]}})
    assert_blind_to_the_future([tuned, "drift"], refit=1, uncertainty=uncertainty)


def test_the_same_seed_gives_the_same_forecasts_with_one_worker_or_two():
    one, two, reseeded = (
        forecasts_of(fb.run(TRACED, data=walks(), cache=False, **options), "traced").mean
        for options in ({"jobs": 1}, {"jobs": 2}, {"seed": 1})
    )
    np.testing.assert_array_equal(one, two)
    assert (one != reseeded).all()


class LengthAtFit(LastValue):
    def fit(self, history, spec):
        self.lengths = history.lengths[:, None]
        return super().fit(history, spec)

    def predict(self, history, future):
        return fb.Forecast(np.repeat(self.lengths, self.horizon, axis=1))


@pytest.mark.parametrize(("refit", "lengths"), [(None, [15] * 5), (2, [15, 15, 17, 17, 19])])
def test_a_model_is_fitted_once_unless_refits_are_asked_for(refit, lengths):
    data = dataset_of([np.arange(20.0)])
    result = fb.run(LengthAtFit, data=data, horizon=1, windows=5, refit=refit)
    assert forecasts_of(result, "LengthAtFit").mean.ravel().tolist() == lengths


def test_a_series_that_a_function_cannot_handle_falls_back_and_is_counted():
    data = dataset_of([[1, 2, 3, 4, 5, 6], [-1, 2, -3, 4, -5, 6]], season=2)
    result = fb.run(picky, data=data, horizon=2, windows=1)
    assert forecasts_of(result, "picky").mean[:, 0].tolist() == [[4, 4], [-3, 4]]
    assert row_of(result, "picky")["fallbacks"] == 1


def test_series_that_begin_late_or_end_early_are_scored_only_where_they_can_be():
    series = [np.arange(30.0), np.arange(10.0), [5.0, 6.0, 8.0]]
    data = monthly_dataset(series, starts=[0, 0, 27])
    result = fb.run(
        replace(TRACED, chunk_size=1), data=data, horizon=2, windows=2, baseline="naive"
    )
    assert row_of(result, "naive")["mae"] == pytest.approx((1 + 2 + 1 + 2 + 1 + 3) / 6)
    assert forecasts_of(result, "traced").mean[2, 1].tolist() == [5, 5]
    assert row_of(result, "traced")["fallbacks"] == 1


def test_a_point_forecast_gets_conformal_intervals_and_keeps_its_value():
    result = fb.run([LastValue, "naive"], data=walks(), uncertainty="native")
    assert cell_of(result, "LastValue").uncertainty == "conformal"
    assert (np.diff(forecasts_of(result, "LastValue").quantiles) > 0).all()
    assert row_of(result, "LastValue")["mase"] == row_of(result, "naive")["mase"]


class Refusing:
    def fit(self, history, spec):
        raise fb.Refusal(f"it needs 100 values and there are {history.lengths.max()}")


def test_a_refusal_skips_the_cell_and_says_why():
    result = fb.run(Refusing, data=walks())
    cell = cell_of(result, "Refusing")
    assert (cell.status, cell.cause) == ("skipped", "it needs 100 values and there are 42")
    assert result.evaluation.succeeded


@pytest.mark.parametrize(("length", "scored"), [(240, 72), (36, 24)])
def test_a_season_is_never_found_in_the_scored_values(length, scored):
    values = np.random.default_rng(8).normal(size=length)
    values[-scored:] += 50 * np.sin(np.arange(scored) * np.pi / 6)
    frame = pd.DataFrame({"ds": pd.date_range("2000", periods=length, freq="MS"), "y": values})
    assert fb.read_data(frame).dataset.seasons == (12,)
    assert row_of(fb.run("naive", data=frame, horizon=6, test_size=scored), "naive")["season"] == 1


def picky(y):
    assert y[0] > 0
    return y[-1]


class Picky(LastValue):
    def fit(self, history, spec):
        if history.values[0] < 0:
            raise fb.Refusal("it is negative")
        return super().fit(history, spec)


@pytest.mark.parametrize(("model", "status"), [(picky, "failed"), (Picky, "skipped")])
def test_a_chunk_that_cannot_be_handled_falls_back_unless_none_can(model, status):
    record, rising = fb.ModelRecord("picky", "", model, chunk_size=1), np.arange(1.0, 20)
    result = fb.run(record, data=dataset_of([rising, -rising]), jobs=1)
    assert row_of(result, "picky")[["status", "fallbacks"]].tolist() == ["ok", 1]
    result = fb.run(record, data=dataset_of([-rising, -rising]), jobs=1)
    assert cell_of(result, "picky").status == status


def test_a_function_that_fails_at_one_origin_falls_back_there():
    def patient(y):
        assert len(y) > 18
        return 0.0

    result = fb.run(patient, data=dataset_of([np.arange(20.0)]), horizon=1, windows=2)
    assert forecasts_of(result, "patient").mean.ravel().tolist() == [17, 0]


def test_a_function_that_returns_nothing_fails():
    assert "returned None" in cell_of(fb.run(lambda y: None, data=walks()), "lambda").cause


def test_a_model_cannot_take_the_name_of_one_that_it_is_measured_against():
    with pytest.raises(fb.InputError, match="Two different models are named 'naive'"):
        fb.run({"naive": "mean"}, data=walks())


class Promoted(LastValue):
    covariates = ("known",)

    def predict(self, history, future):
        return fb.Forecast(future.known.values[..., 0])


def test_a_gap_in_a_coming_covariate_is_filled_from_the_past():
    known = fb.Covariates(("promo",), np.r_[np.arange(8.0), np.nan, 9][:, None])
    result = fb.run(Promoted, data=dataset_of([np.arange(10.0)], known=known), horizon=2, windows=1)
    assert forecasts_of(result, "Promoted").mean.ravel().tolist() == [7, 9]


def test_calibrating_again_gives_auto_no_negative_bound():
    counts = np.random.default_rng(0).poisson(np.linspace(0.5, 6, 60), (5, 60))
    model = "auto(members=['naive', 'mean'])"
    result = fb.run(model, data=dataset_of(counts), horizon=3, uncertainty="conformal")
    assert forecasts_of(result, model).quantiles.min() == 0


def test_bands_are_learnt_again_from_windows_that_have_passed_and_from_no_later_one():
    calm = np.random.default_rng(0).normal(size=400)
    stormy = calm * np.repeat([1, 20], [320, 80])
    quantiles = []
    for values in (calm, stormy):
        data = dataset_of([values])
        result = fb.run(lambda y: 0.0, data=data, horizon=1, windows=200, plain=True, jobs=1)
        quantiles.append(forecasts_of(result, "lambda").quantiles[0, :, 0])
    np.testing.assert_array_equal(quantiles[0][:121], quantiles[1][:121])
    inside = (quantiles[1][160:, 1] <= stormy[360:]) & (stormy[360:] <= quantiles[1][160:, -2])
    assert inside.mean() > 0.6
