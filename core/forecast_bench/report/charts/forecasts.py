"""History, actual values and a forecast with its 80% and 95% bands."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import altair as alt
import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats, Ints
from forecast_bench.errors import printable
from forecast_bench.reading.paths import AnyPath
from forecast_bench.report.charts.saving import save_chart
from forecast_bench.report.charts.theme import WIDE, Chart, Row

if TYPE_CHECKING:
    from forecast_bench.forecasting.outlook import Outlook

MOST_SERIES = 12
MOST_POINTS = 1_000  # of one line
BANDS = {"low95": "q0.025", "low80": "q0.1", "high80": "q0.9", "high95": "q0.975"}
PARTS = ("History", "Actual", "Forecast", "80% band", "95% band")


def forecast_layers(dated: bool, with_actual: bool = True) -> Chart:
    """One series, from rows made by `trace`: of `history`, of `actual` values, or of forecasts.

    A row of forecasts has `forecast` and the keys of BANDS, and is drawn as one line.
    """
    kind, scale = ("T", {"type": "utc"}) if dated else ("Q", {"zero": False})
    axis = {"tickCount": 6} | ({} if dated else {"format": "d", "tickMinStep": 1})
    time = alt.X(f"ds:{kind}", title=None, scale=scale | {"nice": False}, axis=axis)
    when = (
        alt.Tooltip("ds:T", timeUnit="utcyearmonthdatehoursminutes", format="%Y-%m-%d %H:%M")
        if dated
        else alt.Tooltip("ds:Q", format="d")
    ).title("Time")

    legend = {"symbolType": "square", "symbolOpacity": 1, "symbolStrokeWidth": 0}
    legend |= {"values": [part for part in PARTS if with_actual or part != "Actual"]}
    colour = alt.Color("part:N", scale={"domain": PARTS, "range": "ordinal"}, legend=legend)

    def layer(part: str, *fields: str) -> Chart:
        y = alt.Y(f"{fields[0]}:Q", title=None, scale={"zero": False}, axis={"tickCount": 5})
        return (
            alt.Chart()
            .transform_filter(f"isArray(datum.{fields[0]})")
            .transform_calculate(part=repr(part), run="datum.ds[0]", steps="length(datum.ds)")
            .transform_flatten(["ds", *fields])
            .encode(x=time, y=y, color=colour, detail="run:N")
        )

    def tips(*fields: str) -> list[Any]:
        return [when, *(alt.Tooltip(f"{field}:Q", format=",.6~r") for field in fields)]

    layers = []
    for size in (95, 80):
        band = layer(f"{size}% band", f"low{size}", f"high{size}").encode(y2=f"high{size}:Q")
        # An area of one step has no width.
        alone = alt.expr("datum.steps == 1 ? 8 : 0")
        layers += [band.mark_area(), band.mark_rule(strokeWidth=alone, aria=False)]
    ahead = layer("Forecast", "forecast", *BANDS)
    layers.append(ahead.mark_line(strokeWidth=2))
    for part in ("History", "Actual")[: 1 + with_actual]:
        line = layer(part, part.lower()).mark_line(strokeWidth=1.4)
        layers.append(line.encode(tooltip=tips(part.lower())))
    dots = ahead.transform_joinaggregate(dots="count()").mark_circle(size=30)
    few = alt.when("datum.dots <= 30").then(alt.value(1)).otherwise(alt.value(0))
    layers.append(dots.encode(opacity=few, tooltip=tips("forecast", *BANDS)))
    return alt.layer(*layers)


def forecast_chart(history: pd.DataFrame, forecasts: pd.DataFrame) -> Chart:
    """The first series of `forecasts`, each after the end of its history.

    `history` has unique_id, ds and y; `forecasts` has unique_id, ds, forecast, quantiles and model.
    """
    names = forecasts["unique_id"].unique()
    shown = list(names[:MOST_SERIES])
    history, forecasts = (frame[frame["unique_id"].isin(shown)] for frame in (history, forecasts))
    size = WIDE if len(shown) == 1 else {"width": 400, "height": 170}
    layers = forecast_layers(forecasts["ds"].dtype.kind == "M", False).properties(**size)
    charts, datasets = [], {}
    for place, name in enumerate(shown):
        before, ahead = (frame[frame["unique_id"] == name] for frame in (history, forecasts))
        before = before.tail(max(60, min(5 * len(ahead), max(len(ahead), MOST_POINTS))))
        datasets[f"series{place}"] = [
            _trace_of(before, {"history": "y"}),
            _trace_of(ahead, {"forecast": "forecast"} | BANDS),
        ]
        title = alt.Title(printable(name), subtitle=printable(ahead["model"].iloc[0]), limit=380)
        charts.append(layers.properties(title=title, data=alt.NamedData(f"series{place}")))
    chart = alt.concat(*charts, columns=2 if len(shown) <= 4 else 3, spacing=28)
    chart.datasets = datasets
    if len(names) > len(shown):
        chart.title = f"The first {len(shown)} of {len(names):,} series"
    return chart


def plot_outlook(outlook: Outlook, path: AnyPath) -> None:
    ids = outlook.data.panel.ids
    named = outlook.table().assign(unique_id=ids.astype(object).repeat(outlook.settings.horizon))
    plot_forecast(outlook.history(np.arange(min(len(ids), MOST_SERIES))), named, path)


def plot_forecast(history: pd.DataFrame, forecasts: pd.DataFrame, path: AnyPath) -> None:
    """Write `forecast_chart` to a .png, .svg or .html file."""
    save_chart(forecast_chart(history, forecasts), path)


def outline(values: Floats, most: int = MOST_POINTS) -> Ints:
    """Places of about `most` values that keep a long line's peaks and troughs."""
    if len(values) <= most:
        return np.arange(len(values))
    width = -(-2 * len(values) // most)
    blocks = np.pad(values, (0, -len(values) % width), mode="edge").reshape(-1, width)
    peaks = [np.nan_to_num(side, nan=-np.inf).argmax(axis=1) for side in (blocks, -blocks)]
    places = np.add(peaks, np.arange(len(blocks)) * width).clip(max=len(values) - 1)
    return np.union1d(places, [0, len(values) - 1])


def time_axis(stamps: pd.Series[Any]) -> Ints:
    """Plain numbers as they are, and dates as milliseconds on their own wall clock."""
    if stamps.dtype == "category":  # fiscal periods
        stamps = stamps.cat.codes + 1
    if stamps.dtype.kind == "M":
        stamps = stamps.dt.tz_localize(None).dt.as_unit("ms")
    return stamps.to_numpy().astype(np.int64)


def trace(times: Ints, columns: Mapping[str, Floats], most: int = MOST_POINTS) -> Row:
    """A line as one row of lists, thinned to the outline of its first column."""
    kept = outline(next(iter(columns.values())), most)
    return {"ds": times[kept].tolist()} | {k: compact(v[kept]) for k, v in columns.items()}


def compact(values: Floats) -> list[float | None]:
    """JSON numbers, with the digits that it takes to see them move."""
    finite = values[np.isfinite(values)]
    spread = np.ptp(finite / np.abs(finite).max()) if finite.any() else 0
    digits = 5 - int(np.log10(spread)) if spread else 6
    return [float(f"{v:.{digits}g}") if math.isfinite(v) else None for v in values.tolist()]


def _trace_of(frame: pd.DataFrame, fields: Mapping[str, str]) -> Row:
    columns = {key: frame[name].to_numpy(float, na_value=np.nan) for key, name in fields.items()}
    return trace(time_axis(frame["ds"]), columns)
