"""Each version of a notebook runs in a process of its own, under its own hash seed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from forecast_bench.execution.shipping.contents import Contents

NOTEBOOK = """
import abc, dataclasses, enum, functools, json, re
import numpy as np
import helpers, typing
from random import gauss
from numpy.random import normal
from helpers import blend
from forecast_bench.execution.shipping.adhoc import adhoc_config

UNRELATED = 1
SHRINK = 0.5
WEIGHTS = np.arange(2000.0)
NAMES = {"a", "b", "c", "d"}

class Kind(enum.Enum):
    LOW = 1

@functools.cache
def steps(n):
    return 1 + 0 if n < 2 else steps(n - 1)

def shrunk(y):
    return [SHRINK * value for value in y]

def with_helper(y):
    return shrunk(y)[-1]

def with_data(y, pattern=re.compile("a")):
    return gauss() * normal() * WEIGHTS[1000] * len(NAMES) * steps(2) * Kind.LOW.value

class Times:
    def __init__(self, function, factor):
        functools.update_wrapper(self, function)
        self.factor = factor
    def __call__(self, y):
        return self.factor * self.__wrapped__(y)

def with_module(y):
    return helpers.blend(y)

def with_imported_name(y):
    return blend(y)

def with_late_import(y):
    from tools.late import value
    return value

def closing_over(gain):
    return lambda y: gain * y[-1]

class Base(abc.ABC, typing.Generic[typing.TypeVar("T")]):
    @property
    def offset(self):
        return 10

@dataclasses.dataclass(frozen=True)
class Model(Base):
    lags: int = 3
    rule: object = shrunk
    def fit(self, history, spec):
        return super().offset

models = dict(
    decorated=Times(lambda y: y, factor=2),
    helper=with_helper, data=with_data, module=with_module, name=with_imported_name,
    late=with_late_import, closure=closing_over(2.0), kind=Model, instance=Model(lags=4),
    partial=functools.partial(with_data, pattern=np.ones(7)),
)
keys = [{name: adhoc_config(one).fingerprint for name, one in models.items()} for _ in range(2)]
assert keys[0] == keys[1]
print(json.dumps(keys[0]))
"""
FILES = {
    "notebook.py": NOTEBOOK,
    "helpers.py": "import deeper\ndef blend(y):\n    return deeper.RATE * y[-1]\n",
    "deeper.py": "RATE = 0.25\n",
    "tools/late.py": "value = 7\n",
    "unused.py": "value = 8\n",
}


def keys(folder, hash_seed, edit=("", "")):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace(*edit))
    command = [sys.executable, "-B", str(Path(folder, "notebook.py"))]
    done = subprocess.run(command, capture_output=True, env={"PYTHONHASHSEED": hash_seed})
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return keys(tmp_path_factory.mktemp("original"), "1")


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("UNRELATED = 1", "UNRELATED = 2\n\n# moves every line\nimport unused, statistics", ""),
        ("SHRINK = 0.5", "SHRINK = 0.6", "helper kind instance"),
        ("SHRINK * value", "SHRINK + value", "helper kind instance"),
        ("np.arange(2000.0)", "np.arange(2000.0); WEIGHTS[1000] = 0", "data partial"),
        ("1 + 0 if", "2 if", "data partial"),
        ("helpers.blend(y)", "helpers.deeper(y)", "module"),
        ("tools.late", "tools.early", "late"),
        ("closing_over(2.0)", "closing_over(3.0)", "closure"),
        ("return 10", "return 11", "kind instance"),
        ("factor=2", "factor=3", "decorated"),
        ("lags=4", "lags=5", "instance"),
        ("np.ones(7)", "np.zeros(7)", "partial"),
    ],
)
def test_an_edit_makes_stale_just_the_models_that_it_reaches(original, tmp_path, old, new, stale):
    edited = keys(tmp_path, "2", (old, new))
    assert {name for name in original if original[name] != edited[name]} == set(stale.split())


def test_values_that_compare_equal_but_behave_differently_are_told_apart():
    values = [1, 1.0, True, "1", b"1", [1], (1,), {1}, {1: 1}, [[1], 1], [1, [1]], None]
    assert len({Contents(value).key for value in values}) == len(values)


def test_a_cycle_ends_and_sharing_does_not_matter():
    ring, shared = [1], [2.5]
    ring.append(ring)
    assert Contents([ring, shared, shared]).key == Contents([ring, [2.5], [2.5]]).key
