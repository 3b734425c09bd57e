import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecast_bench import Covariates, Dataset, InputError, Panel, Windows
from forecast_bench.catalogue.loading import between
from forecast_bench.catalogue.records import read_catalogue

HASH = "a" * 64


def catalogue(text, folder="."):
    path = Path(folder, "datasets.yaml")
    path.write_text(text)
    return {record.name: record for record in read_catalogue(path)}


@pytest.fixture
def shops():
    Path("project").mkdir()
    months = pd.date_range("2020-01-01", periods=30, freq="MS")
    rows = [
        (m, shop, n + i, i % 2)
        for shop, n in (("007", 0), ("b", 100))
        for i, m in enumerate(months)
    ]
    frame = pd.DataFrame(rows, columns=["month", "shop", "sold", "offer"])
    frame.to_csv("project/sales.csv", index=False, sep=";")
    text = """
        shops:
          file: sales.csv
          credit: The shops
          time: month
          id: shop
          target: sold
          known: offer
          separator: ";"
          season: 12
          horizon: 3
          test_start: 2022-01-01
    """
    return catalogue(text, "project")["shops"]


def test_a_file_is_found_beside_the_catalogue_and_read_as_declared(shops):
    dataset = pickle.loads(pickle.dumps(shops.load()))()
    assert list(dataset.panel.ids) == ["007", "b"]
    assert list(dataset.panel.series(1)) == list(range(100, 130))
    assert dataset.panel.known.names == ("offer",)
    assert dataset.seasons == (12,)
    assert dataset.windows == Windows(horizon=3, test_start="2022-01-01")
    assert (shops.summary, shops.credit) == ("sales.csv", "The shops")


def test_parameters_choose_series_dates_and_covariates(shops):
    panel = shops.load()(symbols=["b"], start="2020-03-01", end="2021", past="offer").panel
    assert (list(panel.ids), list(panel.rows)) == (["b"], [0])
    assert list(panel.values) == list(range(102, 124))
    assert (panel.known.names, panel.past.names) == ((), ("offer",))
    assert panel.stamps[0] == np.datetime64("2020-03-01")


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"symbols": ["c"]}, "no series 'c'; there are '007', 'b'"),
        ({"start": "soon"}, "Cannot read start 'soon'"),
        ({"start": "2030-01-01"}, "No value lies from 2030-01-01"),
        ({"start": "2021", "end": "2020"}, "No value lies from 2021 to 2020"),
        ({"series": 1.5}, "field 'series': it must be a valid string, not 1.5"),
        ({"series": "b", "symbols": "b"}, "'series' and 'symbols'"),
        ({"file": "other.csv"}, "no parameter 'file'"),
    ],
)
def test_a_bad_parameter_is_named(shops, parameters, words):
    with pytest.raises(InputError, match=words):
        shops.load()(**parameters)


