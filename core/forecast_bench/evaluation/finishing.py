"""Runs `combine` and `calibrate` over a cell's stored forecasts, a block of series at a time."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from forecast_bench.arrays import Ints
from forecast_bench.backtest import Backtest, Calibrator, Ensemble
from forecast_bench.evaluation.reader import ForecastReader
from forecast_bench.evaluation.task import Task
from forecast_bench.hierarchies.reconciliation import Reconciliation
from forecast_bench.hierarchies.structure import Hierarchy, Reconciler
from forecast_bench.metric import Truth
from forecast_bench.model import FitInfo, describe_fit
from forecast_bench.pipeline.combine import Postprocessing, histories, typical
from forecast_bench.pipeline.forecasts import NEVER, Fitted, Forecasts, merge_fits
from forecast_bench.pipeline.stopwatch import Stopwatch
from forecast_bench.store.cell import Part
from forecast_bench.store.keys import key_of
from forecast_bench.store.store import Store

# Weights and bands are learnt again as scored windows pass, at most this many times in all.
MOST_FITS = 5


class NoQuantiles(Exception):
    """The model's own intervals were wanted, and it has none."""


@dataclass(frozen=True)
class Member:
    """A model's stored forecasts at the scored origins, and at the validation origins."""

    scored: ForecastReader
    validation: ForecastReader


@dataclass(frozen=True)
class Finished:
    parts: tuple[Part, ...]
    fit: FitInfo
    fallbacks: int
    seconds: float
    wall_seconds: float
    postprocessing: Postprocessing  # at the first origin


def finish(
    task: Task,
    members: Mapping[str, Member],
    ensemble: Ensemble | None,
    calibrator: Calibrator | None,
    reconcilers: Mapping[str, Reconciler],
    store: Store,
    key: str,
) -> Finished:
    """`members` is one model, unless there is an `ensemble`."""
    first = next(iter(members.values())).scored
    timed = Stopwatch(time.thread_time)  # other threads are busy with other cells
    fitted: dict[int, Postprocessing] = {}  # by the first window that it serves
    if ensemble or calibrator or task.hierarchy:
        for window, backtests in _backtests(task, members):
            fitted[window] = timed(Postprocessing.fit, ensemble, calibrator, backtests)
            if task.hierarchy:
                fitted[window] = timed(
                    _with_reconciliation, fitted[window], reconcilers, task.hierarchy, backtests
                )
    parts, fallbacks = [], 0
    for rows in [range(len(task.panel))] if task.hierarchy else task.blocks:
        final = (
            timed(_final, task, rows, members, fitted, reconcilers) if fitted else first.read(rows)
        )
        if final.quantiles is None and not task.points_only:
            raise NoQuantiles
        fallbacks += int(np.count_nonzero(final.fallback.any(axis=1)))
        if fitted:
            parts.append(Part(key_of(key, rows), rows, range(task.windows)))
            store.write("forecasts", parts[-1].key, Fitted(final, FitInfo()))
    seconds, wall_seconds = timed.seconds, timed.wall_seconds
    for readers in ([m.scored for m in members.values()], [m.validation for m in members.values()]):
        own, own_wall, for_steps = np.array([reader.cost() for reader in readers]).T
        seconds += own.sum() + for_steps.max()  # members share their steps
        wall_seconds += own_wall.sum() + for_steps.max()
    info, everyone = first.first_fit(), np.arange(len(task.panel))
    if ensemble:
        info = merge_fits([(everyone, describe_fit(fitted[0].combination))], len(everyone))
    if reconciliation := fitted and fitted[0].reconciliation:
        shares = {name: round(share, 3) for name, share in reconciliation.weights.items()}
        info = replace(info, details={**info.details, "reconcilers": shares})
    kept = tuple(parts) or first.parts
    earliest = fitted.get(0, Postprocessing(task.spec()))
    return Finished(kept, info, fallbacks, float(seconds), float(wall_seconds), earliest)


