import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.arima_process import arma_acovf
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.stattools import kpss as reference_kpss

from forecast_bench import InputError
from forecast_bench_plugins.arima import kernels
from forecast_bench_plugins.arima.differencing import kpss
from forecast_bench_plugins.arima.model import Arima, Sarima
from forecast_bench_plugins.arima.polynomials import autocovariances, from_partials, to_partials
from tests.plugins.arima.cases import AIRLINE, arma, fit_and_forecast, noise

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

partials = st.lists(st.integers(-95, 95), max_size=5).map(lambda some: np.array(some) / 100)


@given(partials, partials)
def test_autocovariances_agree(ar, ma):
    ar, ma = from_partials(ar), from_partials(ma)
    assert autocovariances(ar, ma, 9) == pytest.approx(arma_acovf(ar, ma, 9), rel=1e-6, abs=1e-8)


@given(partials)
def test_partials_give_a_stable_polynomial_and_come_back(some):
    assert (abs(np.roots(from_partials(some))) < 1).all()
    assert to_partials(from_partials(some)) == pytest.approx(some, abs=1e-8)


@given(partials, st.sampled_from([1.013, 1.213]), st.integers(0, 3))
def test_the_root_check_agrees_with_the_roots_and_exempts_the_seasonal_ma(some, radius, place):
    counts = [0, 0, 0, 0, 12]
    counts[place] = len(some)
    expected = place == 3 or (abs(np.roots(from_partials(some))) < 1 / radius).all()
    assert kernels.clear_of_unit_circle(tuple(counts), some, radius) == expected


@given(st.integers(10, 400), st.integers(0, 100))
def test_kpss_agrees(count, seed):
    series = arma(count, ar=[0.8], seed=seed)
    expected = reference_kpss(series, nlags=int(3 * count**0.5 / 13))[0]
    assert kpss(series) == pytest.approx(expected)


@settings(max_examples=60)
@given(
    order=st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(0, 3)),
    seasonal=st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(0, 2)),
    season=st.sampled_from([2, 4, 7, 12]),
    constant=st.booleans(),
    columns=st.integers(0, 2),
    length=st.integers(60, 250),
    seed=st.integers(0, 10_000),
)
def test_likelihood_forecasts_and_intervals_agree_at_the_same_parameters(
    order, seasonal, season, constant, columns, length, seed
):
    horizon = 30
    known = np.random.default_rng(seed + 1).normal(size=(length + horizon, columns))
    series = arma(length, [0.5], [0.4], seed)
    for _ in range(order[1]):
        series = series.cumsum()
    series = series + known[:length].sum(axis=1)
    model = Sarima(order=order, seasonal_order=seasonal, constant=constant)
    fitted, history, forecast = fit_and_forecast(model, series, horizon, (season,), known)

    results = fitted.to_statsmodels(history)
    expected = results.get_forecast(horizon, exog=known[length:] if columns else None)
    assert fitted.describe().log_likelihood[0] == pytest.approx(results.llf, abs=1e-4)
    assert forecast.mean[0] == pytest.approx(expected.predicted_mean.values, rel=1e-5, abs=1e-5)
    for alpha, ends in ((0.05, [0, 10]), (0.2, [1, 9])):
        bounds = expected.conf_int(alpha=alpha).values
        assert forecast.quantiles[0][:, ends] == pytest.approx(bounds, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize(
    ("order", "seasonal"),
    [
        ((0, 1, 1), (0, 1, 1)),
        ((1, 1, 1), (1, 0, 0)),
        ((2, 1, 2), (0, 1, 0)),
        ((2, 1, 1), (0, 1, 0)),
        ((3, 1, 0), (1, 1, 1)),
    ],
)
def test_the_optimum_is_at_least_as_likely_as_statsmodels_own(order, seasonal):
    series = np.log(AIRLINE) * 100
    fitted, *_ = fit_and_forecast(Sarima(order=order, seasonal_order=seasonal), series, 1, (12,))
    reference = SARIMAX(series, None, order, (*seasonal, 12), simple_differencing=True)
    results, info = reference.fit(disp=False, maxiter=300), fitted.describe()
    assert info.log_likelihood[0] > results.llf - 1e-3
    assert (info.parameters[0], info.observations[0]) == (len(results.params), results.nobs)


def test_the_airline_model_has_box_and_jenkins_coefficients_and_a_summary():
    model = Sarima(order=(0, 1, 1), seasonal_order=(0, 1, 1), transform="log")
    fitted, history, _ = fit_and_forecast(model, AIRLINE, seasons=(12,))
    results = fitted.to_statsmodels(history)
    assert results.params.values == pytest.approx([-0.4018, -0.5569, 0.001348], rel=1e-3)
    assert results.llf == pytest.approx(244.70, abs=0.01)
    assert (results.aic, results.bic) == pytest.approx((-483.40, -474.77), abs=0.02)
    assert "ma.S.L12" in str(results.summary())
    on_own_scale = results.llf - np.log(AIRLINE[13:]).sum()
    assert fitted.describe().log_likelihood[0] == pytest.approx(on_own_scale)


def test_one_step_forecasts_from_one_fit_have_statsmodels_error():
    model = Sarima(order=(1, 1, 1), seasonal_order=(1, 0, 0))
    fitted, history, _ = fit_and_forecast(model, AIRLINE[:73], 1, (12,))
    results = SARIMAX(AIRLINE[:73], None, (1, 1, 1), (1, 0, 0, 12)).fit(disp=False)
    expected = results.apply(AIRLINE).predict(73)
    whole = type(history).from_series([AIRLINE])
    origins = [np.array([origin]) for origin in range(73, 144)]
    ours = [fitted.predict(whole.until(one), whole.future(one, 1)).mean[0, 0] for one in origins]
    assert ours == pytest.approx(expected, rel=1e-3)


def test_the_statsmodels_engine_finds_the_same_model():
    known = noise(212, seed=5)[:, None]
    series = 50 + arma(200, ar=[0.6, -0.4]) + 3 * known[:200, 0]
    (ours, _, our_forecast), (theirs, _, their_forecast) = (
        fit_and_forecast(Arima(engine=one, max_order=(2, 1, 1), average=False), series, known=known)
        for one in ("numba", "statsmodels")
    )
    assert ours.describe().forms == theirs.describe().forms
    assert ours.describe().forms == ["ARIMA(2,0,0) with mean + covariates"]
    assert our_forecast.quantiles == pytest.approx(their_forecast.quantiles, abs=0.02)


def test_the_statsmodels_engine_fits_seasonal_terms():
    ours, theirs = (
        fit_and_forecast(
            Sarima(order=(1, 1, 0), seasonal_order=(0, 1, 1), engine=one), AIRLINE, seasons=(12,)
        )[2]
        for one in ("numba", "statsmodels")
    )
    assert ours.quantiles == pytest.approx(theirs.quantiles, rel=1e-4)


def test_a_series_that_fell_back_has_no_statsmodels_results():
    fitted, history, _ = fit_and_forecast(Arima(), np.ones(1))
    with pytest.raises(InputError, match="fell back"):
        fitted.to_statsmodels(history)