def test_an_entry_takes_the_options_of_the_reader():
    Path("a.csv").write_text("day|2024|id\n01/02/2024|1.234|1\n02/02/2024|2.000|2\n")
    text = "a: {file: a.csv, separator: '|', target: [2024], decimal: ',', date_order: dmy, id: []}"
    panel = catalogue(text)["a"].load()().panel
    assert (list(panel.values), panel.clock[1]) == ([1234, 2000], np.datetime64("2024-02-02"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: {file: a.csv, horizn: 3}", "entry 'a', field 'horizn'.*did you mean 'horizon'"),
        ("a: {file: a.csv, horizon: 0}", "entry 'a', field 'horizon'.*greater than 0, not 0"),
        ("a: {file: a.csv, horizon: yes}", "entry 'a', field 'horizon'.*integer, not True"),
        ("a: {file: a.csv, season: [7, week]}", "entry 'a', field 'season'.*not 'week'"),
        ("a: {file: a.csv, missing: drop}", "entry 'a', field 'missing'.*'gap' or 'zero'"),
        ("a: {file: a.csv, targt: y}", "field 'targt'.*did you mean 'target'"),
        ("a: {file: a.csv, time: {a: b}}", "entry 'a', field 'time': it must be a valid string"),
        ("a: {file: 3}", "entry 'a', field 'file'.*string, not 3"),
        ("a: {file: a.csv, windows: 3, test_size: 0.2}", "entry 'a'.*'test_size'"),
        ("a: {file: a.csv, test_size: 1.5}", "entry 'a', field 'test_size'"),
        ("a: {horizon: 3}", "entry 'a': it needs a 'file'"),
        ("a: {download: {url: 'https://a.test/a.csv'}}", "field 'download.sha256': it is missing"),
        ("a: {download: https://a.test/a.csv}", "field 'download'.*'url' and 'sha256'"),
        ("a: {download: {url: 'https://a.test/a', sha256: ab}}", "'download.sha256'.*64"),
        (f"a: {{download: {{url: a.csv, sha256: {HASH}}}}}", "'download.url'.*https://"),
        (f"a: {{download: {{url: 'https://a.test/..%2Fa', sha256: {HASH}, file: ../a}}}}", "plain"),
        (f"a: {{download: {{url: 'https://a.test/', sha256: {HASH}}}}}", "plain name"),
        ("a: {loader: 'os:getcwd'}", "entry 'a', field 'loader': only a plugin"),
        ("a: a.csv", "entry 'a': indent its fields"),
        ("my sales: {file: a.csv}", "entry 'my sales': name it"),
        ("a: {file: a.csv}\na: {file: b.csv}", "line 2: 'a' is given twice"),
        ("a:\n  file: a.csv\n  file: b.csv", "line 3: 'file' is given twice"),
        ("a:\n  file: a.csv\n horizon: 3", "line 3, is not valid YAML"),
        ("a: !!python/name:os.getcwd ''", "line 1, is not valid YAML"),
        ("a: {file: a.csv, start: 2024-13-01}", "month must be"),
        ("- a", "must give each dataset"),
    ],
)
def test_a_mistake_is_told_in_one_line_with_its_place(text, words):
    with pytest.raises(InputError, match=words) as caught:
        catalogue(text)
    assert "datasets.yaml" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_an_id_keeps_its_leading_zeros(shops):
    record = catalogue("a: {file: project/sales.csv, target: sold, series: 007}")["a"]
    assert list(record.load()().panel.ids) == ["007"]


def test_an_empty_catalogue_has_no_datasets():
    assert catalogue("# nothing yet") == {}


@given(
    rows=st.lists(st.lists(st.booleans(), min_size=8, max_size=8), min_size=1, max_size=4),
    start=st.integers(1, 8),
    extent=st.integers(0, 8),
)
def test_narrowing_keeps_exactly_the_values_in_the_span(rows, start, extent):
    present = np.array([[True] * 8, *rows])
    present[:, 0] = True
    values = np.where(present, np.arange(present.size).reshape(-1, 8), np.nan)
    past = Covariates(("same",), values.reshape(-1, 1))
    whole = Dataset(Panel.from_series(values, past=past), keys={"n": np.arange(len(values)) + 1})
    narrowed = between(whole, str(start), str(start + extent))
    panel, expected = narrowed.panel, values[:, start - 1 : start + extent]
    seen = ~np.isnan(panel.values)
    assert list(panel.values[seen]) == list(expected[~np.isnan(expected)])
    assert list(panel.stamps[seen]) == list(panel.values[seen] % 8 + 1)
    assert seen[panel.offsets[:-1]].all()
    np.testing.assert_array_equal(panel.past.values[:, 0], panel.values)
    assert list(map(str, narrowed.keys["n"])) == list(panel.ids)


def test_an_entry_may_set_the_keywords_of_steps_and_a_gap(shops):
    text = "a: {file: sales.csv, target: sold, gap: 1, with: {exclude: 2020-03-01, bounds: [0, 9]}}"
    dataset = catalogue(text, "project")["a"].load()()
    assert (dataset.steps, dataset.windows.gap) == ({"exclude": "2020-03-01", "bounds": [0, 9]}, 1)
