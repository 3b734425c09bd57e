"""Timings of learning holidays and days of the month, and of taking them out."""

import numpy as np
import pytest

from forecast_bench import Panel, Spec
from forecast_bench_plugins.special_days.adjustment import DaySettings, SpecialDays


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
    return SpecialDays.learn(panel, Spec(14), DaySettings(), seek=True)


def test_special_days_learn(benchmark, shops):
    found = benchmark.pedantic(learn, (shops,), rounds=3, warmup_rounds=1)
    assert found.details()["series with days of the month"] == len(shops)


def test_special_days_remove(benchmark, shops):
    plain = benchmark.pedantic(learn(shops).removed, (shops,), rounds=5)
    assert np.mean(plain.values == 0) < 0.1 * np.mean(shops.values == 0)
