"""Prices as log returns."""

from dataclasses import replace

import numpy as np

from forecast_bench.analysis.seasons import SIGNIFICANCE, find_seasons
from forecast_bench.dataset import Dataset
from forecast_bench.errors import InputError
from forecast_bench.panel import Panel
from forecast_bench.wording import quoted, stamp_text


def log_returns(prices: Panel) -> Panel:
    """From each series' second price on. After a gap, the return is that since the last price."""
    cells = np.flatnonzero(~np.isnan(prices.values))
    values, firsts = prices.values[cells], np.searchsorted(cells, prices.offsets)
    if (values <= 0).any():
        cell = cells[(values <= 0).argmax()]
        owner = prices.ids[np.searchsorted(prices.offsets, cell, side="right") - 1]
        raise InputError(
            f"--returns needs prices above zero, and {quoted(owner)} is {prices.values[cell]:g} at "
            f"{stamp_text(prices.stamps[cell])}; drop --returns if these are returns already, or "
            "give --na-values if that stands for no price."
        )
    if (lone := np.diff(firsts) < 2).any():
        raise InputError(
            f"--returns needs two prices, and {quoted(prices.ids[lone][0])} has one; leave it out."
        )
    returns = np.full(len(prices.values), np.nan)
    returns[cells[1:]] = np.diff(np.log(values))
    seconds = cells[firsts[:-1] + 1] - prices.offsets[:-1]
    return prices.with_values(returns).since(seconds)


def as_returns(dataset: Dataset, season_significance: float = SIGNIFICANCE) -> Dataset:
    if dataset.hierarchy:
        raise InputError("Returns do not add up over series; drop --returns or --hierarchy.")
    panel = log_returns(dataset.panel)
    seasons = (
        find_seasons(panel, season_significance) if dataset.seasons_inferred else dataset.seasons
    )
    return replace(dataset, panel=panel, seasons=seasons)
