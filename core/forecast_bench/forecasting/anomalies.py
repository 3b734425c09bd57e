"""Each unusual value of a history, and what the model did with it."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from forecast_bench.analysis.anomalies import expectation
from forecast_bench.arrays import Floats, Texts
from forecast_bench.execution.executors import Executor
from forecast_bench.forecasting.data import ForecastData, with_columns
from forecast_bench.forecasting.fitted import FittedStages
from forecast_bench.forecasting.predicting import run_all
from forecast_bench.model import Spec
from forecast_bench.panel import Panel
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.prepare import fit_steps


def anomalies(learnt: FittedStages, data: ForecastData, executor: Executor) -> pd.DataFrame:
    """The keys, `ds`, `y`, `expected` and `action`."""
    # Of an ensemble, the member that knows the most.
    config = max(
        (m.config for m in learnt.members.values()), key=lambda c: len(c.record.covariates)
    )
    history = data.history.with_covariates(config.record.covariates)
    [(used, effects, actions)] = run_all(
        executor, [(partial(_prepared, config, learnt.spec), config, history)]
    )
    unusual, expected, _ = expectation(history.with_values(used), learnt.spec.seasons)
    series = np.repeat(np.arange(len(history)), history.lengths)
    actions[unusual & (actions == "")] = "kept"
    found = np.flatnonzero((actions != "") & ~np.isnan(history.values))
    is_replaced = ~np.isnan(used) & (actions != "kept")
    usual = np.where(is_replaced, used, expected) + effects
    table = data.labels(series[found], history.positions[found])
    return with_columns(
        table, y=history.values[found], expected=usual[found], action=actions[found]
    )


def _prepared(config: ModelConfig, spec: Spec, history: Panel) -> tuple[Floats, Floats, Texts]:
    """[observation], in the data's units: what the model is given, the effects that were taken
    out first, and what became of a value that was set aside. Runs in a worker.
    """
    records = {step.record.name: step.record for step in config.step_configs()}
    values, effects = history.values, np.zeros(len(history.values))
    actions = np.full(len(values), "", object)
    for name, prepared in fit_steps(config.step_configs(), history, spec).each(history):
        if prepared.set_aside is not None:
            gaps = np.isnan(prepared.values)
            actions[prepared.set_aside & gaps] = f"left out by {name}"
            actions[prepared.set_aside & ~gaps] = f"replaced by {name}"
        elif records[name].explains:
            effects += np.nan_to_num(values - prepared.values)
        else:
            continue  # it changes nothing, or the units
        values = prepared.values
    return values, effects, actions
