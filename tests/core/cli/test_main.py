import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from forecast_bench.cli.app import COMMANDS, app

COMMAND = str(Path(sys.executable).with_name("forecast-bench"))
RUN = "run -m naive -d airline"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("words", ["--version", "--help", "list models"])
def test_a_full_disk_is_told_in_a_sentence(words):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([COMMAND, *words.split()], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"Cannot write the output: No space left on device.\n"


@pytest.mark.parametrize(("words", "status"), [("--version", 0), (RUN, 0), ("run -m absent", 2)])
def test_a_closed_pipe_leaves_the_exit_status_as_it_is(words, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([COMMAND, *words.split()], stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == status


def test_ctrl_c_during_the_first_imports_is_quiet(cli):
    Path("typer.py").write_text("raise KeyboardInterrupt")
    assert cli("--help", status=130, PYTHONPATH=".").stderr == ""


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_command_has_help(command):
    done = CliRunner().invoke(app, [*command.split(), "--help"], catch_exceptions=False)
    assert (done.exit_code, "Usage" in done.output) == (0, True)
