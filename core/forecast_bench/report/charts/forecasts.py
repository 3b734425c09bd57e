"""History, actual values and a forecast with its 80% and 95% bands."""

from __future__ import annotations

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats, Ints
from forecast_bench.errors import printable
from forecast_bench.report.charts.saving import save_chart
from forecast_bench.report.charts.theme import Chart
from forecast_bench.report.output import AnyPath

MOST_SERIES = 12
MOST_POINTS = 1_000  # of one line
BANDS = {"low95": "q0.025", "low80": "q0.1", "high80": "q0.9", "high95": "q0.975"}
PARTS = ("History", "Actual", "Forecast", "80% band", "95% band")


def forecast_layers(dated: bool, with_actual: bool = True) -> Chart:
    """One series. A row of its data has the time `ds` and some of the other fields below.

    Rows with a `forecast` have the keys of BANDS and a `run`, which names the line that they form.
    """
    kind, scale = ("T", {"type": "utc"}) if dated else ("Q", {"zero": False})
    axis = {"tickCount": 6} | ({} if dated else {"format": "d", "tickMinStep": 1})
    time = alt.X(f"ds:{kind}", title=None, scale=scale | {"nice": False}, axis=axis)
    when = (
        alt.Tooltip("ds:T", timeUnit="utcyearmonthdatehoursminutes", format="%Y-%m-%d %H:%M")
        if dated
        else alt.Tooltip("ds:Q", format="d")
    ).title("Time")

    def layer(part: str, field: str) -> Chart:
        legend = {"symbolType": "square", "symbolOpacity": 1, "symbolStrokeWidth": 0}
        if not with_actual:
            legend["values"] = [name for name in PARTS if name != "Actual"]
        colours = {"domain": PARTS, "range": "ordinal"}
        return (
            alt.Chart()
            .transform_calculate(part=repr(part))
            .transform_filter(f"isDefined(datum.{field})")
            .encode(
                x=time,
                y=alt.Y(f"{field}:Q", title=None, scale={"zero": False}, axis={"tickCount": 5}),
                color=alt.Color("part:N", scale=colours, legend=legend),
            )
        )

    def tips(*fields: str) -> list[Any]:
        return [when, *(alt.Tooltip(f"{field}:Q", format=",.5~r") for field in fields)]

    layers = []
    for size in (95, 80):
        band = layer(f"{size}% band", f"low{size}").encode(y2=f"high{size}:Q", detail="run:N")
        layers.append(band.mark_area())
        # An area of one step has no width.
        alone = band.transform_joinaggregate(steps="count()", groupby=["run"])
        layers.append(alone.transform_filter("datum.steps == 1").mark_rule(strokeWidth=8))
    for part in ("History", "Actual"):
        line = layer(part, part.lower()).mark_line(strokeWidth=1.4, strokeJoin="round")
        layers.append(line.encode(tooltip=tips(part.lower())))
    ahead = layer("Forecast", "forecast").encode(detail="run:N")
    layers.append(ahead.mark_line(strokeWidth=2, strokeJoin="round"))
    dots = ahead.transform_joinaggregate(steps="count()").mark_circle(size=30, opacity=1)
    few = alt.when("datum.steps <= 40").then(alt.value(1)).otherwise(alt.value(0))
    layers.append(dots.encode(opacity=few, tooltip=tips("forecast", *BANDS)))
    return alt.layer(*layers)


def forecast_chart(history: pd.DataFrame, forecasts: pd.DataFrame) -> Chart:
    """The first series of `forecasts`, each after the end of its history.

    `history` has unique_id, ds and y. `forecasts` has unique_id, ds, forecast, the quantiles and
    model; that of a backtest also has cutoff and y.
    """
    names = forecasts["unique_id"].unique()
    shown = list(names[:MOST_SERIES])
    history, forecasts = (frame[frame["unique_id"].isin(shown)] for frame in (history, forecasts))
    dated, single = forecasts["ds"].dtype.kind == "M", len(shown) == 1
    size = {"width": 760, "height": 300} if single else {"width": 400, "height": 170}
    layers = forecast_layers(dated, "y" in forecasts).properties(**size)
    charts, datasets = [], {}
    for place, name in enumerate(shown):
        before, ahead = (frame[frame["unique_id"] == name] for frame in (history, forecasts))
        datasets[f"series{place}"] = _rows(before, ahead)
        title = alt.Title(printable(name), subtitle=printable(ahead["model"].iloc[0]), limit=380)
        charts.append(layers.properties(title=title, data=alt.NamedData(f"series{place}")))
    chart = alt.concat(*charts, columns=2 if len(shown) <= 4 else 3, spacing=28)
    chart.datasets = datasets
    if len(names) > len(shown):
        chart.title = f"The first {len(shown)} of {len(names):,} series"
    return chart


def plot_forecast(history: pd.DataFrame, forecasts: pd.DataFrame, path: AnyPath) -> None:
    """Write `forecast_chart` to a .png, .svg or .html file."""
    save_chart(forecast_chart(history, forecasts), path)


def history_length(ahead: int) -> int:
    """How much history sets `ahead` forecast steps in context without squeezing them."""
    return max(60, min(5 * ahead, max(ahead, MOST_POINTS)))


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
    if stamps.dtype.kind == "M":
        stamps = stamps.dt.tz_localize(None).dt.as_unit("ms")
    return stamps.to_numpy().astype(np.int64)


def _rows(before: pd.DataFrame, ahead: pd.DataFrame) -> list[dict[str, float | None]]:
    runs = pd.factorize(ahead["cutoff"])[0] if "cutoff" in ahead else 0
    fields = {"forecast": "forecast"} | BANDS | {"run": "run"}
    rows = _records(ahead.assign(run=runs), fields)
    rows += _records(before.tail(history_length(len(ahead))), {"history": "y"})
    return rows + (_records(ahead, {"actual": "y"}) if "y" in ahead else [])


def _records(frame: pd.DataFrame, fields: dict[str, str]) -> list[dict[str, float | None]]:
    values = frame[list(fields.values())].to_numpy(dtype=np.float64, na_value=np.nan)
    kept = outline(values[:, 0])
    cells = np.where(np.isfinite(values[kept]), values[kept].astype(object), None).tolist()
    times = time_axis(frame["ds"])[kept].tolist()
    return [
        dict(zip(fields, row, strict=True), ds=time) for row, time in zip(cells, times, strict=True)
    ]
