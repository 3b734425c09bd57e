import resource
import shutil
import signal
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forecast_bench as fb
from forecast_bench.store.archive import Damaged, read_archive, write_archive
from tests.core.execution.processes import fits, wait_until
from tests.panels import cell_of

pytestmark = pytest.mark.usefixtures("misbehaving")

STORE = Path(".forecast-bench")
STALLING = "traced(stall_from=4)"


def accuracy(scores):
    """Without the times, and without the sentence on steps, which a CSV reads as NaN if empty."""
    kept = scores.drop(columns=["seconds", "wall_seconds", "steps"], errors="ignore")
    return kept.set_index(["dataset", "model"])


def assert_same_scores(found, expected):
    found, expected = accuracy(found), accuracy(expected)
    pd.testing.assert_frame_equal(found.loc[expected.index], expected, check_dtype=False)


def test_a_second_run_another_metric_or_one_more_model_refits_nothing():
    first = fb.run("traced", "walks").scores
    assert sorted(row for row, _, _ in fits()) == [0, 2, 4, 6]
    pd.testing.assert_frame_equal(fb.run("traced", "walks").scores, first)
    assert_same_scores(fb.run(["traced", "mean"], "walks", metric="rmse").scores, first)
    assert_same_scores(fb.leaderboard(metric="sql", baseline="traced").scores, first)
    assert len(fits()) == 4


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"horizon": 3},
        {"season": 2},
        {"cache": False},
        {"models": "traced(stall_from=9)"},
    ],
)
def test_a_different_question_is_fitted_afresh(change):
    asked = {"models": "traced", "datasets": "walks", "windows": 1}
    fb.run(**asked)
    before = len(fits())
    fb.run(**asked | change)
    assert len(fits()) > before


def test_the_leaderboard_ranks_only_results_of_the_latest_task():
    fb.run(["drift", "croston"], "walks", horizon=2)
    fb.run("drift", "walks", horizon=3)
    scores = fb.leaderboard().scores
    assert set(scores["horizon"]) == {3}
    assert "croston" not in set(scores["model"])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes_from_its_finished_chunks(start, cli, how):
    command = ("run", "-m", STALLING, "-d", "walks", "--jobs", 1, "-o", "scores.csv")
    interrupted = start("forecast-bench", *command)
    wait_until(lambda: len(fits()) == 3)
    interrupted.send_signal(how)
    assert interrupted.wait(timeout=60) != 0
    Path("go").touch()
    cli(*command)
    assert [row for row, _, _ in fits()] == [0, 2, 4, 4, 6]
    assert_same_scores(pd.read_csv("scores.csv"), fb.run(STALLING, "walks", cache=False).scores)


def test_a_run_that_cannot_write_says_so_and_resumes(start, cli, monkeypatch):
    # Under the limit, Python 3.11 would leave truncated bytecode for every later process to import.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def no_room_for_large_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    fb.run("traced", "walks", baseline="traced")
    command = ("run", "-m", "traced", "-m", "drift", "-d", "walks", "-o", "scores.csv")
    starved = start(
        "forecast-bench", *command, "--uncertainty", "conformal", preexec_fn=no_room_for_large_files
    )
    message = starved.communicate(timeout=300)[1]
    assert starved.returncode == 2
    assert "Cannot write to the store" in message
    assert not list(STORE.rglob("*.unfinished"))
    before = len(fits())
    cli(*command)
    assert len(fits()) == before
    assert_same_scores(pd.read_csv("scores.csv"), fb.run("traced", "walks", cache=False).scores)


def test_two_runs_share_a_store(start):
    command = ("forecast-bench", "run", "-m", STALLING, "-d", "walks", "--jobs", 1, "-o")
    runs = [start(*command, name) for name in ("one.csv", "other.csv")]
    wait_until(lambda: sum(row == 4 for row, _, _ in fits()) == 2)
    Path("go").touch()
    assert [run.wait(timeout=300) for run in runs] == [0, 0]
    assert_same_scores(pd.read_csv("one.csv"), pd.read_csv("other.csv"))
    assert_same_scores(fb.leaderboard().scores, pd.read_csv("one.csv"))


@pytest.mark.parametrize(
    "kind", ["forecasts", "dependencies", "tasks", "cells", "fits", "scores", "latest"]
)
def test_damaged_entries_are_computed_again(kind):
    expected = fb.run("traced", "walks", jobs=1).scores
    for path in (STORE / kind).rglob("*.zip"):
        path.write_bytes(path.read_bytes()[:-30])
    assert_same_scores(fb.run("traced", "walks", jobs=1).scores, expected)
    assert_same_scores(fb.leaderboard().scores, expected)
    # One job may write the same dependencies again, which vouches for the other three.
    assert len(fits()) in {"forecasts": [8], "dependencies": [5, 8]}.get(kind, [4])


