"""Known covariates whose true effect is known, at several seeds and sizes."""

import time

import numpy as np
import pytest

from forecast_bench import Covariates, InputError, Panel, Spec
from forecast_bench_plugins.regression.boosting import Boosting
from forecast_bench_plugins.regression.ridge import Ridge
from forecast_bench_plugins.shared.effects import Effects
from forecast_bench_plugins.smoothing.theta import Theta
from tests.panels import with_steps

pytestmark = pytest.mark.filterwarnings("error")
HORIZON = 8


@pytest.fixture(params=["ridge", "boosting", "theta"])
def error(request):
    """The last series' relative error on its last values, which are given without noise."""

    def measure(truths, covariates, random, season=1):
        values = [one * random.normal(1, 0.05, len(one)) for one in truths]
        known = Covariates(("x",), np.concatenate(covariates).astype(float)[:, None])
        panel, spec = Panel.from_series(values, known=known), Spec(HORIZON, (season,))
        history = panel.until(panel.lengths - HORIZON)
        if request.param == "theta":
            fitted = with_steps(Theta, history, spec, effects=True)
        else:
            fitted = (Ridge() if request.param == "ridge" else Boosting(trees=30)).fit(
                history, spec
            )
        made = fitted.predict(history, panel.future(history.lengths, HORIZON)).mean[-1]
        return np.abs(made - truths[-1][-HORIZON:]).sum() / truths[-1][-HORIZON:].sum()

    return measure


@pytest.mark.parametrize(("seed", "items", "weeks"), [(0, 1, 150), (1, 4, 60), (2, 30, 104)])
def test_a_price_above_any_before_lowers_sales_by_the_elasticity(error, seed, items, weeks):
    random = np.random.default_rng(seed)
    shares = random.choice([1, 1, 1, 0.85, 0.7], (items, weeks))
    shares[:, -HORIZON:] = 1.2
    prices = shares * random.uniform(2, 50, (items, 1))
    assert error(random.uniform(50, 5000, (items, 1)) / shares**2, prices, random) < 0.08


@pytest.mark.parametrize(("seed", "siblings", "known"), [(0, 3, 6), (1, 20, 10)])
def test_a_new_item_gets_its_siblings_response(error, seed, siblings, known):
    random = np.random.default_rng(seed)
    shares = [*random.choice([1, 1, 1, 0.7], (siblings, 80)), np.ones(known + HORIZON)]
    shares[-1][-5:-2] = 0.7
    assert error([60 / one**2 for one in shares], [5 * one for one in shares], random) < 0.12


@pytest.mark.parametrize(("seed", "days", "outage"), [(0, 120, 6), (1, 400, 20)])
def test_sales_come_back_with_the_stock(error, seed, days, outage):
    stocked = np.ones(days)
    for end in (days // 3, days - HORIZON):
        stocked[end - outage : end] = 0
    sales = 40 * np.resize([0.8, 0.9, 0.9, 0.9, 1, 1.2, 1.3], days) * stocked
    assert error([sales], [stocked], np.random.default_rng(seed), season=7) < 0.08


@pytest.mark.parametrize(("seed", "days", "threshold"), [(0, 400, 15), (1, 900, 11)])
def test_heating_starts_below_a_threshold(error, seed, days, threshold):
    random = np.random.default_rng(seed)
    degrees = 11 + 9 * np.sin(np.arange(days) / 58) + random.normal(0, 3, days)
    degrees[-HORIZON:] = [20, 19, 17, 9, 4, 2, 6, 18]
    assert error([50 + 20 * np.maximum(threshold - degrees, 0)], [degrees], random) < 0.12


@pytest.mark.parametrize("seed", range(5))
def test_covariates_that_only_wander_beside_a_series_get_no_effect(seed):
    walks = np.random.default_rng(seed).normal(0.2, 1, size=(200, 4)).cumsum(axis=0) + 100
    panel = Panel.from_series([walks[:, 0]], known=Covariates(("a", "b", "c"), walks[:, 1:].copy()))
    assert Effects(True).fit(panel, Spec(HORIZON)) is None


def test_time_grows_no_faster_than_the_covariates_and_the_one_that_matters_is_found():
    columns = np.random.default_rng(0).normal(size=(2000, 200))
    seconds = []
    for count in (20, 200):
        known = Covariates(tuple(map(str, range(count))), columns[:, -count:].copy())
        panel = Panel.from_series([50 + 5 * columns[:, -1] + columns[:, 0] ** 2 / 9], known=known)
        started = time.process_time()
        fitted = Ridge().fit(panel, Spec(HORIZON))
        seconds.append(time.process_time() - started)
        assert {term.column for term in fitted.effects.terms} >= {count - 1}
    assert seconds[1] < 10 * seconds[0]


def test_a_bad_value_is_named():
    with pytest.raises(InputError, match="effects"):
        Effects("price")
