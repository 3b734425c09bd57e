import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.statespace.sarimax import SARIMAX

import forecast_bench as fb
from forecast_bench_plugins.smoothing import ets_kernels as k
from forecast_bench_plugins.smoothing.ets import ETS
from forecast_bench_plugins.smoothing.ets_forms import candidate_forms
from tests.panels import seasonal_values
from tests.plugins.smoothing.calls import fit, forecast, growing, predict

LINEAR_FORMS = [e + t + s for e in "AM" for t in ("N", "A", "Ad") for s in "NA"]


def twin_of(y, form, **start):
    return ETSModel(
        pd.Series(y),
        error={"A": "add", "M": "mul"}[form.error],
        trend=None if form.trend == "N" else "add",
        damped_trend=form.trend == "Ad",
        seasonal=None if form.seasonal == "N" else "add",
        seasonal_periods=12,
        **start,
    )


def in_statsmodels(y, smoother):
    """The best component's parameters and first states, run through statsmodels."""
    form, found, unit = smoother.components[0].form, smoother.components[0].fit, smoother.unit
    start = {"initial_level": smoother.centre + unit * found[k.LEVEL]}
    parameters = [found[k.ALPHA]]
    if form.trend != "N":
        start["initial_trend"] = unit * found[k.SLOPE]
        parameters.append(found[k.ALPHA] * found[k.BETA_SHARE])
    if form.seasonal != "N":
        start["initial_seasonal"] = unit * found[k.FIRST_INDICES :]
        parameters.append((1 - found[k.ALPHA]) * found[k.GAMMA_SHARE])
    if form.trend == "Ad":
        parameters.append(found[k.PHI])
    return twin_of(y, form, initialization_method="known", **start).smooth(np.array(parameters))


@given(st.sampled_from(LINEAR_FORMS), st.integers(0, 1000))
def test_likelihood_forecast_and_variance_match_statsmodels_at_the_same_parameters(form, seed):
    y = seasonal_values(1, 70, seed=seed)[0]
    smoother = ETS(form, autoregressive=False).fit_series(y, 12)
    theirs, ours = in_statsmodels(y, smoother), smoother.forecast(y, 30)
    assert smoother.summary.log_likelihood == pytest.approx(theirs.llf, rel=1e-9)
    np.testing.assert_allclose(ours.mean, theirs.forecast(30), rtol=1e-9)
    if form[0] == "A":
        freedom = 70 / (70 - smoother.summary.parameters + 1)
        variance = theirs.get_prediction(70, 99).forecast_variance * freedom
        np.testing.assert_allclose(ours.deviation**2, variance, rtol=1e-8)


@pytest.mark.parametrize("form", ["ANN", "MNN"])
def test_the_optimum_is_as_high_as_that_of_statsmodels(form):
    random = np.random.default_rng(1)
    y = 100 + random.normal(size=60).cumsum() + 2 * random.normal(size=60)
    smoother = ETS(form).fit_series(y, 1)
    theirs = twin_of(y, smoother.components[0].form).fit(disp=False)
    assert smoother.summary.log_likelihood == pytest.approx(theirs.llf, abs=0.01)


def test_a_multiplicative_season_follows_the_textbook_equations():
    y, (form,) = [12.0, 9.0, 15.0, 10.0, 16.0], candidate_forms("MAdM", 2, False)
    alpha, beta, gamma, phi, level, slope, indices = 0.5, 0.1, 0.2, 0.9, 10.0, 1.0, [1.2, 0.8]
    found = np.array([alpha, level, beta / alpha, slope, phi, gamma / (1 - alpha), 0, 1, *indices])
    for value in y:
        trend, index = level + phi * slope, indices.pop(0)
        error = value / (trend * index) - 1
        level, slope = trend * (1 + alpha * error), phi * slope + beta * trend * error
        indices.append(index * (1 + gamma * error))
    mean, variance = np.empty((2, 2))
    k.extrapolate(np.array(y), form.codes, found, mean, variance)
    trends = level + slope * np.array([phi, phi + phi**2])
    np.testing.assert_allclose(mean, trends * indices)


