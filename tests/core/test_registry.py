"""Plugins laid out as pip installs them: a module beside its dist-info, on the import path."""

import sys
import textwrap

import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.registry import Registry
from forecast_bench.testing import check_model

SOUND = """
def last(y): return y[-1]
@hookimpl
def register_models():
    yield ModelRecord({name!r}, "", f"{{__name__}}:last", {tags})
"""


def offering(name, tags=""):
    return SOUND.format(name=name, tags=tags)


def hook(body, name="register_models"):
    return f"@hookimpl\ndef {name}():\n    {body}\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(folder)
    yield folder
    for module in folder.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def install(site):
    def install(package, source):
        module = package.replace("-", "_")
        header = "from forecast_bench import ModelRecord, DatasetRecord, MetricRecord, hookimpl\n"
        (site / f"{module}.py").write_text(header + textwrap.dedent(source))
        (info := site / f"{module}-1.0.dist-info").mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[forecast_bench]\nmain = {module}\n")

    return install


def problems(registry):
    _ = registry.models, registry.datasets, registry.metrics, registry.uncertainty
    return registry.problems


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise RuntimeError('no licence')", "RuntimeError: no licence"),
        ("import absent_library", "absent_library"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(4)", "SystemExit"),
        (f"REQUIRES_API = {fb.API_VERSION + 1}\n{offering('bad')}", "upgrade forecast-bench"),
        (f"REQUIRES_API = 'two'\n{offering('bad')}", "failed to load"),
        (hook("return 7"), "register_models failed"),
        (hook("return ['bad']"), "not a ModelRecord"),
        (hook("yield DatasetRecord('bad', '', None)"), "not a ModelRecord"),
        (hook("return {'bad': 1}", "register_metrics"), "not a MetricRecord"),
        (hook("raise KeyError('oops')", "register_datasets"), "oops"),
        (hook("return []", "register_model"), "no hook named register_model"),
        ("@hookimpl\ndef register_models(extra): pass", "extra"),
        (offering("b a d"), "is not letters"),
        (offering("bad", "scope='everywhere'"), "scope"),
        (offering("bad", "requires='torch'"), "requires"),
    ],
)
def test_a_bad_plugin_is_named_and_harms_no_other(install, source, cause):
    install("bad-plugin", source)
    install("good-plugin", offering("good"))
    registry = Registry()
    [problem] = problems(registry)
    assert "package 'bad-plugin'" in problem
    assert cause in problem
    assert {"good", "naive"} <= set(registry.models)
    assert "bad" not in registry.models


def test_a_built_in_model_keeps_its_name(install):
    install("usurper", offering("naive"))
    registry = Registry()
    assert registry.models.owners["naive"].package == "forecast-bench"
    assert "'usurper'; the built-in one is used" in problems(registry)[0]


def test_a_name_that_two_packages_claim_goes_to_neither(install):
    for package in ("first", "second"):
        install(f"{package}-plugin", offering("twin"))
    models = Registry().models
    assert "twin" not in models
    with pytest.raises(fb.InputError, match=r"(?=.*'first-plugin')(?=.*'second-plugin')"):
        models.find("twin")


def test_a_model_with_a_missing_library_names_the_install(install):
    install("needy", offering("wide", "requires=('absent_library',), extra='all'"))
    with pytest.raises(fb.InputError, match=r"pip install 'needy\[all\]'"):
        Registry().models.find("wide")


def test_a_hook_is_called_only_when_its_kind_is_wanted(install):
    install("lazy-plugin", hook("raise KeyError", "register_datasets"))
    registry = Registry()
    assert "naive" in registry.models
    assert not registry.problems


def test_the_commands_name_each_bad_package_and_run_the_rest(install, site, cli):
    install("raises-on-import", "raise RuntimeError('no licence')")
    install("talks-nonsense", hook("return 7"))
    install("usurper", offering("drift"))
    install("good-plugin", offering("good"))
    bad = ("raises-on-import", "talks-nonsense", "usurper")
    environment = {"PYTHONPATH": str(site), "COLUMNS": "400"}
    words = ("run", "-m", "goo*", "-m", "drift", "-d", "airline", "-o", "scores.csv", "--jobs", 1)
    told = cli(*words, **environment).stderr
    assert all(f"'{package}'" in told for package in bad)
    scores = pd.read_csv("scores.csv").set_index("model")
    assert set(scores.status[["good", "drift"]]) == {"ok"}
    assert scores.mase["good"] != scores.mase["drift"]
    rows = cli("list", "plugins", **environment).stdout.splitlines()
    status = {row.split()[1]: row for row in rows}
    assert status["good-plugin"].split()[-3:] == ["1", "model", "ok"]
    for package, cause in zip(
        bad, ("no licence", "register_models failed", "claimed"), strict=True
    ):
        assert cause in status[package]


@pytest.mark.parametrize(("imports", "status"), [("", "passed"), ("import pandas", "failed")])
def test_the_registration_check_catches_a_heavy_import(install, imports, status):
    install("weighty", imports + offering("heavy"))
    found = check_model("heavy")[0]
    assert (found.check, found.status) == ("registration", status)
    assert ("imports pandas" in found.detail) == bool(imports)
