"""What `make` asks of pip on a platform for which some wheels are missing."""

import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / ".ci" / "install"


@pytest.mark.parametrize(
    ("missing", "required", "status", "installed"),
    [
        ("nothing", "", 0, [".[keras,torch]"]),
        ("constraints", "", 0, [".", ".[keras]", ".[torch]"]),
        ("keras", "", 0, [".", ".[torch]"]),
        ("install", "", 1, []),
        ("constraints", "1", 1, []),
    ],
)
def test_it_installs_what_can_be_had(missing, required, status, installed):
    pip = Path("pip").absolute()
    pip.write_text(f'#!/bin/sh\ncase "$*" in *{missing}*) exit 1;; esac\necho "$*"\n')
    pip.chmod(0o755)
    done = subprocess.run(
        ["sh", SCRIPT, pip, "keras", "torch"],
        env=os.environ | {"REQUIRE_PINS": required},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status
    assert [line.split()[-1] for line in done.stdout.splitlines()] == installed
    assert ("Left out the extra 'keras'" in done.stderr) == (missing == "keras")
