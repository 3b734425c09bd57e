from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from threadpoolctl import threadpool_limits

from forecast_bench.evaluation.experiment import BASELINES
from forecast_bench.evaluation.ranking.bootstrap import across_datasets, deviations
from forecast_bench.evaluation.ranking.evidence import (
    FEWEST_UNITS,
    Evidence,
    block_count,
    by_family,
    gather,
    overlap_inflation,
)
from forecast_bench.evaluation.ranking.findings import Findings
from forecast_bench.evaluation.ranking.significance import LEVEL, beats, diebold_mariano, step_down
from tests.core.evaluation.ranking.fields import FIELDS, Field

MODELS = ["base", "naive", *"abcdefghijklmnop"]


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    """BLAS threads wait on each other through thousands of small products when cores are busy."""
    with threadpool_limits(1):
        yield


def evidence_of(losses):
    return Evidence.of(np.stack([losses, np.ones_like(losses)]))


def findings_of(evidence):
    """The first two models are the baseline and naive."""
    best = MODELS[evidence.pooled.argmin()]
    run = SimpleNamespace(models=MODELS, baseline="base")
    return Findings.of(best, "", evidence, MODELS, run)


def tied_for_best(losses):
    p_values = beats(evidence_of(losses), list(range(losses.shape[1])))
    return np.flatnonzero(p_values.min(axis=0) > LEVEL).tolist()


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
    runs = [findings_of(evidence) for evidence in boards(sizes, runs=1000)]
    claims = np.mean(list(map(claims_a_win, runs)))
    shrunk = np.mean([len(findings.tied) < 17 for findings in runs])
    print(f"false claims: {claims}; any model dropped: {shrunk}")
    assert claims <= LEVEL


def test_a_board_drops_the_worse_models_and_keeps_each_best_one():
    runs = list(map(findings_of, boards(CATALOGUE, 300, np.repeat([0, 0.2, 0.6], 6))))
    kept = np.mean([[findings.among_best(model) for model in MODELS] for findings in runs], 0)
    print(f"kept, by group: {kept.reshape(3, 6).mean(1)}")
    assert kept[:6].min() >= 1 - LEVEL
    assert kept[6:12].mean() < 0.08  # half of what Bonferroni's bound on all pairs keeps


def test_a_model_that_only_equals_the_baseline_is_not_carried_by_better_or_worse_ones():
    random, claims = np.random.default_rng(0), []
    for _ in range(500):
        losses = random.gamma(8, size=(12, 18)) * np.repeat([1, 0.3, 3], [10, 4, 4])
        claims.append(set(findings_of(evidence_of(losses)).beating("base")) & set(MODELS[:10]))
    assert np.mean(list(map(bool, claims))) <= LEVEL


@pytest.mark.parametrize("name", ["14 windows", "200 separate series"])
def test_no_false_skill_is_claimed_against_the_best_of_four_equal_baselines(name):
    models = [*BASELINES, *"abcdefgh"]
    run, claims = SimpleNamespace(models=models[4:], baseline="seasonal-naive"), []
    for evidence in replace(FIELDS[name], models=12).evidence(runs=300):
        findings = Findings.of("a", "", evidence, models, run)
        claims.append(bool(findings.beating(findings.best_baseline)))
    assert np.mean(claims) <= LEVEL / 2


@pytest.mark.parametrize(("windows", "step"), [(49, 1), (21, 3), (120, 1)])
def test_errors_that_depend_on_the_date_alone_yield_no_false_winner(windows, step):
    """As seasonal naive's do: overlapping windows then score the very same errors again."""
    task, random = Field(windows=windows, horizon=12, step=step).task(), np.random.default_rng(0)
    covered, claims = step * np.arange(windows)[:, None] + np.arange(12), []
    for _ in range(500):
        losses = random.exponential(size=(18, covered.max() + 1))[:, covered].mean(axis=2)
        sums = np.stack([losses, np.ones_like(losses)], axis=1)
        claims.append(claims_a_win(findings_of(gather(task, sums.sum(2, keepdims=True), sums)[0])))
    print(f"false claims: {np.mean(claims)}")
    assert np.mean(claims) <= LEVEL


