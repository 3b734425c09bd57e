"""A saved model: the same forecasts in another process, and no code from the file."""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import forecast_bench as fb
from forecast_bench.forecasting.state import NotPlainData, State
from forecast_bench.store.archive import read_archive, write_archive
from tests.core.forecasting.shops import READING, monthly, shop

KEPT = sorted(Path(__file__).with_name("models").glob("format-*.model"))
OWN_MODEL = "def last(y):\n    open('ran', 'w')\n    return y[-1]\n"


def edited(path, **changes):
    write_archive(Path(path), read_archive(Path(path)) | changes)
    return path


def saved(model="theta"):
    fb.fit(monthly(), 3, model, jobs=1).save("sales.model")
    return "sales.model"


def in_a_fresh_process(cli, data, model, *flags):
    data.to_csv("sales.csv", index=False)
    cli("forecast", "sales.csv", "--horizon", 14, "-m", model, "--save", "m", "-o", "a.csv", *flags)
    told = cli("forecast", "sales.csv", "--load", "m", "-o", "b.csv").stderr
    assert "again" not in told
    assert_frame_equal(pd.read_csv("b.csv"), pd.read_csv("a.csv"), rtol=1e-6)


def test_auto_gives_the_same_forecasts_in_a_fresh_process(cli):
    data = pd.concat(shop(name, days=700) for name in ("a", "b", "c"))
    flags = ("--target", "sales", "--known", "promo", "--known", "price", "--with", "holidays=US")
    in_a_fresh_process(cli, data, "auto", *flags)


@pytest.mark.skipif(not (find_spec("keras") and find_spec("torch")), reason="needs both extras")
def test_so_it_does_with_keras_and_pytorch_members(cli):
    in_a_fresh_process(
        cli, monthly(), "auto(members=['ffnn(epochs=3)', 'dilated-cnn(epochs=3)', 'ets'])"
    )


@pytest.mark.parametrize("model", ["arima", "mstl", "croston", "blend", "boosting", "drift"])
def test_each_built_in_model_is_kept_whole(model, capsys):
    fitted = fb.fit(shop(days=200), 14, model, jobs=1, **READING)
    fitted.save("m")
    assert_frame_equal(fb.load("m", jobs=1).predict(), fitted.predict())
    assert "again" not in capsys.readouterr().err


def test_after_a_change_of_code_it_is_fitted_again_and_says_so(capsys):
    expected = fb.load(path := saved(), jobs=1).predict()
    edited(path, learnt={"code": "another"})
    assert_frame_equal(fb.load(path, jobs=1).predict(), expected)
    assert "its code has changed" in capsys.readouterr().err


def test_a_model_of_ones_own_runs_only_if_it_is_named_again():
    Path("idea.py").write_text(OWN_MODEL)
    path = saved("idea.py:last")
    Path("ran").unlink()
    with pytest.raises(fb.InputError, match=r"holds idea\.py:last, whose code runs only if"):
        fb.load(path)
    assert not Path("ran").exists()
    ahead = fb.load(path, "idea.py:last", jobs=1).predict()
    assert ahead.forecast[0] == monthly().sales[59]
    with pytest.raises(fb.InputError, match="not ets"):
        fb.load(path, "ets")


@pytest.mark.parametrize(
    "selector", ["auto(members=['idea.py:last'])", "sklearn(model='pathlib.Path')"]
)
def test_a_file_cannot_name_code_to_run(selector):
    Path("idea.py").write_text(OWN_MODEL + "open('ran', 'w')\n")
    with pytest.raises(fb.InputError, match="runs only if you name it"):
        fb.load(edited(saved(), selector=selector, label=selector, learnt=None))
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "named",
    [
        ("subprocess", "Popen"),
        ("forecast_bench.model", "NormalDist"),
        ("forecast_bench.records", "Record"),
    ],
)
def test_a_state_rebuilds_only_the_records_of_a_fit(named):
    nodes = np.frombuffer(json.dumps([["class", *named]]).encode(), np.uint8)
    with pytest.raises(NotPlainData):
        State(nodes, np.empty(0, np.uint8)).restored()


def test_each_fault_of_a_file_gets_one_sentence(cli):
    whole = Path(saved()).read_bytes()
    Path("cut").write_bytes(whole[: len(whole) // 2])
    Path("flipped").write_bytes(whole[:900] + bytes([whole[900] ^ 1]) + whole[901:])
    write_archive(Path("other"), {"dataset": "airline"})
    for path in ("cut", "flipped", "other"):
        with pytest.raises(fb.InputError, match="is damaged, or is not a saved model"):
            fb.load(path)
    with pytest.raises(fb.InputError, match="needs the model 'gone'; install its plugin"):
        fb.load(edited("sales.model", selector="gone"))
    told = cli("forecast", "--load", edited("sales.model", format=99), status=2).stderr
    assert "has format 99" in told
    assert len(told.splitlines()) == 1


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.stem)
def test_every_released_format_opens(path):
    later = monthly(months=66).tail(6)
    ahead = fb.load(path, jobs=1).predict(later)
    time = np.arange(66, 69)
    assert ahead.ds.dt.strftime("%Y-%m").tolist() == ["2024-07", "2024-08", "2024-09"]
    assert ahead.forecast.to_numpy() == pytest.approx(
        100 + time + 20 * np.sin(time * np.pi / 6), rel=0.03
    )