@given(st.data())
def test_no_flipped_bit_changes_what_is_read(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "entry.zip"
    write_archive(path, {"name": "x", "values": np.arange(600.0)})
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    path.write_bytes(content)
    try:
        entry = read_archive(path)
    except Damaged:
        return
    assert entry["name"] == "x"
    np.testing.assert_array_equal(entry["values"], np.arange(600.0))


def test_the_store_holds_only_json_and_plain_arrays():
    fb.run("traced", "walks")
    members = 0
    for archive in map(zipfile.ZipFile, STORE.rglob("*.zip")):
        for name in set(archive.namelist()) - {"entry.json"}:
            members += np.load(archive.open(name), allow_pickle=False).dtype != object
    assert members > 20


def test_a_newer_format_and_a_folder_in_other_use_are_refused(cli):
    STORE.mkdir()
    (STORE / "notes.txt").write_text("mine")
    assert "holds other files" in cli("run", "-m", "naive", "-d", "walks", status=2).stderr
    (STORE / "FORMAT").write_text("3\n")
    assert "format 3" in cli("leaderboard", status=2).stderr


def test_pruning_frees_outdated_and_named_results_and_keeps_the_rest(cli):
    fb.run("drift", "walks", horizon=3)
    expected = fb.run(["traced", "drift"], "walks").scores
    assert "would free 0 bytes" not in cli("store", "size").stdout
    cli("store", "prune", "-m", "drift")
    assert "would free 0 bytes" in cli("store").stdout
    assert "drift" not in set(fb.leaderboard().scores["model"])
    assert_same_scores(fb.run(["traced", "drift"], "walks").scores, expected)
    assert len(fits()) == 4
    cli("store", "prune", "-d", "*")
    assert not list(STORE.rglob("*.zip"))


@pytest.mark.parametrize(
    "kept", sorted(Path(__file__).with_name("stores").glob("format-*")), ids=lambda path: path.name
)
def test_a_store_of_every_released_format_opens_whole(kept):
    shutil.copytree(kept, STORE)
    result = fb.leaderboard()
    result.save("scores.csv")
    expected = pd.read_csv(kept.parent / f"scores-{kept.name}.csv")
    assert_same_scores(pd.read_csv("scores.csv")[expected.columns], expected)
    for cell in result.evaluation.listed():
        if cell.status == "ok":
            assert np.isfinite(result.evaluation.forecasts(cell).read(range(2)).quantiles).all()
            assert result.evaluation.fit(cell).details is not None


def test_a_store_of_format_1_can_be_run_into_and_pruned(cli):
    shutil.copytree(Path(__file__).with_name("stores") / "format-1", STORE)
    before = fb.leaderboard()
    [task] = before.evaluation.tasks.values()
    fb.run("traced", "walks")
    assert (STORE / "FORMAT").read_text() == "2\n"
    cli("store", "prune")
    assert_same_scores(fb.leaderboard(datasets=task.name).scores, before.scores)
    assert "traced" in set(fb.leaderboard(datasets="walks").scores["model"])


def test_a_mistyped_run_hides_nothing_and_damage_never_makes_pruning_lose_results(cli):
    expected = fb.run("drift", "walks").scores
    cli("run", "-m", "drift(typo=1)", "-d", "walks", "--horizon", 3, status=2)
    assert_same_scores(fb.leaderboard().scores, expected)
    for path in STORE.glob("forecasts/*"):
        path.write_bytes(b"")
    assert "damaged" in cli("leaderboard", "--forecasts", "all.csv", status=2).stderr
    next(STORE.glob("latest/*")).write_bytes(b"")
    assert "could lose" in cli("store", "prune", status=2).stderr


def test_cells_that_share_failed_fits_all_tell_the_true_cause():
    class Refuses:
        def fit(self, history, spec):
            raise fb.Refusal("too short")

    result = fb.run({"one": Refuses, "twin": Refuses}, "walks", refit=1)
    for cell in (cell_of(result, "one"), cell_of(result, "twin")):
        assert (cell.status, cell.cause) == ("skipped", "too short")


def test_a_store_is_not_pruned_under_a_run(start, cli):
    run = start("forecast-bench", "run", "-m", STALLING, "-d", "walks", "--jobs", 1)
    wait_until(lambda: len(fits()) == 3)
    assert "A run is using this store" in cli("store", "prune", status=2).stderr
    Path("go").touch()
    assert run.wait(timeout=300) == 0
    cli("store", "prune")


def test_the_temporary_store_of_a_killed_run_goes_and_no_other(start, cli, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    quick = ("run", "-m", "naive", "-d", "walks")
    cli(*quick, "--store", lasting := temporary / "forecast-bench-mine")
    run = start("forecast-bench", "run", "-m", STALLING, "-d", "walks", "--jobs", 1, "--no-cache")
    wait_until(lambda: len(fits()) == 3)
    in_use = set(temporary.iterdir())
    cli(*quick, "--no-cache")
    assert set(temporary.iterdir()) == in_use > {lasting}
    run.kill()
    run.wait()
    cli(*quick, "--no-cache")
    assert set(temporary.iterdir()) == {lasting}
