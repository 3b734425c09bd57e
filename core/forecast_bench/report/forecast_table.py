"""A forecast as a table for the terminal."""

import math

import numpy as np
import pandas as pd
from rich import box
from rich.table import Table
from rich.text import Text

from forecast_bench.arrays import Floats
from forecast_bench.errors import printable
from forecast_bench.model import LEVELS
from forecast_bench.reading.table import Column
from forecast_bench.report.stamps import stamps_as_text

QUANTILES = [f"q{level}" for level in LEVELS]
_WIDEST_KEY = 40
_FIGURES = {
    "forecast": "Forecast",
    "q0.1": "80% low",
    "q0.9": "80% high",
    "q0.025": "95% low",
    "q0.975": "95% high",
}


def forecast_table(forecasts: pd.DataFrame, horizon: int, most_rows: int) -> Table:
    """As many whole series as fit in `most_rows`, or the start of the first."""
    shown = forecasts.iloc[: most_rows // horizon * horizon or most_rows]
    keys = list(forecasts.columns[: list(forecasts.columns).index("ds")])
    several, models = len(forecasts) > horizon, shown["model"].unique()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, caption_justify="left")
    for name in keys if several else ():
        heading = Text("Series" if name == "unique_id" else printable(name))
        table.add_column(heading, overflow="fold", max_width=_WIDEST_KEY)
    table.add_column("Time", overflow="fold")
    levels = [name for name in forecasts.columns if name.startswith("q0.")]
    titles = _FIGURES if levels == QUANTILES else {"forecast": "Forecast"} | {q: q for q in levels}
    for title in titles.values():
        table.add_column(title, justify="right", overflow="fold")
    if len(models) > 1:
        table.add_column("Model", overflow="fold")
    stamps = stamp_texts(shown["ds"])
    for first in range(0, len(shown), horizon):
        part = shown.iloc[first : first + horizon]
        names = [part[name].iloc[0] for name in keys] if several else []
        model = [part["model"].iloc[0]] if len(models) > 1 else []
        figures = part[list(titles)].to_numpy()
        style = _number_format(figures)
        for step, row in enumerate(figures):
            numbers = [format(figure, style) for figure in row]
            cells = [*names, stamps[first + step], *numbers, *model]
            table.add_row(*(Text(printable(cell)) for cell in cells))
            names, model = [""] * len(names), [""] * len(model)
    notes = [f"Model: {printable(models[0])}."] if len(models) == 1 else []
    if len(shown) < len(forecasts):
        notes.append(f"The first {len(shown):,} of {len(forecasts):,} rows; --output writes all.")
    table.caption = Text(" ".join(notes))
    return table


def stamp_texts(column: Column) -> list[str]:
    if column.dtype.kind != "M":
        return list(map(str, column))
    texts = stamps_as_text(column).str.replace("T", " ")
    if (column.dt.second == 0).all() and (column.dt.microsecond == 0).all():
        texts = texts.str.replace(r"( \d\d:\d\d):00", r"\1", regex=True)
    return texts.tolist()


def decimals(figures: Floats) -> int:
    """For four significant digits, or more where that would hide the width of a row's bands."""
    size = float(np.abs(figures).max())
    width = float(np.ptp(figures, axis=1).min())
    places = 3 - math.floor(math.log10(size)) if size else 0
    if width > size * 1e-8:
        places = max(places, 1 - math.floor(math.log10(width)))
    return max(places, 0)


def _number_format(figures: Floats) -> str:
    size = float(np.abs(figures).max())
    return ".3e" if size and not 1e-4 <= size < 1e15 else f"z,.{decimals(figures)}f"
