"""The options that a reading settles on, as a saved model keeps them."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.read import read_data
from tests.core.reading.reading import coming, csv, days, read, series, stamps, values
from tests.core.reading.test_read_calendars import OFFSETS
from tests.core.reading.test_read_files import FRAMES, SAVED, TSF
from tests.core.reading.test_read_reports import TABLES

TESTS = Path(__file__).parents[2]


def cases():
    for listing in (TESTS / "cases/cases.json", TESTS / "hard_cases/reading.json"):
        for case in json.loads(listing.read_text(encoding="utf-8")):
            flags = dict(zip(case["args"][::2], case["args"][1::2], strict=True))
            options = {flag[2:].replace("-", "_"): value for flag, value in flags.items()}
            given = {
                key: options[key]
                for key in options.keys() & ReadOptions.__annotations__.keys() - {"season"}
            }
            if case["expect"]["outcome"] == "forecast":
                yield pytest.param(listing.parent / case["file"], given, id=case["file"])
    calendars = {
        str(one): pd.Series(1.5, pd.date_range("2020", periods=99, freq=one)) for one in OFFSETS
    }
    for name, source in (SAVED | TABLES | FRAMES | calendars | {"tsf": TSF}).items():
        yield pytest.param(source, {}, id=name)


def again(reading, source):
    """Through JSON, as in a saved model."""
    return read(source, **json.loads(json.dumps(asdict(reading.options))))


def facts(reading):
    dataset, panel = reading.dataset, reading.dataset.panel
    clock = panel.clock.tolist(), panel.starts.tolist(), panel.dated, coming(reading, 9)
    return series(reading), clock, dataset.timezone, list(reading.keys)


@pytest.mark.parametrize(("source", "given"), list(cases()))
def test_reading_again_with_the_settled_options_gives_the_same_dataset(source, given):
    first = read(source, **given)
    assert facts(again(first, source)) == facts(first)


def test_a_few_rows_are_read_as_the_whole_file_was():
    head = "Filiale;Tag;Umsatz;Notiz\n"
    rows = (
        f"7;{day};{'-9999' if n == 5 else f'1.{n:03},5'};\n"
        for n, day in enumerate(days(40, freq="B", form="%d/%m/%Y"))
    )
    first = read(head + "".join(rows))
    later = again(
        first, head + "7;01/03/2024;1.234;9\n7;04/03/2024;-9999;8\n7;05/03/2024;1.100;7\n"
    )
    assert series(later) == {"7": [1234, None, 1100]}
    assert coming(later, 4)[-1] == pd.Timestamp("2024-03-11")


@pytest.mark.parametrize("freq", ["MS", "ME", "QE", "YS", "W-WED", "2W-FRI", "B", "15min"])
def test_one_row_is_enough_once_the_step_is_known(freq):
    times = days(22, freq=freq, form="%Y-%m-%d %H:%M")
    assert coming(again(read(csv(times[:20])), csv(times[20:21]))) == stamps(times[21])


def test_a_zone_is_remembered_for_a_file_of_local_times():
    first = read(
        pd.DataFrame(
            {"date": pd.date_range("2024", periods=9, freq="h", tz="Europe/Berlin"), "sales": 1.5}
        )
    )
    later = again(first, csv(["2024-03-31 01:00", "2024-03-31 03:00"], [1, 2]))
    assert (values(later), coming(later)) == ([1, 2], stamps("2024-03-31 04:00+02:00"))


def test_a_wide_file_may_gain_a_series():
    first = read(pd.DataFrame({"date": days(9), "north": np.arange(9.0), "south": 2.5}))
    later = pd.DataFrame({"date": days(2), "north": 1.5, "south": 2.5, "west": 3.5})
    assert list(series(read_data(later, first.options))) == ["north", "south", "west"]
