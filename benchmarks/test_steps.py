"""Timings of the default steps."""

import numpy as np
import pytest

from forecast_bench import Panel, Spec
from forecast_bench_plugins.steps.bounds import Bounds
from forecast_bench_plugins.steps.robust.step import Robust
from forecast_bench_plugins.steps.special_days.steps import HolidaysStep, MonthDaysStep


@pytest.fixture(scope="module")
def shops():
    days = np.arange("2022-01-01", "2025-01-01", dtype="datetime64[D]")
    texts = days.astype(str)
    closed = np.isin(
        np.strings.replace(texts, "-", "").astype(int) % 10_000, [101, 501, 1003, 1225, 1226]
    )
    rates = 50 * (1 + np.strings.endswith(texts, "-15")) * ~closed
    counts = np.random.default_rng(0).poisson(rates, (20, len(days)))
    return Panel.from_series(counts, clock=days, dated=True)


def learn(panel):
    return [step(True).fit(panel, Spec(14)) for step in (MonthDaysStep, HolidaysStep)]


def test_special_days_learn(benchmark, shops):
    found = benchmark.pedantic(learn, (shops,), rounds=3, warmup_rounds=1)
    assert len(found[0].groups[0].ids) == len(shops)


def test_special_days_remove(benchmark, shops):
    plain = benchmark.pedantic(learn(shops)[1].prepare, (shops,), rounds=5)
    assert np.mean(plain.values == 0) < 0.1 * np.mean(shops.values == 0)


@pytest.mark.parametrize("step", [Bounds, Robust])
@pytest.mark.parametrize("shape", [(1, 144), (1, 50_000), (10_000, 36)], ids=str)
def test_prepare(benchmark, step, shape):
    panel = Panel.from_series(np.random.default_rng(0).normal(200, 5, shape))
    prepared = benchmark(step(True).fit(panel, Spec(12, (12,))).prepare, panel)
    assert np.mean(prepared.values != panel.values) < 0.001
