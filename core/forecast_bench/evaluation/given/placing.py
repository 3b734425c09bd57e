"""The task that given forecasts answer: their origins, and the points that they all have."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.errors import InputError
from forecast_bench.evaluation.given.cells import GivenForecasts
from forecast_bench.evaluation.given.matching import Actuals, Matched, left_out_notes
from forecast_bench.evaluation.task import Task, seasons_before
from forecast_bench.evaluation.windows import MAX_FORECAST_POINTS
from forecast_bench.model import LEVELS
from forecast_bench.panel import Panel
from forecast_bench.wording import counted, listed

Shape = tuple[int, int, int]  # of [series, origin, step], in which a point has one number


@dataclass(frozen=True, eq=False)
class _Row:
    label: str
    seed: int | None
    parts: list[Matched]
    points: Ints

    def column(self, name: str | float) -> Floats:
        """[point] of the actual values, the mean, the median or a quantile."""

        def own(part: Matched) -> Floats:
            if name == "actual":
                return part.actual
            rows = part.rows
            found = getattr(rows, name) if isinstance(name, str) else rows.quantiles.get(name)
            return np.full(len(part.chosen), np.nan) if found is None else found[part.chosen]

        return np.concatenate(list(map(own, self.parts)))


def place(
    actuals: Actuals, forecasts: Mapping[str, list[Matched]], horizon: int | None, refit: int | None
) -> tuple[Task, list[GivenForecasts]]:
    """With `horizon`, only so many steps of the forecasts are scored."""
    panel = actuals.dataset.panel
    leads = [part.ticks - part.origins for parts in forecasts.values() for part in parts]
    shape = (len(panel), len(panel.clock), max(int(one.max(initial=0)) for one in leads) + 1)
    rows = [row for label, parts in forecasts.items() for row in _by_seed(label, parts, shape)]
    if not (usable := [row for row in rows if len(row.points)]):
        causes = "; ".join(left_out_notes([part for row in rows[:1] for part in row.parts]))
        raise InputError(
            f"No forecast can be scored: {causes or 'every cell is empty'}. The actual values are "
            f"of {listed(panel.ids, 3)}, from {actuals.span(np.arange(len(panel.clock)))}."
        )
    offered = reduce(np.union1d, (row.points for row in usable), usable[0].points[:0])
    if horizon:
        steps = offered % shape[2]
        offered = offered[steps < steps.min() + horizon]
    common = reduce(np.intersect1d, (row.points for row in usable), offered)
    if not len(common):
        starts = (f"{row.label} after {_origins_text(actuals, row)}" for row in usable[:4])
        raise InputError(
            f"The forecasts have no series, origin and step in common ({'; '.join(starts)}), so "
            "they cannot be ranked together; score them apart, give their --origin, or make "
            "several files one row by giving each as NAME=FILE."
        )
    task, places = _task(actuals, np.array(np.unravel_index(common, shape)), refit)
    return task, [_given(row, actuals, offered, common, places, shape) for row in rows]


def _by_seed(label: str, parts: list[Matched], shape: Shape) -> Iterator[_Row]:
    for seed in dict.fromkeys(part.rows.seed for part in parts):
        own = [part for part in parts if part.rows.seed == seed]
        points = [
            np.ravel_multi_index((p.series, p.origins, p.ticks - p.origins), shape) for p in own
        ]
        yield _Row(label, seed, own, np.concatenate(points))


def _origins_text(actuals: Actuals, row: _Row) -> str:
    return actuals.span(np.concatenate([part.origins for part in row.parts]) - 1)


def _task(actuals: Actuals, points: Ints, refit: int | None) -> tuple[Task, Ints]:
    """With the place in its [series, window, horizon] of each of `points` [3, point]."""
    series, origins, steps = points
    dataset, whole = actuals.dataset, actuals.dataset.panel
    kept, rows = np.unique(series, return_inverse=True)
    ticks, windows = _windows(whole, rows, origins)
    horizon = int(steps.max()) + 1
    shape = (len(kept), ticks.shape[1], horizon)
    if np.prod(shape) > MAX_FORECAST_POINTS:
        raise InputError(
            f"{shape[0]:,} series × {shape[1]:,} origins × {horizon:,} steps is over the limit of "
            f"{MAX_FORECAST_POINTS:,} forecasts; lower --horizon or split the files."
        )
    end = int((origins + steps).max()) + 1
    panel = whole.take(kept, np.minimum(whole.lengths, end - whole.starts)[kept])
    scored = np.zeros(shape, np.bool_)
    scored[rows, windows, steps] = True
    apart = np.diff(ticks)[ticks[:, :-1] > 0]
    task = Task(
        actuals.name,
        panel,
        np.clip(ticks - panel.starts[:, None], 0, panel.lengths[:, None]),
        horizon,
        int(np.median(apart)) if len(apart) else horizon,
        dataset.seasons,
        refit,
        dataset.keys,
        dataset.timezone,
        actuals.about,
        dataset.steps,
        gap=int(steps.min()),
        scored=scored,
    )
    history = task.first_history()
    if whole.dated:  # as in a run, series that are not scored help to show the season
        known = np.clip(ticks[0, 0] - whole.starts, 0, whole.lengths)
        history = whole.take(np.flatnonzero(known), known[known > 0])
    task = replace(task, seasons=seasons_before(dataset, history))
    return task, np.ravel_multi_index((rows, windows, steps), shape)


def _windows(panel: Panel, rows: Ints, origins: Ints) -> tuple[Ints, Ints]:
    """The origins' ticks [series or 1, window], and the window of each point.

    Series on one clock share their origins. Others have their own, and share their last window.
    """
    if panel.dated:
        ticks, windows = np.unique(origins, return_inverse=True)
        return ticks[None], windows
    pairs, pair = np.unique(rows * len(panel.clock) + origins, return_inverse=True)
    owners, own = np.divmod(pairs, len(panel.clock))
    counts = np.bincount(owners)
    windows = counts.max() - (counts.cumsum()[owners] - np.arange(len(pairs)))
    ticks = np.zeros((len(counts), counts.max()), np.int64)
    ticks[owners, windows] = own
    return ticks, windows[pair]


def _given(
    row: _Row, actuals: Actuals, offered: Ints, common: Ints, places: Ints, shape: Shape
) -> GivenForecasts:
    notes = [*dict.fromkeys(note for part in row.parts for note in part.rows.notes)]
    notes += left_out_notes(row.parts)
    if not len(row.points):
        cause, none = "; ".join(notes) or "every cell is empty", np.empty(0)
        return GivenForecasts(actuals.name, row.label, row.points, none, none, cause=cause)
    if len(absent := np.setdiff1d(offered, row.points)):
        notes.append(
            f"it lacks {len(absent):,} of the {counted(len(offered), 'point')} that others "
            f"forecast{_what_lacks(actuals, absent, row.points, shape)}, so no row is scored there"
        )
    order = np.argsort(row.points)
    chosen = order[np.searchsorted(row.points, common, sorter=order)]
    levels = sorted({level for part in row.parts for level in part.rows.quantiles})
    quantiles = {level: row.column(level)[chosen] for level in levels}
    quantiles = {level: one for level, one in quantiles.items() if not np.isnan(one).all()}
    if patchy := [level for level, one in quantiles.items() if np.isnan(one).any()]:
        notes.append(f"only some forecasts have {_named(patchy)}, so none of those is scored")
        quantiles = {level: one for level, one in quantiles.items() if level not in patchy}
    notes += _on_other_levels(quantiles, row.column("actual")[chosen])
    mean, median = row.column("mean")[chosen], row.column("median")[chosen]
    return GivenForecasts(
        actuals.name, row.label, places, mean, median, quantiles, row.seed, tuple(notes)
    )


def _what_lacks(actuals: Actuals, absent: Ints, own: Ints, shape: Shape) -> str:
    series, origins, steps = (
        np.setdiff1d(*two)
        for two in zip(np.unravel_index(absent, shape), np.unravel_index(own, shape), strict=True)
    )
    parts = [f"the series {listed(actuals.dataset.panel.ids[series])}"] * bool(len(series))
    if len(origins):
        parts.append(
            f"those made after {listed([actuals.text(tick - 1) for tick in origins[:99]])}"
        )
    if len(steps):
        parts.append("step " + " to ".join(dict.fromkeys(map(str, steps[[0, -1]] + 1))))
    return f" ({'; '.join(parts)})" if parts else ""


def _on_other_levels(quantiles: Mapping[float, Floats], actual: Floats) -> list[str]:
    """No metric reads these levels, so this is all that is said of them."""
    shares = [
        f"{np.mean(actual <= one):.1%} for {_named([level])}"
        for level, one in quantiles.items()
        if level not in LEVELS
    ]
    return [f"the share of actual values at or below it is {', '.join(shares)}"] * bool(shares)


def _named(levels: Sequence[float]) -> str:
    return ", ".join(f"q{level}" for level in levels)
