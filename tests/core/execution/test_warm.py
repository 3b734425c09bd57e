"""Workers that wait between the calls of one process."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.execution import pool
from tests.core.execution.processes import is_gone, wait_until

FRAME = pd.DataFrame({"ds": pd.date_range("2020", periods=20, freq="MS"), "y": np.arange(20.0)})
MAKE_FOLDER = tempfile.mkdtemp
SCRIPT = """
import os, signal, sys, time, pandas as pd, forecast_bench as fb
signal.signal(signal.SIGINT, signal.default_int_handler)
frame = pd.DataFrame({"ds": pd.date_range("2020", periods=20, freq="MS"), "y": range(20)})
def pid(y):
    while os.path.exists("interrupt"):
        os.remove("interrupt"); os.kill(os.getppid(), signal.SIGINT); time.sleep(600)
    return os.getpid()
def worker():
    return int(fb.forecast(frame, 1, pid, plain=True, jobs=1).forecast[0])
"""


def pid(y):
    return os.getpid()


def worker():
    return int(fb.forecast(FRAME, 1, pid, plain=True, jobs=1)["forecast"][0])


def output_of(script):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT + script], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return [int(word) for word in done.stdout.split()]


def test_a_worker_serves_the_next_call_until_its_surroundings_change(monkeypatch, tmp_path):
    (tmp_path / "inner").mkdir()
    last = worker()
    assert worker() == last
    for change in (
        lambda: monkeypatch.chdir("inner"),
        lambda: monkeypatch.setenv("SOME_SETTING", "1"),
        lambda: monkeypatch.syspath_prepend(tmp_path),
    ):
        change()
        now = worker()
        assert now != last
        assert is_gone(last)
        last = now


def test_an_idle_worker_ends(monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.2)
    monkeypatch.setattr(pool, "_warm", pool._Warm())
    idle = worker()
    wait_until(lambda: is_gone(idle), seconds=30)
    assert worker() != idle


def test_calls_from_several_threads_each_get_their_own_answer():
    def last(shift):
        return fb.forecast(FRAME.assign(y=FRAME["y"] + shift), 1, "naive")["forecast"][0]

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(last, range(12))) == [19 + shift for shift in range(12)]


def test_a_forked_process_has_workers_of_its_own_and_all_end_with_their_parents():
    before, forked, after = output_of(
        "print(worker(), flush=True)\n"
        "if not os.fork(): print(worker()); sys.exit()\n"
        "assert os.wait()[1] == 0\n"
        "print(worker(), flush=True); os._exit(0)"
    )
    assert before == after != forked
    wait_until(lambda: is_gone(before) and is_gone(forked), seconds=30)


def test_a_call_after_an_interrupted_one_gets_a_new_worker():
    before, after = output_of(
        "print(worker()); open('interrupt', 'w').close()\n"
        "try: worker()\n"
        "except KeyboardInterrupt: print(worker())"
    )
    assert before != after


def test_a_small_forecast_writes_nothing_and_a_large_one_is_the_same(monkeypatch):
    monkeypatch.setattr(tempfile, "mkdtemp", lambda *_, **__: pytest.fail("it made a folder"))
    small = fb.forecast(FRAME, 3, "drift", uncertainty="conformal")
    assert not list(Path().iterdir())
    monkeypatch.setattr(tempfile, "mkdtemp", MAKE_FOLDER)
    monkeypatch.setattr("forecast_bench.store.store.MOST_IN_MEMORY", 1000)
    pd.testing.assert_frame_equal(fb.forecast(FRAME, 3, "drift", uncertainty="conformal"), small)


def test_a_long_run_reports_progress_off_a_terminal(monkeypatch, capsys):
    def slow(y):
        time.sleep(2.5)
        return 0.0

    monkeypatch.setattr("forecast_bench.report.progress.FIRST_LINE_SECONDS", 0.5)
    fb.forecast(FRAME.head(2), 1, slow, plain=True, jobs=1)
    lines = [line for line in capsys.readouterr().err.splitlines() if "jobs done" in line]
    assert lines[0].startswith("0 of ")
    assert lines[0].endswith("fitting slow.")
