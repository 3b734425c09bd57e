"""Outputs are checked before the work, and one that fails costs no other."""

import os
import resource
import sys
from pathlib import Path

import pandas as pd
import pytest

FORECAST = ("forecast", "sales.csv", "--model", "naive", "--horizon")
RUN = ("run", "--data", "sales.csv", "--model", "naive", "--horizon", 2, "--no-cache")


@pytest.fixture(autouse=True)
def _sales(_own_folder):
    rows = [f"{shop},{2000 + n},{n % 5}\n" for shop in "ABCDEFGHIJKL" for n in range(20)]
    Path("sales.csv").write_text("shop,year,sales\n" + "".join(rows))


@pytest.fixture
def limited(start):
    """Run the command under a limit on a resource, and expect it to complain."""

    def run(kind, limit, *words):
        process = start(
            "forecast-bench", *words, preexec_fn=lambda: resource.setrlimit(kind, (limit, limit))
        )
        shown, said = process.communicate(timeout=600)
        assert process.returncode == 2, said
        assert "Traceback" not in said
        return shown, [line for line in said.splitlines() if line.startswith("Cannot write")]

    return run


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((2, "-o", "a.csv", "-o", "./a.csv"), "both named"),
        ((2, "-o", "a" * 300 + ".csv"), "too long"),
        ((2, "--plot", "a.gif"), ".png"),
        ((100_000, "-o", "a.csv", "-o", "a.xlsx"), "a sheet holds"),
    ],
)
def test_what_cannot_be_written_is_refused_before_any_fit(cli, words, cause):
    done = cli(*FORECAST, *words, "--model", "no-such-model", status=2)
    assert cause in done.stderr.splitlines()[-1]
    assert [path.name for path in Path().iterdir()] == ["sales.csv"]


def test_files_with_no_room_cost_neither_the_others_nor_their_old_content(limited):
    large = [f"next.{suffix}" for suffix in ("xlsx", "json", "parquet")]
    for name in large:
        Path(name).write_text("old")
    flags = [word for name in [*large, "next.csv"] for word in ("-o", name)]
    shown, said = limited(resource.RLIMIT_FSIZE, 3000, *FORECAST, 1, *flags)
    assert said == [f"Cannot write {name}: File too large." for name in large]
    assert [Path(name).read_text() for name in large] == ["old"] * 3
    assert pd.read_csv("next.csv")["forecast"].tolist() == [4] * 12
    assert "Forecast" in shown


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the address space")
@pytest.mark.parametrize(
    ("words", "result"),
    [((*FORECAST, 2, "-o", "next.csv"), "Forecast"), (("describe", "sales.csv"), "12 series")],
)
def test_a_chart_with_no_address_space_costs_nothing_else(limited, words, result):
    shown, said = limited(resource.RLIMIT_AS, 6 * 2**30, *words, "--plot", "next.png")
    assert [line.split(":")[0] for line in said] == ["Cannot write next.png"]
    assert result in shown
    assert Path("next.csv").exists() == ("-o" in words)


def test_a_page_with_no_room_costs_neither_the_scores_nor_the_board(limited):
    shown, said = limited(resource.RLIMIT_FSIZE, 200_000, *RUN, "-o", "a.html", "-o", "a.json")
    assert said == ["Cannot write a.html: File too large."]
    assert "naive" in set(pd.read_json("a.json")["model"])
    assert "Verdict" in shown


def test_a_named_pipe_is_written_to_and_not_replaced(cli):
    os.mkfifo(pipe := Path("next.csv"))
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        cli(*FORECAST, 1, "-o", pipe)
        assert len(pd.read_csv(reader)) == 12
    assert pipe.is_fifo()
