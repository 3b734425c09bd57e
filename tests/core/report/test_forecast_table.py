import pandas as pd
import pytest
from rich.console import Console

from forecast_bench.report.forecast_table import forecast_table


def shown(ids, level, width=1.0, most_rows=10):
    bands = {"q0.025": -2, "q0.1": -1, "forecast": 0, "q0.9": 1, "q0.975": 2}
    frame = pd.DataFrame({"unique_id": pd.Series(ids).repeat(2), "ds": [7, 8] * len(ids)})
    frame = frame.assign(**{name: level + side * width for name, side in bands.items()}, model="m")
    console = Console(width=120, record=True)
    console.print(forecast_table(frame, 2, most_rows))
    return console.export_text()


@pytest.mark.parametrize(
    ("level", "width", "text"),
    [
        (12345.678, 100, "12,346"),
        (1.086864, 1e-4, "1.08686"),
        (2.8e-7, 1e-8, "2.800e-07"),
        (0, 0, "0"),
    ],
)
def test_numbers_have_enough_digits_to_show_their_bands(level, width, text):
    assert text in shown(["a"], level, width).split()


def test_ids_are_shown_as_text():
    assert {"[bold]a", r"\x1b[2J"} <= set(shown(["[bold]a", "\x1b[2J"], 5).split())


def test_a_long_forecast_is_cut_after_a_whole_series():
    assert "The first 4 of 6 rows" in shown(["a", "b", "c"], 5, most_rows=5)
