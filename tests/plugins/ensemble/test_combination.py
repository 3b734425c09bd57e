from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forecast_bench as fb
from forecast_bench.pipeline.validation import place_validation
from forecast_bench_plugins.ensemble.auto import Auto
from forecast_bench_plugins.shared.windows.sampling import shortest_length
from tests.panels import ragged_series
from tests.plugins.uncertainty.backtests import backtest_of, constant, held, last_value, truth_of

pytestmark = pytest.mark.filterwarnings("error")
NOISE = np.random.default_rng(0).normal(size=(40, 200))
BASE = ["naive", "ets", "theta", "mstl", "croston", "sarima", "blend", "qrnn", "boosting"]


def learnt(models, values=NOISE, origins=range(100, 200, 2), **parameters):
    truth = truth_of(values, 2, origins)
    return Auto(**parameters).learn({name: backtest_of(truth, m) for name, m in models.items()})


def combined(combination, models, panel):
    panel = panel if isinstance(panel, fb.Panel) else fb.Panel.from_series(panel)
    return combination.combine(panel, {name: m(panel, fb.Spec(2)) for name, m in models.items()})


def weights_of(combination):
    return combination.describe().details["weights"]


def members_for(values, seasons=(1,), available=(*BASE, "attention", "ffnn", "chronos-2")):
    return Auto().choose_members(fb.Panel.from_series(values), fb.Spec(4, seasons), available)


def test_one_short_series_waits_for_no_network():
    assert members_for(NOISE[:1], (12,)) == ["blend", "ets", "theta", "sarima"]


def test_a_pretrained_member_joins_when_asked_for_and_its_absence_is_told(caplog):
    panel, spec, auto = fb.Panel.from_series(NOISE), fb.Spec(4), Auto(pretrained=True)
    usual = members_for(NOISE)
    assert auto.choose_members(panel, spec, [*BASE, "chronos-2"]) == ["chronos-2", *usual]
    assert not caplog.text
    assert auto.choose_members(panel, spec, BASE) == usual
    assert "chronos" in caplog.text


def test_no_member_needs_an_extra():
    large = np.tile(NOISE, 2)
    assert members_for(large) == members_for(large, available=BASE)


@pytest.mark.parametrize(
    ("length", "horizon"), [(24, 12), (25, 12), (4, 1), (6, 1), (6, 3), (7, 3)]
)
def test_no_member_is_chosen_that_would_refuse_the_backtest(length, horizon):
    panel = fb.Panel.from_series([NOISE[0, :length]])
    earlier = place_validation(panel, panel.lengths, horizon)
    trainable = earlier.origins[0, 0] >= shortest_length(horizon)
    assert ("blend" in Auto().choose_members(panel, fb.Spec(horizon), BASE)) == trainable


def test_several_seasons_bring_mstl_and_mostly_zeros_bring_croston():
    assert "mstl" in members_for(NOISE[:1], (7, 28))
    assert "croston" in members_for(NOISE[:1] > 1)


def test_the_weights_move_further_with_more_evidence():
    models = {"right": constant(0.0), "wrong": constant(2.0)}
    none, little, much = (
        weights_of(learnt(models, NOISE[:1], origins))["right"]
        for origins in ([], [198], range(100, 200, 2))
    )
    assert none == 0.5 < little < 0.8 < much


def test_members_whose_errors_cancel_are_weighted_to_cancel():
    weights = weights_of(learnt({"high": constant(3.0), "low": constant(-1.0)}))
    assert weights == pytest.approx({"high": 0.25, "low": 0.75}, abs=0.03)


def test_each_series_leans_to_the_member_that_suits_it_and_an_unseen_one_to_neither():
    models = {"up": constant(2.0), "down": constant(-2.0)}
    values = NOISE[:3] + np.array([[2], [-2], [0]])
    mean = combined(learnt(models, values[:2]), models, values).mean[:, 0]
    np.testing.assert_allclose(mean, [2, -2, 0], atol=0.7)


def test_on_mostly_zero_demand_forecasting_zero_does_not_win():
    demand = 5.0 * (np.random.default_rng(0).random((40, 200)) < 0.2)
    assert weights_of(learnt({"zero": constant(0.0), "rate": constant(1.0)}, demand))["rate"] > 0.6


def test_a_member_that_blows_up_after_a_short_backtest_is_all_but_ignored():
    models = {name: constant(0.0, 1.0) for name in "abcdef"}
    ahead = combined(learnt(models, origins=[198]), models | {"f": constant(600.0, 1.0)}, NOISE)
    assert np.abs(ahead.mean).max() < 30  # a plain average would be 100


def test_one_absurd_band_and_its_mean_do_not_become_the_average():
    def absurd(history, spec):
        wide = constant(0.0, 1e6)(history, spec)
        return replace(wide, mean=wide.mean + 1e6)

    models = {"a": constant(0.0, 1.0), "b": constant(0.0, 1.0), "c": absurd}
    ahead = combined(learnt(models, origins=[]), models, NOISE)
    assert np.abs(ahead.quantiles).max() < 4
    assert np.abs(ahead.mean).max() < 1


def test_a_series_with_a_tiny_scale_does_not_decide_the_weights():
    models = {"right": constant(0.0), "wrong": constant(2.0)}
    launch = np.where(np.arange(200) < 199, 1e-6 * NOISE[0], 1e4)
    with_it = learnt(models, np.vstack([NOISE, launch]), [196, 198])
    alone = learnt(models, NOISE, [196, 198])
    assert weights_of(with_it) == pytest.approx(weights_of(alone), abs=0.03)


def test_a_fallback_counts_only_where_every_member_fell_back():
    def failing(value, rows):
        fallback = np.isin(np.arange(3), rows)
        return lambda history, spec: replace(constant(value)(history, spec), fallback=fallback)

    models = {"a": failing(-1.0, [1, 2]), "b": failing(-3.0, [2])}
    ahead = combined(learnt(models, origins=[]), models, NOISE[:3])
    np.testing.assert_allclose(ahead.mean[:, 0], [-2, -3, -2])
    assert ahead.fallback.tolist() == [False, False, True]


@pytest.mark.parametrize("deviations", [(None, None), (None, 5.0), (0.2, 0.3)], ids=str)
def test_the_band_is_calibrated_whatever_bands_the_members_have(deviations):
    models = {"a": constant(0.1, deviations[0]), "b": constant(-0.1, deviations[1])}
    quantiles = combined(learnt(models), models, NOISE).quantiles
    outcomes = np.random.default_rng(1).normal(size=(200, 40, 2))
    assert held(outcomes, quantiles).mean() == pytest.approx(0.8, abs=0.03)


@given(ragged_series, st.integers(0, 1))
def test_any_panel_gets_finite_ordered_quantiles(series, windows):
    panel = fb.Panel.from_series(series)
    truth = fb.Truth(panel, np.maximum(panel.lengths - 2, 1)[:, None][:, :windows], fb.Spec(2))
    models = {"a": lambda h, s: last_value(h.filled(), s), "b": constant(0.0, 0.0)}
    combination = Auto().learn({name: backtest_of(truth, one) for name, one in models.items()})
    ahead = combined(combination, models, panel)
    assert np.isfinite(ahead.mean).all()
    assert (np.diff(ahead.quantiles) >= 0).all()


@pytest.mark.parametrize(
    "parameters", [{"members": "ets"}, {"members": [1]}, {"nonnegative": "y"}, {"pretrained": "y"}]
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(fb.InputError, match=next(iter(parameters))):
        Auto(**parameters).choose_members(fb.Panel.from_series(NOISE), fb.Spec(2), BASE)
