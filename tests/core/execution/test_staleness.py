"""A stored result is reused while all that its worker read is unchanged, and no longer."""

import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import forecast_bench as fb
from forecast_bench.execution.pool import end_warm_workers
from forecast_bench.registry import Registry
from forecast_bench.store.dependencies import installations, libraries_of, state
from tests.core.execution.test_adhoc import DATA, means, refitted, run, write
from tests.panels import cell_of

HEAD = """
import functools, glob, importlib.util, json, os, pathlib, sqlite3
HERE = pathlib.Path(__file__).parent

def f(y, source=None):
    with open("fits.log", "a") as log:
        print("f", file=log)
    return float(value(source))
"""


def text(path):
    return lambda value: write(path, str(value))


def module(path):
    return lambda value: write(path, f"VALUE = {value}")


def parquet(path):
    def save(value):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"value": [value]}), path)

    return save


def new_file(value):
    write(f"shelf/{value}.txt", "")


def appearing(save):
    return lambda value: value > 1 and save(value)


BY_PATH = """
    spec = importlib.util.spec_from_file_location("x", HERE / ("by" + "path.py"))
    spec.loader.exec_module(found := importlib.util.module_from_spec(spec))
    return found.VALUE"""
ARROW = "import pyarrow.parquet as pq; return pq.ParquetFile({}).read()['value'][0].as_py()"
WAYS = {
    "imported in a function": ("import helper; return helper.VALUE", module("m/helper.py"), ""),
    "imported by path": (BY_PATH, module("m/bypath.py"), ""),
    "a data file": ("return open('va' + 'lue.txt').read()", text("value.txt"), ""),
    "a listed folder": ("return max(os.listdir('she' + 'lf'))[0]", new_file, ""),
    "a file that was absent": (
        "\n    try: return open('la' + 'te.txt').read()\n    except OSError: return 1",
        appearing(text("late.txt")),
        "",
    ),
    "a module that was absent": (
        "\n    try: import late; return late.VALUE\n    except ImportError: return 1",
        appearing(module("m/late.py")),
        "",
    ),
    "opened in C": (ARROW.format("HERE / 'w.parquet'"), parquet("m/w.parquet"), ""),
    "a folder in a parameter": (
        ARROW.format("f'{source}/a/w.parquet'"),
        parquet("weights/a/w.parquet"),
        "(source='weights')",
    ),
}


@pytest.mark.parametrize(("body", "save", "parameters"), WAYS.values(), ids=WAYS)
def test_a_change_to_what_a_model_reads_is_seen(body, save, parameters):
    write("m/model.py", f"{HEAD}\n@functools.cache\ndef value(source): {body}")
    label = f"m/model.py:f{parameters}"
    save(1)
    assert means(run(label), label) == [1, 1]
    run(label)
    assert not refitted()
    save(2)
    assert means(run(label), label) == [2, 2]
    assert means(fb.leaderboard(baseline=label), label) == [2, 2]


def test_what_an_earlier_job_loaded_counts_for_a_later_one():
    write("model.py", f"{HEAD}\n@functools.cache\ndef value(_): return open('v' + '.txt').read()")
    write("v.txt", "1")
    run("model.py:f")
    asked = {"data": DATA, "horizon": 2, "windows": 1, "jobs": 1}
    fb.run("model.py:f", **asked)  # from the worker's memory
    end_warm_workers()
    write("v.txt", "2")
    assert set(means(fb.run("model.py:f", **asked), "model.py:f")) == {2}


def test_a_models_own_cache_and_another_models_edit_make_nothing_stale():
    body = """
    cache = HERE / "cache.json"
    count = json.loads(cache.read_text()) if cache.exists() else 0
    (HERE / "cache.new").write_text(json.dumps(count + 1))
    os.replace(HERE / "cache.new", cache)
    return 1"""
    write("model.py", f"{HEAD}\ndef value(_): {body}")
    write("other.py", "def g(y): return 1.0")
    run("other.py:g", "model.py:f")
    write("other.py", "def g(y): return 2.0")
    write("cache.json", "99")
    assert means(run("other.py:g", "model.py:f"), "other.py:g") == [2, 2]
    assert not refitted()


