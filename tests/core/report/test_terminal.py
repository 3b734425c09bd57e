import contextlib
import io
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

import forecast_bench as fb
from forecast_bench.report.board import phrases
from forecast_bench.report.board.terminal import show
from tests.evaluations import BASELINE, Experiment, task_of, walks, words

LONG = "lstm(units=32, lags=24, scaler='minmax')"


def crowded(datasets, **settings):
    tasks = [walks(f"tourism-monthly{at}", series=12) for at in range(datasets)]
    experiment = (
        Experiment(*tasks, **settings).enter(BASELINE, 1).enter(LONG, 0.5).enter("予測", 1.2)
    )
    return experiment.enter("hopeless", 1e5).fail("broken", status="timeout").result


@pytest.mark.parametrize("datasets", [1, 3, 7])
@pytest.mark.parametrize("seeds", [(0,), (0, 1)])
def test_it_fits_80_columns_and_cuts_no_name(datasets, seeds):
    lines = repr(crowded(datasets, seeds=seeds, metric="mse")).splitlines()
    assert max(map(len, lines)) <= 80
    assert cell_len(next(line for line in lines if line.startswith("予測"))) == len(lines[1])
    assert lines[1].endswith("time")
    assert lines[2].startswith(LONG)
    assert "Verdict" in lines


def test_the_table_of_errors_gives_the_metric_and_its_ratio():
    experiment = Experiment(walks("a"), walks("b"), metric="rmse", baseline="sarima")
    result = experiment.enter("sarima", 2, noise="same").enter("net", 3, noise="same").result
    errors = result.scores.query("model == 'net'")["rmse"]
    assert "net " + " ".join(f"{error:#.4g} (1.50)" for error in errors) in words(result)


def test_markup_and_control_characters_in_names_stay_text():
    name = "[red]x[/blue]:smile:\x1b[2J"
    result = Experiment(walks(name), walks()).enter(BASELINE, 1).fail(name, cause=name).result
    screen = io.StringIO()
    show(result.board, Console(file=screen, force_terminal=True, width=120))
    assert r"[red]x[/blue]:smile:\x1b[2J failed on" in screen.getvalue()
    assert "\x1b[2J" not in screen.getvalue()
    assert "\x1b[31m" not in screen.getvalue()


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_name_that_the_terminal_cannot_encode_is_spelled_out(encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    result = Experiment(walks("é予")).enter(BASELINE, 1).result
    show(result.board, Console(file=stream))
    assert b"\\u4e88" in stream.buffer.getvalue()


def test_the_notes_hide_nothing():
    values = [[1.0] * 20, list(range(20))]
    experiment = (
        Experiment(task_of("sales", values)).enter(BASELINE, 1).fail("net", log="the trace")
    )
    experiment.enter(
        "auto", 1, fallbacks=2, notes=("left out {net}: it broke",), may_have_seen=True
    )
    text = words(experiment.result)
    assert (
        Path(re.search(r"net failed on sales: it broke. Its log: (\S+)", text)[1]).read_text()
        == "the trace"
    )
    assert "auto on sales: left out {net}: it broke." in text
    assert "auto fell back to seasonal naive on 2 series of sales." in text
    assert "auto may have been trained on sales" in text
    assert "Left out 1 series of sales, on which mase is undefined." in text


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300))
def test_a_number_keeps_four_digits_in_eleven_columns(value):
    text = phrases.number(value)
    assert float(text.replace(",", "")) == pytest.approx(value, rel=1e-3, abs=1e-320)
    assert len(text) <= 11


def test_a_pipe_gets_plain_rows_as_models_finish_and_none_from_a_stored_run(cli):
    command = ("run", "-m", "drift", "-d", "eurusd", "--jobs", 1)
    first, again = cli(*command), cli(*command)
    rows = [line.split()[:2] for line in first.stderr.splitlines()]
    assert rows == [["[1/2]", BASELINE], ["[2/2]", "drift"]]
    assert "\nNothing beats naive on eurusd by more than chance.\n" in first.stdout
    assert "\x1b" not in first.stdout + first.stderr
    assert (again.stdout, again.stderr) == (first.stdout, "")


def test_a_script_or_a_notebook_hears_nothing(capfd, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-color")
    fb.run("drift", "airline", jobs=1)
    assert capfd.readouterr() == ("", "")


def test_a_terminal_gets_live_rows_and_standard_output_only_the_board():
    screen, terminal = pty.openpty()
    command = [
        Path(sys.executable).with_name("forecast-bench"),
        "run",
        "-m",
        "drift",
        "-d",
        "airline",
    ]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as run:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as stream, contextlib.suppress(OSError):
            while chunk := stream.read(4096):
                shown += chunk
        assert run.stdout.read().startswith(b"Skill on mase")
    assert re.search(rb"drift +skill", shown)
    assert b"\x1b[2K" in shown
