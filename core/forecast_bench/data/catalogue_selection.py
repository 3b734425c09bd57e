"""Narrows a panel to the series, dates and covariates that a user asks for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forecast_bench.arrays import Ints
from forecast_bench.errors import InputError
from forecast_bench.panel import Panel

IDS_SHOWN = 10


def rows_of(panel: Panel, ids: Sequence[str]) -> Ints:
    places = {str(one): row for row, one in enumerate(panel.ids)}
    if absent := [one for one in ids if one not in places]:
        some = ", ".join(panel.ids[:IDS_SHOWN]) + (", ..." if len(panel) > IDS_SHOWN else "")
        raise InputError(f"there is no series '{absent[0]}'; there are: {some}.")
    return np.array([places[one] for one in dict.fromkeys(ids)])


def between(panel: Panel, start: str | None, end: str | None) -> tuple[Panel, Ints]:
    """The values from `start` to `end`, both included, and the series that have any."""
    first = 0 if start is None else _ticks_before(panel, start, "start")
    stop = len(panel.clock) if end is None else _ticks_before(panel, end, "end")
    ticks = panel.positions + np.repeat(panel.starts, panel.lengths)
    usable = (ticks >= first) & (ticks < stop) & ~np.isnan(panel.values)
    begins = np.minimum.reduceat(np.where(usable, ticks, stop), panel.offsets[:-1])  # [series]
    alive = np.flatnonzero(begins < stop)
    if not len(alive):
        raise InputError(f"it has no values from {start or 'its start'} to {end or 'its end'}.")
    kept = (ticks >= np.repeat(begins, panel.lengths)) & (ticks < stop)
    narrowed = Panel.from_flat(
        panel.values[kept],
        (np.minimum(panel.ends, stop) - begins)[alive],
        ids=panel.ids[alive],
        clock=panel.clock[first:stop],
        starts=begins[alive] - first,
        dated=panel.dated,
        past=panel.past.take(kept),
        known=panel.known.take(kept),
        static=panel.static.take(alive),
    )
    return narrowed, alive


def only(panel: Panel, rows: Ints) -> Panel:
    """Those series, as a whole dataset of their own."""
    return replace(panel.take(rows), rows=np.arange(len(rows)))


def _ticks_before(panel: Panel, text: str, side: str) -> int:
    """An end such as '2016-07' takes in the whole of that month."""
    counted = panel.clock.dtype.kind != "M"
    try:
        moment = np.int64(text) if counted else np.datetime64(text)
    except (ValueError, OverflowError):
        form = "a whole number" if counted else "a date such as '2015-01-31'"
        raise InputError(f"write its {side} as {form}, not '{text}'.") from None
    return int(np.count_nonzero(panel.clock < moment + (side == "end")))
