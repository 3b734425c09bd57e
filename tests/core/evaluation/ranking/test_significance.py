from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from forecast_bench.evaluation.ranking.bootstrap import across_datasets, deviations
from forecast_bench.evaluation.ranking.evidence import (
    FEWEST_UNITS,
    Evidence,
    block_length,
    by_family,
)
from forecast_bench.evaluation.ranking.findings import Findings
from forecast_bench.evaluation.ranking.significance import (
    FLIPS,
    LEVEL,
    confidence_set,
    diebold_mariano,
    holm,
    sign_flips,
)
from tests.core.evaluation.ranking.fields import FIELDS, Field

MODELS = ["base", "naive", *"abcdefghijklmnop"]


def evidence_of(losses):
    return Evidence.of(np.stack([losses, np.ones_like(losses)]))


def findings_of(evidence, easing=False):
    """The first two models are the baseline and naive."""
    best = MODELS[evidence.pooled.argmin()]
    run = SimpleNamespace(models=MODELS, baseline="base")
    return Findings.of(best, "", evidence, MODELS, run, easing)


def claims_a_win(findings):
    return bool(findings.beating("base") or findings.beating("naive") or not findings.tied)


@pytest.mark.parametrize("name", FIELDS)
def test_18_equal_models_yield_a_false_winner_no_more_often_than_the_level(name):
    runs = list(map(findings_of, FIELDS[name].evidence(runs=1000)))
    claims = np.mean(list(map(claims_a_win, runs)))
    alone = np.mean([not findings.tied for findings in runs])
    dropped = max(
        np.mean([not findings.among_best(model) for findings in runs]) for model in MODELS
    )
    print(f"false claims: {claims}; a sole winner: {alone}; most dropped model: {dropped}")
    assert max(claims, dropped) <= LEVEL


@pytest.mark.parametrize(
    "field",
    [
        Field(series=500, horizon=12),
        Field(windows=3000),
        Field(series=1500, windows=3, dated=True),
    ],
    ids=["separate series", "windows", "one clock"],
)
def test_a_model_that_is_a_tenth_better_is_found_given_enough_data(field):
    runs = list(map(findings_of, field.evidence(runs=100, gain=0.1)))
    found = np.mean([MODELS[-1] in findings.beating("base") for findings in runs])
    alone = np.mean([findings.best == MODELS[-1] and not findings.tied for findings in runs])
    print(f"beats the baseline: {found}; alone in the set: {alone}")
    assert found >= 0.8


def boards(sizes, runs, behind=0.0):
    """The evidence of datasets in families of these sizes, whose luck is nearly all shared."""
    random, families = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    for _ in range(runs):
        luck = 0.1 * random.standard_t(5, (len(sizes), len(MODELS)))[families]
        yield by_family(luck + random.normal(0, 0.02, luck.shape) + behind, families)


CATALOGUE = [3, 2, 2, *[1] * 10]


@pytest.mark.parametrize("sizes", [CATALOGUE, [1] * 5, [1] * 30, [10, 10, *[1] * 6]], ids=len)
def test_18_equal_models_yield_no_false_winner_across_datasets(sizes):
    runs = [findings_of(evidence, easing=True) for evidence in boards(sizes, runs=1000)]
    claims = np.mean(list(map(claims_a_win, runs)))
    shrunk = np.mean([len(findings.tied) < 17 for findings in runs])
    print(f"false claims: {claims}; any model dropped: {shrunk}")
    assert claims <= LEVEL


def test_easing_drops_more_of_the_worse_models_and_still_keeps_a_best_one():
    runs = list(map(diebold_mariano, boards(CATALOGUE, 300, np.repeat([0, 0.2, 0.6], 6))))
    strict, eased = (np.mean([confidence_set(p, ease) for p in runs], 0) for ease in (False, True))
    print(f"kept, by group: {strict.reshape(3, 6).mean(1)} and {eased.reshape(3, 6).mean(1)}")
    assert eased[:6].min() >= 1 - LEVEL
    assert eased[6:12].mean() < strict[6:12].mean() / 2


def test_units_of_very_different_weights_yield_no_false_winner():
    """As with WAPE, on series of very different sizes."""
    random, claims = np.random.default_rng(0), []
    for _ in range(300):
        weights = random.lognormal(sigma=3, size=(30, 1)) * np.ones(len(MODELS))
        sums = np.stack([weights * random.uniform(size=weights.shape), weights])
        claims.append(claims_a_win(findings_of(Evidence.of(sums))))
    assert np.mean(claims) <= LEVEL


def test_a_baseline_that_no_model_beats_stays_in_the_set():
    gains = 0.5 + np.tile([-1.0, 1.0], 12)
    losses = np.column_stack([5 + gains, *[9 - gains] * 16, np.full(24, 5)])
    assert confidence_set(diebold_mariano(evidence_of(losses))).sum() == 1
    findings = findings_of(evidence_of(losses))
    assert (findings.beating("base"), findings.tied) == ([], ["base"])


def test_with_ample_data_the_better_model_is_alone_in_the_set():
    for evidence in Field(series=8000).evidence(runs=10, gain=0.1):
        assert np.flatnonzero(confidence_set(diebold_mariano(evidence))).tolist() == [17]


