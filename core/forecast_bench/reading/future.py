"""A dataset continued past its last values, ready to be forecast."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats
from forecast_bench.dataset import Dataset
from forecast_bench.errors import InputError
from forecast_bench.panel import Covariates
from forecast_bench.reading import limits
from forecast_bench.reading.read import Reading
from forecast_bench.wording import counted, quoted


def check_horizon(horizon: int, series: int = 1) -> None:
    if not isinstance(horizon, int | np.integer) or not 1 <= horizon <= limits.HORIZON:
        raise InputError(
            f"--horizon is {horizon!r}; give a whole number of steps from 1 to the limit of "
            f"{limits.HORIZON:,}."
        )
    if series * horizon > limits.FORECAST_ROWS:
        raise InputError(
            f"{series:,} series and --horizon {horizon:,} make more than the limit of "
            f"{limits.FORECAST_ROWS:,} forecasts; shorten the horizon or split the data."
        )


def extended(reading: Reading, horizon: int, needed: int | None = None) -> Dataset:
    """Each series followed by `horizon` NaN values, with their stamps and known covariates.

    Those must be given for all of them, or for the first `needed` and then may be NaN.
    """
    panel = reading.dataset.panel
    check_horizon(horizon, len(panel))
    needed = horizon if needed is None else needed
    runs = np.column_stack([panel.lengths, np.full(len(panel), horizon)]).ravel()
    old = np.repeat(np.tile([True, False], len(panel)), runs)

    def padded(values: Floats, ahead: Floats | float) -> Floats:
        result = np.empty((len(old), *values.shape[1:]))
        result[old], result[~old] = values, ahead
        return result

    longer = replace(
        panel,
        values=padded(panel.values, np.nan),
        offsets=panel.offsets + np.arange(len(panel) + 1) * horizon,
        clock=reading.clock.stamps(horizon),
        past=Covariates(panel.past.names, padded(panel.past.values, np.nan)),
        known=Covariates(
            panel.known.names, padded(panel.known.values, _known(reading, horizon, needed))
        ),
    )
    return replace(reading.dataset, panel=longer)


def _known(reading: Reading, horizon: int, needed: int) -> Floats | float:
    """[series × horizon, column]"""
    panel, ahead = reading.dataset.panel, reading.ahead
    if ahead is None:
        return np.nan
    rows = pd.DataFrame(ahead.values)[ahead.steps < horizon]
    cells = (ahead.series * horizon + ahead.steps)[ahead.steps < horizon]
    merged = rows.groupby(cells).agg(ahead.merge)
    values = merged.reindex(range(len(panel) * horizon)).to_numpy()
    if (absent := np.isnan(values) & (np.arange(len(values)) % horizon < needed)[:, None]).any():
        cell, column = np.argwhere(absent)[0]
        series, step = divmod(int(cell), horizon)
        whose = f" of series {quoted(panel.ids[series])}" if len(panel) > 1 else ""
        raise InputError(
            f"{reading.source}: --known {quoted(ahead.names[column])} has no value for "
            f"{reading.clock.text(panel.ends[series] + step)}{whose}; follow each series with "
            f"{counted(needed, 'row')} with it given and the target empty, shorten "
            "--horizon, or give it as --past."
        )
    return values
