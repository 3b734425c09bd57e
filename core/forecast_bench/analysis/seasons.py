"""Finds a panel's seasons: the clock proposes them, and the history has to bear them out."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from forecast_bench.analysis.spectrum import (
    autocorrelations,
    calmed,
    prepared,
    season_evidence,
    strongest_cycle,
    undisrupted,
    whole_times,
)
from forecast_bench.arrays import Floats, Ints, Stamps
from forecast_bench.panel import Panel

SIGNIFICANCE = 0.01
# With no baseline to weaken, missing a calendar's season costs far more than a needless one does.
SIGNIFICANCE_FOR_FORECASTS = 0.1
SIGNIFICANCE_FOR_SHORT_FORECASTS = 0.5  # under two cycles cannot prove one, and models shrink it
LEAST_STRENGTH = 0.05  # a season that is real but slight would only weaken the baseline
CLEARLY_SEASONAL = 0.8  # a `_seasonal_ratios` below this
LEAST_SHARE = 0.15  # of a panel's series that must show it
ENOUGH_CYCLES = 3
CLEARLY_LONGER = 1.2  # times a declared season; 364 days and 365 are the same one
SHORTEST_SEARCHED = 16  # values, for a season that no calendar suggests
MOST_SERIES = 64
MOST_VALUES = 4096  # of one series, unless its season needs more
MOST_VALUES_IN_ALL = 300_000
USUAL_PERIODS = (4, 7, 12, 24, 48, 52, 96, 365)
DAYS_A_WEEK = 7
HOUR, DAY, YEAR = 3600, 86_400, 365.2425 * 86_400  # seconds


def find_seasons(panel: Panel, significance: float = SIGNIFICANCE) -> tuple[int, ...]:
    """The seasons, the main one first, or (1,). `significance` is for those of a calendar.

    If only a few series have a season, the main one is 1 and theirs follow it.
    """
    if not len(panel):
        return (1,)
    shared = _shared_seasons(_History(panel), significance)
    return (1, *_seasons_of_a_few(panel)) if shared == (1,) and len(panel) > 1 else shared


def with_longer_seasons(
    panel: Panel, declared: Sequence[int], significance: float = SIGNIFICANCE
) -> tuple[int, ...]:
    """The declared seasons, then the longer ones that the history shows. A lone 1 means none."""
    found = [int(period) for period in declared]
    if (longest := max(found)) == 1 or not len(panel):
        return tuple(found)
    week = [DAYS_A_WEEK * longest] if _is_week(DAYS_A_WEEK * longest, longest) else []
    history = _History(panel)
    for period in calendar_periods(panel.clock) if panel.clock.dtype.kind == "M" else week:
        given = [one for one in found if one > 1]
        if period > CLEARLY_LONGER * longest and history.shows(period, given, significance):
            found.append(period)
    return tuple(found)


def seasons_text(seasons: Sequence[int]) -> str:
    listed = ", ".join(str(period) for period in seasons if period > 1)
    return f"season {listed}{' in a few series' * (seasons[0] == 1)}" if listed else "no season"


def _seasons_of_a_few(panel: Panel) -> list[int]:
    """Of the series that repeat best at each likely period, each tested as one of so many."""
    dated = panel.clock.dtype.kind == "M"
    rows: set[int] = set()
    for period in calendar_periods(panel.clock) if dated else _usual_periods(panel.clock):
        if panel.lengths.max() >= ENOUGH_CYCLES * period:
            ratios = _seasonal_ratios(panel, period)
            rows.update(row for row in np.argsort(ratios)[:3] if ratios[row] < CLEARLY_SEASONAL)
    found = {
        period
        for row in rows
        for period in _shared_seasons(_History(panel.take([row]), len(panel)), SIGNIFICANCE)
    }
    return sorted(found - {1})


def _seasonal_ratios(panel: Panel, period: int) -> Floats:
    """[series], its changes over a cycle relative to those over half of one; or infinity."""
    whole, half = (panel.means(np.abs(panel.differences(lag))) for lag in (period, period // 2))
    usable = (panel.lengths >= ENOUGH_CYCLES * period) & (half > 0) & (whole >= 0)
    return np.asarray(np.divide(whole, half, out=np.full(len(panel), np.inf), where=usable))


def _usual_periods(clock: Stamps) -> Sequence[int]:
    return () if counts_years(clock) else USUAL_PERIODS


def _shared_seasons(history: _History, significance: float) -> tuple[int, ...]:
    panel = history.panel
    if panel.clock.dtype.kind != "M":
        return _searched_seasons(history, _usual_periods(panel.clock))
    found: list[int] = []
    for period in calendar_periods(panel.clock):
        if history.shows(period, found, significance):
            found.append(period)
    # An hour is seldom the main season of data that has a daily one.
    if len(found) > 1 and step_seconds(panel.clock) * found[0] <= HOUR:
        found.append(found.pop(0))
    return tuple(found) or (1,)


def shortest_showing(period: int) -> int:
    """The fewest values in which a calendar's season can be found."""
    return max(period + 4, int(1.25 * period) + 1)


