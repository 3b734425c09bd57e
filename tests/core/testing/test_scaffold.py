import tomllib
from pathlib import Path

import pytest

import forecast_bench as fb
from forecast_bench.testing import assert_conforms
from forecast_bench.testing.scaffold import write_plugin


def test_the_new_package_has_its_entry_point_and_a_model_that_conforms(cli):
    assert "pip install -e ./My-model" in cli("new-plugin", "My-model").stdout
    project = tomllib.loads(Path("My-model/pyproject.toml").read_text())["project"]
    assert project["entry-points"] == {"forecast_bench": {"My-model": "my_model"}}
    assert Path("My-model/tests/test_model.py").is_file()
    assert "$" not in Path("My-model/README.md").read_text()
    assert_conforms("My-model/src/my_model/model.py:forecast")


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch, lambda path: path.symlink_to("nowhere")])
def test_nothing_is_overwritten(make):
    make(Path("mine"))
    with pytest.raises(fb.InputError, match="already exists"):
        write_plugin("mine")
    assert [path.name for path in Path().rglob("*")] == ["mine"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *[(bad, "cannot name") for bad in ("../up", "a/b", "2x", "a b", "a-", "", 'a"', "a" * 65)],
        ("naive", "a model"),
        ("Seasonal_Naive", "a model"),
        ("class", "keyword"),
        ("json", "module"),
        ("numpy", "module"),
        ("forecast-bench", "module"),
        ("scikit-learn", "installed package"),
    ],
)
def test_a_name_that_would_not_work_is_refused(name, cause):
    with pytest.raises(fb.InputError, match=cause):
        write_plugin(name)
    assert not list(Path().iterdir())
