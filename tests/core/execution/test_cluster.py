import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import psutil
import pytest

import forecast_bench as fb
from forecast_bench.evaluation.selection import Selection
from forecast_bench.execution.executors import Execution
from tests.core.execution.misbehaving import walks
from tests.core.execution.processes import fits, is_gone, wait_until
from tests.core.execution.test_adhoc import write
from tests.core.store.test_store import assert_same_scores
from tests.panels import cell_of, forecasts_of

distributed = pytest.importorskip("distributed")

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(start, misbehaving, tmp_path):
    """Starts a real scheduler, and a worker in a folder of its own for each PYTHONPATH."""

    def launch(*paths, options=("--no-nanny",)):
        contact = tmp_path / "scheduler.json"
        start("dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", contact, **QUIET)
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for number, path in enumerate(paths):
            (folder := tmp_path / f"machine-{number}").mkdir()
            environment = os.environ | {"PYTHONPATH": str(path)}
            words = ("worker", address, *LOOPBACK, "--nthreads", 1, *options)
            start("dask", *words, cwd=folder, env=environment, **QUIET)
        with distributed.Client(address) as client:
            if paths:
                client.wait_for_workers(len(paths), timeout=120)
        return address

    return launch


def test_two_workers_give_the_local_scores_even_when_one_is_killed(
    cluster, misbehaving, start, tmp_path
):
    address = cluster(misbehaving, misbehaving)
    model = f"traced(stall_from=2, trace={str(tmp_path / 'fits.txt')!r})"
    command = ("run", "-m", model, "-m", "drift", "-d", "walks", "--uncertainty", "conformal")
    run = start("forecast-bench", *command, "--scheduler", address, "-o", "scores.csv")
    wait_until(lambda: any(row >= 2 for row, _, _ in fits()))
    _, stalled, machine = next(fit for fit in fits() if fit[0] >= 2)
    psutil.Process(machine).kill()
    wait_until(lambda: is_gone(stalled))
    Path("go").touch()
    assert run.wait(timeout=300) == 0, run.stderr.read()
    wait_until(lambda: all(is_gone(worker) for _, worker, _ in fits()))
    assert not list(tmp_path.glob("machine-*/.forecast-bench"))
    local = fb.run([model, "drift"], "walks", uncertainty="conformal", cache=False)
    assert_same_scores(pd.read_csv("scores.csv"), local.scores)


def test_a_client_sends_data_once_and_a_hung_fit_really_ends(
    cluster, misbehaving, tmp_path, monkeypatch
):
    address = cluster(misbehaving, options=())  # under a nanny, whose worker is a daemon
    hanging = "faulty(fault='hang')"
    with distributed.Client(address) as client:
        sent, scatter = [], client.scatter
        monkeypatch.setattr(client, "scatter", lambda *a, **k: sent.append(a) or scatter(*a, **k))
        fb.run(["drift", "mean"], "walks", refit=1, scheduler=client)
        assert len(sent) == 1
        result = fb.run([hanging, "drift"], "walks", timeout=2, scheduler=client)
        assert client.status == "running"
        assert [cell_of(result, name).status for name in (hanging, "drift")] == ["timeout", "ok"]
        hung = (tmp_path / "machine-0" / "hung.txt").read_text().split()
        wait_until(lambda: all(map(is_gone, hung)))


def test_a_worker_without_the_plugin_or_with_another_version_is_reported(
    cluster, misbehaving, tmp_path
):
    (theirs := tmp_path / "theirs").mkdir()
    address = cluster(theirs)
    result = fb.run(["traced", "drift"], "walks", scheduler=address)
    assert "lacks the package 'misbehaving'" in cell_of(result, "traced").cause
    assert cell_of(result, "drift").status == "ok"
    (theirs / "misbehaving.py").write_text((misbehaving / "misbehaving.py").read_text() + "OLD = 1")
    result = fb.run("traced", "walks", scheduler=address)
    assert "another version of 'misbehaving'" in cell_of(result, "traced").cause


def test_a_mistyped_address_is_bad_usage(cli):
    done = cli("run", "-m", "naive", "-d", "airline", "--scheduler", "tpc://127.0.0.1:1", status=2)
    assert "No Dask scheduler" in done.stderr


def test_a_run_that_waits_for_a_worker_stops_at_once(cluster, monkeypatch):
    with distributed.Client(cluster(), set_as_default=False) as client:
        executor = Execution(scheduler=client).start()
        monkeypatch.setattr(fb.notices, "info", lambda _: executor.close())
        with pytest.raises(fb.InputError, match="no workers"):
            executor.run(int, Selection().model("drift"))


def test_a_cluster_grows_from_no_workers():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **options) as empty:
        empty.adapt(minimum=0, maximum=1)
        with distributed.Client(empty, set_as_default=False) as client:
            found = fb.run("drift", "airline", scheduler=client).scores
    assert_same_scores(found, fb.run("drift", "airline", cache=False).scores)


def test_a_worker_that_joins_during_a_run_is_used(cluster, misbehaving, start, tmp_path):
    address = cluster(misbehaving)
    model = f"traced(stall_from=0, trace={str(tmp_path / 'fits.txt')!r})"
    run = start("forecast-bench", "run", "-m", model, "-d", "walks", "--scheduler", address)
    wait_until(fits)
    start("dask", "worker", address, *LOOPBACK, "--nthreads", 3, "--no-nanny", **QUIET)
    wait_until(lambda: len({machine for _, _, machine in fits()}) == 2)
    Path("go").touch()
    assert run.wait(timeout=300) == 0, run.stderr.read()


HIDING = """
import os, sys
hidden = {!r}
def hear(event, arguments):
    if event in ("open", "os.listdir") and str(arguments[0]).startswith(hidden):
        raise FileNotFoundError(arguments[0])
sys.addaudithook(hear)
stat = os.stat
os.stat = lambda path, **options: stat(
    "/absent" if str(path).startswith(hidden) else path, **options
)
"""


def test_a_users_modules_travel_to_a_machine_that_cannot_see_them(cluster, tmp_path, monkeypatch):
    files = {
        "model.py": "import pathlib, runpy, helper\n"
        "def f(y):\n"
        "    from parts.late import EXTRA\n"
        "    beside = runpy.run_path(str(pathlib.Path(__file__).with_name('by' + '_path.py')))\n"
        "    return helper.GAIN + EXTRA + beside['MORE']",
        "helper.py": "GAIN = 100",
        "parts/late.py": "EXTRA = 20",
        "by_path.py": "MORE = 3",
    }
    for name, text in files.items():
        write(f"mine/{name}", text)
    write("theirs/sitecustomize.py", HIDING.format(str(tmp_path / "mine")))
    monkeypatch.syspath_prepend(tmp_path / "mine")
    address = cluster(tmp_path / "theirs")

    def late(y):
        return __import__("helper").GAIN

    def forecasts():
        models = {"file": "mine/model.py:f", "object": late}
        result = fb.run(models, data=walks(), scheduler=address, uncertainty="conformal")
        cells = [cell_of(result, label) for label in models]
        return [forecasts_of(result, label).mean.mean() for label in models], cells

    first = forecasts()
    assert first[0] == [123, 100]
    assert forecasts() == first
    write("mine/helper.py", "GAIN = 500")
    assert forecasts()[0] == [523, 500]
