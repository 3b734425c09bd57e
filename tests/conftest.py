import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Even when derandomised, Hypothesis draws on the constants in whichever of our modules are loaded,
# so examples would depend on the tests that ran before. It has no setting to stop that.
providers.is_local_module_file = lambda path: False

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data files, which the repository does not hold."""
    if not (SHARED / "upstream").is_dir():
        pytest.skip("needs the real data files in ../shared")
    return SHARED


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Keep each test's store, catalogue and downloads apart from the developer's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(tmp_path / "downloads"))


@pytest.fixture
def cli():
    """Run the installed command in the test's folder, and expect an exit status."""

    def run(*words, status=0, stdin=None, **environment):
        done = subprocess.run(
            [str(Path(sys.executable).with_name("forecast-bench")), *map(str, words)],
            capture_output=True,
            text=True,
            input=stdin,
            env=os.environ | environment,
            timeout=900,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