def ticks_per_year(clock: Stamps) -> float | None:
    """On average, closed days left out; None for a clock that only counts steps."""
    if clock.dtype.kind != "M":
        return 1.0 if counts_years(clock) else None
    if len(clock) < 2:
        return None
    seconds = (clock[-1].astype("M8[us]") - clock[0].astype("M8[us]")) / np.timedelta64(1, "s")
    ticks = float((len(clock) - 1) * YEAR / seconds)
    in_months = step_seconds(clock) >= 28 * DAY and 12 / ticks > 0.97
    return 12 / round(12 / ticks) if in_months else ticks


def counts_years(clock: Stamps) -> bool:
    return clock.dtype.kind != "M" and len(clock) > 0 and 1000 <= clock[0] <= clock[-1] <= 2200


def calendar_periods(clock: Stamps) -> list[int]:
    """The ticks in an hour, a day, a week and a year, where those could be seasons. Ascending."""
    if len(clock) < 4:
        return []
    step = step_seconds(clock)
    periods = [_usual_count(clock, span) for span in (HOUR, DAY, DAYS_A_WEEK * DAY) if step < span]
    if step >= DAY:  # a year of finer steps is too long for a model to use
        periods.append(round(ticks_per_year(clock) or 1))
    return sorted({period for period in periods if period > 1})


def step_seconds(clock: Stamps) -> float:
    gaps = np.diff(clock[:MOST_VALUES].astype("M8[us]")) / np.timedelta64(1, "s")
    return float(np.median(gaps))


def _usual_count(clock: Stamps, seconds: int) -> int:
    """How many ticks most often follow a tick within that span; 1 if the clock is shorter."""
    span = np.timedelta64(seconds, "s")
    places = spread(int(np.searchsorted(clock, clock[-1] - span, side="right")), 500)
    counts = np.searchsorted(clock, clock[places] + span) - places
    return int(np.bincount(counts).argmax()) if len(counts) else 1


