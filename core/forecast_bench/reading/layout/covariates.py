"""Covariate columns as numbers on the panel's grid."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats, Ints
from forecast_bench.errors import notices
from forecast_bench.panel import Covariates
from forecast_bench.reading.layout.grid import PanelGrid
from forecast_bench.reading.layout.observations import Observations
from forecast_bench.reading.table import Codes, Column
from forecast_bench.wording import quoted

MOST_CATEGORIES = 32
_FLAGS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}


@dataclass(frozen=True, eq=False)
class Ahead:
    """Known covariates in the rows that follow each series' last value."""

    series: Ints  # [row]
    steps: Ints  # [row], 0 for the step after the last value
    values: Floats  # [row, column]
    names: tuple[str, ...]  # [column], as the user has them
    merge: str  # how rows of one period become one, "mean" or "last"


def numeric_columns(rows: Observations, role: str) -> dict[str, Floats]:
    """[row] each."""
    columns: dict[str, Floats] = {}
    for name, covariate in rows.covariates.items():
        if covariate.role == role:
            columns |= _as_numbers(name, covariate.cells)
    return columns


def _as_numbers(name: str, cells: Column) -> dict[str, Floats]:
    """Text becomes one column of 0 and 1 a category; an empty cell is in no category."""
    if cells.dtype.kind == "f":
        return {name: cells.to_numpy()}
    codes, found = pd.factorize(cells)
    labels = np.array(list(map(str, found)))
    if all(label.casefold() in _FLAGS for label in labels):
        flags = [_FLAGS[label.casefold()] for label in labels]
        # Where only the yeses are marked, an empty cell is a no.
        return {name: np.array([*flags, 0.0 if all(flags) else np.nan])[codes]}
    order = np.argsort(labels)
    if len(labels) > MOST_CATEGORIES:
        notices.warning(
            f"{quoted(name)} has {len(labels):,} categories, more than {MOST_CATEGORIES}, "
            "so models get one column that numbers them alphabetically."
        )
        return {name: np.append(np.argsort(order), np.nan)[codes]}
    return {f"{name}={labels[code]}": (codes == code).astype(np.float64) for code in order}


def on_grid(columns: dict[str, Floats], grid: PanelGrid, merge: str) -> Covariates:
    values = np.empty((grid.size, len(columns)))
    for place, column in enumerate(columns.values()):
        values[:, place] = grid.spread(column, merge)
    return Covariates(tuple(columns), values)


def compared(rows: Observations, grid: PanelGrid, merge: str) -> Covariates:
    """Forecasts of the target, merged as it is. A period with only a part of them has none."""
    columns = numeric_columns(rows, "compare")
    whole = on_grid(columns, grid, merge).values.copy()
    for place, column in enumerate(columns.values() if grid.cells is not None else ()):
        whole[grid.marks(np.isnan(column) & ~np.isnan(rows.values)), place] = np.nan
    return Covariates(tuple(columns), whole)


def by_series(rows: Observations, kept: Ints) -> Covariates:
    """The static covariates of the `kept` series. One row of a series is enough to give one."""
    columns: dict[str, Floats] = {}
    for name, covariate in rows.covariates.items():
        if covariate.role != "static":
            continue
        cells = covariate.cells.reset_index(drop=True)
        firsts = cells.groupby(rows.series).first()
        expected = firsts.iloc[rows.series].reset_index(drop=True)
        if (differs := (cells.notna() & (cells != expected)).to_numpy()).any():
            row = int(differs.argmax())
            raise rows.fault(
                row,
                f"--static {quoted(name)} changes from {quoted(expected.iloc[row])} to "
                f"{quoted(cells.iloc[row])} within a series; give it as --known or --past instead.",
            )
        columns |= _as_numbers(name, firsts.iloc[kept])
    values = np.array(list(columns.values())).reshape(-1, len(kept))
    return Covariates(tuple(columns), values.T.copy())


def rows_ahead(
    rows: Observations, ticks: Codes, grid: PanelGrid, known: dict[str, Floats], merge: str
) -> Ahead | None:
    if not known:
        return None
    ends = np.where(grid.lengths > 0, grid.starts + grid.lengths, np.iinfo(np.int32).max)
    chosen = np.flatnonzero(ticks >= ends[rows.series])
    series = rows.series[chosen]
    numbers = np.cumsum(grid.lengths > 0) - 1
    values = np.column_stack([column[chosen] for column in known.values()])
    names = tuple(name if name in rows.covariates else name.rpartition("=")[0] for name in known)
    steps = ticks[chosen].astype(np.int64) - ends[series]
    return Ahead(numbers[series], steps, values, names, merge)
