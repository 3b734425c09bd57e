import numpy as np
import pytest

from forecast_bench import Panel
from forecast_bench.analysis.seasons import find_seasons
from forecast_bench.analysis.statistics import statistics
from forecast_bench.registry import Registry


def test_read_the_catalogue(benchmark):
    assert "airline" in benchmark.pedantic(lambda: Registry().datasets, rounds=10, warmup_rounds=1)


def test_load_the_offline_datasets(benchmark):
    loaders = [one.load() for one in Registry().datasets.values() if not one.downloads]
    benchmark.pedantic(lambda: [load() for load in loaders], rounds=5, warmup_rounds=1)


@pytest.mark.parametrize("series", [1, 20_000])
def test_find_seasons_in_a_million_values(benchmark, series):
    values = np.random.default_rng(0).normal(size=1_000_000) + 3 * (np.arange(1_000_000) % 7 == 0)
    panel = Panel.from_flat(values, np.full(series, len(values) // series))
    assert benchmark.pedantic(find_seasons, [panel], rounds=3) == (7,)


def test_statistics(benchmark):
    dataset = Registry().datasets["m3-quarterly"].load()()
    assert benchmark.pedantic(statistics, [dataset], rounds=3).series == 756
