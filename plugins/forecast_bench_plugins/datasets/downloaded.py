"""Loaders of the downloaded files that need more than reading."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from forecast_bench import Covariates, Floats, Panel

# From this stamp on, the EUR/USD file runs late, and it begins by repeating the last three hours.
LATE_FROM = pd.Timestamp("2016-03-28")
LATE_BY = pd.Timedelta(hours=23)


def m4(train: Path, test: Path) -> Panel:
    """Training and test values joined. Only the official split holds, so the panel is undated."""
    history, future = _m4_rows(train), _m4_rows(test)
    joined = (np.concatenate([values, future[name]]) for name, values in history.items())
    return Panel.from_series(joined, ids=list(history))


def _m4_rows(path: Path) -> dict[str, Floats]:
    with path.open(encoding="ascii", newline="") as file:
        _, *rows = csv.reader(file)
    return {name: np.array(list(filter(None, cells)), dtype=np.float64) for name, *cells in rows}


def open_market_bars(path: Path) -> Panel:
    """The closes, in UTC, without the flat bars that fill the hours when nothing was traded."""
    bars = pd.read_csv(path, parse_dates=["Time"]).query("Volume > 0")
    stamps = bars["Time"].mask(bars["Time"] >= LATE_FROM, bars["Time"] - LATE_BY)
    bars = bars.assign(Time=stamps).drop_duplicates("Time", keep="last")
    others = ("Open", "High", "Low", "Volume")
    return Panel.from_series(
        [bars["Close"]],
        ids=["EURUSD"],
        clock=bars["Time"].to_numpy("datetime64[s]"),
        dated=True,
        past=Covariates(others, bars[list(others)].to_numpy(np.float64)),
    )


def hourly_bike_hires(path: Path) -> Panel:
    """The hours that the file lacks are gaps. Their kind of day is known from the other hours."""
    table = pd.read_csv(path, parse_dates=["dteday"])
    stamps = table.pop("dteday") + pd.to_timedelta(table["hr"], "h")
    table = table.set_index(stamps).asfreq("h")
    calendar = ["holiday", "workingday"]
    table[calendar] = table[calendar].groupby(pd.Grouper(freq="D")).transform("max")
    others = (*calendar, "weathersit", "temp", "atemp", "hum", "windspeed")
    return Panel.from_series(
        [table["cnt"]],
        ids=["cnt"],
        clock=table.index.to_numpy("datetime64[s]"),
        dated=True,
        past=Covariates(others, table[list(others)].to_numpy(np.float64)),
    )
