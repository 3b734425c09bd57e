"""`python -m benchmarks.scaling [PART ...]`: growth with the panel and the cores, and overheads."""

import json
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
import psutil

import forecast_bench as fb
from benchmarks.compare.large_panel import daily_frame, run_ours
from benchmarks.compare.measure import family_seconds

GIGABYTE = 2**30


def measured(series: int, model: str, jobs: int) -> tuple[float, float]:
    """Print and return wall seconds and the peak memory of all processes, the frame included."""
    command = [sys.executable, "-m", "benchmarks.scaling", "child", str(series), model, str(jobs)]
    peak = 0
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in (child, *child.children())))
            except psutil.Error:
                continue
            time.sleep(0.05)
        cpu, wall = json.loads(child.stdout.read())
    print(
        f"{model}, {series:,} series, {jobs} workers: "
        f"{cpu:.1f} CPU s, {wall:.1f} s, {peak / GIGABYTE:.2f} GB",
        flush=True,
    )
    return wall, peak


def child(series: str, model: str, jobs: str) -> None:
    frame, start = daily_frame(int(series)), time.perf_counter()
    print(json.dumps([run_ours(frame, model, int(jobs)).seconds, time.perf_counter() - start]))


def growth() -> None:
    small, large = (measured(series, "seasonal-naive", 2) for series in (100_000, 1_000_000))
    print(
        f"Ten times the series: {large[0] / small[0]:.1f}× the time, "
        f"{large[1] / small[1]:.1f}× the memory"
    )


def models() -> None:
    for model in ("sarima", "ffnn"):
        measured(100_000, model, 2)


def cores() -> None:
    one, two = (measured(10_000, "sarima", jobs)[0] for jobs in (1, 2))
    print(f"Two workers are {one / two:.2f}× as fast as one")


def overhead() -> None:
    """The slope between a few and many jobs that have next to nothing to do."""
    from distributed import Client

    naive = fb.ModelRecord(
        "naive",
        "",
        "forecast_bench_plugins.baselines.models:Naive",
        chunk_size=1,
        uncertainty="native",
    )

    def cost(jobs: int, client: Client | None) -> np.ndarray:
        data = fb.Dataset(fb.Panel.from_series(np.random.default_rng(0).random((jobs, 20))))
        start = family_seconds(), time.perf_counter()
        fb.run(naive, data=data, baseline=naive, windows=1, jobs=2, scheduler=client, cache=False)
        return np.subtract((family_seconds(), time.perf_counter()), start)

    cpu, wall = cost(1100, None) - cost(100, None)
    print(f"A local job: {cpu:.1f} CPU ms in all processes, {wall:.1f} ms of wall time")
    with Client(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as client:
        cpu, wall = cost(1100, client) - cost(100, client)
    print(
        f"A Dask job: {cpu:.1f} CPU ms in the client and the scheduler, {wall:.1f} ms of wall time"
    )


PARTS: dict[str, Callable[[], None]] = {
    part.__name__: part for part in (growth, models, cores, overhead)
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["child"]:
        child(*sys.argv[2:])
    else:
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
