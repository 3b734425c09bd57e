"""Each row's cell among series laid end to end, with gaps opened and repeats merged."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from forecast_bench.arrays import Bools, Floats, Ints
from forecast_bench.errors import InputError, notices
from forecast_bench.reading import limits
from forecast_bench.reading.layout.observations import Observations
from forecast_bench.reading.layout.ticks import OFF_CLOCK, RowTicks
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.table import Codes
from forecast_bench.timeindex.calendars import DAY, HOUR, Steps, month_of, weekday
from forecast_bench.wording import listed, quoted, stamp_text


@dataclass(frozen=True, eq=False)
class PanelGrid:
    starts: Ints  # [series], the tick of the first value
    lengths: Ints  # [series], 0 where there is no value at all
    cells: Ints | None = None  # [row], -1 outside its series; None if the rows are the cells
    order: Ints | None = None  # the rows by time, if some share a cell

    @cached_property
    def size(self) -> int:
        return int(self.lengths.sum())

    def spread(self, column: Floats, how: str) -> Floats:
        """[cell] from [row], NaN where no row has a number."""
        if self.cells is None:
            return column
        result = np.full(self.size, np.nan)
        rows = (self.cells >= 0) & ~np.isnan(column)
        if self.order is None or how == "last":  # of values for one cell, NumPy keeps the last
            chosen = rows if self.order is None else self.order[rows[self.order]]
            result[self.cells[chosen]] = column[chosen]
        else:
            counts = np.bincount(self.cells[rows], minlength=self.size)
            sums = np.bincount(self.cells[rows], column[rows], self.size)
            np.divide(sums, counts if how == "mean" else 1, out=result, where=counts > 0)
        return result

    def marks(self, rows: Bools) -> Bools:
        """[cell], whether any of the `rows` falls there."""
        assert self.cells is not None
        marked = np.zeros(self.size + 1, dtype=np.bool_)
        marked[self.cells[rows]] = True
        return marked[:-1]


def lay_out(
    rows: Observations, observed: Bools, placement: RowTicks, options: ReadOptions
) -> tuple[PanelGrid, Floats]:
    """The grid, and the target on it."""
    series, ticks = rows.series, placement.ticks
    count = len(placement.clock.numbers)
    if ticks.min() == OFF_CLOCK or ticks.max() >= count:
        observed = observed & (ticks != OFF_CLOCK) & (ticks < count)
    grid = _ready_made(rows, placement) if observed.all() else None
    zeros = options.missing == "zero"
    if grid and (not zeros or np.ptp(grid.starts + grid.lengths) == 0):
        return grid, rows.values
    starts, ends = np.full(rows.count, count, np.int32), np.zeros(rows.count, np.int32)
    np.minimum.at(starts, series, np.where(observed, ticks, count))
    np.maximum.at(ends, series, np.where(observed, ticks + 1, 0))
    if zeros and (rows.times.dated or not rows.pivoted) and not rows.own_ends:
        # A series runs on to the end in zeros, unless its own empty rows say that it stopped.
        stopped = ends == 0
        if not rows.pivoted:
            stopped[series[~observed & (ticks >= ends[series]) & (ticks < count)]] = True
        ends[~stopped] = count
    lengths = np.maximum(ends - starts, 0).astype(np.int64)
    _check_size(rows, placement, starts, lengths, observed)
    cells = (lengths.cumsum() - lengths - starts)[series]
    cells += ticks
    cells[(ticks < starts[series]) | (ticks >= ends[series])] = -1
    grid = PanelGrid(starts.astype(np.int64), lengths, cells)
    filled = grid.marks(observed)
    if np.count_nonzero(filled) < np.count_nonzero(observed):
        if options.aggregate is None:
            _check_repeats(rows, placement, cells, observed)
        moments = placement.moments[rows.times.codes]
        sign = -1 if rows.newest_first else 1
        grid = replace(grid, order=np.argsort(sign * moments, kind="stable")[::sign])
    values = grid.spread(rows.values, options.aggregate or "mean")
    absent = ~(filled if rows.pivoted else grid.marks(cells >= 0))
    if zeros:
        values[absent] = 0.0
    elif options.missing is None and not rows.own_ends:
        _check_steps(rows, placement, grid, filled)
        _check_absences(rows, grid, absent, values[filled], options)
    return grid, values


def _ready_made(rows: Observations, placement: RowTicks) -> PanelGrid | None:
    """The grid of rows that are in order and complete already."""
    series, ticks = rows.series, placement.ticks
    changes = series[1:] != series[:-1]
    if np.count_nonzero(changes) != rows.count - 1 or not (changes | (np.diff(ticks) == 1)).all():
        return None
    heads = np.append(0, np.flatnonzero(changes) + 1)
    return PanelGrid(ticks[heads].astype(np.int64), np.diff(heads, append=len(ticks)))


def _check_size(
    rows: Observations, placement: RowTicks, starts: Codes, lengths: Ints, observed: Bools
) -> None:
    gaps = lengths - np.bincount(rows.series[observed], minlength=rows.count)
    if gaps.max() <= limits.GAPS_IN_SERIES and gaps.sum() <= limits.GAPS_IN_PANEL:
        return
    worst, clock = int(gaps.argmax()), placement.clock
    alone = gaps[worst] > limits.GAPS_IN_SERIES
    total = gaps[worst] if alone else gaps.sum()
    limit = limits.GAPS_IN_SERIES if alone else limits.GAPS_IN_PANEL
    name = f"series {quoted(rows.name(worst))}" if rows.keys else "the series"
    raise InputError(
        f"{rows.source}: {name} runs {clock.calendar} from {clock.text(starts[worst])} to "
        f"{clock.text(starts[worst] + lengths[worst] - 1)}, and the rows leave {total:,} gaps, "
        f"past the limit of {limit:,}; correct any mistyped date, or give a longer --freq."
    )


def _check_repeats(rows: Observations, placement: RowTicks, cells: Ints, observed: Bools) -> None:
    """Refuse rows that share a period, unless the clocks went back."""
    places = np.flatnonzero(observed)
    counts = np.bincount(cells[places])
    places = places[counts[cells[places]] > 1]
    again = places[pd.Series(cells[places]).duplicated().to_numpy()]
    stamps = rows.times.stamps[rows.times.codes[again]]
    if counts.max() == 2 and _clocks_went_back(rows, placement, stamps.view(np.int64)):
        notices.warning(
            f"{rows.place(int(again[0]))}: {stamp_text(stamps[0])} comes twice, as when the clocks "
            "go back, so the two values are averaged; give --timezone to keep both."
        )
        return
    row = int(again[0])
    first = int(places[(cells[places] == cells[row]).argmax()])
    owner = f" in series {quoted(rows.name(rows.series[row]))}" if rows.count > 1 else ""
    more = f" (with {len(again) - 1:,} more like it)" if len(again) > 1 else ""
    when = placement.clock.written(stamps[0])
    if rows.times.stamps[rows.times.codes[first]] != stamps[0]:
        when += f" (the period {placement.clock.text(placement.ticks[row])})"
    raise rows.fault(
        row,
        f"{when} is a duplicate of {rows.place(first).removeprefix(rows.source + ', ')}{owner}"
        f"{more}; merge them with --aggregate sum, mean or "
        "last, or name what tells them apart with --id.",
    )


def _clocks_went_back(rows: Observations, placement: RowTicks, moments: Ints) -> bool:
    """Whether local stamps repeat only in the small hours of one autumn Sunday a year."""
    calendar = placement.clock.calendar
    if not (isinstance(calendar, Steps) and calendar.unit == "time" and calendar.step <= HOUR):
        return False
    hours = np.unique(moments // HOUR)
    return bool(
        rows.times.offsets is None
        and (weekday(moments) == 6).all()
        and np.isin(moments % DAY // HOUR, (1, 2, 3)).all()
        and np.isin(month_of(moments) % 12 + 1, (4, 10, 11)).all()
        and (np.diff(hours) > 300 * 24).all()
    )


def _check_steps(rows: Observations, placement: RowTicks, grid: PanelGrid, filled: Bools) -> None:
    """Refuse a series with a longer step than the clock's, whose values may be totals over it."""
    cells = np.flatnonzero(filled) if rows.count > 1 and not filled.all() else np.empty(0, int)
    owners = np.searchsorted(grid.lengths.cumsum(), cells, side="right")
    counts = np.bincount(owners, minlength=rows.count)
    sparse = (counts > 3) & (counts < 0.6 * grid.lengths)
    within = np.flatnonzero(sparse[owners[1:]] & (owners[1:] == owners[:-1]))
    if not len(within):
        return
    gaps, owners = pd.Series(cells[within + 1] - cells[within]), owners[within]
    usual = gaps.groupby(owners).transform("median")
    alike = (usual > 1) & ((gaps - usual).abs() <= usual / 4)  # months have 4 or 5 weeks
    regular = alike.groupby(owners).mean() >= 0.75
    if regular.mean() >= 0.5:  # among many intermittent series, a few are regular by chance
        names = [rows.name(series) for series in regular.index[regular]]
        step = usual[owners == regular.idxmax()].iloc[0]
        raise InputError(
            f"{rows.source}: series {listed(names)} has a value only every {step:g} steps, where "
            f"the others are {placement.clock.calendar}; read it separately, merge all with --freq "
            "and --aggregate, or say what its absent rows mean with --missing zero or gap."
        )


