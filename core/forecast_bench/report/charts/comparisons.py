"""Charts that set the models side by side, and their data. The `chosen` model stands out."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np

from forecast_bench.arrays import Bools, Floats
from forecast_bench.errors import printable
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.grid import Grid
from forecast_bench.model import LEVELS
from forecast_bench.report.charts.forecasts import compact, outline
from forecast_bench.report.charts.theme import Chart, Row

LOWEST_SKILL = -0.25  # one hopeless model must not squeeze the rest together
SMALLEST = np.array([240, 240])  # the plot's pixels, on a phone
BADGE = 10  # the radius of a rank's circle, with a margin
MOST_NAMED = 3  # besides the quickest for their skill
LONGEST_NAME = 130
FAR_BEHIND = 2.0
MOST_POINTS = 100
SECONDS = [float(f"{digit}e{power}") for power in range(-4, 8) for digit in (1, 3)]


def time_chart() -> Chart:
    """Skill against CPU time. A rank that would cover another stands aside, on a thread."""
    fixed = {"nice": False, "padding": 0}
    ticks = {"format": ",~r", "values": SECONDS, "labelBound": True}
    x = {"title": "CPU seconds", "scale": fixed | {"type": "log"}, "axis": ticks}
    y = {"title": "Skill: how much less error", "scale": fixed | {"zero": False}}
    y["axis"] = {"format": "~%", "tickCount": 5}

    def at(across: str, up: str) -> Chart:
        return alt.Chart().encode(x=alt.X(f"{across}:Q", **x), y=alt.Y(f"{up}:Q", **y))

    points, badges = at("seconds", "height"), at("x", "y")
    tips = ["model:N", alt.Tooltip("skill:Q", format=".1%"), alt.Tooltip("seconds:Q", format=".3r")]
    dot = {"size": 280, "opacity": alt.expr("datum.skill < datum.height ? 0.5 : 1")}
    label = {"style": "ink", "fontSize": 12, "limit": LONGEST_NAME, "dy": -17}
    corners = at("across", "up").transform_filter("datum.up").transform_flatten(["across", "up"])
    return alt.layer(
        corners.mark_point(size=0, aria=False),
        points.transform_filter("datum.frontier").mark_line(
            interpolate="step-after", strokeWidth=1, strokeDash=[3, 3]
        ),
        points.mark_rule(style="muted", opacity=0.5).encode(x2="x:Q", y2="y:Q"),
        points.mark_circle(style="muted", size=14, opacity=1),
        badges.transform_filter("!datum.frontier").mark_circle(style="muted", **dot),
        badges.transform_filter("datum.frontier").mark_circle(**dot),
        badges.mark_text(style="paper", fontSize=10, fontWeight=600, dy=0.5).encode(
            text="rank:N", tooltip=tips
        ),
        badges.transform_filter("datum.named")
        .mark_text(align=alt.expr("datum.align"), **label)
        .encode(text="model:N"),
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
    """The best first, each takes the nearest free place on the smallest plot, so on any other.

    A leader's name goes with its rank. Another's is added afterwards, if there is room.
    """
    points = np.array([(math.log(row["seconds"]), row["height"]) for row in rows])
    spread = np.maximum(np.ptp(points, axis=0), (1.0, 0.02))
    pixel = spread / (SMALLEST - 6 * BADGE)
    corner = (points.max(axis=0) + points.min(axis=0) - pixel * SMALLEST) / 2
    across, up = np.array([corner, corner + pixel * SMALLEST]).T
    rows[0] |= {"across": np.exp(across).tolist(), "up": up.tolist()}
    taken = np.empty((0, 4))  # left, bottom, right and top

    def footprint(row: Row, places: Floats, named: bool) -> tuple[Floats, Floats]:
        """Boxes [place, box, side], and how far the name leans left, in halves of its width."""
        width = min(7 * len(row["model"]), LONGEST_NAME)
        lean = np.digitize(places[:, 0], [width / 2, SMALLEST[0] - width / 2]).astype(np.float64)
        left, bottom = places[:, 0] - lean * width / 2, places[:, 1] + BADGE
        name = np.column_stack([left, bottom, left + width, bottom + 15])
        return np.stack([np.hstack([places - BADGE, places + BADGE]), name][: 1 + named], 1), lean

    def is_free(boxes: Floats) -> Bools:
        low, high = boxes[..., None, :2], boxes[..., None, 2:]
        overlaps = np.asarray((low < taken[:, 2:]) & (taken[:, :2] < high))
        covers = np.any(np.all(overlaps, axis=-1), axis=(1, 2))
        return np.asarray(~covers & ((low >= 0) & (high <= SMALLEST)).all(axis=(1, 2, 3)))

    moves = np.mgrid[-120:121:6, -120:121:6].reshape(2, -1).T
    moves = moves[np.argsort(np.hypot(*moves.T), kind="stable")]
    for row, point in zip(rows, (points - corner) / pixel, strict=True):
        row["named"] = row["rank"] <= MOST_NAMED or row["frontier"]
        boxes, lean = footprint(row, point + moves, row["named"])
        nearest = int(is_free(boxes).argmax())
        taken, place = np.vstack([taken, boxes[nearest]]), corner + (point + moves[nearest]) * pixel
        row |= {"x": math.exp(place[0]), "y": float(place[1])}
        row["align"] = ("left", "center", "right")[int(lean[nearest])]
    for row in rows:
        place = (np.array([[math.log(row["x"]), row["y"]]]) - corner) / pixel
        name = footprint(row, place, True)[0][:, 1:] + (0, 0.01, 0, 0)
        if not row["named"] and is_free(name)[0]:
            row["named"], taken = True, np.vstack([taken, name[0]])


def calibration_chart(chosen: str = "") -> Chart:
    """How far the share of actual values under each quantile is from its promise."""
    axis = {"format": "~%", "values": [0.1, 0.3, 0.5, 0.7, 0.9]}
    x = alt.X("x:Q", title="Quantile", axis=axis, scale={"domain": [0, 1]})
    y = alt.Y(
        "y:Q",
        title="Share below it, minus promised",
        axis={"format": "~%", "tickCount": 5},
    )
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


def steps_chart(chosen: str = "", metric: str = "") -> Chart:
    """The ranking metric at each step ahead."""
    axis = {"format": "d", "tickMinStep": 1, "tickCount": 6}
    x = alt.X("x:Q", title="Steps ahead", axis=axis, scale={"zero": False, "nice": False})
    y = alt.Y("y:Q", title=f"Error ({metric})", axis={"tickCount": 5})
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
            x=alt.X("x:Q", title="Checks during training", axis={"format": "d", "tickMinStep": 1}),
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