def test_units_of_very_different_weights_yield_no_false_winner():
    """As with WAPE, on series of very different sizes."""
    random, claims = np.random.default_rng(0), []
    for _ in range(300):
        weights = random.lognormal(sigma=3, size=(30, 1)) * np.ones(len(MODELS))
        sums = np.stack([weights * random.uniform(size=weights.shape), weights])
        claims.append(claims_a_win(findings_of(Evidence.of(sums))))
    assert np.mean(claims) <= LEVEL


def test_a_model_is_tied_for_best_until_some_model_beats_it():
    for evidence in FIELDS["14 windows"].evidence(runs=20, gain=0.3):
        findings = findings_of(evidence)
        assert {findings.best, *findings.tied} == {m for m in MODELS if not findings.beating(m)}


def test_with_ample_data_the_better_model_is_alone_in_the_set():
    for evidence in Field(series=8000).evidence(runs=10, gain=0.1):
        assert tied_for_best(evidence.parts) == [17]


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


@pytest.mark.parametrize("shared", [0.0, 0.5, 0.95])
def test_corrected_p_values_are_exact_for_normal_gains_however_alike_the_models(shared):
    random, found = np.random.default_rng(0), []
    for _ in range(3000):
        gains = shared**0.5 * random.normal(size=(8, 1))
        gains = gains + (1 - shared) ** 0.5 * random.normal(size=(8, 6))
        gains = gains[:, np.argsort(-gains.sum(axis=0))]
        statistics = gains.mean(axis=0) / gains.std(axis=0, ddof=1) * 8**0.5
        found.append(step_down(stats.t.sf(statistics, 7), gains[:, None])[0])
    assert np.mean(np.array(found) <= 0.04) == pytest.approx(0.04, abs=0.01)


def test_copies_of_a_model_cost_it_nothing():
    losses = np.random.default_rng(0).gamma(20, size=(8, 2)) * [1, 0.6]
    alone = beats(evidence_of(losses), [0, 1])[1, 0]
    copied = beats(evidence_of(losses[:, [0, *[1] * 20]]), list(range(21)))[1:, 0]
    assert 0.001 < alone < LEVEL
    assert copied == pytest.approx(alone, rel=0.3)


def test_those_tied_for_best_are_the_model_confidence_set_of_arch_on_a_long_sample():
    from arch.bootstrap import MCS

    random = np.random.default_rng(0)
    losses = random.exponential(size=(2000, 8)) * [1, 1, 1.01, 1.02, 1.25, 1.3, 1.5, 2]
    oracle = MCS(losses, LEVEL, reps=500, block_size=1, seed=0)
    oracle.compute()
    assert tied_for_best(losses) == sorted(oracle.included) == [0, 1, 2, 3]


def test_models_that_differ_by_rounding_alone_are_tied():
    losses = np.random.default_rng(0).exponential(size=(50, 1)) * [1, 1, 1 + 1e-14]
    assert tied_for_best(losses) == [0, 1, 2]


def test_a_wild_model_that_loses_nearly_every_time_is_told_from_the_best():
    losses = np.column_stack([np.ones(12), 0.5 * 10.0 ** np.arange(12)])
    assert stats.ttest_rel(*losses.T).pvalue > 0.2
    assert tied_for_best(losses) == [0]


def test_a_model_that_wins_by_the_same_amount_every_time_is_the_best():
    assert tied_for_best(np.tile([1.0, 0.0], (8, 1))) == [1]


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
def test_there_are_no_more_blocks_than_windows_that_do_not_overlap(windows, horizon, step):
    span = (windows - 1) * step + horizon
    assert 1 <= block_count(windows, horizon, step) <= min(windows, span // horizon)


@given(st.integers(2, 9), st.integers(1, 12), st.integers(2, 12))
def test_the_inflation_for_overlap_undoes_the_bias_of_the_blocks(blocks, length, horizon):
    dates = np.arange(blocks * length + horizon) - np.arange(blocks * length)[:, None]
    sums = ((dates >= 0) & (dates < horizon)).reshape(blocks, length, -1).sum(axis=1)
    shown = blocks * sums.var(axis=0, ddof=1).sum()  # each date has an error of variance 1
    expected = np.square(sums.sum(axis=0)).sum() / shown
    assert overlap_inflation(blocks * length, blocks, horizon) == pytest.approx(expected)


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