def _check_absences(
    rows: Observations, grid: PanelGrid, absent: Bools, values: Floats, options: ReadOptions
) -> None:
    """Ask what absent rows mean where there are many, and a guess could be far out."""
    scattered = np.count_nonzero(absent[1:] & ~absent[:-1]) >= 4
    if not scattered and np.count_nonzero(absent) < 100:
        return
    lengths = grid.lengths[grid.lengths > 0]
    holes = np.add.reduceat(absent, lengths.cumsum() - lengths, dtype=np.int64)
    takings = options.aggregate == "sum" or (rows.adds_up and absent.mean() < 0.8)
    counts = takings or (values == np.rint(values)).all()
    zeroless = counts and not (values == 0).any() and np.mean(values < 0) <= 0.1
    if scattered and zeroless and holes[holes > 0.1 * lengths].sum() > 0.02 * grid.size:
        raise InputError(
            f"{rows.source}: {absent.mean():.0%} of the periods have no row and no value is 0, as "
            "when an export leaves out periods with no sales; give --missing zero if they are "
            "zeros, or --missing gap if they are unknown."
        )
    if holes[holes > 0.7 * lengths].sum() > 0.25 * grid.size:
        raise InputError(
            f"{rows.source}: {absent.mean():.0%} of the periods have no value, as when dates are "
            "wrong or steps of different lengths are mixed; correct them, give a longer --freq "
            "with --aggregate, or say what absent rows mean with --missing gap or --missing zero."
        )
