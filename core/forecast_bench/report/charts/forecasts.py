"""History, actual values and a forecast with its 80% and 95% bands."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import altair as alt
import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats, Ints, Texts
from forecast_bench.errors import printable
from forecast_bench.reading.paths import AnyPath
from forecast_bench.report.charts.saving import save_chart
from forecast_bench.report.charts.theme import WIDE, Chart, Row
from forecast_bench.report.handover.choice import MOST_CHARTS, history_shown, named_series

if TYPE_CHECKING:
    from forecast_bench.forecasting.outlook import Outlook

Line: TypeAlias = tuple[Ints, dict[str, Floats]]  # times, and columns of values

MOST_POINTS = 1_000  # of one line
BANDS = {"low95": "q0.025", "low80": "q0.1", "high80": "q0.9", "high95": "q0.975"}
BAND_LEVELS = tuple(float(name[1:]) for name in BANDS.values())
PARTS = ("History", "Actual", "Forecast", "80% band", "95% band", "Other", "Unusual")


def forecast_layers(
    dated: bool,
    quantity: str = "",
    beside: Sequence[str] = ("Actual",),
    periods: Texts | None = None,
) -> Chart:
    """One series, from rows made by `trace`: of `history`, of forecasts, or of a part `beside`.

    A row of forecasts has `forecast` and the keys of BANDS, and is drawn as one line. `periods`
    are the names of fiscal periods.
    """
    kind, scale = ("T", {"type": "utc"}) if dated else ("Q", {"zero": False})
    axis: Row = {"tickCount": 6} | ({} if dated else {"format": "d", "tickMinStep": 1})
    if periods is not None:
        axis["labelExpr"] = f"{json.dumps(periods.tolist())}[datum.value - 1]"
    time = alt.X(
        f"ds:{kind}", title=None if dated else "Period", scale=scale | {"nice": False}, axis=axis
    )
    when = (
        alt.Tooltip("ds:T", timeUnit="utcyearmonthdatehoursminutes", format="%Y-%m-%d %H:%M")
        if dated
        else alt.Tooltip("ds:Q", format="d")
    ).title("Time")

    legend = {"symbolType": "square", "symbolOpacity": 1, "symbolStrokeWidth": 0}
    legend |= {"values": ["History", *beside, *PARTS[2:5]]}
    colour = alt.Color("part:N", scale={"domain": PARTS, "range": "ordinal"}, legend=legend)
    title, upright = printable(quantity) or "Value", {"tickCount": 5, "titleLimit": 270}

    def layer(part: str, *fields: str) -> Chart:
        y = alt.Y(f"{fields[0]}:Q", title=title, scale={"zero": False}, axis=upright)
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
    for part in ("History", *beside):
        drawn = layer(part, part.lower()).encode(tooltip=tips(part.lower()))
        layers.append(
            drawn.mark_point(size=90, strokeWidth=2, opacity=1)
            if part == "Unusual"
            else drawn.mark_line(strokeWidth=2, strokeDash=[5, 4])
            if part == "Other"
            else drawn.mark_line(strokeWidth=1.4)
        )
    dots = ahead.transform_joinaggregate(dots="count()").mark_circle(size=30)
    few = alt.when("datum.dots <= 30").then(alt.value(1)).otherwise(alt.value(0))
    layers.append(dots.encode(opacity=few, tooltip=tips("forecast", *BANDS)))
    return alt.layer(*layers)


def outlook_layers(outlook: Outlook, beside: Sequence[str] = ()) -> Chart:
    dated = outlook.data.panel.clock.dtype.kind == "M" and outlook.data.periods is None
    return forecast_layers(dated, outlook.quantity, beside, outlook.data.periods)


def outlook_lines(outlook: Outlook, series: Ints) -> Iterator[tuple[Line, Line]]:
    """Of each series, the end of its history and its forecast."""
    data, wanted = outlook.data, np.array(outlook.settings.wanted)
    origins, bands = data.origins[series], outlook.quantiles(series, BAND_LEVELS)
    places = np.hstack([np.arange(-history_shown(outlook), 0), wanted]) + origins[:, None]
    stamps = data.labels(series.repeat(places.shape[1]), places.clip(0).ravel())["ds"]
    times = time_axis(stamps).reshape(places.shape)
    for at, one in enumerate(series):
        past = (places[at] >= 0) & (places[at] < origins[at])
        ahead = {"forecast": outlook.forecast.mean[one, wanted]}
        yield (
            (times[at, past], {"history": data.panel.series(one)[places[at, past]]}),
            (times[at, -len(wanted) :], ahead | dict(zip(BANDS, bands[at].T, strict=True))),
        )


def forecast_chart(outlook: Outlook, names: Sequence[str] = ()) -> Chart:
    """The first few of the series that `names` chooses."""
    ids = outlook.data.panel.ids
    shown = (chosen := named_series(ids, names))[:MOST_CHARTS]
    size = WIDE if len(shown) == 1 else {"width": 400, "height": 170}
    layers = outlook_layers(outlook).properties(**size)
    charts, datasets = [], {}
    for one, lines in zip(shown, outlook_lines(outlook, shown), strict=True):
        datasets[f"series{one}"] = [trace(*line) for line in lines]
        title = alt.Title(printable(ids[one]), subtitle=printable(outlook.models[one]), limit=380)
        charts.append(layers.properties(title=title, data=alt.NamedData(f"series{one}")))
    chart = alt.concat(*charts, columns=2 if len(shown) <= 4 else 3, spacing=28)
    chart.datasets = datasets
    if len(chosen) > len(shown):
        chart.title = f"The first {len(shown)} of {len(chosen):,} series; --series chooses others"
    return chart


def plot_outlook(outlook: Outlook, path: AnyPath, names: Sequence[str] = ()) -> None:
    save_chart(forecast_chart(outlook, names), path)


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
    """JSON numbers, with all their whole digits and as many as it takes to see them move."""
    finite = values[np.isfinite(values)]
    size = np.abs(finite).max(initial=0)
    spread = np.ptp(finite / size) if size else 0
    digits = 5 - int(np.log10(spread)) if spread else 6
    digits = max(digits, len(str(int(size)))) if size < 1e15 else digits
    return plain_numbers(values, f".{digits}g")


def plain_numbers(values: Floats, style: str) -> list[float | None]:
    rounded = (float(format(value, style)) for value in values.tolist())
    whole = (int(one) if abs(one) < 1e15 and one.is_integer() else one for one in rounded)
    return [one if math.isfinite(one) else None for one in whole]
