"""Takes the days on which a market is closed off the clock."""

from dataclasses import replace

import numpy as np

from forecast_bench.analysis.seasons import find_seasons
from forecast_bench.arrays import Bools
from forecast_bench.errors import InputError
from forecast_bench.panel import Panel
from forecast_bench.reading.layout.grid import lay_out
from forecast_bench.reading.layout.observations import Observations
from forecast_bench.reading.layout.ticks import OFF_CLOCK, RowTicks, ticks_of
from forecast_bench.reading.options import ReadOptions, as_names
from forecast_bench.timeindex.calendars import DAY, Steps
from forecast_bench.timeindex.exchanges import TradingSteps, find_exchanges, named_exchanges


def on_trading_days(
    rows: Observations, observed: Bools, placement: RowTicks, options: ReadOptions
) -> RowTicks:
    clock, steps = placement.clock, placement.clock.calendar
    if (names := as_names(options.exchange)) == ("none",):
        return placement
    if not (isinstance(steps, Steps) and clock.has_dates and steps.step <= DAY):
        if names:
            raise InputError(f"{rows.source} is {steps}, which skips no days; drop --exchange.")
        return placement
    squeezed = (freq := options.freq or rows.freq) is not None and freq.lower() == "observed"
    if not names and (steps.slots is None or options.missing == "zero" or (freq and not squeezed)):
        return placement
    used = np.zeros(len(clock.numbers), np.bool_)
    ticks = placement.ticks[observed]
    used[ticks[(ticks != OFF_CLOCK) & (ticks < len(used))]] = True
    moments = steps.moments(clock.numbers)
    traded = np.unique(moments[used] // DAY)
    exchanges = named_exchanges(names) if names else find_exchanges(steps, traded)
    if not exchanges or not (
        names or squeezed or _is_aseasonal(rows, observed, placement, options)
    ):
        return placement
    calendar = TradingSteps.of(steps, exchanges, traded)
    clock = replace(
        clock, calendar=calendar, numbers=calendar.locate(moments[calendar.is_open(moments)])
    )
    ticks = ticks_of(clock, calendar.locate(placement.moments), calendar.is_open(placement.moments))
    return replace(placement, clock=clock, ticks=ticks[rows.times.codes])


def _is_aseasonal(
    rows: Observations, observed: Bools, placement: RowTicks, options: ReadOptions
) -> bool:
    """Whether a week may be short. An office keeps the same holidays, but its Mondays differ."""
    steps, seasons = placement.clock.calendar, options.seasons
    assert isinstance(steps, Steps)
    assert steps.slots is not None
    if not (seasons or options.returns):
        grid, values = lay_out(rows, observed, placement, options)
        kept, stamps = grid.lengths > 0, placement.clock.stamps()
        seasons = find_seasons(
            Panel.from_flat(values, grid.lengths[kept], clock=stamps, starts=grid.starts[kept])
        )
    return len(steps.slots) not in seasons or seasons[0] == 1
