import itertools
import signal
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import pandas as pd
import psutil
import pytest

import forecast_bench as fb
from forecast_bench.execution import worker
from tests.core.execution.misbehaving import TRACED, LastValue, walks
from tests.core.execution.processes import fits, is_gone, wait_until
from tests.panels import cell_of

pytestmark = pytest.mark.usefixtures("misbehaving")


@pytest.mark.parametrize(
    ("fault", "limits", "status", "cause"),
    [
        ("raise", {}, "failed", "ZeroDivisionError"),
        ("hang", {"timeout": 2}, "timeout", "over 2 s"),
        ("hang-detached", {"timeout": 2}, "timeout", "over 2 s"),
        ("segfault", {}, "failed", "Segmentation fault"),
        ("exit", {}, "failed", "exited with status 3"),
        ("sys-exit", {}, "failed", "SystemExit"),
        ("input", {}, "failed", "EOFError"),
        ("memory", {"memory": 0.4}, "failed", "out of memory"),
        ("nan", {}, "failed", "NaN or infinity in its mean"),
        ("shape", {}, "failed", "(8, 1), not (8, 2)"),
    ],
)
def test_a_faulty_model_costs_only_its_own_cell(fault, limits, status, cause):
    label = f"faulty(fault='{fault}')"
    result = fb.run([label, "drift"], "walks", jobs=1, **limits)
    cell = cell_of(result, label)
    assert (cell.status, cell_of(result, "drift").status) == (status, "ok")
    assert cause in cell.cause
    assert "about to go wrong" in result.evaluation.store.path("logs", cell.log).read_text()
    if status == "timeout":
        wait_until(lambda: all(map(is_gone, Path("hung.txt").read_text().split())))


def test_a_flood_of_output_reaches_neither_the_user_nor_the_disk(cli):
    done = cli("run", "-m", "faulty(fault='flood')", "-d", "walks", status=1)
    assert "xxxx" not in done.stdout + done.stderr
    [log] = Path(".forecast-bench/logs").iterdir()
    assert log.stat().st_size < 1_000_000
    assert "after the flood" in log.read_text()


def test_the_board_still_prints_and_the_failed_cell_is_tried_again(cli):
    command = ("run", "-m", "faulty", "-m", "drift", "-d", "walks", "-o", "scores.csv")
    done = cli(*command, status=1)
    assert "drift" in done.stdout
    assert "ZeroDivisionError" in done.stdout
    assert pd.read_csv("scores.csv")["status"].tolist() == ["ok", "failed", "ok"]
    Path("mended").touch()
    cli(*command)
    assert set(pd.read_csv("scores.csv")["status"]) == {"ok"}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_no_worker_nor_its_child_outlives_the_parent(start, how):
    command = ("run", "-m", "faulty(fault='hang')", "-d", "walks", "--jobs", 1)
    parent = start("forecast-bench", *command)
    wait_until(lambda: Path("hung.txt").exists() and Path("hung.txt").read_text())
    family = psutil.Process(parent.pid).children(recursive=True)
    assert len(family) >= 2
    assert not [
        socket for one in (psutil.Process(parent.pid), *family) for socket in one.net_connections()
    ]
    parent.send_signal(how)
    wait_until(lambda: all(is_gone(process.pid) for process in family))
    assert "Traceback" not in parent.communicate()[1]


def test_two_frameworks_never_share_a_process():
    models = [
        replace(TRACED, name=name, framework=name, parameters={"trace": f"{name}.txt"})
        for name in ("one", "other")
    ]
    fb.run(models, data=walks(), jobs=1)
    one, other = ({pid for _, pid, _ in fits(f"{name}.txt")} for name in ("one", "other"))
    assert len(one) == len(other) == 1
    assert one != other


def test_an_unknown_parameter_is_bad_usage(cli):
    done = cli("run", "-m", "faulty(colour=1)", "-d", "walks", status=2)
    assert "no parameter 'colour'; it takes: fault" in done.stderr


def test_a_parameter_that_one_dataset_rejects_costs_only_that_cell(monkeypatch, tmp_path):
    class Strict(LastValue):
        def __init__(self, most):
            self.most = most

        def fit(self, history, spec):
            if len(history) > self.most:
                raise fb.InputError("too many series")
            return super().fit(history, spec)

    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])  # a Path, as notebooks often leave
    scores = fb.run(partial(Strict, most=1), ["airline", "walks"]).scores
    assert scores["status"].tolist() == ["ok", "ok", "ok", "failed"]


@pytest.mark.parametrize("fault", ["fork-and-exit", "fork-and-go-on"])
def test_a_forked_copy_of_a_model_answers_for_no_job(fault):
    label = f"faulty(fault='{fault}')"
    scores = fb.run([label, "naive"], "walks", jobs=1, refit=1).scores.set_index("model")
    assert set(scores["status"]) == {"ok"}
    assert scores.loc[label, "mae"] == scores.loc["naive", "mae"]


def test_only_the_first_notices_of_a_job_reach_the_user(caplog):
    fb.run("faulty(fault='chatter')", "walks", uncertainty="conformal", jobs=1)
    told = [message for message in caplog.messages if "chatter" in message]
    assert told == [f"chatter {count}" for count in range(20)] * 2


def test_the_time_that_a_run_is_suspended_does_not_count(monkeypatch):
    hours = itertools.count(step=3600)
    clock = SimpleNamespace(monotonic=lambda: next(hours), time_ns=time.time_ns)
    monkeypatch.setattr(worker, "time", clock)
    with closing(worker.Worker({})) as one:
        assert one.run(cloudpickle.dumps(time.sleep), (0.3,), worker.Limits(60)) is None


@pytest.mark.skipif(sys.platform != "linux", reason="others watch the parent from a thread")
def test_a_worker_whose_parent_died_while_it_started_ends():
    script = (
        "import os; from forecast_bench.execution.worker_main import die_with_parent\n"
        "lifeline, parents_end = os.pipe(); os.close(parents_end)\n"
        "print('starting', flush=True); die_with_parent(0, lifeline); print('went on')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.stdout, done.stderr) == (b"starting\n", b"")


def test_a_second_interrupt_does_not_keep_the_workers_from_being_closed():
    Path("script.py").write_text(
        "import os, signal, forecast_bench as fb\n"
        "from forecast_bench.execution.pool import WorkerPool\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def close(pool, close=WorkerPool.close):\n"
        "    os.kill(os.getpid(), signal.SIGINT)\n"
        "    close(pool)\n"
        "    print('closed')\n"
        "WorkerPool.close = close\n"
        "fb.run('naive', 'walks')\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert "KeyboardInterrupt" in done.stderr
    assert done.stdout == "closed\n"
