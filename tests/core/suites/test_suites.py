from dataclasses import replace
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.evaluation.selection import Selection
from forecast_bench.registry import Registry
from forecast_bench.suites.loading import LoadedSuite, as_published

PUBLISHED = [fb.PublishedScore("air", "Box <b>& Jenkins", "mae", 9.5, "their book")]
AIRLINE = fb.Suite("Classics", [fb.SuiteTask("air", "airline")], ["mae", "owa"], PUBLISHED)


def ramps(**options):
    """Two straight lines, of which the first rises by 1 a step and the second by 2."""
    panel = fb.Panel.from_series([np.arange(40.0), 2 * np.arange(40.0)])
    split = fb.Split(fb.Dataset(panel, windows=fb.Windows(2, windows=3)), **options)
    return fb.Suite("Ramps", [fb.SuiteTask("ramps", load=lambda: split)], ["mae", "mase"])


class Counter:
    """Forecasts how many values it was fitted on."""

    def fit(self, history, spec):
        self.seen, self.horizon = float(history.lengths.max()), spec.horizon
        return self

    def predict(self, history, future):
        return fb.Forecast(np.full((len(history), self.horizon), self.seen))


def test_published_results_are_marked_and_credited_in_every_format_and_never_ranked():
    result = fb.run("drift", suite=AIRLINE, jobs=1)
    for suffix in ("md", "tex", "html"):
        result.save(f"board.{suffix}")
    for text in (repr(result), *(path.read_text("utf-8") for path in Path().glob("board.*"))):
        assert "Jenkins (published)" in text
        assert "their book" in " ".join(text.split())
    assert "Box <b>" not in Path("board.html").read_text("utf-8")
    assert list(result.suite_scores.published) == [False, False, True]
    assert set(result.leaderboard.index) == set(result.summary.model) == {"drift", "seasonal-naive"}
    assert result.summary.owa.notna().all()


def test_a_protocol_of_one_fit_on_a_training_span_keeps_no_quantiles():
    suite = replace(ramps(training=20), points_only=True)
    result = fb.run(Counter, suite=suite, jobs=1)
    forecasts = result.forecasts.query("model == 'Counter'")
    assert set(forecasts.forecast) == {20}
    assert forecasts["q0.9"].isna().all()
    stored = [part.key for cell in result.evaluation.listed() for part in cell.parts]
    assert all(result.evaluation.store.read_fitted(k).forecasts.quantiles is None for k in stored)
    result.save("board.html")
    assert fb.leaderboard("Counter").errors.equals(result.errors)
    for option in ({"refit": 1}, {"metric": "sql"}, {"uncertainty": "conformal"}):
        with pytest.raises(fb.InputError, match="leave out"):
            fb.run(suite=suite, **option)


def test_auto_runs_without_quantiles():
    suite = replace(ramps(training=30), points_only=True)
    scores = fb.run("auto", suite=suite, jobs=1).summary.set_index("model")
    assert scores.mae["auto"] < scores.mae["seasonal-naive"]


def test_a_protocol_places_its_own_origins_and_scales_by_its_own_season():
    origins, scored = np.array([[10, 30], [20, 25]]), np.array([[True, True], [False, False]])
    [row] = fb.run(
        suite=ramps(origins=origins, scored=scored, season=4), jobs=1
    ).summary.itertuples()
    assert (row.mae, row.mase) == (4, 1)
    with pytest.raises(fb.InputError, match="ascend"):
        fb.run(suite=ramps(origins=origins[:, ::-1]))


def test_only_outside_models_run_plain():
    def last(y, horizon):
        return np.full(horizon, y[-1])

    y = 100 + np.random.default_rng(0).normal(size=80)
    y[-3] = 900
    dataset = fb.Dataset(fb.Panel.from_series([y]), windows=fb.Windows(2, windows=1))
    suite = fb.Suite("Spike", [fb.SuiteTask("spike", load=lambda: dataset)], ["mae"])
    result = fb.run([last, "theta"], suite=suite, jobs=1)
    highest = result.forecasts.groupby("model", observed=True).forecast.max()
    assert highest["last"] == 900
    assert highest["theta"] < 110
    assert (
        fb.run(last, data=dataset, jobs=1).forecasts.query("model == 'last'").forecast.max() < 110
    )
    assert as_published(Selection().model("sklearn")).plain


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 3}, "leave out --horizon"),
        ({"season": 6}, "own data and seasons"),
        ({"data": pd.DataFrame({"y": [1, 2]})}, "own data"),
        ({"datasets": "sea"}, "no task 'sea'"),
        ({"suite": "m5"}, "no suite named 'm5'"),
        ({"suite": "m4"}, "forecast-bench download m4-hourly m4-weekly"),
    ],
)
def test_what_would_change_a_protocol_is_refused(options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.run(**{"suite": AIRLINE} | options)


def test_a_plugin_adds_a_suite(tmp_path, monkeypatch):
    (tmp_path / "paper.py").write_text(
        "import forecast_bench as fb\n"
        "def suite(horizon=2):\n"
        "    data = fb.Dataset(fb.Panel.from_series([range(30)]), windows=fb.Windows(horizon, 1))\n"
        "    return fb.Suite('A paper', [fb.SuiteTask('line', load=lambda: data)], ['mae'])\n"
        "@fb.hookimpl\n"
        "def register_suites():\n"
        "    yield fb.SuiteRecord('paper', 'Its table 1', 'paper:suite')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    selection = Selection(Registry([EntryPoint("paper", "paper", "forecast_bench")]))
    [task] = LoadedSuite.of(selection, "paper(horizon=5)", [], None).tasks
    assert (task.name, task.horizon, task.origins.tolist()) == ("line", 5, [[25]])
