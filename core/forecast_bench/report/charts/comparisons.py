"""Charts that set the models side by side, and their data. The `chosen` model stands out."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np

from forecast_bench.errors import printable
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.grid import Grid
from forecast_bench.model import LEVELS
from forecast_bench.report.charts.forecasts import compact, outline
from forecast_bench.report.charts.theme import Chart, Row

LOWEST_SKILL = -0.25  # one hopeless model must not squeeze the rest together
SMALLEST = (230, 200)  # pixels between the outer dots, on a phone
LONGEST_NAME = 130
FAR_BEHIND = 2.0
MOST_POINTS = 100
SECONDS = [float(f"{digit}e{power}") for power in range(-4, 8) for digit in (1, 3)]


def time_chart() -> Chart:
    """Skill against CPU time. Dots carry their rank, and their name where there is room."""
    points = alt.Chart().encode(
        x=alt.X(
            "seconds:Q",
            title="CPU seconds",
            scale={"type": "log", "padding": 8, "nice": False},
            axis={"format": ",~r", "values": SECONDS, "labelBound": True},
        ),
        y=alt.Y(
            "height:Q",
            title="Skill",
            scale={"padding": 22, "nice": False},
            axis={"format": "~%", "tickCount": 5},
        ),
    )
    frontier = points.transform_filter("datum.frontier")
    tips = ["model:N", alt.Tooltip("skill:Q", format=".1%"), alt.Tooltip("seconds:Q", format=".3r")]
    dot = {"size": 280, "opacity": alt.expr("datum.skill < datum.height ? 0.5 : 1")}
    names = points.transform_filter("datum.named")
    label = {"style": "ink", "fontSize": 12, "limit": LONGEST_NAME, "dy": -17}
    margins = points.transform_calculate(seconds="[datum.seconds / 1.8, datum.seconds * 1.8]")
    return alt.layer(
        margins.transform_flatten(["seconds"]).mark_point(size=0, aria=False),
        frontier.mark_line(interpolate="step-after", strokeWidth=1, strokeDash=[3, 3]),
        points.transform_filter("!datum.frontier")
        .mark_circle(style="muted", **dot)
        .encode(tooltip=tips),
        frontier.mark_circle(**dot).encode(tooltip=tips),
        points.mark_text(style="paper", fontSize=10, fontWeight=600, dy=0.5).encode(
            text="rank:N", tooltip=tips
        ),
        names.mark_text(align=alt.expr("datum.align"), **label).encode(text="model:N"),
    )


def time_rows(board: Board) -> list[Row]:
    rows: list[Row] = []
    quickest = math.inf
    for rank, one in enumerate(board.standings, 1):
        if math.isnan(one.skill + one.seconds):
            continue
        seconds = max(one.seconds, 1e-4)
        # No better model is quicker.
        frontier, quickest = seconds < quickest, min(seconds, quickest)
        rows.append(
            {"model": printable(one.model), "rank": rank, "skill": one.skill, "seconds": seconds}
            | {"height": max(one.skill, LOWEST_SKILL), "frontier": frontier}
        )
    if rows:
        _place_names(rows)
    return rows[::-1]  # the best are drawn last, on top


def _place_names(rows: list[Row]) -> None:
    """A name stands over its dot, leaning off the edge, unless it would cover anything."""
    places = np.array([(math.log(row["seconds"]), row["height"]) for row in rows])
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9) * SMALLEST
    taken = [(x - 9, x + 9, y) for x, y in places]  # left, right and height, in pixels
    for at in np.argsort([not row["frontier"] for row in rows], kind="stable"):
        row, (x, y) = rows[at], places[at]
        width = min(7 * len(row["model"]), LONGEST_NAME)
        lean = 0 if x < width / 2 else 2 if x > SMALLEST[0] - width / 2 else 1
        left, right = x - lean * width / 2, x + (2 - lean) * width / 2
        clear = all(b < left or right < a or abs(y + 17 - level) > 14 for a, b, level in taken)
        row |= {"align": ("left", "center", "right")[lean], "named": clear}
        taken += [(left, right, y + 17)] * clear


def calibration_chart(chosen: str = "") -> Chart:
    """How far the share of actual values under each quantile is from its promise."""
    axis = {"format": "~%", "values": [0.1, 0.3, 0.5, 0.7, 0.9]}
    x = alt.X("x:Q", title="Quantile", axis=axis, scale={"domain": [0, 1]})
    y = alt.Y("y:Q", title="Share below, minus promised", axis={"format": "~%", "tickCount": 5})
    perfect = alt.Chart().transform_sample(1).mark_rule(style="muted").encode(y=alt.datum(0))
    return alt.layer(*_lines(x, y, "+.1%"), perfect).add_params(_chosen(chosen))


def calibration_rows(grid: Grid, datasets: Sequence[str]) -> list[Row]:
    """Each model's mean over `datasets`."""
    rows = []
    for model in grid.models:
        if shares := [one.below for name in datasets for one in grid.scored(name, model)]:
            excess = np.mean(shares, axis=0) - LEVELS
            if (known := ~np.isnan(excess)).any():  # given forecasts may lack quantiles
                x, y = np.array(LEVELS)[known].tolist(), excess[known].round(4).tolist()
                rows.append({"model": model, "x": x, "y": y, "far": max(map(abs, y)) > 0.3})
    return rows


