"""`python -m benchmarks.gate [BASE]`: fail if a benchmark is much slower than at a base revision.

Machines are noisy, so both revisions are timed now, and a slowdown must last through retrials.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

SLOWDOWN = 2.0
NOTICEABLE_SECONDS = 0.002
RETRIALS = 3
SOURCE_ROOTS = ("core", "plugins")

Timings = dict[str, float]


def measure(tree: Path, only: Collection[str] = (), *, is_base: bool = False) -> Timings:
    """Each benchmark's best time on the code in `tree`. A base's broken ones are left out."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "timings.json")
        command = [sys.executable, "-m", "pytest", "-q", *(only or ["benchmarks"])]
        command += [f"--benchmark-json={report}", "--benchmark-max-time=0.25"]
        command += ["--benchmark-columns=min,median,rounds", "--benchmark-sort=name"]
        paths = os.pathsep.join(str(tree / root) for root in SOURCE_ROOTS)
        # Under another pytest, its variables would switch the timing off.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        environment |= {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
        subprocess.run(
            command, cwd=tree, env=environment, capture_output=is_base, check=not is_base
        )
        text = report.read_text() if report.exists() else ""
    found = json.loads(text)["benchmarks"] if text else []
    return {one["fullname"]: one["stats"]["min"] for one in found}


def slower(now: Timings, base: Timings) -> list[str]:
    return [
        name
        for name in sorted(now.keys() & base.keys())
        if now[name] > max(SLOWDOWN * base[name], base[name] + NOTICEABLE_SECONDS)
    ]


def best(one: Timings, other: Timings) -> Timings:
    """Noise only ever adds time."""
    return one | {name: min(time, one.get(name, time)) for name, time in other.items()}


def main(revision: str) -> int:
    now = measure(Path.cwd())
    archive = subprocess.run(["git", "archive", revision], capture_output=True)
    if archive.returncode:
        print(f"There is no revision {revision} to compare with.")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        base = measure(Path(folder), is_base=True)
        print(f"Compared {len(now.keys() & base.keys())} of {len(now)} benchmarks with {revision}.")
        for _ in range(RETRIALS):
            if suspects := slower(now, base):
                now = best(now, measure(Path.cwd(), suspects))
                base = best(base, measure(Path(folder), suspects, is_base=True))
    confirmed = slower(now, base)
    for name in confirmed:
        print(f"SLOWER: {name} takes {now[name]:.4f} s, and took {base[name]:.4f} s.")
    return 1 if confirmed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if len(sys.argv) > 1 else "HEAD~1"))
