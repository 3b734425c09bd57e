"""A panel of bottom series, with every total above them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecast_bench.arrays import Bools, Floats, Ints, Texts
from forecast_bench.errors import InputError, notices
from forecast_bench.hierarchies.levels import check_nesting, level_keys, structure, totals_among
from forecast_bench.hierarchies.structure import Hierarchy
from forecast_bench.panel import Covariates, Panel
from forecast_bench.wording import counted, listed


class Aggregated(NamedTuple):
    panel: Panel
    keys: dict[str, Texts]
    hierarchy: Hierarchy


def aggregate(
    bottom: Panel,
    keys: Mapping[str, Texts],
    chains: Sequence[Sequence[str]],
    season: int,
    ahead: int = 0,
) -> Aggregated:
    """Each bottom series ends with `ahead` steps to forecast, and so does each of the result."""
    if not bottom.dated and np.ptp(bottom.ends):
        raise InputError("--hierarchy needs series with dates, or that all end at the same step.")
    table = pd.DataFrame(dict(keys)).astype(str)
    levels = level_keys(chains, list(keys))
    if (totals := totals_among(table, _grid(bottom, bottom.values), levels)).any():
        bottom, table = bottom.take(np.flatnonzero(~totals)), table[~totals]
    for chain in chains:
        check_nesting(table, chain)
    hierarchy, labels = structure(table, levels)
    upper = hierarchy.summing[: hierarchy.bottom.start]
    values = _to_common_end(bottom, ahead)
    ticks = np.arange(values.shape[1])
    begun = ticks >= bottom.starts[:, None]
    # A part's gap would pass for a fall in the total, so its own past stands in.
    parts = Panel.from_flat(values[begun], begun.sum(axis=1)).filled(season).values
    sums = upper @ _spread(parts, begun, 0.0)
    sums[upper @ ~np.isnan(values) == 0] = np.nan
    starts = np.full(len(hierarchy), len(ticks))
    np.minimum.at(starts, hierarchy.members.ravel(), np.tile(bottom.starts, len(levels)))
    kept = ticks >= starts[:, None]

    def averaged(own: Floats) -> Floats:
        """A total's covariate is the mean of its parts'."""
        with np.errstate(invalid="ignore"):
            means = (upper @ np.nan_to_num(own)) / (upper @ (~np.isnan(own)).astype(np.float64))
        return np.vstack([means, own])

    def over_time(covariates: Covariates, carried: bool) -> Covariates:
        flat = np.empty((np.count_nonzero(kept), len(covariates)))
        for place, column in enumerate(covariates.values.T):
            own = _grid(bottom, column)
            if carried:  # for a series that ends before the others
                own = np.where(
                    ticks < bottom.ends[:, None], own, column[bottom.offsets[1:] - 1, None]
                )
            flat[:, place] = averaged(own)[kept]
        return Covariates(covariates.names, flat)

    panel = Panel.from_flat(
        np.concatenate([sums[kept[: len(sums)]], values[begun]]),
        kept.sum(axis=1),
        ids=reduce(lambda ids, key: np.strings.add(np.strings.add(ids, "/"), key), labels.values()),
        clock=bottom.clock,
        starts=starts,
        dated=True,
        past=over_time(bottom.past, carried=False),
        known=over_time(bottom.known, carried=True),
        static=replace(bottom.static, values=averaged(bottom.static.values)),
    )
    return Aggregated(panel, labels, hierarchy)


def _to_common_end(bottom: Panel, ahead: int) -> Floats:
    """[series, tick]. A series that stops for longer than any gap inside the data has ended."""
    values, ends = _grid(bottom, bottom.values), bottom.ends - ahead
    observed = bottom.positions[~np.isnan(bottom.values)]
    longest_gap = int(np.diff(observed).max(initial=1)) - 1
    if (ended := ends.max() - ends > longest_gap).any():
        ticks = np.arange(values.shape[1])
        values[ended[:, None] & (ticks >= ends[:, None]) & (ticks < ends.max())] = 0
        notices.warning(
            f"{counted(np.count_nonzero(ended), 'series')} stopped early, and count as zero from "
            f"then on: {listed(bottom.ids[ended])}."
        )
    return values


def _grid(panel: Panel, observations: Floats) -> Floats:
    """[series, tick], NaN outside a series."""
    ticks: Ints = np.arange(panel.ends.max())
    return _spread(
        observations, (ticks >= panel.starts[:, None]) & (ticks < panel.ends[:, None]), np.nan
    )


def _spread(observations: Floats, cells: Bools, blank: float) -> Floats:
    grid = np.full(cells.shape, blank)
    grid[cells] = observations
    return grid