@pytest.mark.parametrize(
    "name", ["200 overlapping windows", "100 series that move together, 3 windows"]
)
def test_taking_dependent_losses_as_independent_would_yield_false_winners(name):
    field, random = FIELDS[name], np.random.default_rng(0)
    naive = [evidence_of(field.losses(random).reshape(18, -1).T) for _ in range(200)]
    assert np.mean([claims_a_win(findings_of(evidence)) for evidence in naive]) > 4 * LEVEL


@given(st.integers(0, 10**6), st.integers(5, 60), st.sampled_from([1e-200, 1.0, 1e200]))
def test_p_values_are_those_of_a_paired_t_test_at_any_scale(seed, units, scale):
    losses = np.random.default_rng(seed).uniform(size=(units, 2))
    expected = stats.ttest_rel(losses[:, 0], losses[:, 1], alternative="less").pvalue
    assert diebold_mariano(evidence_of(losses * scale))[0, 1] == pytest.approx(expected)


@given(st.integers(0, 10**6))
def test_sign_flips_agree_with_an_exact_permutation_test(seed):
    gains = np.random.default_rng(seed).normal(0.5, size=10)
    settings = {"permutation_type": "samples", "alternative": "greater"}
    exact = stats.permutation_test([gains], np.mean, **settings).pvalue
    found = sign_flips(gains[:, None])[0]
    flips = FLIPS if found < LEVEL else FLIPS // 100
    assert found == pytest.approx(exact, abs=4 * (exact / flips) ** 0.5)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_holm_agrees_with_statsmodels(p_values):
    from statsmodels.stats.multitest import multipletests

    expected = multipletests(p_values, method="holm")[1]
    np.testing.assert_allclose(holm(np.array(p_values)), expected)


def test_the_confidence_set_agrees_with_arch_on_a_long_sample():
    from arch.bootstrap import MCS

    random = np.random.default_rng(0)
    losses = random.exponential(size=(2000, 8)) * [1, 1, 1.01, 1.02, 1.25, 1.3, 1.5, 2]
    oracle = MCS(losses, LEVEL, reps=500, block_size=1, seed=0)
    oracle.compute()
    kept = np.flatnonzero(confidence_set(diebold_mariano(evidence_of(losses))))
    assert kept.tolist() == sorted(oracle.included) == [0, 1, 2, 3]


def test_models_that_differ_by_rounding_alone_are_tied():
    losses = np.random.default_rng(0).exponential(size=(50, 1)) * [1, 1, 1 + 1e-14]
    assert confidence_set(diebold_mariano(evidence_of(losses))).all()


def test_a_wild_model_that_loses_nearly_every_time_is_told_from_the_best():
    losses = np.column_stack([np.ones(12), 0.5 * 10.0 ** np.arange(12)])
    assert stats.ttest_rel(*losses.T).pvalue > 0.2
    assert confidence_set(diebold_mariano(evidence_of(losses))).tolist() == [True, False]


def test_a_model_that_wins_by_the_same_amount_every_time_is_the_best():
    kept = confidence_set(diebold_mariano(evidence_of(np.tile([1.0, 0.0], (8, 1)))))
    assert kept.tolist() == [False, True]


@pytest.mark.parametrize(
    "field",
    [
        Field(windows=4),
        Field(series=4),
        Field(windows=30, horizon=12),
        Field(series=8, windows=3, dated=True),
        Field(series=500, windows=1, dated=True),
    ],
)
def test_too_few_independent_units_are_no_evidence(field):
    assert next(field.evidence(runs=1)).units < FEWEST_UNITS


@given(st.integers(1, 2000), st.integers(1, 50), st.integers(1, 50))
def test_no_two_windows_overlap_unless_their_blocks_are_neighbours(windows, horizon, step):
    assert (block_length(windows, horizon, step) + 1) * step >= horizon


@pytest.mark.parametrize("windows", [3, 6, 100])
def test_intervals_within_a_dataset_hold_the_true_ratio(windows):
    field, held = replace(FIELDS["14 windows"], windows=windows, models=2), []
    for evidence in field.evidence(runs=400, gain=0.2):
        moves = deviations(evidence, lambda sums: sums[0] / sums[1], baseline=0, seed=0)[:, 1]
        found = np.log(evidence.pooled[1] / evidence.pooled[0])
        low, high = found + np.quantile(moves, [0.025, 0.975])
        held.append(low <= np.log(0.8) <= high)
    assert 0.92 <= np.mean(held) <= 0.98


def test_intervals_across_datasets_hold_the_true_skill_when_some_are_related():
    random, families = np.random.default_rng(0), np.repeat(np.arange(8), 3)
    held = []
    for _ in range(400):
        logs = np.log(0.8) + random.normal(0, 0.2, 8)[families] + random.normal(0, 0.02, 24)
        low, high = across_datasets(np.column_stack([0 * logs, logs]), families).skill[:, 1]
        held.append(low <= 0.2 <= high)
    assert 0.92 <= np.mean(held) <= 0.98