def test_autoregressive_errors_make_simple_smoothing_an_arima_1_1_1():
    y, (form,) = seasonal_values(1, 300)[0], candidate_forms("ANN", 1, True)
    found = np.zeros(k.FIRST_INDICES + 1)
    found[[k.ALPHA, k.LEVEL, k.PHI, k.RHO, k.VARIANCE]] = 0.3, y[0], 1, 0.6, 2
    mean, variance = np.empty((2, 8))
    k.extrapolate(y, form.codes, found, mean, variance)
    theirs = SARIMAX(y, order=(1, 1, 1)).filter([0.6, 0.3 - 1, 2]).get_forecast(8)
    np.testing.assert_allclose(mean, theirs.predicted_mean, rtol=1e-7)
    np.testing.assert_allclose(variance, theirs.var_pred_mean, rtol=1e-7)


def test_a_growing_season_is_found_to_be_multiplicative():
    y = growing(108)
    fitted = fit(ETS(), [y[:96]], 12, (12,))
    assert fitted.describe().forms[0].startswith("ETS(M,A,M)")
    np.testing.assert_allclose(predict(fitted, [y[:96]]).mean[0], growing(108, noise=0)[96:], 0.04)


def test_noise_gets_neither_trend_nor_season():
    noise = np.random.default_rng(0).normal(size=(20, 60))
    assert fit(ETS(), noise, 6, (12,)).describe().forms.count("ETS(A,N,N)") >= 17


def test_a_zero_after_the_fit_turns_to_an_additive_form_and_not_to_the_fallback():
    y = growing()
    later = predict(fit(ETS(), [y], 12, (12,)), [[*y, 0.0, 300.0]])
    assert not later.fallback[0]
    assert np.abs(later.mean).max() < 2 * y.max()


def test_erratic_values_near_zero_never_explode():
    series = np.random.default_rng(0).gamma(0.4, 100, size=(200, 36)) + 1e-3
    fitted = fit(ETS(), series[:, :26], 18, (12,))
    for seen in (series[:, :26], series):
        ahead = predict(fitted, seen)
        assert not ahead.fallback.any()
        assert (np.abs(ahead.mean).max(axis=1) <= 3 * seen.max(axis=1)).all()


def test_a_series_that_does_not_suit_the_asked_form_falls_back():
    ahead = forecast(ETS("MAM"), [growing(), growing() - 200, growing(20)], 6, (12,))
    assert ahead.fallback.tolist() == [False, True, True]


def test_a_seasonal_form_is_refused_without_a_season():
    with pytest.raises(fb.Refusal, match="needs a season"):
        fit(ETS("AAA"), [growing()])


def test_without_averaging_the_forecast_is_that_of_the_named_form():
    y = growing(60)
    fitted = fit(ETS(average=False), [y], 6, (12,))
    letters = fitted.describe().forms[0][4:-1].replace(",", "")
    alone = forecast(ETS(letters), [y], 6, (12,))
    np.testing.assert_allclose(predict(fitted, [y]).mean, alone.mean, rtol=1e-6)


def test_smooth_hours_are_forecast_by_their_season_and_not_by_their_momentum(shared):
    table = pd.read_csv(shared / "data" / "m4_hourly.csv.gz").query("split == 'train'")
    series = [group["y"].to_numpy() for _, group in table.groupby("unique_id")]
    mean = forecast(ETS(), [y[:-48] for y in series], 48, (24, 168)).mean
    scales = np.array([np.abs(y[24:] - y[:-24]).mean() for y in series])[:, None]
    actual, last_day = (np.array([y[at] for y in series]) for at in (np.s_[-48:], np.s_[-72:-48]))
    ours, naive = (np.mean(np.abs(actual - one) / scales) for one in (mean, np.tile(last_day, 2)))
    assert ours < 0.85 * naive
