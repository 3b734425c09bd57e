"""The critical-difference chart: mean ranks, with a bar over models that are tied."""

from __future__ import annotations

import math

import altair as alt

from forecast_bench.errors import printable
from forecast_bench.evaluation.ranking.friedman import MeanRanks
from forecast_bench.report.board.phrases import p_value
from forecast_bench.report.charts.theme import Chart, Row

LINE = 20  # pixels between two names
BAR = 9  # and between two bars
THICKNESS = 4  # of a bar


def ranks_chart(longest_name: int = 240) -> Chart:
    """`y` is in pixels below the axis."""
    axis = {"orient": "top", "tickMinStep": 1, "tickCount": 10, "format": "d", "labelFlush": False}
    x = alt.X("x:Q", title="Mean rank", scale={"zero": False, "nice": False}, axis=axis)
    y = alt.Y("y:Q", axis=None, scale={"reverse": True, "nice": False})
    base = alt.Chart().encode(x=x, y=y)
    models, bars, ruler = (
        base.transform_filter(f"datum.part == '{part}'") for part in ("model", "bar", "ruler")
    )
    tips = ["model:N", alt.Tooltip("x:Q", title="mean rank", format=".2f")]
    right = "(datum.edge > 1)"
    outward = {"align": alt.expr(f"{right} ? 'left' : 'right'"), "baseline": "middle"}
    text = {"style": "ink", "fontSize": 12, "dx": alt.expr(f"{right} ? 38 : -32")}
    rank = {"style": "muted", "fontSize": 10, "dx": alt.expr(f"{right} ? 5 : -5")}
    at_edge = models.transform_calculate(rank="format(datum.x, '.2f')", x="datum.edge")
    ends = ruler.transform_calculate(x="[datum.x, datum.edge]").transform_flatten(["x"])
    return alt.layer(
        models.mark_rule(style="muted").encode(y2=alt.datum(0), tooltip=tips),
        models.mark_rule(style="muted").encode(x2="edge:Q", tooltip=tips),
        at_edge.mark_text(limit=longest_name, **text | outward).encode(text="model:N"),
        at_edge.mark_text(**rank | outward).encode(text="rank:N"),
        bars.mark_rule(style="accent", strokeWidth=THICKNESS, strokeCap="square").encode(
            x2="edge:Q"
        ),
        ruler.mark_rule(style="ink").encode(x2="edge:Q"),
        ends.mark_tick(style="ink", orient="vertical", size=8, thickness=1, opacity=1),
        ruler.mark_text(style="ink", fontSize=11, align="left", dy=-11, dx=3).encode(
            text="model:N"
        ),
    )


def ranks_rows(found: MeanRanks) -> list[Row]:
    ranks, count = found.ranks.tolist(), len(found.models)
    rows: list[Row] = [
        {"part": "bar", "x": ranks[first], "edge": ranks[last], "y": BAR * place}
        for place, (first, last) in enumerate(found.groups, 1)
    ]
    top, half = BAR * len(rows) + LINE, math.ceil(count / 2)
    for place, (model, rank) in enumerate(zip(found.models, ranks, strict=True)):
        # The better half are named on the left. The outermost come first, so no lines cross.
        line, edge = (place, 1) if place < half else (count - 1 - place, count)
        own = {"model": printable(model), "x": rank, "edge": edge, "y": top + LINE * line}
        rows.append({"part": "model"} | own)
    ruler = {"model": f"Critical difference {found.critical_difference:.2f}", "x": 1}
    ruler |= {"edge": 1 + found.critical_difference, "y": top + LINE * (half + 1)}
    return [*rows, {"part": "ruler"} | ruler]


def caption(found: MeanRanks) -> str:
    p = p_value(found.p_value)
    return (
        f"Ranks over {found.basis}. A bar joins models that are tied by Nemenyi's test at 5%. "
        f"Friedman's p {p.replace('<', 'is under ') if '<' in p else f'is {p}'}."
    )