def _final(
    task: Task,
    rows: range,
    members: Mapping[str, Member],
    fitted: Mapping[int, Postprocessing],
    reconcilers: Mapping[str, Reconciler],
) -> Forecasts:
    found = {label: member.scored.read(rows) for label, member in members.items()}
    origins, final = task.origins[rows.start : rows.stop], None
    shape = (len(rows), task.windows, task.horizon)
    for window, begun, history in histories(task.part(rows), origins, _set_aside(members, rows)):
        current = fitted[max(first for first in fitted if first <= window)]
        made = current(history, {label: one.at(begun, window) for label, one in found.items()})
        if task.hierarchy and made.quantiles is not None:
            made = current.reconcile(reconcilers, task.hierarchy, history, history.rows, made)
        final = final or Forecasts.blank(
            *shape, made.quantiles is not None, made.bounds is not None
        )
        final[begun, window] = made
    return final or Forecasts.blank(*shape, quantiles=True)


def _with_reconciliation(
    fitted: Postprocessing,
    reconcilers: Mapping[str, Reconciler],
    hierarchy: Hierarchy,
    backtests: Mapping[str, Backtest],
) -> Postprocessing:
    validation = fitted.validated(backtests)
    if validation.windows and validation.quantiles is None:
        raise NoQuantiles
    return replace(fitted, reconciliation=Reconciliation.fit(reconcilers, hierarchy, validation))


def _set_aside(members: Mapping[str, Member], rows: range) -> Ints | None:
    marks = [m.scored.set_aside(rows) for m in members.values()]
    return reduce(np.minimum, found) if (found := [m for m in marks if m is not None]) else None


def _backtests(
    task: Task, members: Mapping[str, Member]
) -> Iterable[tuple[int, dict[str, Backtest]]]:
    """At some of the scored windows, all the errors that are known by its origin."""
    validation = task.validation
    sample = np.searchsorted(task.panel.rows, validation.panel.rows)
    everyone = range(len(sample))
    earlier = {name: one.validation.read(everyone) for name, one in members.items()}
    scored, set_aside = _sampled(task, members, sample)
    panel, origins = task.panel.take(sample), task.origins[sample]
    is_validated = validation.windows and all(one.validation.parts for one in members.values())
    is_relearnt = is_validated and not task.training
    for window in range(0, task.windows if is_relearnt else 1, -(-task.windows // MOST_FITS)):
        known = typical(panel, set_aside, window).until(origins[:, window])
        backtests = {}
        for name, member in members.items():
            count = validation.windows if member.validation.parts else 0
            placed = np.hstack([validation.origins[:, :count], origins[:, :window]])
            made = Forecasts.joined([earlier[name][:, :count], scored[name][:, :window]], axis=1)
            backtests[name] = made.backtest(Truth(known, placed, task.spec()))
        yield window, backtests


def _sampled(
    task: Task, members: Mapping[str, Member], sample: Ints
) -> tuple[dict[str, Forecasts], Ints]:
    """The scored forecasts of the series in `sample`, and when their values were set aside."""
    pieces: dict[str, list[Forecasts]] = {name: [] for name in members}
    set_aside = []
    for rows in task.blocks:
        some = sample[(sample >= rows.start) & (sample < rows.stop)]
        for name, member in members.items():
            pieces[name].append(member.scored.read(rows)[some - rows.start])
        cells, marks = task.panel.cells(some), _set_aside(members, rows)
        cells -= task.panel.offsets[rows.start]
        set_aside.append(np.full(len(cells), NEVER) if marks is None else marks[cells])
    joined = {name: Forecasts.joined(some, axis=0) for name, some in pieces.items()}
    return joined, np.concatenate(set_aside)


def validation_forecasts(
    task: Task, members: Mapping[str, Member], postprocessing: Postprocessing
) -> Backtest:
    """The final forecasts at the validation origins."""
    _, backtests = next(iter(_backtests(task, members)))
    return postprocessing.validated(backtests)
