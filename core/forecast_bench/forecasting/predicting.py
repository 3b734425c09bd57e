"""Forecasts from what was learnt, with no fitting but for series that a model has never seen."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.errors import InputError, ModelFailed, notices
from forecast_bench.execution.executors import Executor
from forecast_bench.execution.pool import Chunk
from forecast_bench.forecasting.data import ForecastData
from forecast_bench.forecasting.fitted import FittedMember, FittedStages
from forecast_bench.model import Forecast
from forecast_bench.panel import Panel
from forecast_bench.pipeline.combine import typical
from forecast_bench.pipeline.config import ModelConfig, loaded
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.fit import Fitting, Predicting
from forecast_bench.pipeline.forecasts import NEVER, Fitted, Forecasts

Work = tuple[Callable[..., Any], ModelConfig, Panel | None]


def run_all(executor: Executor, works: Sequence[Work]) -> list[Any]:
    """Each one's result, from a worker."""

    def run(work: Work) -> Any:
        call, config, panel = work
        chunk = None if panel is None else Chunk(uuid.uuid4(), lambda: panel)
        if isinstance(result := executor.run(call, config, chunk), Failure):
            if result.kind in ("input", "misnamed"):
                raise InputError(f"{config.label}: {result.cause}.")
            raise ModelFailed(f"{config.label} failed: {result.cause}.", result.log)
        return result

    threads = ThreadPoolExecutor(executor.slots)
    try:
        return list(threads.map(run, works))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def predict(
    learnt: FittedStages, data: ForecastData, executor: Executor, without: Collection[str] = ()
) -> Forecast:
    """The steps in `without` restore nothing."""
    horizon, panel, final = learnt.spec.horizon, data.panel, learnt.postprocessing
    jobs = [
        (name, series, (work, member.config, panel.take(series)))
        for name, member in learnt.members.items()
        for series, work in _assigned(learnt, member, panel, without)
    ]
    results: list[Fitted] = run_all(executor, [work for _, _, work in jobs])
    parts: dict[str, list[tuple[Ints, Forecasts]]] = {name: [] for name in learnt.members}
    set_aside = np.full(len(panel.values), NEVER)
    for (name, series, _), result in zip(jobs, results, strict=True):
        parts[name].append((series, result.forecasts))
        if result.set_aside is not None:
            cells = panel.cells(series)
            set_aside[cells] = np.minimum(set_aside[cells], result.set_aside)
    members = {name: Forecasts.gathered(some).at(slice(None), 0) for name, some in parts.items()}
    history = typical(panel, set_aside, 0).until(panel.lengths - horizon)
    made = final(history, members)
    if data.hierarchy:
        places = np.arange(len(panel))
        made = final.reconcile(loaded(learnt.reconcilers), data.hierarchy, history, places, made)
    return made[:, None].at(slice(None), 0)


def own_paths(
    learnt: FittedStages, data: ForecastData, count: int, executor: Executor
) -> Floats | None:
    """[series, path, step], if the model is one that draws its own and needs no fitting for it."""
    [member, *others] = learnt.members.values()
    assigned = list(_assigned(learnt, member, data.panel, ()))
    works = [w for _, w in assigned if isinstance(w, Predicting)]
    if others or data.hierarchy or len(works) < len(assigned):
        return None
    samples = [
        (partial(work.sample, count), member.config, data.panel.take(rows))
        for (rows, _), work in zip(assigned, works, strict=True)
    ]
    found = run_all(executor, samples)
    if any(one is None for one in found):
        return None
    return np.asarray(
        np.concatenate(found)[np.argsort(np.concatenate([rows for rows, _ in assigned]))]
    )


def _assigned(
    learnt: FittedStages, member: FittedMember, panel: Panel, without: Collection[str]
) -> Iterator[tuple[Ints, Callable[[Panel], Fitted]]]:
    """Some series, and the work that forecasts them."""
    record, origins = member.config.record, panel.lengths[:, None] - learnt.spec.horizon
    places = panel.locate(learnt.ids)
    left = np.ones(len(panel), np.bool_)
    for rows, predictor in member.chunks:
        own = np.flatnonzero((places >= rows.start) & (places < rows.stop))
        own = own[np.argsort(places[own])]
        if record.new_series and rows.start == 0:
            own = np.append(own, np.flatnonzero(places < 0))
        usable = len(own) == len(rows) or record.any_rows or record.new_series
        if (
            predictor
            and usable
            and len(own)
            and (record.scope == "local" or len(own) == len(panel))
        ):
            left[own] = False
            yield own, Predicting(member.config, predictor, origins[own], learnt.prober, without)
    if len(rest := np.flatnonzero(left)):
        if record.scope != "local" and not without:
            notices.info(f"{member.config.label} is fitted again, as the series have changed.")
        fitting = Fitting(member.config, None, origins[rest], learnt.spec, learnt.prober, True)
        yield rest, replace(fitting, without=without)