def test_a_file_that_changes_while_the_model_runs_is_not_trusted():
    change = "os.system('echo 2 > v' + '.txt')"
    write("model.py", f"{HEAD}\ndef value(_): return [open('v' + '.txt').read(), {change}][0]")
    write("v.txt", "1")
    assert means(run("model.py:f"), "model.py:f")[0] == 1
    assert means(run("model.py:f"), "model.py:f") == [2, 2]


def test_an_object_follows_the_files_that_it_names_and_the_module_that_comes_first(monkeypatch):
    def f(y):
        import gain

        return gain.VALUE * pq.ParquetFile("w.parquet").read()["value"][0].as_py()

    parquet("w.parquet")(1)
    for value in (2, 3):
        module(f"{value}/gain.py")(value)
        monkeypatch.syspath_prepend(Path(str(value)).absolute())
        assert means(run(f), "f") == [value, value]
    parquet("w.parquet")(10)
    assert means(run(f), "f") == [30, 30]


def test_a_folder_too_large_to_follow_is_not_trusted(monkeypatch):
    monkeypatch.setattr("forecast_bench.execution.inputs.MOST_FILES", 0)
    write("model.py", f"{HEAD}\ndef value(_): return 1")
    write("weights/a.bin", "")
    for _ in range(2):
        run("model.py:f(source='weights')")
        assert refitted()


def test_a_built_in_model_depends_on_none_of_the_users_files():
    result = fb.run("drift", data=DATA, horizon=1, windows=1)  # this module is loaded here
    store, keys = result.evaluation.store, cell_of(result, "drift").dependencies
    names = [name for key in keys for name in store.read("dependencies", key)]
    assert "package forecast_bench/panel.py" in names
    assert not [name for name in names if not name.startswith(("package ", "library "))]


def test_an_ensembles_data_file_is_followed(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    source = """
        import pathlib
        from forecast_bench import Forecast
        class Mix:
            def choose_members(self, history, spec, available): return ["naive"]
            def learn(self, backtests): return self
            def combine(self, history, found):
                return Forecast(float(pathlib.Path("g" + ".txt").read_text()) * found["naive"].mean)
    """
    write("mix.py", source)
    for gain in (2, 3):
        write("g.txt", str(gain))
        assert means(run("mix.py:Mix"), "mix.py:Mix") == [19 * gain, 29 * gain]


def test_a_library_counts_by_its_version(tmp_path, monkeypatch):
    site = tmp_path / "site-packages"

    def install(version):
        shutil.rmtree(site, ignore_errors=True)
        write(site / f"some_gains-{version}.dist-info/RECORD", "gain.py,,")
        module(site / "gain.py")(version)

    install(1)
    monkeypatch.syspath_prepend(site)
    write("model.py", f"{HEAD}\ndef value(_): import gain; return gain.VALUE")
    run("model.py:f")
    install(1)
    run("model.py:f")
    assert not refitted()
    install(2)
    assert means(run("model.py:f"), "model.py:f") == [2, 2]


def test_a_version_is_found_where_the_module_and_its_library_differ_in_name():
    [library] = libraries_of("sklearn", installations())
    assert state(f"library {library}") == metadata.version("scikit-learn")


def test_an_edit_to_the_core_or_to_a_step_refits_and_one_to_the_report_does_not(misbehaving):
    for package in ("forecast_bench", "forecast_bench_plugins"):
        shutil.copytree(Path(__import__(package).__file__).parent, Path("copy", package))
    script = (
        "import forecast_bench as fb, misbehaving\n"
        "fb.run('traced', data=misbehaving.walks(), windows=1, jobs=1, holidays=False)"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(["copy", str(misbehaving)])}

    def fits_after_editing(name):
        with Path("copy", name).open("a") as file:
            print("EDITED = True", file=file)
        Path("fits.txt").write_text("")
        subprocess.run([sys.executable, "-c", script], check=True, env=environment)
        return len(Path("fits.txt").read_text().splitlines())

    every = fits_after_editing("forecast_bench/cli/main.py")
    assert every > 0
    assert fits_after_editing("forecast_bench/report/result.py") == 0
    assert fits_after_editing("forecast_bench/metric.py") == every
    step = Registry().steps["robust"].implementation.partition(":")[0].replace(".", "/")
    assert fits_after_editing(f"{step}.py") == every
