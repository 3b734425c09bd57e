import itertools

import numpy as np
import pytest

from forecast_bench import InputError, Spec
from forecast_bench_plugins.arima.model import Arima, Sarima
from forecast_bench_plugins.arima.orders import Order, Space
from forecast_bench_plugins.arima.search import grid, stepwise
from tests.plugins.arima.cases import AIRLINE, arma, fit_and_forecast, form, noise, panel_of


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        (5 + noise(500), "ARIMA(0,0,0) with mean"),
        (arma(500, ar=[0.6, -0.5]), "ARIMA(2,0,0) with mean"),
        (arma(500, ma=[0.7]).cumsum(), "ARIMA(0,1,1)"),
        ((noise(500) + 0.5).cumsum(), "ARIMA(0,1,0) with drift"),
        (noise(500).cumsum().cumsum(), "ARIMA(0,2,0)"),
    ],
)
def test_the_search_recovers_a_simulated_model(series, expected):
    assert form(Arima(criterion="bic", average=False), series) == expected


def test_the_airline_series_gets_the_airline_model():
    model = Sarima(transform="log", average=False)
    assert form(model, AIRLINE, (12,)) == "log ARIMA(0,1,1)(0,1,1)[12]"


def test_arima_ignores_the_season():
    assert form(Arima(), AIRLINE, (12,)) == form(Sarima(), AIRLINE, (1,))


def test_one_fixed_part_stays_while_the_other_is_searched():
    assert form(Sarima(order=(2, 1, 0)), AIRLINE, (12,)).startswith("ARIMA(2,1,0)(")
    assert "(2,0,0)[12]" in form(Sarima(seasonal_order=(2, 0, 0)), AIRLINE, (12,))


@pytest.mark.parametrize(
    ("order", "constant", "expected"),
    [
        ((1, 0, 0), None, "ARIMA(1,0,0) with mean"),
        ((1, 0, 0), False, "ARIMA(1,0,0)"),
        ((1, 1, 0), None, "ARIMA(1,1,0)"),
        ((1, 1, 0), True, "ARIMA(1,1,0) with drift"),
    ],
)
def test_a_fixed_order_has_a_constant_only_if_undifferenced_or_asked(order, constant, expected):
    assert form(Arima(order=order, constant=constant), AIRLINE) == expected


@pytest.mark.parametrize("criterion", ["aic", "aicc", "bic"])
def test_the_grid_picks_what_fitting_each_order_picks(criterion):
    series, scores = arma(40, ar=[0.4, -0.3], seed=3), {}
    for p in range(6):
        info = fit_and_forecast(Arima(order=(p, 0, 0)), series)[0].describe()
        k = p + 2
        penalty = {"aic": 2 * k, "aicc": 2 * k * 40 / (39 - k), "bic": k * np.log(40)}[criterion]
        scores[info.forms[0]] = penalty - 2 * info.log_likelihood[0]
    model = Arima(search="grid", max_order=(5, 0, 0), criterion=criterion, average=False)
    assert form(model, series) == min(scores, key=scores.get)


def test_the_grid_scores_every_order_once_and_stepwise_few():
    space, seen = Space(Order(0, 1, 0, season=12), Order(5, 1, 5, 2, 0, 2, 12), None), []
    target = Order(3, 1, 1, 0, 0, 2, 12, constant=False)

    def distance(order, near):
        assert near is None or near in seen
        seen.append(order)
        return sum(abs(a - b) for a, b in zip(order, target, strict=True))

    grid(space, distance)
    assert len(seen) == len(set(seen)) == 6 * 6 * 3 * 3 * 2
    seen.clear()
    scores = stepwise(space, distance)
    assert min(scores, key=scores.get) == target
    assert len(seen) == len(set(seen)) < 60


def test_rmse_picks_the_best_on_the_end_of_the_history_across_differences():
    series, errors = np.log(AIRLINE), {}
    for d, D, constant in itertools.product([0, 1], [0, 1], [False, True]):
        if (d + D, constant) not in ((0, False), (2, True)):
            model = Sarima(order=(0, d, 0), seasonal_order=(0, D, 0), constant=constant)
            fitted, _, forecast = fit_and_forecast(model, series[:-12], seasons=(12,))
            errors[fitted.describe().forms[0]] = np.square(forecast.mean - series[-12:]).mean()
    limits = {"max_order": (0, 1, 0), "max_seasonal_order": (0, 1, 0)}
    model = Sarima(criterion="rmse", search="grid", holdout=12, **limits)
    info = fit_and_forecast(model, series, seasons=(12,))[0].describe()
    assert info.forms[0] == min(errors, key=errors.get)
    assert info.observations[0] >= 144 - 13  # fitted again on everything


def test_a_search_avoids_a_root_on_the_unit_circle():
    series = np.arange(100) + noise(100)  # once differenced, its MA root is 1
    fitted, history, _ = fit_and_forecast(Arima(average=False), series)
    results = fitted.to_statsmodels(history)
    assert abs(np.concatenate([results.arroots, results.maroots])).min() > 1.01


@pytest.mark.parametrize(
    ("parameters", "season", "complaint"),
    [
        ({"order": (1, 1)}, 12, "three whole numbers"),
        ({"order": (1, -1, 0)}, 12, "three whole numbers"),
        ({"order": (1.5, 1, 0)}, 12, "three whole numbers"),
        ({"order": "110"}, 12, "three whole numbers"),
        ({"max_order": None}, 12, "three whole numbers"),
        ({"max_order": (10**6, 1, 0)}, 12, r"to \(50, 2, 50\)"),
        ({"seasonal_order": (0, 1, 1, 12)}, 12, "--season"),
        ({"seasonal_order": (0, 1, 1)}, 1, "needs a season"),
        ({"seasonal_order": (0, 1, 1)}, 8766, "Fourier"),
        ({"search": "grid", "max_order": (50, 1, 50)}, 12, "limit"),
        ({"search": "random"}, 12, "'stepwise', 'grid'"),
        ({"criterion": "mae"}, 12, "'aicc'"),
        ({"window": 0}, 12, "at least 10"),
        ({"holdout": "a year"}, 12, "at least 1"),
    ],
)
def test_a_bad_parameter_is_named(parameters, season, complaint):
    with pytest.raises(InputError, match=complaint):
        Sarima(**parameters).fit(panel_of(AIRLINE), Spec(1, (season,)))
