"""Small seeded datasets, and a way to read a run's forecasts as arrays."""

import numpy as np
from hypothesis import strategies as st

import forecast_bench as fb
from forecast_bench.evaluation.selection import Selection
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.fit import fit
from forecast_bench.pipeline.prepare import fit_steps


def seasonal_values(series=3, length=60, season=12, seed=0):
    random = np.random.default_rng(seed)
    wave = 10 * np.sin(2 * np.pi * np.arange(length) / season)
    return 100 + wave + random.normal(size=(series, length)).cumsum(axis=1)


def dataset_of(values, season=1, **fields):
    return fb.Dataset(fb.Panel.from_series(values, **fields), (season,))


def monthly_dataset(values, **fields):
    months = np.datetime64("2000-01") + np.arange(max(map(len, values)))
    return dataset_of(values, 12, clock=months.astype("M8[us]"), dated=True, **fields)


def cell_of(result, model):
    return next(cell for cell in result.evaluation.listed() if cell.model == model)


def forecasts_of(result, model):
    cell = cell_of(result, model)
    assert cell.status == "ok", cell.cause
    series = len(result.evaluation.tasks[cell.dataset].panel)
    return result.evaluation.forecasts(cell).read(range(series))


def row_of(result, model):
    return result.scores.set_index("model").loc[model]


_value = st.floats(-100, 100, width=32)
_gappy = st.builds(
    lambda first, rest: [first, *rest], _value, st.lists(_value | st.just(np.nan), max_size=15)
)
ragged_series = st.lists(_gappy, min_size=1, max_size=5)


def with_steps(model, history, spec, **keywords):
    """The model fitted in this process, between the default steps and those named."""
    record = fb.ModelRecord("model", "", model, covariates=("known",))
    config = ModelConfig.of(record, {}, "").with_steps(Selection().steps, keywords, plain=False)
    return fit(config, (fit_steps(config.step_configs(), history, spec),), history, spec)[0]
