"""The picture that goes with `describe`: the series, its seasons, its memory and its spread."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from statsmodels.tsa.stattools import acf

from forecast_bench.analysis.series_statistics import SHORTEST, decompose
from forecast_bench.analysis.spectrum import bridged
from forecast_bench.analysis.statistics import Statistics, latest
from forecast_bench.arrays import Floats
from forecast_bench.dataset import Dataset
from forecast_bench.errors import printable
from forecast_bench.report.charts.forecasts import outline, time_axis
from forecast_bench.report.charts.theme import Chart
from forecast_bench.report.description import length_text, verdict_lines
from forecast_bench.report.stamps import local_times

MOST_SERIES = 4
MOST_BARS = 120
BINS = 24
WIDTH = 900
SPACING = 24
AXIS_WIDTH = 45


def description_chart(title: str, dataset: Dataset, figures: Statistics) -> Chart:
    """The first series with their trends, and the details of the longest of them."""
    panel = dataset.panel
    seasons = tuple(figures.seasonal_strength)
    rows = range(min(len(panel), MOST_SERIES))
    height = 240 if len(rows) == 1 else 100
    lines = [_history(dataset, row, seasons).properties(width=WIDTH, height=height) for row in rows]

    chosen = max(rows, key=lambda row: panel.lengths[row])
    values = latest(panel, chosen, seasons)
    details = [_histogram(values[~np.isnan(values)])]
    values = bridged(values)
    if len(values) >= SHORTEST and np.ptp(values) > 0:
        reach = int(2.2 * max([figures.cycle or 0, *seasons, 12]))
        shapes = decompose(values, seasons).seasonal.items()
        details = [
            *(_season(part[-period:], length_text(period, figures)) for period, part in shapes),
            _autocorrelation(values, reach, "Autocorrelation"),
            _autocorrelation(np.diff(values), reach, "Autocorrelation of changes"),
            *details,
        ]
    width = (WIDTH + SPACING + AXIS_WIDTH) // max(len(details), 3) - SPACING - AXIS_WIDTH
    below = alt.hconcat(*(c.properties(width=width, height=140) for c in details), spacing=SPACING)
    if len(panel) > 1:
        below.title = alt.Title(
            f"Series {printable(panel.ids[chosen])} in detail", limit=WIDTH, offset=10
        )
    heading = alt.Title(
        printable(title), subtitle=verdict_lines(figures, 150), limit=WIDTH, offset=16
    )
    return alt.vconcat(*lines, below, spacing=SPACING, title=heading)


def _history(dataset: Dataset, row: int, seasons: tuple[int, ...]) -> Chart:
    panel = dataset.panel
    values, stamps = panel.series(row), panel.clock[panel.starts[row] : panel.ends[row]]
    dated = stamps.dtype.kind == "M"
    times = time_axis(local_times(stamps, dataset.timezone))
    scale = {"nice": False} | ({"type": "utc"} if dated else {"zero": False})
    x = alt.X(
        "time:T" if dated else "time:Q",
        title=None,
        scale=scale,
        axis={"tickCount": 8} | ({} if dated else {"format": "d"}),
    )
    y = alt.Y("value:Q", title=None, scale={"zero": False}, axis={"tickCount": 4})
    kept = outline(values)
    layers = [
        _chart(time=times[kept], value=values[kept]).mark_line(style="muted", strokeWidth=1.1)
    ]
    if len(recent := latest(panel, row, seasons)) >= SHORTEST:
        trend = decompose(bridged(recent), seasons).trend
        kept = outline(trend)
        layers.append(_chart(time=times[-len(trend) :][kept], value=trend[kept]).mark_line())
    name = f"Series {printable(panel.ids[row])}" if len(panel) > 1 else "Values"
    return alt.layer(*layers).encode(x=x, y=y).properties(title=_caption(f"{name} and trend"))


def _season(shape: Floats, length: str) -> Chart:
    kept = outline(shape)
    x = alt.X("step:Q", title="Step of the latest cycle", scale={"nice": False, "zero": False})
    chart = _chart(step=kept + 1, effect=shape[kept]).mark_line()
    return chart.encode(x=x, y=alt.Y("effect:Q", title=None)).properties(
        title=_caption(f"Season of {length}")
    )


def _autocorrelation(values: Floats, reach: int, title: str) -> Chart:
    """Bars that leave the band are unlikely to be chance."""
    lags = min(reach, len(values) // 2)
    scaled = values / (np.abs(values).max() or 1.0)
    heights = acf(scaled, nlags=lags)[1:] if np.var(scaled) > 1e-18 else np.zeros(lags)
    kept, band = outline(heights, MOST_BARS), 1.96 / np.sqrt(len(values))
    y = alt.Y("r:Q", title=None, scale={"domain": [-1, 1]}, axis={"tickCount": 5})
    bars = _chart(lag=kept + 1, r=heights[kept]).mark_rule(
        style="accent", strokeWidth=2 if lags < 50 else 1
    )
    chance = _chart(r=[-band], top=[band]).mark_rect(style="muted", opacity=0.2)
    x = alt.X("lag:Q", title="Lag", scale={"nice": False})
    layers = chance.encode(y=y, y2="top:Q"), bars.encode(x=x, y=y, y2=alt.datum(0))
    return alt.layer(*layers, title=_caption(title))


def _histogram(values: Floats) -> Chart:
    varies = len(values) and np.ptp(values) > 1e-12 * np.abs(values).max()
    counts, edges = (
        np.histogram(values, BINS)
        if varies
        else ([len(values)], np.array([-0.5, 0.5]) + values[:1].sum())
    )
    x = alt.X("low:Q", title="Value", scale={"zero": False, "nice": False}, axis={"tickCount": 4})
    chart = _chart(low=edges[:-1], high=edges[1:], count=counts).mark_rect()
    y = alt.Y("count:Q", title=None)
    return chart.encode(x=x, x2="high:Q", y=y, y2=alt.datum(0)).properties(
        title=_caption("Distribution")
    )


def _chart(**columns: Any) -> Chart:
    return alt.Chart(pd.DataFrame(columns))


def _caption(text: str) -> Any:
    return alt.Title(text, fontSize=12, fontWeight="normal", limit=WIDTH, frame="group", offset=10)
