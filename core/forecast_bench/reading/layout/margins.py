"""Rows that a report adds to its data: totals, repeated headers and notes at the foot."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from forecast_bench.arrays import Bools
from forecast_bench.errors import notices
from forecast_bench.reading.parse.cells import Kind, kind_of, year_of
from forecast_bench.reading.parse.numbers import read_numbers
from forecast_bench.reading.parse.periods import of_one_length
from forecast_bench.reading.table import RawTable, as_text
from forecast_bench.reading.vocabulary import TOTAL, is_total, plain
from forecast_bench.wording import counted, quoted

_FOOTER_ROWS = 200


def without_footer(table: RawTable, anchors: Sequence[str]) -> RawTable:
    """Drop the notes below the last row with digits in the `anchors` and a figure beside them."""
    if not anchors or all(table.columns[name].dtype.kind not in "OU" for name in anchors):
        return table
    others = [name for name in table.columns if name not in anchors[:1]][-20:]

    def cells(row: int, names: Sequence[str]) -> list[str]:
        return [str(table.columns[name].iloc[row]) for name in names]

    def has_figure(row: int, names: Sequence[str]) -> bool:
        return any(kind_of(str(table.columns[name].iloc[row])).is_figure for name in names)

    def is_data(row: int) -> bool:
        """A mistyped date counts too, so that it is refused rather than taken for a note."""
        if len(anchors) > 1 or not others:
            return has_figure(row, anchors)
        (anchor,) = cells(row, anchors)
        return bool(re.search(r"\d", anchor)) and not is_total(anchor) and has_figure(row, others)

    def awaits_value(row: int) -> bool:
        worded = Kind.TEXT in map(kind_of, cells(row, others))
        return has_figure(row, anchors) and not (
            worded and table.rows[row] > table.rows[row - 1] + 1
        )

    last_rows = range(len(table) - 1, max(-1, len(table) - 1 - _FOOTER_ROWS), -1)
    last = next(filter(is_data, last_rows), None)
    if last is None:  # a long future, with nothing in it but the times
        last = next((row for row in last_rows if has_figure(row, anchors)), len(table))
    count = next((row for row in range(last + 1, len(table)) if not awaits_value(row)), None)
    if count is None:
        return table
    note = _skipped(table, count, f"{counted(len(table) - count, 'row')} below the data")
    return table.take(slice(count), note)


def without_totals(table: RawTable, time: str) -> RawTable:
    """Drop the rows with no time that are totals or comments, or repeat the header."""
    cells = as_text(table.columns[time]).fillna("").str.strip()
    dropped: Bools = (cells == time).to_numpy(np.bool_, copy=True)
    dropped |= cells.isin(list(filter(is_total, cells.unique()[:10_000]))).to_numpy(np.bool_)
    dropped |= (
        as_text(next(iter(table.columns.values())))
        .str.startswith("# ", na=False)
        .to_numpy(np.bool_)
    )
    timeless = ~cells.str.contains(r"\d").to_numpy(np.bool_)
    for column in map(as_text, table.columns.values()):
        if labels := set(filter(is_total, column[timeless].dropna().unique())):
            labels -= set(column[~timeless].dropna().unique())  # names, such as 'Total Care'
            dropped |= column.isin(list(labels)).to_numpy(np.bool_)
    if not dropped.any() or dropped.all():
        return table
    note = _skipped(table, dropped.argmax(), f"{counted(dropped.sum(), 'row')} of totals or names")
    return table.take(~dropped, note)


def without_other_periods(table: RawTable, time: str, freq: str | None) -> RawTable:
    """Drop the years or quarters that a statistics office lists along with their months."""
    cells = as_text(table.columns[time]).fillna("").str.strip()
    labels = cells.unique()[:10_000].tolist()
    kept = of_one_length(labels, freq)
    others = sorted(set(labels) - set(kept))
    years = [set(re.findall(r"\d{4}", " ".join(some))) for some in (others, kept)]
    # Periods of another time are history of their own, and not the same values again.
    if (
        not others
        or not (freq or years[0] & years[1])
        or (len(others) == 1 and not year_of(others[0]))
    ):
        return table
    dropped = cells.isin(others).to_numpy(np.bool_)
    what = f"{counted(dropped.sum(), 'row')} of other periods, which --freq chooses among"
    return table.take(~dropped, _skipped(table, dropped.argmax(), what))


def without_last_total(
    table: RawTable, labels: Sequence[str], periods: Sequence[str], decimal: str | None
) -> RawTable:
    """Drop a last row that sums or averages the series above it."""
    if len(table) <= 2 or not any(_is_bare_total(table.columns[n].iloc[-1]) for n in labels):
        return table
    cells = np.nan_to_num(read_numbers(table, periods, decimal)[0]).reshape(len(periods), -1)
    sums, last = cells[:, :-1].sum(axis=1), cells[:, -1]
    shares = (1, 2, len(table) - 1)  # subtotals among the rows count each value twice
    if all(np.abs(sums / share - last).sum() > 0.02 * np.abs(last).sum() for share in shares):
        return table
    return table.take(slice(-1), _skipped(table, len(table) - 1, "the totals"))


def tell_of_summed_totals(table: RawTable, labels: Sequence[str]) -> None:
    for name in labels:
        if len(cells := set(table.sample(name))) > 1 and any(map(_is_bare_total, cells)):
            notices.warning(
                f"{table.source}: column {quoted(name)} marks some rows as totals, which the sum "
                "counts too; remove them if they repeat the others."
            )


def _is_bare_total(label: object) -> bool:
    return plain(str(label)).removeprefix("grand ") in TOTAL


def _skipped(table: RawTable, row: int | np.integer, what: str) -> str:
    cells = (column.iloc[row] for column in table.columns.values())
    text = " ".join(str(cell) for cell in cells if not pd.isna(cell)).strip()
    return f"skipped {what}, from row {table.rows[int(row)]} ({quoted(text, 30)})"
