"""Short ways to write a file, read it, and look at the result."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from forecast_bench import InputError
from forecast_bench.forecasting.data import ForecastData
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.read import read_data


def read(source, **options):
    """Text with a line break in it is a file's content."""
    if isinstance(source, str) and "\n" in source:
        Path("sales.csv").write_text(source, encoding="utf-8", newline="")
        source = "sales.csv"
    return read_data(source, ReadOptions(**{"season": 1} | options))


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        read(source, **options)
    return str(caught.value)


def series(reading):
    """Each series' values by id, with None for a gap."""
    panel = reading.dataset.panel
    return {
        str(name): [None if np.isnan(value) else value for value in panel.series(row).tolist()]
        for row, name in enumerate(panel.ids)
    }


def values(reading):
    (only,) = series(reading).values()
    return only


def coming(reading, count=1, row=0):
    """The stamps that follow one series."""
    labels = ForecastData.of(reading, count, count).labels_ahead(range(count))
    return labels["ds"].iloc[row * count : (row + 1) * count].tolist()


def stamps(*texts):
    return list(map(pd.Timestamp, texts))


def csv(times, numbers=None, header="date,sales"):
    numbers = np.arange(len(times)) + 0.5 if numbers is None else numbers
    return "".join(f"{a},{b}\n" for a, b in [header.split(","), *zip(times, numbers, strict=True)])


def days(count, start="2024-01-01", freq="D", form="%Y-%m-%d"):
    return pd.date_range(start, periods=count, freq=freq).strftime(form).tolist()
