"""`run --compare`: columns of the data that hold a forecast for each value."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from forecast_bench.evaluation.given.cells import GivenForecasts
from forecast_bench.evaluation.task import Task
from forecast_bench.panel import Covariates, Panel
from forecast_bench.wording import counted, listed

UNKNOWN_LEAD = "it is flattered if its forecasts were made later than the models' origins"


def compared(task: Task, whole: Panel, columns: Covariates) -> tuple[Task, list[GivenForecasts]]:
    """The task, scored only where every column has a value, and the columns' forecasts.

    `columns` lie beside the values of `whole`, of which the task may have only a part.
    """
    cells = whole.cells(task.panel.rows, task.panel.lengths)
    wanted = ~np.isnan(task.truth(range(len(task.panel))).actual)
    scored, found = wanted, []
    for name, column in zip(columns.names, columns.values.T, strict=True):
        values = task.panel.with_values(column[cells]).window(task.origins, task.horizon)
        absent, notes, cause = wanted & np.isnan(values), [UNKNOWN_LEAD], ""
        if not (scored & ~absent).any():
            others = " where the other compared columns have one" * bool((wanted & ~absent).any())
            cause = f"it has no value in the scored windows{others}; move them with --end"
        elif absent.any():
            series = task.panel.ids[absent.any(axis=(1, 2))]
            notes.append(
                f"it is empty at {absent.sum():,} of the {counted(wanted.sum(), 'scored point')}"
                f"{f' (in {listed(series)})' * (len(task.panel) > 1)}, so no row is scored there"
            )
            scored = scored & ~absent
        found.append((name, values.ravel(), tuple(notes), cause))
    places, given = np.flatnonzero(scored), []
    for name, values, remarks, cause in found:
        own = values[places]
        given.append(GivenForecasts(task.name, name, places, own, own, notes=remarks, cause=cause))
    return (task if scored is wanted else replace(task, scored=scored)), given
