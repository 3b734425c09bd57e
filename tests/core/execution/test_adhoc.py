import functools
import importlib
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import numpy as np
import pytest

import forecast_bench as fb
from forecast_bench.execution.shipping.adhoc import adhoc_config
from tests.panels import dataset_of, forecasts_of

DATA = dataset_of([np.arange(1.0, 21), np.arange(11.0, 31)])
MODEL = """
    import os
    import numpy as np
    from forecast_bench import Forecast
    from helper import GAIN

    class Scaled:
        scope = "local"
        gaps = True

        def __init__(self, shift=0):
            self.shift = shift

        def fit(self, history, spec):
            with open("fits.log", "a") as log:
                print("Scaled", file=log)
            return self

        def predict(self, history, future):
            from parts.late import EXTRA
            return Forecast(GAIN * history.tail(1) + self.shift + EXTRA)
"""
OTHER = """
    def last(y):
        with open("fits.log", "a") as log:
            print("last", file=log)
        return y[-1]
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(text))


@pytest.fixture
def ideas():
    write("ideas/model.py", MODEL)
    write("ideas/helper.py", "GAIN = 2")
    write("ideas/parts/late.py", "EXTRA = 0.5")
    write("ideas/other.py", OTHER)


def run(*models):
    Path("fits.log").write_text("")
    return fb.run(list(models), data=DATA, horizon=1, windows=1, jobs=1, baseline=models[0])


def means(result, label):
    return forecasts_of(result, label).mean.ravel().tolist()


def refitted():
    return set(Path("fits.log").read_text().split())


def test_editing_a_files_helper_refits_that_model_and_no_other(ideas):
    models = ("ideas/model.py:Scaled(shift=100)", "ideas/other.py:last")
    assert means(run(*models), models[0]) == [138.5, 158.5]
    assert refitted() == {"Scaled", "last"}
    run(*models)
    assert not refitted()
    write("ideas/parts/late.py", "EXTRA = 0.0")
    assert means(run(*models), models[0]) == [138, 158]
    assert refitted() == {"Scaled"}
    assert not {"model", "helper", "other"} & sys.modules.keys()


def test_a_file_model_states_its_tags(ideas):
    record = adhoc_config("ideas/model.py:Scaled").record
    assert (record.scope, record.gaps) == ("local", True)


def test_files_with_the_same_module_names_do_not_mix():
    for folder, gain in (("a", 1), ("b", 3)):
        write(f"{folder}/pack/__init__.py", "")
        write(f"{folder}/pack/gain.py", f"GAIN = {gain}")
        write(f"{folder}/pack/model.py", "from .gain import GAIN\ndef f(y): return GAIN * y[-1]")
    write("my (old) random.py", "import random\ndef f(y): return 0.0")
    labels = ("a/pack/model.py:f", "b/pack/model.py:f", "my (old) random.py:f")
    result = run(*labels)
    assert [means(result, label) for label in labels] == [[19, 29], [57, 87], [0, 0]]


def test_an_edited_ensemble_file_is_read_anew_in_the_same_process(monkeypatch):
    for name in ("meta_path", "path"):
        monkeypatch.setattr(sys, name, list(getattr(sys, name)))
    source = """
        from forecast_bench import Forecast
        class Blend:
            def choose_members(self, history, spec, available): return ["naive"]
            def learn(self, backtests): return self
            def combine(self, history, found): return Forecast({} * found["naive"].mean)
    """
    for gain in (2, 3):
        write("blend.py", source.format(gain))
        assert means(run("blend.py:Blend"), "blend.py:Blend") == [19 * gain, 29 * gain]
    del sys.modules["blend"]


def test_a_module_found_through_the_files_own_path_edit_is_followed():
    write("lib/far.py", "GAIN = 1")
    write("m/near.py", "import sys\nsys.path.append('lib')\nimport far\ndef f(y): return far.GAIN")
    assert means(run("m/near.py:f"), "m/near.py:f") == [1, 1]
    write("lib/far.py", "GAIN = 7")
    assert means(run("m/near.py:f"), "m/near.py:f") == [7, 7]


@pytest.mark.parametrize(
    ("source", "named", "cause"),
    [
        ("", "absent.py:f", "no model file 'absent.py'"),
        ("def one(y): pass\ndef _two(y): pass", "m.py:three", "after the colon: one."),
        ("def one(y): pass", "m.py", "after the colon: one."),
        ("x = 1\n1 / 0", "m.py:f", r"ZeroDivisionError: division by zero \(line 2\)"),
        ("def f(:", "m.py:f", "SyntaxError"),
        ("import os\nos._exit(9)", "m.py:f", "exited with status 9"),
        ("f = 3", "m.py:f", "'f' is not a model"),
        ("def f(y): pass\nf.scope = 'world'", "m.py:f", "In 'f', the scope is not one of"),
        ("def f(y): pass\nf.covariates = 'known'", "m.py:f", "must be a tuple"),
        ("from forecast_bench import run\nrun('m.py:f')", "m.py:f", "__name__ == '__main__'"),
    ],
)
def test_a_file_that_cannot_be_used_is_told_in_a_sentence(source, named, cause):
    write("m.py", source)
    with pytest.raises(fb.InputError, match=cause):
        adhoc_config(named)


@pytest.mark.parametrize("text", ["ets", "m3-*", "auto(members=['m.py:f'])", "x(path='m.py:f')"])
def test_a_registered_selector_is_not_taken_for_a_file(text):
    assert adhoc_config(text) is None


def test_every_kind_of_object_in_an_unguarded_script_runs():
    write("helper.py", "def twice(y): return 2 * y[-1]")
    script = """
        import functools, numpy as np, forecast_bench as fb
        from helper import twice

        @functools.cache
        def gain(n): return 1 if n < 2 else n * gain(n - 1)
        def scaled(y, by=1, season=None): return by * y[-1] + season

        class Level:
            def __init__(self, at=1): self.at = at
            def fit(self, history, spec): return self
            def predict(self, history, future):
                return fb.Forecast(np.full((len(history), 1), self.at))

        models = [
            twice, lambda y: gain(3), functools.partial(scaled, by=np.float64(3), season=5),
            Level, Level(at=7), functools.partial(Level, at=8),
        ]
        data = fb.Dataset(fb.Panel.from_series([np.arange(1.0, 21)]))
        scores = fb.run(models, data=data, horizon=1, windows=1, jobs=1, baseline=twice).scores
        print(dict(zip(scores.model, scores.mae)))
    """
    write("script.py", script)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    forecasts = {"twice": 38, "lambda": 6, "scaled(season=5)": 62, "Level": 1}
    forecasts |= {"Level(at=7)": 7, "Level(at=8)": 8}
    assert done.stdout.strip() == str({name: abs(20.0 - at) for name, at in forecasts.items()})


def test_a_constant_that_workers_will_not_see_is_told(monkeypatch, capsys):
    write("knobs.py", "GAIN: int = 2\nSAME = 1\nSTEP = 1\nSTEP += 1\ndef f(y): return GAIN")
    monkeypatch.syspath_prepend(Path.cwd())
    knobs = importlib.import_module("knobs")
    adhoc_config(knobs.f)
    knobs.GAIN = 5
    adhoc_config(knobs.f)
    del sys.modules["knobs"]
    [told] = capsys.readouterr().err.splitlines()
    assert told.startswith("knobs.GAIN has another value")
    assert "'f' will use 2;" in told


def test_a_file_in_this_folder_has_one_label_however_it_is_named():
    write("a/m.py", "def f(y): return 0.0")
    assert adhoc_config(f"{Path.cwd()}/a/m.py:f").label == "a/m.py:f"


def test_a_draw_imported_from_a_global_generator_follows_the_seed():
    normal = np.random.normal
    found = fb.run(lambda y: normal(), data=DATA, horizon=1, windows=1, seed=7, plain=True)
    assert means(found, "lambda") == np.random.RandomState(7).normal(size=2).tolist()


class Quiet:
    def __init__(self, gaps=3):
        self.gaps = gaps

    def fit(self, history, spec):
        return self


def test_a_class_is_global_and_a_function_local_unless_it_says():
    assert adhoc_config(Quiet).record.scope == "global"
    assert adhoc_config(Quiet()).record.gaps is False
    assert adhoc_config(functools.partial(np.quantile, q=0.5)).record.scope == "local"


def test_an_object_that_cannot_travel_is_told_at_once():
    with pytest.raises(fb.InputError, match=r"'Quiet' cannot be sent to a worker.*lock"):
        adhoc_config(Quiet(threading.Lock()))


def test_a_scikit_learn_estimator_is_pointed_to_its_bridge():
    from sklearn.linear_model import Ridge

    with pytest.raises(fb.InputError, match=r"sklearn\(model='Ridge'\)"):
        adhoc_config(Ridge())
