import signal
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest

import forecast_bench as fb
from tests.core.harness.misbehaving import TRACED, LastValue, walks
from tests.core.harness.processes import fits, is_gone, wait_until
from tests.panels import cell_of

pytestmark = pytest.mark.usefixtures("misbehaving")


@pytest.mark.parametrize(
    ("fault", "limits", "status", "cause"),
    [
        ("raise", {}, "failed", "ZeroDivisionError"),
        ("hang", {"timeout": 2}, "timeout", "over 2 s"),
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
    if fault == "hang":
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
    parent = start("forecast-bench", "run", "-m", "faulty(fault='hang')", "-d", "walks")
    wait_until(lambda: Path("hung.txt").exists() and Path("hung.txt").read_text())
    family = psutil.Process(parent.pid).children(recursive=True)
    assert len(family) >= 2
    assert not [
        socket for one in (psutil.Process(parent.pid), *family) for socket in one.net_connections()
    ]
    parent.send_signal(how)
    wait_until(lambda: all(is_gone(process.pid) for process in family), seconds=20)
    assert "Traceback" not in parent.communicate()[1]


def test_two_frameworks_never_share_a_process():
    models = [
        replace(TRACED, name=name, framework=name, parameters={"trace": f"{name}.txt"})
        for name in ("one", "other")
    ]
    fb.run(models, data=walks(), jobs=1)
    one, other = ({worker for _, worker, _ in fits(f"{name}.txt")} for name in ("one", "other"))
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
