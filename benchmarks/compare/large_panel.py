"""Seasonal naive with intervals on 100,000 daily series, against statsforecast."""

import tempfile
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.compare.measure import Claim, Measure, family_seconds, in_peer_environment

DAYS, HORIZON, WINDOWS, WEEK = 100, 7, 3, 7


def daily_frame(series: int) -> pd.DataFrame:
    """A long table of weekly patterns with noise."""
    random = np.random.default_rng(0)
    values = random.normal(100, 5, (series, DAYS))
    values += random.normal(0, 10, (series, WEEK))[:, np.arange(DAYS) % WEEK]
    days = pd.date_range("2024-01-01", periods=DAYS).to_numpy()
    ids = np.repeat(np.arange(series, dtype=np.int32), DAYS)
    return pd.DataFrame(
        {"unique_id": ids, "ds": np.tile(days, series), "y": values.ravel()}, copy=False
    )


def run_ours(
    frame: pd.DataFrame, model: str = "seasonal-naive", jobs: int | None = None
) -> Measure:
    """Everything counts: reading the frame, starting workers, storing, scoring and ranking."""
    import forecast_bench as fb

    with tempfile.TemporaryDirectory() as store:
        start = family_seconds()
        task = {"horizon": HORIZON, "windows": WINDOWS, "season": WEEK}
        result = fb.run(model, data=frame, store=store, jobs=jobs, uncertainty="native", **task)
        row = result.scores.set_index("model").loc[model]
        if row["status"] != "ok":
            raise RuntimeError(f"{model} ended as {row['status']}")
        return Measure(model, family_seconds() - start, float(row["mae"]))


def run_peer(series: int) -> Measure:
    from statsforecast import StatsForecast
    from statsforecast.models import SeasonalNaive

    frame, start = daily_frame(series), time.process_time()
    peer = StatsForecast([SeasonalNaive(WEEK)], freq="D")
    found = peer.cross_validation(HORIZON, frame, WINDOWS, step_size=HORIZON, level=[80])
    seconds = time.process_time() - start
    error = float((found["y"] - found["SeasonalNaive"]).abs().mean())
    return Measure("statsforecast `cross_validation`", seconds, error)


def claims() -> Iterator[Claim]:
    series = 100_000
    ours, peer = run_ours(daily_frame(series)), in_peer_environment(run_peer, series)
    yield Claim("100,000 series × 100 days, 3 windows of 7", ours, peer, 30, "MAE")
