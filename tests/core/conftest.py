import contextlib
import signal
import subprocess
import sys
from pathlib import Path

import pytest

MISBEHAVING = Path(__file__).parent / "execution" / "misbehaving.py"


@pytest.fixture
def misbehaving(tmp_path, monkeypatch):
    """Install misbehaving.py as a plugin, for this process and for the commands that it starts."""
    site = tmp_path / "site"
    (about := site / "misbehaving-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: misbehaving\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[forecast_bench]\nmisbehaving = misbehaving\n")
    (site / "misbehaving.py").write_bytes(MISBEHAVING.read_bytes())
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    yield site
    sys.modules.pop("misbehaving", None)


@pytest.fixture
def start():
    """Start one of the environment's commands in the background; it is killed after the test."""
    with contextlib.ExitStack() as stack:
        # A suite started in the background ignores Ctrl-C, and its children would inherit that.
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGINT, inherited)

        def launch(command, *words, **options):
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
            program = Path(sys.executable).with_name(command)
            process = stack.enter_context(subprocess.Popen([program, *map(str, words)], **options))
            stack.callback(process.kill)
            return process

        yield launch
