import subprocess
import sys
from pathlib import Path

import pytest

GATE = Path(__file__).parents[1] / "benchmarks" / "gate.py"
# The work only moves a clock of its own, so the machine's load cannot decide the outcome.
BENCHMARK = """
import pytest, work
@pytest.mark.benchmark(timer=work.clock)
def test_work(benchmark): benchmark.pedantic(work.work, rounds=3)
"""
WORK = """
import itertools
with open('runs', 'a') as runs:
    earlier_runs = runs.tell()
    runs.write('.')
spent = []
def clock(): return sum(spent) + next(ticks) * 1e-6
def work(): spent.append(0.3 if earlier_runs < {slow_runs} else 0.05)
ticks = itertools.count()
"""


@pytest.mark.parametrize(("slow_runs", "status"), [(99, 1), (2, 0)], ids=["slowed", "noise"])
def test_the_gate_trips_only_on_a_slowdown_that_lasts(slow_runs, status):
    for path, text in {
        "core/work.py": WORK.format(slow_runs=0),
        "benchmarks/test_work.py": BENCHMARK,
    }.items():
        Path(path).parent.mkdir()
        Path(path).write_text(text)
    for words in (
        "init",
        "add .",
        "-c user.name=test -c user.email=test@example.org commit -m base",
    ):
        subprocess.run(["git", *words.split()], check=True, capture_output=True)
    Path("core/work.py").write_text(WORK.format(slow_runs=slow_runs))
    done = subprocess.run([sys.executable, GATE, "HEAD"], capture_output=True, text=True)
    assert "Compared 1 of 1" in done.stdout
    assert done.returncode == status
    assert ("SLOWER: benchmarks/test_work.py::test_work" in done.stdout) == bool(status)