def steps_chart(chosen: str = "") -> Chart:
    """The ranking metric at each step ahead."""
    axis = {"format": "d", "tickMinStep": 1, "tickCount": 6}
    x = alt.X("x:Q", title="Steps ahead", axis=axis, scale={"zero": False, "nice": False})
    y = alt.Y("y:Q", title="Error", axis={"tickCount": 5})
    return alt.layer(*_lines(x, y, ",.4~r")).add_params(_chosen(chosen))


def steps_rows(grid: Grid, dataset: str) -> list[Row]:
    """A long horizon is pooled into runs of steps."""
    row, task = grid.datasets.index(dataset), grid.evaluation.tasks[dataset]
    starts = np.arange(task.gap, task.horizon, math.ceil(task.horizon / MOST_POINTS))
    rows = []
    for model, ratio in zip(grid.models, grid.ratios[row], strict=True):
        if seeds := grid.scored(dataset, model):
            sums = np.add.reduceat(sum(one.by_step for one in seeds), starts, axis=1)
            errors = compact(grid.evaluation.scorer.finish(grid.metrics[row], sums))
            far = bool(ratio > FAR_BEHIND)
            rows.append({"model": model, "x": (starts + 1).tolist(), "y": errors, "far": far})
    return rows


def curves_chart() -> Chart:
    """A network's losses as it trained."""
    return (
        alt.Chart()
        .transform_flatten(["x", "y"])
        .mark_line(strokeWidth=1.6)
        .encode(
            x=alt.X("x:Q", title="Checkpoint", axis={"format": "d", "tickMinStep": 1}),
            y=alt.Y("y:Q", title="Loss", scale={"zero": False}, axis={"tickCount": 4}),
            color="curve:N",
        )
    )


def curves_rows(curves: Mapping[str, Sequence[float]]) -> list[Row]:
    rows = []
    for name, curve in curves.items():
        kept = outline(losses := np.asarray(curve, dtype=np.float64), MOST_POINTS)
        if len(kept) > 1:
            rows.append({"curve": name, "x": (kept + 1).tolist(), "y": compact(losses[kept])})
    return rows


def _chosen(model: str) -> Any:
    return alt.param(name="chosen", value=model)


def _lines(x: Any, y: Any, number_format: str) -> list[Chart]:
    """A faint line for each model that is not `far` off, and a strong one for the chosen."""
    tips = ["model:N", alt.Tooltip("y:Q", title="value", format=number_format)]
    lines = alt.Chart().transform_flatten(["x", "y"]).encode(x=x, y=y, tooltip=tips)
    colour = alt.Color("model:N", scale={"domain": alt.expr("[chosen]")})
    others = lines.transform_filter("!datum.far").encode(detail="model:N")
    own = lines.transform_filter("datum.model == chosen").encode(color=colour)
    return [
        others.mark_line(style="muted", strokeWidth=1.2, opacity=0.35),
        own.mark_line(strokeWidth=2.5),
    ]
