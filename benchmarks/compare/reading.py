"""A CSV of ten million rows: the whole reader against a bare `pandas.read_csv`."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.compare.measure import Claim, Measure
from forecast_bench.reading.read import read_data

ROWS = 10_000_000
STEPS = 100


def long_table(series: int) -> pd.DataFrame:
    ids = pd.Series([f"s{number}" for number in range(series)])
    return pd.DataFrame(
        {
            "unique_id": ids.repeat(STEPS).reset_index(drop=True),
            "ds": np.tile(pd.date_range("2024-01-01", periods=STEPS), series),
            "y": np.random.default_rng(0).normal(100, 9, series * STEPS).round(2),
        }
    )


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _claim(work: str, frame: pd.DataFrame, stamps: pa.DataType) -> Claim:
    table = pa.Table.from_pandas(frame)
    table = table.set_column(table.column_names.index("ds"), "ds", table["ds"].cast(stamps))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
        sides = (lambda: read_data(path), lambda: pd.read_csv(path, parse_dates=["ds"]))
        ours, theirs = np.min([[_seconds(side) for side in sides] for _ in range(3)], axis=0)
    return Claim(work, Measure("read_data", ours), Measure("pandas.read_csv", theirs), speedup=0.5)


def claims() -> Iterator[Claim]:
    frame = long_table(ROWS // STEPS)
    yield _claim("CSV of 100,000 series of 100 days", frame, pa.date32())
    minutes = frame[["y"]].assign(ds=pd.date_range("2000-01-01", periods=ROWS, freq="min"))
    yield _claim("CSV of one series of 10 million minutes", minutes, pa.timestamp("s"))
