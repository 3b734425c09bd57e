"""A dataset in figures: its values, span, seasons, and whether it can be forecast at all."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from forecast_bench.analysis.seasons import (
    counts_years,
    find_seasons,
    spread,
    step_seconds,
    ticks_per_year,
)
from forecast_bench.analysis.series_statistics import MOST_VALUES, Kind, Traits, traits
from forecast_bench.arrays import Floats, Ints, Stamps
from forecast_bench.dataset import Dataset
from forecast_bench.panel import Panel

MOST_SERIES = 50
MOST_VALUES_IN_ALL = 100_000
TEST_LEVEL = 0.05


@dataclass(frozen=True)
class Statistics:
    # Exact, over every value.
    series: int
    count: int
    gaps: int
    zeros: int
    mean: float
    std: float
    quartiles: tuple[float, ...]  # least, lower, median, upper, greatest
    shortest: int
    longest: int
    span: Stamps  # [2], the first and the last stamp
    timezone: str | None
    step_seconds: float | None  # None for plain years and step counters
    ticks_per_year: float | None
    known: tuple[str, ...]
    past: tuple[str, ...]
    static: tuple[str, ...]
    seasons: tuple[int, ...]  # those that models are given; empty for none
    seasons_found: tuple[int, ...]  # in the whole history
    # Over a sample of the series; a figure is their median, or None if none could be measured.
    kinds: dict[Kind, int]  # how many are of each, the commonest first
    gain: float | None  # of a small autoregression, among those with a pattern
    cycle: float | None  # in steps
    trend_strength: float | None
    seasonal_strength: dict[int, float]
    tested: int
    stationary: int  # by both KPSS and ADF, once seasons are taken out
    not_stationary: int
    kpss_p: float | None
    adf_p: float | None

    @property
    def kind(self) -> Kind:
        return next(iter(self.kinds))

    @property
    def sampled(self) -> int:
        return sum(self.kinds.values())


def statistics(dataset: Dataset) -> Statistics:
    panel = dataset.panel
    seen = panel.values[~np.isnan(panel.values)]
    seasons = tuple(period for period in dataset.seasons if period > 1)
    found = tuple(period for period in find_seasons(panel) if period > 1)
    if counts_years(panel.clock) and not seasons:
        found = ()  # what recurs over years is told as a cycle
    periods = tuple(dict.fromkeys(seasons + found))
    with threadpool_limits(1):  # on regressions this small, more threads only spin
        results = [traits(latest(panel, row, periods), periods) for row in sample(panel, periods)]
    measured = [one for one in results if isinstance(one, Traits)]
    strengths = {
        period: [t.seasonal_strength[period] for t in measured if period in t.seasonal_strength]
        for period in periods
    }
    scale = float(np.abs(seen).max()) or 1.0  # squares of huge values would overflow
    is_dated = panel.clock.dtype.kind == "M" and len(panel.clock) > 1
    return Statistics(
        series=len(panel),
        count=len(seen),
        gaps=len(panel.values) - len(seen),
        zeros=len(seen) - int(np.count_nonzero(seen)),
        mean=float(seen.mean()),
        std=float(np.std(seen / scale, ddof=min(1, len(seen) - 1))) * scale,
        quartiles=tuple(np.quantile(seen, np.linspace(0, 1, 5)).tolist()),
        shortest=int(panel.lengths.min()),
        longest=int(panel.lengths.max()),
        span=panel.clock[[panel.starts.min(), panel.ends.max() - 1]],
        timezone=dataset.timezone,
        step_seconds=step_seconds(panel.clock) if is_dated else None,
        ticks_per_year=ticks_per_year(panel.clock),
        known=panel.known.names,
        past=panel.past.names,
        static=panel.static.names,
        seasons=seasons,
        seasons_found=found,
        kinds=dict(Counter(t.kind if isinstance(t, Traits) else t for t in results).most_common()),
        gain=_median(t.gain for t in measured if t.kind == "pattern"),
        cycle=_common_cycle(measured),
        trend_strength=_median(t.trend_strength for t in measured),
        seasonal_strength={
            period: float(np.median(own)) for period, own in strengths.items() if own
        },
        tested=len(measured),
        stationary=sum(t.adf_p < TEST_LEVEL <= t.kpss_p for t in measured),
        not_stationary=sum(t.kpss_p < TEST_LEVEL <= t.adf_p for t in measured),
        kpss_p=_median(t.kpss_p for t in measured),
        adf_p=_median(t.adf_p for t in measured),
    )


def sample(panel: Panel, seasons: tuple[int, ...]) -> Ints:
    """The series that are looked at one by one."""
    size = min(float(panel.lengths.mean()), _most_values(seasons))
    return spread(len(panel), int(np.clip(MOST_VALUES_IN_ALL / size, 4, MOST_SERIES)))


def latest(panel: Panel, row: int, seasons: tuple[int, ...]) -> Floats:
    return panel.series(row)[-_most_values(seasons) :]


def _most_values(seasons: tuple[int, ...]) -> int:
    return max([MOST_VALUES, *(4 * period for period in seasons)])


def _median(figures: Iterable[float]) -> float | None:
    listed = list(figures)
    return float(np.median(listed)) if listed else None


def _common_cycle(measured: list[Traits]) -> float | None:
    """A cycle that at least half the series share."""
    cycles = [one.cycle for one in measured if one.cycle]
    if (middle := _median(cycles)) is None:
        return None
    sharing = sum(abs(cycle / middle - 1) < 0.15 for cycle in cycles)
    return middle if 2 * sharing >= len(measured) else None
