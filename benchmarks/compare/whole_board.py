"""`run --all` against one cell of statsforecast's, and start-up against its import."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.compare.measure import (
    PEER_PYTHON,
    ROOT,
    Claim,
    Measure,
    family_seconds,
    in_peer_environment,
)
from benchmarks.compare.statsforecast_peer import measure_peer

FOLDER = ROOT / "build" / "board"  # kept afterwards, with its store
COMMAND = Path(sys.executable).with_name("forecast-bench")


def timed(*command: str | Path) -> tuple[float, float]:
    """CPU and wall seconds, with no downloads at hand."""
    offline = os.environ | {"FORECAST_BENCH_DATA": str(FOLDER / "downloads")}
    cpu, wall = family_seconds(), time.perf_counter()
    subprocess.run(command, cwd=FOLDER, env=offline, check=True, capture_output=True)
    return family_seconds() - cpu, time.perf_counter() - wall


def best_wall(name: str, *command: str | Path) -> Measure:
    return Measure(f"`{name}`", min(timed(*command)[1] for _ in range(5)))


def start_up() -> Iterator[Claim]:
    """Needs the store that `claims` leaves."""
    importing = "import statsforecast.models"
    peer = best_wall(importing, PEER_PYTHON, "-c", importing)
    for words, target in (("run --all", 0.5), ("--help", 5), ("list models", 5)):
        ours = best_wall(words, COMMAND, *words.split())
        yield Claim("Wall time, with everything stored", ours, peer, target)


def claims() -> Iterator[Claim]:
    peer = in_peer_environment(measure_peer, "AutoARIMA", "m3-monthly", 1)
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    cpu, wall = timed(COMMAND, "run", "--all")
    work = f"The whole board ({wall:.0f} s of wall time) against monthly M3 alone"
    yield Claim(work, Measure("`run --all`", cpu), peer, 1)
    yield from start_up()