def spread(count: int, most: int) -> Ints:
    """At most `most` of the numbers below `count`, the same ones each time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


class _History:
    """A sample of a panel's series."""

    def __init__(self, panel: Panel, chosen_from: int = 1) -> None:
        self.panel, self.chosen_from = panel, chosen_from

    def shows(self, period: int, given: Sequence[int], significance: float) -> bool:
        """Whether a calendar's season is there, beyond the `given` ones."""
        # A long season is seen few times, and weakens the baseline most if it is wrong.
        doubt = max(1, period / 12)
        lenient = significance > SIGNIFICANCE and self.panel.lengths.max() < 2 * period
        level = SIGNIFICANCE_FOR_SHORT_FORECASTS if lenient else significance
        return self.surprise(period, given, doubt) > math.log(SIGNIFICANCE / level)

    def pieces(self, shortest: int, longest: int) -> tuple[list[Floats], Ints]:
        """Last stretches of `shortest` to `longest` values, and the tick after each."""
        lengths = self.panel.lengths
        rows = np.flatnonzero(lengths >= shortest)
        if lengths[rows].sum() <= LEAST_SHARE * lengths.sum():  # too few to speak for the panel
            return [], rows[:0]
        size = min(longest, int(lengths.max()))
        rows = rows[spread(len(rows), min(MOST_SERIES, max(MOST_VALUES_IN_ALL // size, 4)))]
        pieces = [_launched(self.panel.series(row)[-longest:], shortest) for row in rows.tolist()]
        varied = [one for one, piece in enumerate(pieces) if _varies(piece)]
        return [prepared(pieces[one]) for one in varied], self.panel.ends[rows][varied]

    def surprise(self, period: int, given: Sequence[int] = (), tries: float = 1) -> float:
        """Above zero if the season is borne out, as one of so many `tries`; more is stronger."""
        longest = max(MOST_VALUES, 8 * period)
        pieces, ends = self.pieces(2 * period, longest)
        if not pieces and self.panel.clock.dtype.kind == "M":
            pieces, ends = self.pieces(shortest_showing(period), longest)
        if not pieces:
            return -math.inf
        groups = [pieces]
        if self.panel.dated and len(pieces) > 1:  # a season may be too faint to see in any one
            groups.append([_common_part(pieces, ends)])
        calmer = [[calmed(piece) for piece in pieces]]  # one shock can drown a season
        if given:
            calmer.append([undisrupted(piece, max(given), period) for piece in pieces])
        for calm in calmer:
            if any(one is not None for one in calm):
                groups.append([pieces[at] if one is None else one for at, one in enumerate(calm)])
        level = math.log(SIGNIFICANCE / max(tries, len(groups)) / self.chosen_from)
        return max(_margin(group, period, given, level) for group in groups)


def _launched(values: Floats, shortest: int) -> Floats:
    """Without the zeros that pad the time before a launch, as far as it can spare them."""
    return values[min(int(np.argmax(values != 0)), len(values) - shortest) :]


def _varies(values: Floats) -> bool:
    seen = values[~np.isnan(values)]
    return len(seen) > 2 and bool(np.ptp(seen) > 0)


def _margin(pieces: list[Floats], period: int, given: Sequence[int], level: float) -> float:
    """Benjamini and Hochberg's rule, which also holds for series that move together."""
    log_p, strength = np.array([season_evidence(one, period, given) for one in pieces]).T
    log_p = np.sort(np.where(strength >= LEAST_STRENGTH, log_p, 0.0))
    shares = np.arange(1, len(pieces) + 1) / len(pieces)
    return float((level + np.log(shares) - log_p)[shares >= LEAST_SHARE].max())


def _common_part(pieces: list[Floats], ends: Ints) -> Floats:
    """The mean of the series that end together, each scaled by its own changes."""
    end = Counter(ends.tolist()).most_common(1)[0][0]
    together = [piece for piece, own in zip(pieces, ends, strict=True) if own == end]
    size = int(np.median([len(piece) for piece in together]))
    scaled = [one[-size:] / np.abs(np.diff(one)).mean() for one in together if len(one) >= size]
    common: Floats = np.mean(scaled, axis=0)
    return common


def _searched_seasons(history: _History, usual: Sequence[int]) -> tuple[int, ...]:
    """With no calendar, any period could be the season, so each needs stronger evidence."""
    pieces, _ = history.pieces(SHORTEST_SEARCHED, MOST_VALUES)
    longest = max((len(piece) for piece in pieces), default=0)
    tries = {period: float(max(longest, SHORTEST_SEARCHED)) for period in _suggestions(pieces)}
    tries |= dict.fromkeys(usual, float(len(usual)))
    scores = {period: history.surprise(period, (), tries[period]) for period in sorted(tries)}
    confirmed = [period for period in scores if scores[period] > 0]
    if not confirmed:
        return (1,)

    def adds_to(longer: int, shorter: int) -> bool:
        doubt = 1 if longer in usual else len(tries)
        return history.surprise(longer, [shorter], doubt) > 0

    best = max(confirmed, key=scores.__getitem__)
    best = next(
        (one for one in usual if one in confirmed and abs(one - best) <= 1 + one // 50), best
    )
    # The divisors and multiples of a season pass too: take the shortest that leaves nothing out.
    for period in confirmed:
        if whole_times(best, period) and (_is_week(best, period) or not adds_to(best, period)):
            best = period
    for period in confirmed:
        if best < period <= 4 * best and not period % best and adds_to(period, best):
            best = period
    week = DAYS_A_WEEK * best
    return (best, week) if _is_week(week, best) and adds_to(week, best) else (best,)


def _is_week(longer: int, shorter: int) -> bool:
    return shorter % 24 == 0 and longer == DAYS_A_WEEK * shorter


def _suggestions(pieces: list[Floats]) -> set[int]:
    """The lags at which changes recur most, and the periods of the commonest smooth cycles."""
    if not pieces:
        return set()
    recurrence = np.zeros(max(len(piece) for piece in pieces) // ENOUGH_CYCLES + 1)  # [lag]
    for piece in pieces:
        lags = len(piece) // ENOUGH_CYCLES + 1
        recurrence[:lags] += autocorrelations(np.diff(piece))[:lags]
    sharp = 2 + np.argsort(-recurrence[2:])[:3]
    smooth = Counter(round(strongest_cycle(piece)[0]) for piece in pieces).most_common(2)
    near = {period + error for period, _ in smooth for error in (-1, 0, 1)}
    return {*sharp.tolist(), *near} - {0, 1}
