import subprocess
import sys
from pathlib import Path

import pytest

GATE = Path(__file__).parents[1] / "benchmarks" / "gate.py"
BENCHMARK = "from work import work\ndef test_work(benchmark): benchmark.pedantic(work, rounds=3)\n"
WORK = "import time\ndef work(): time.sleep({})\n"
# Slow only in the first process that measures it, as on a machine that was busy just then.
HICCUP = """
import os, time
slow = not os.path.exists('met')
open('met', 'w').close()
def work(): time.sleep(0.3 if slow else 0.05)
"""


@pytest.mark.parametrize(
    ("edited", "status"), [(WORK.format(0.3), 1), (HICCUP, 0)], ids=["slowed", "noise"]
)
def test_the_gate_trips_only_on_a_slowdown_that_shows_twice(edited, status):
    for path, text in {
        "core/work.py": WORK.format(0.05),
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
    Path("core/work.py").write_text(edited)
    done = subprocess.run([sys.executable, GATE, "HEAD"], capture_output=True, text=True)
    assert "Compared 1 of 1" in done.stdout
    assert done.returncode == status
    assert ("SLOWER: benchmarks/test_work.py::test_work" in done.stdout) == bool(status)
