import os
import subprocess
import sys
from pathlib import Path

import pytest

CALLEE = """
from forecast_bench_plugins.shared.numerics.compilation import jitable

@jitable
def miss(point, target, out):
    out[0] = point[0] - {factor} * target

@jitable
def call(function, point, target, out):
    function(point, target, out)
"""
KERNELS = """
import numpy as np
from callee import call, miss
from forecast_bench_plugins.shared.numerics.compilation import (
    FLOAT, compile_kernels, kernel, writes
)

@kernel(writes(FLOAT), FLOAT)
def first(point, target):
    call(miss, point, target, point)
    return point[0]

@kernel(FLOAT)
def second(value):
    return value

compile_kernels("toy", first, second)
print(first(np.zeros(1), 1.0))
"""
NOTICE = "Compiling the toy kernels, once for this install.\n"


@pytest.fixture(autouse=True)
def _package():
    Path("callee.py").write_text(CALLEE.format(factor=2))
    Path("kernels.py").write_text(KERNELS)


def start(**environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return subprocess.Popen(
        [sys.executable, "-B", "-c", "import kernels"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=inherited | environment,
    )


def test_one_of_two_processes_compiles_and_an_edit_to_a_callee_compiles_again():
    together = [start(), start()]
    assert sorted(one.communicate() for one in together) == [("-2.0\n", ""), ("-2.0\n", NOTICE)]
    Path("callee.py").write_text(CALLEE.format(factor=3))
    assert start().communicate() == ("-3.0\n", NOTICE)


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache with XDG_CACHE_HOME")
def test_a_read_only_install_uses_the_users_cache_or_else_none(tmp_path):
    Path("__pycache__").touch()  # a file in the folder's place stops root too
    cache = str(tmp_path / "cache")
    assert start(XDG_CACHE_HOME=cache).communicate() == ("-2.0\n", NOTICE)
    assert start(XDG_CACHE_HOME=cache).communicate() == ("-2.0\n", "")
    output, notice = start(XDG_CACHE_HOME=str(tmp_path / "__pycache__")).communicate()
    assert output == "-2.0\n"
    assert "no cache folder is writable" in notice
