"""No one series decides the board, and a mean at odds with its quantiles is told."""

import numpy as np
import pytest

import forecast_bench as fb
from tests.evaluations import BASELINE, Experiment, task_of, words
from tests.panels import dataset_of, row_of

WINDOWS, HEALTHY = 12, 12


def panel(seed=0, healthy=HEALTHY, odd=1, sample=1e-6):
    """Random walks, then series that were flat but for one tiny value until the scored windows."""
    values = 100 + np.random.default_rng(seed).normal(size=(healthy + odd, 42)).cumsum(axis=1)
    values[healthy:, :-WINDOWS] = 100
    values[healthy:, 3] += sample
    return task_of("shop", values, 1, WINDOWS)


def sizes(healthy, odd, task):
    """[series, 1, 1], how far a model misses on each kind of series."""
    return np.where(np.arange(len(task.panel)) < HEALTHY, healthy, odd)[:, None, None]


def board(task, metric=None, **models):
    experiment = Experiment(task, metric=metric)
    for name, (healthy, odd) in {BASELINE: (1, 1), **models}.items():
        experiment.enter(name, sizes(healthy, odd, task), noise="same")
    return experiment.result


@pytest.mark.parametrize("metric", ["mase", "sql", "rmsse"])
@pytest.mark.parametrize(("seed", "odd", "sample"), [(0, 1, 1e-3), (1, 1, 1e-12), (2, 4, 1e-6)])
def test_a_tiny_scale_decides_neither_skill_nor_rank_nor_test(metric, seed, odd, sample):
    task = panel(seed, odd=odd, sample=sample)
    result = board(task, metric, good=(0.5, 1.1), lucky=(1.4, 0.5))
    assert result.leaderboard.index.tolist() == ["good", BASELINE, "lucky"]
    assert 0.2 < result.leaderboard.loc["good", "skill"] < 0.5
    assert result.board.overall.beating(BASELINE) == ["good"]
    assert f"is extreme even for {BASELINE}" in words(result)
    # The metric itself keeps its definition, by which the odd series decide.
    errors = result.errors.loc["shop"]
    assert errors["lucky"] / errors[BASELINE] < 0.6
    assert errors["good"] == result.scores.set_index("model").loc["good", metric]


def test_an_extreme_series_counts_as_the_median_series_by_hand():
    result = board(panel(), good=(0.5, 2))
    own = result.series_scores.query("model == @BASELINE")["score"].to_numpy()
    healthy, typical = own[:HEALTHY].sum(), max(np.median(own), 1)
    expected = (0.5 * healthy + 2 * typical) / (healthy + typical)
    assert result.ratios.loc["shop", "good"] == pytest.approx(expected)


def test_one_models_wild_miss_costs_it_a_bounded_amount_and_is_told():
    result = board(panel(healthy=100, odd=0), steady=(0.5, 0.5))
    assert result.ratios.loc["shop", "steady"] == pytest.approx(0.5)
    assert "Notes" not in words(result)
    task = panel(healthy=HEALTHY + 1, odd=0)
    result = board(task, wild=(0.5, 1e6), wilder=(0.5, 1e12))
    ratios = result.ratios.loc["shop"]
    assert ratios["wild"] == pytest.approx(ratios["wilder"])
    assert 1 < ratios["wild"] < 2
    assert f"wild and wilder missed {task.panel.ids[-1]} in shop by far more" in words(result)


def test_a_model_that_is_bad_everywhere_is_not_excused():
    result = board(panel(odd=0), bad=(50, 50))
    assert result.ratios.loc["shop", "bad"] == pytest.approx(50)


def test_a_metric_in_the_datas_units_is_left_alone():
    result = board(panel(), "mae", other=(1, 1000))
    errors = result.errors.loc["shop"]
    assert result.ratios.loc["shop", "other"] == errors["other"] / errors[BASELINE]


class Fixed:
    """The same distribution at every step."""

    def __init__(self, mean=0.0, quantiles=()):
        self.mean, self.quantiles = mean, quantiles

    def fit(self, history, spec):
        self.shape = (spec.horizon, len(spec.levels))
        return self

    def predict(self, history, future):
        quantiles = np.broadcast_to(self.quantiles, (len(history), *self.shape))
        return fb.Forecast(np.full(quantiles.shape[:2], self.mean), quantiles.copy())


def notes_on(values, mean):
    model = Fixed(mean, tuple(np.quantile(values, fb.Spec(1).levels).tolist()))
    options = {"horizon": 6, "windows": 4, "uncertainty": "native", "cache": False, "jobs": 1}
    result = fb.run({"fixed": model}, data=dataset_of(values), **options)
    assert row_of(result, "fixed")["status"] == "ok"
    return words(result)


def test_a_mean_far_from_its_own_quantiles_is_told():
    values = np.random.default_rng(0).normal(size=(8, 80))
    said = notes_on(values, -2.0)
    scales = [[np.mean(np.diff(y[:end]) ** 2) for end in range(56, 80, 6)] for y in values]
    of_mean, of_median = (
        np.sum((values[:, 56:] - point) ** 2 / np.repeat(scales, 6, axis=1))
        for point in (-2.0, np.median(values))
    )
    assert f"has {np.sqrt(of_mean / of_median):.1f} times the rmsse of its own median" in said
    assert "lies outside its own 80% band 100% of the time" in said


@pytest.mark.parametrize("kind", ["lognormal", "rare demand"])
def test_the_true_mean_of_a_skewed_distribution_is_not(kind):
    random = np.random.default_rng(0)
    values = random.lognormal(0, 1.5, (8, 80))
    values *= random.random(values.shape) < (1 if kind == "lognormal" else 0.06)
    assert "forecast column" not in notes_on(values, values.mean())
