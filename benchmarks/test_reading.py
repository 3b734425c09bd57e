import numpy as np
import pandas as pd
import pytest

from benchmarks.compare.reading import long_table
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.read import read_data
from forecast_bench.report.output import write_table

OPTIONS = ReadOptions(season=7)


@pytest.fixture(scope="module")
def frame():
    return long_table(series=2000)


def timed(benchmark, source, options=OPTIONS):
    return benchmark.pedantic(read_data, (source, options), rounds=5, warmup_rounds=1)


def test_sorted_frame(benchmark, frame):
    assert len(timed(benchmark, frame).dataset.panel) == 2000


def test_shuffled_frame_with_gaps(benchmark, frame):
    assert len(timed(benchmark, frame.sample(frac=0.95, random_state=0)).dataset.panel) == 2000


def test_long_csv(benchmark, frame, tmp_path):
    write_table(frame, tmp_path / "long.csv")
    assert len(timed(benchmark, tmp_path / "long.csv").dataset.panel.values) == len(frame)


def test_csv_with_day_first_dates_and_decimal_commas(benchmark, frame, tmp_path):
    path = tmp_path / "local.csv"
    frame.head(50_000).to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    assert len(timed(benchmark, path).dataset.panel) == 500


def test_transactions(benchmark):
    seconds = np.random.default_rng(0).integers(100 * 86_400, size=100_000)
    frame = pd.DataFrame({"ds": pd.to_datetime(seconds, unit="s"), "y": 1.0})
    reading = timed(benchmark, frame, ReadOptions(freq="D", aggregate="sum", season=7))
    assert reading.dataset.panel.values.sum() == len(frame)
