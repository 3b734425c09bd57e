"""What a new user does: install into a clean environment, and work outside the checkout."""

import csv
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from forecast_bench.registry import Registry
from tests.test_docs import BLOCK, FOLLOWED_FROM_A_WHEEL, ROOT, as_python

pytestmark = pytest.mark.packaging

SOURCES = ["wheel", "git"]


class Environment:
    def __init__(self, folder):
        venv.create(folder, with_pip=True)
        self.folder = folder
        self.variables = {
            "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PIP_CONSTRAINT": str(ROOT / "constraints.txt"),
            "PYTHONPATH": "",
            "PYTHONDONTWRITEBYTECODE": "",  # compile only what is used, and only once
        }

    def run(self, *words):
        done = subprocess.run(
            list(map(str, words)), env=os.environ | self.variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def scores(self, *words):
        self.run("forecast-bench", "run", *words, "-o", "scores.csv")
        with Path("scores.csv").open(encoding="utf-8") as stream:
            return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":  # by way of the source archive, so that both are tested
        subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
        [source] = folder.glob("*.whl")
    environment = Environment(folder / "environment")
    environment.run("pip", "install", "--no-compile", source)
    yield environment
    shutil.rmtree(folder)


@pytest.fixture
def newcomer(installed):
    installed.run("forecast-bench", "new-plugin", "newcomer")
    installed.run("pip", "install", "./newcomer")
    shutil.rmtree("newcomer")
    yield "newcomer"
    installed.run("pip", "uninstall", "--yes", "newcomer")


def offline_datasets():
    return {name for name, record in Registry().datasets.items() if not record.downloads}


@pytest.mark.parametrize("installed", SOURCES, indirect=True)
def test_an_install_runs_the_catalogue_from_an_empty_folder(installed):
    code = "import forecast_bench as fb; print(fb.__file__)"
    package = Path(installed.run("python", "-c", code).strip()).parent
    assert package.is_relative_to(installed.folder)
    assert (package / "py.typed").is_file()
    rows = installed.scores("--all", "-m", "naive", "-m", "drift")
    assert {row["dataset"] for row in rows} == offline_datasets()
    rows += installed.scores("-m", "theta", "-d", "airline")
    assert {row["status"] for row in rows} == {"ok"}


@pytest.mark.acceptance
@pytest.mark.parametrize("installed", SOURCES, indirect=True)
def test_an_install_runs_every_model_on_every_dataset(installed, newcomer):
    rows = installed.scores("--all")
    needing_no_extra = {name for name, record in Registry().models.items() if not record.extra}
    assert {row["model"] for row in rows} == needing_no_extra | {newcomer}
    assert {row["dataset"] for row in rows} == offline_datasets()
    assert {row["status"] for row in rows} <= {"ok", "skipped"}


@pytest.mark.parametrize("installed", SOURCES, indirect=True)
def test_a_scaffolded_plugin_is_ready_once_installed(installed, newcomer):
    listed = [
        row.split()[:2] for row in installed.run("forecast-bench", "list", "models").split("\n")
    ]
    assert [newcomer, "ready"] in listed
    rows = installed.scores("-m", "new*", "-d", "airline")
    assert {row["model"]: row["status"] for row in rows}[newcomer] == "ok"


# Last, since it leaves its plugins installed.
@pytest.mark.parametrize("installed", ["wheel"], indirect=True)
def test_the_tutorial_works_as_written(installed):
    shutil.copytree(ROOT / "examples", "forecast-bench/examples")
    blocks = BLOCK.findall(FOLLOWED_FROM_A_WHEEL.read_text(encoding="utf-8"))
    program = "\n".join(as_python(kind, code) for _, kind, code in blocks)
    Path("page.py").write_text(program, encoding="utf-8")
    told = installed.run("python", "page.py")
    for model in ("my-model", "idea.py:median", "pooled-ar"):
        assert f"{model}: 0 failed" in told
    installed.run("pytest", "forecast-bench/examples")
    rows = installed.scores("-m", "pooled-ar", "-d", "nile", "--uncertainty", "gaussian")
    assert {(row["status"], row["uncertainty"]) for row in rows} == {("ok", "gaussian")}
    assert all(float(row["winkler"]) > 0 for row in rows)
