"""Cutting, scaling and sampling, with no learner."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecast_bench import Covariates, Panel, Spec
from forecast_bench_plugins.shared.windows.cutter import Cutter
from forecast_bench_plugins.shared.windows.model import TrainingData
from forecast_bench_plugins.shared.windows.profiles import seasonal_profile
from forecast_bench_plugins.shared.windows.sampling import draw_sample
from forecast_bench_plugins.shared.windows.settings import WindowSettings
from tests.panels import seasonal_values

BASES = [None, "blend"]
SPEC = Spec(6, (12,))
DAYS = (np.datetime64("2020-01-01") + np.arange(900)).astype("M8[us]")


def window_at(cutter, panel, cut):
    one, cuts = np.array([0]), np.array([cut])
    return cutter.cut(panel, cutter.scales, one, cuts, panel.future(cuts, cutter.horizon))


def sample_of(panel, spec=SPEC, joint=False, **settings):
    cutter = Cutter.plan(panel, spec, WindowSettings(**settings))
    return draw_sample(panel, cutter, joint, np.random.default_rng(0))


@given(cut=st.integers(1, 70), seed=st.integers(0, 99), base=st.sampled_from(BASES))
def test_a_window_ignores_targets_and_past_covariates_from_its_cut_on(cut, seed, base):
    random = np.random.default_rng(seed)
    values, past = seasonal_values(1, 80, seed=seed)[0], random.normal(size=(80, 1))
    values[1:][random.random(79) < 0.2] = np.nan
    panel = Panel.from_series([values], past=Covariates(("x",), past))
    cutter = Cutter.plan(panel, SPEC, WindowSettings(base=base))
    later = np.arange(80) >= cut
    changed = Panel.from_series(
        [np.where(later, 1e6, values)], past=Covariates(("x",), past + later[:, None])
    )
    before, after = window_at(cutter, panel, cut), window_at(cutter, changed, cut)
    for one, other in zip(
        (*before.inputs, before.level), (*after.inputs, after.level), strict=True
    ):
        assert np.isfinite(one).all()
        np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("factor", [1e-9, 1e12])
@pytest.mark.parametrize("base", BASES)
def test_rescaling_a_series_leaves_the_inputs_unchanged(factor, base):
    values = seasonal_values()
    plain, scaled = (sample_of(Panel.from_series(v), base=base) for v in (values, values * factor))
    for one, other in zip(
        (*plain.inputs, plain.targets), (*scaled.inputs, scaled.targets), strict=True
    ):
        np.testing.assert_allclose(one, other, atol=1e-3)


def test_with_no_base_a_learner_gets_the_window_in_its_own_scale_and_no_forecast():
    values = seasonal_values(1, 80)[0]
    panel = Panel.from_series([values])
    window = window_at(Cutter.plan(panel, SPEC, WindowSettings(transform="none")), panel, 70)
    lags = values[34:70]
    assert (window.level.item(), window.unit.item()) == pytest.approx((lags[-1], lags.std()))
    scaled = (lags - lags.mean()) / lags.std()
    np.testing.assert_allclose(window.inputs.sequence[0, :, 0], scaled, atol=1e-5)
    assert window.inputs.ahead.size == 0


def test_the_lags_cover_a_long_season_that_has_been_seen_three_times():
    def lags(length):
        panel = Panel.from_series([np.arange(length)])
        return Cutter.plan(panel, Spec(24, (24, 168)), WindowSettings()).lags

    assert lags(400) < 168 < lags(600)


def test_minmax_windows_are_the_lagged_values_between_zero_and_one():
    sample = sample_of(Panel.from_series([[10, 30, 20, 50, 40]]), Spec(1), lags=1, scaler="minmax")
    np.testing.assert_allclose(sample.inputs.sequence.ravel(), [0, 0.5, 0.25, 1])
    np.testing.assert_allclose(sample.targets.ravel(), [0.5, 0.25, 1, 0.75])
    assert sample.inputs.context.size == sample.inputs.ahead.size == 0


def test_a_gap_is_flagged_in_the_inputs_and_is_never_a_target():
    panel = Panel.from_series([[0, 1, np.nan, 3, 4, 5]])
    sample = sample_of(panel, Spec(1), lags=1, scaler="minmax")
    np.testing.assert_allclose(sample.inputs.sequence[:, 0, 0], [0, 0.2, 0.2, 0.6, 0.8])
    assert sample.inputs.sequence[:, 0, 1].tolist() == [0, 0, 1, 0, 0]
    assert sample.weights.ravel().tolist() == [1, 0, 1, 1, 1]


def test_a_profile_recovers_a_pattern_from_under_a_trend():
    pattern = np.array([3, -1, -4, 2], np.float32)
    values = (np.tile(pattern, 5) + 2 * np.arange(20, dtype=np.float32))[None]
    profile = seasonal_profile(values, np.ones_like(values), 4, np.full((1, 1), np.nan, "f4"))
    np.testing.assert_allclose(profile.shape[0], pattern, atol=1e-4)
    assert profile.strength[0, 0] == pytest.approx(1, abs=1e-4)


def test_noise_has_a_weak_profile():
    values = np.random.default_rng(0).normal(size=(200, 120)).astype(np.float32)
    profile = seasonal_profile(values, np.ones_like(values), 12, np.full((200, 1), np.nan, "f4"))
    assert profile.strength.mean() < 0.2


def test_the_reference_forecast_continues_two_exact_seasons():
    time = np.arange(400)
    values = np.sin(2 * np.pi * time / 6) + (time % 42 >= 30)
    panel = Panel.from_series([values - 2])
    cutter = Cutter.plan(panel, Spec(20, (6, 42)), WindowSettings(base="blend"))
    np.testing.assert_allclose(
        window_at(cutter, panel, 370).level[0], values[370:390] - 2, atol=0.02
    )


def test_the_sample_of_a_huge_panel_is_a_bounded_sample():
    values = np.random.default_rng(0).normal(size=2_000_000)
    panel = Panel.from_flat(values, np.full(50_000, 40))
    assert len(sample_of(panel, Spec(2), lags=4, scaler="minmax").targets) == 60_000


def test_joint_windows_come_in_groups_of_one_moment():
    time = np.arange(30.0)
    panel = Panel.from_series([time, time[10:]], starts=[0, 10], dated=True)
    sample = sample_of(panel, Spec(1), joint=True, lags=1, scaler="minmax")
    moments = sample.targets.reshape(-1, 2) * [29, 19] + [0, 10]
    both = (sample.weights.reshape(-1, 2) > 0).all(axis=1)
    np.testing.assert_allclose(moments[both], np.tile(time[11:, None], 2), atol=1e-4)


@pytest.mark.parametrize("base", BASES)
def test_training_and_its_base_never_see_the_held_out_end(base):
    values = seasonal_values(2, 120)
    changed = values.copy()
    changed[:, -1] += 50  # only ever a target
    one, other = (
        TrainingData(Panel.from_series(v), SPEC, WindowSettings(base=base))
        for v in (values, changed)
    )
    np.testing.assert_array_equal(one.training.targets, other.training.targets)
    assert not np.array_equal(one.validation.targets, other.validation.targets)
    assert not np.array_equal(one.complete.targets, other.complete.targets)


def test_calendar_waves_need_dates_and_two_cycles():
    def periods_in_days(panel, **settings):
        cutter = Cutter.plan(panel, Spec(7), WindowSettings(**settings))
        return [round(period / 86_400) for period in cutter.covariates.periods]

    panel = Panel.from_series([np.arange(900.0)], clock=DAYS, dated=True)
    assert periods_in_days(panel) == [7, 365, 183]
    assert periods_in_days(panel.until(np.array([500]))) == [7]
    assert periods_in_days(panel, calendar=False) == []
    assert periods_in_days(replace(panel, clock=np.arange(900))) == []
