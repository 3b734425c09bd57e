"""What every comparison shares: one way to time our side, and one to run a peer's."""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
PEER_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")}


@dataclass(frozen=True)
class Measure:
    who: str
    seconds: float  # CPU time
    error: float | None = None


@dataclass(frozen=True)
class Claim:
    work: str
    ours: Measure
    peer: Measure
    speedup: float  # the target for peer seconds over ours
    metric: str = "MASE"


def family_seconds() -> float:
    """CPU time of this process and of its descendants, which count only once they have ended."""
    from forecast_bench.execution.pool import end_warm_workers

    end_warm_workers()
    return sum(os.times()[:4])


def ours(model: str, **run_arguments: Any) -> Measure:
    """A model's CPU time and MASE on one dataset, with its own intervals, as peers have theirs."""
    import forecast_bench as fb

    scores = fb.run(models=model, uncertainty="native", cache=False, **run_arguments).scores
    row = scores[scores["model"] == model].iloc[0]
    if row["status"] != "ok":
        raise RuntimeError(f"{model} ended as {row['status']}")
    return Measure(model, float(row["seconds"]), float(row["mase"]))


def in_peer_environment(function: Callable[..., Measure], *arguments: Any) -> Measure:
    """Call a module-level function on one thread in the peers' own environment."""
    return _measure_once(f"{function.__module__}:{function.__name__}", json.dumps(arguments))


@cache
def _measure_once(module: str, arguments: str) -> Measure:
    done = subprocess.run(
        [PEER_PYTHON, "-m", __name__, module, arguments],
        cwd=ROOT,
        env=os.environ | ONE_THREAD,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{module} failed:\n{done.stderr[-3000:]}")
    return Measure(**json.loads(done.stdout.splitlines()[-1]))


if __name__ == "__main__":
    import pkgutil
    import sys

    measure = pkgutil.resolve_name(sys.argv[1])(*json.loads(sys.argv[2]))
    print("\n" + json.dumps(asdict(measure)))
