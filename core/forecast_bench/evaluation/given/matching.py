"""Which actual value each given forecast is of, and from which origin it was made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from forecast_bench.arrays import Bools, Floats, Ints, Texts
from forecast_bench.dataset import Dataset
from forecast_bench.errors import InputError
from forecast_bench.evaluation.task import About
from forecast_bench.reading.forecasts.columns import WHOLE_ID, loose
from forecast_bench.reading.forecasts.files import ForecastRows, SeriesKeys
from forecast_bench.reading.layout.ticks import OFF_CLOCK, ticks_of
from forecast_bench.reading.options import as_names
from forecast_bench.reading.parse.times import Times
from forecast_bench.reading.read import Reading
from forecast_bench.timeindex.calendars import MINUTE, Steps
from forecast_bench.timeindex.zones import instants, wall_times
from forecast_bench.wording import counted, listed, quoted, stamp_text


@dataclass(frozen=True, eq=False)
class Actuals:
    name: str
    dataset: Dataset
    reading: Reading | None = None  # None for a registered dataset, which has no calendar
    about: About = field(default_factory=About)

    @cached_property
    def names(self) -> SeriesKeys:
        ids, own = (
            self.dataset.panel.ids,
            as_names(self.reading.options.id if self.reading else None),
        )
        keys = self.dataset.keys or {own[0] if len(own) == 1 else WHOLE_ID: ids}
        return SeriesKeys(self.name, keys, ids)

    def text(self, tick: int | np.integer) -> str:
        if self.reading:
            return self.reading.clock.text(tick)
        return stamp_text(self.dataset.panel.clock.take(tick, mode="clip"))

    def span(self, ticks: Ints) -> str:
        return " to ".join(dict.fromkeys(map(self.text, (ticks.min(), ticks.max()))))

    def places(self, ids: Texts | None, source: str) -> Ints:
        """Of the series with those ids; -1 where there is none."""
        own = self.dataset.panel.ids
        # A lone series with no id is named after its file, which may be another each month.
        if len(own) == 1 and (ids is None or (len(ids) == 1 and own[0] == self.name)):
            return np.zeros(1, np.int64)
        if ids is None:
            raise InputError(
                f"{source} names no series, and the actual values have {len(own):,}, such as "
                f"{listed(own, 3)}; add a column that names them, or give --forecast-id."
            )
        places = pd.Index(own).get_indexer(pd.Index(ids))
        if (unknown := places < 0).any():
            spelled = list(map(loose, own.tolist()))
            counts = Counter(spelled)
            near = {t: at for at, t in enumerate(spelled) if counts[t] == 1}
            places[unknown] = [near.get(loose(text), -1) for text in ids[unknown].tolist()]
        return places

    def moments(self, times: Times, source: str) -> Ints:
        """[stamp], in the terms of the actual values' calendar."""
        stamps, zone = times.stamps, self.dataset.timezone
        if (stamps.dtype.kind == "M") != (self.dataset.panel.clock.dtype.kind == "M"):
            raise InputError(
                f"{source} has times like {stamp_text(stamps[0])}, and the actual values like "
                f"{self.text(0)}; write them alike, or name the column with --forecast-time."
            )
        on_wall = bool(self.reading and self.reading.clock.zone and self.reading.clock.zone.on_wall)
        if zone and times.offsets is not None:
            stamps = (stamps.view(np.int64) - times.offsets * MINUTE).view(stamps.dtype)
            stamps = wall_times(stamps, zone) if on_wall else stamps
        elif zone and not on_wall:
            stamps = instants(stamps, zone, summer=True)
        return stamps.view(np.int64)

    def ticks(self, moments: Ints) -> tuple[Ints, Ints]:
        """The tick of each moment's period or `OFF_CLOCK`, and that period's own moment."""
        if self.reading:
            calendar = self.reading.clock.calendar
            numbers = calendar.locate(moments)
            found = ticks_of(self.reading.clock, numbers, calendar.is_open(moments))
            return found.astype(np.int64), calendar.moments(numbers)
        own = self._own_moments
        ticks = np.searchsorted(own, moments)
        later = len(own) + np.searchsorted(np.unique(moments[moments > own[-1]]), moments)
        exact = np.where(own.take(ticks, mode="clip") == moments, ticks, OFF_CLOCK)
        return np.where(moments > own[-1], later, exact), moments

    def seen_by(self, moments: Ints, issued: bool) -> Ints:
        """The first tick that is unknown at each cutoff."""
        if not self.reading:
            return np.searchsorted(self._own_moments, moments, "left" if issued else "right")
        clock = self.reading.clock
        numbers = clock.calendar.locate(moments)
        # 'March' is read as its first day, whichever day the actual values are stamped with.
        is_named = moments == clock.calendar.beginnings(numbers)
        seen = clock.calendar.is_open(moments) & (
            is_named | (clock.calendar.moments(numbers) <= moments)
        )
        return np.asarray(np.searchsorted(clock.numbers, numbers + (seen & (not issued))))

    @cached_property
    def _own_moments(self) -> Ints:
        clock = self.dataset.panel.clock
        return clock.astype("datetime64[us]" if clock.dtype.kind == "M" else np.int64).view(
            np.int64
        )


@dataclass(frozen=True)
class Timing:
    """What the user says of a file with no cutoff column."""

    origin: int | None = None  # the first tick that the forecaster had not seen
    gap: int = 0
    step: int | None = None  # between origins, if the file holds one forecast after another


@dataclass(frozen=True, eq=False)
class Matched:
    """One file's forecasts by one forecaster that have an actual value. Arrays are [point]."""

    rows: ForecastRows
    series: Ints
    origins: Ints  # the first tick that the forecaster had not seen
    ticks: Ints
    actual: Floats
    chosen: Ints  # among `rows`
    left_out: Mapping[str, tuple[int, list[str]]]  # by cause: how many, and which


UNKNOWN, OFF, EARLY, NO_HISTORY, NOT_YET, NO_VALUE = (
    "of series that the actual values lack",
    "for times that are not on the actual values' calendar",
    "for times up to their origin",
    "with no history before their origin",
    "whose actual values have not arrived",
    "whose actual values are missing",
)


def match(rows: ForecastRows, actuals: Actuals, timing: Timing) -> Matched:
    panel, codes = actuals.dataset.panel, rows.times.codes
    series = actuals.places(rows.ids, rows.source)[rows.series]
    moments = actuals.moments(rows.times, rows.source)
    ticks, own = (one[codes] for one in actuals.ticks(moments))
    filled = ~np.isnan(rows.mean)
    placed = (series >= 0) & (ticks != OFF_CLOCK) & np.isin(codes, codes[filled])
    origins = _origins(rows, actuals, timing, series, ticks, placed)
    usable = np.flatnonzero(filled & placed)
    _check_steps(rows, actuals, usable, series, origins, ticks, moments[codes] - own)
    places = ticks - panel.starts[series]
    actual = panel.values.take(panel.offsets[series] + places, mode="clip")
    reached = places < panel.lengths[series]
    causes = {
        UNKNOWN: series < 0,
        OFF: ticks == OFF_CLOCK,
        EARLY: ticks < origins,
        NO_HISTORY: origins <= panel.starts[series],
        NOT_YET: ticks >= panel.ends.max(),
        NO_VALUE: ~reached | np.isnan(actual),
    }
    kept, left_out = filled.copy(), {}
    for cause, applies in causes.items():
        if (lost := kept & applies).any():
            left_out[cause] = int(lost.sum()), _examples(rows, lost, cause)
            kept &= ~applies
    if NO_HISTORY in left_out and left_out[NO_HISTORY][0] > kept.sum() and not rows.cutoffs:
        raise InputError(
            f"{rows.source} begins with the first actual values, so it may hold fitted values and "
            "leaves the baselines no history; give the last time that its maker saw with "
            "--origin, or earlier actual values."
        )
    chosen = np.flatnonzero(kept)
    return Matched(
        rows, series[chosen], origins[chosen], ticks[chosen], actual[chosen], chosen, left_out
    )


def _origins(
    rows: ForecastRows, actuals: Actuals, timing: Timing, series: Ints, ticks: Ints, placed: Bools
) -> Ints:
    if rows.cutoffs:
        cutoffs = actuals.moments(rows.cutoffs, rows.source)
        return actuals.seen_by(cutoffs, rows.issued)[rows.cutoffs.codes]
    # Series whose forecasts end together were forecast together, even if one's first are absent.
    known = pd.Series(ticks).where(placed)
    firsts = known.groupby(known.groupby(series).transform("max").fillna(-1)).transform("min")
    first = (
        firsts.fillna(0).to_numpy(np.int64) if timing.origin is None else timing.origin + timing.gap
    )
    later = np.maximum(ticks - first, 0) // timing.step * timing.step if timing.step else 0
    return np.broadcast_to(first - timing.gap + later, ticks.shape)


def _check_steps(
    rows: ForecastRows,
    actuals: Actuals,
    usable: Ints,
    series: Ints,
    origins: Ints,
    ticks: Ints,
    moved: Ints,
) -> None:
    """Refuse forecasts of other periods than those of the actual values."""
    order = usable[np.lexsort((ticks[usable], origins[usable], series[usable]))]
    together = (np.diff(series[order]) == 0) & (np.diff(origins[order]) == 0)
    steps, stamps = np.diff(ticks[order]), rows.times.stamps[rows.times.codes]
    reading = actuals.reading
    calendar = f" ({reading.clock.calendar})" if reading else ""
    if (twice := together & (steps == 0)).any():
        first, second = order[twice.argmax() :][:2]
        mend = "keep one, or tell them apart by a 'cutoff' or a 'model' column"
        if stamps[first] != stamps[second]:
            mend = f"its steps are shorter than the actual values'{calendar}, so add them up first"
        raise InputError(
            f"{rows.source} has two forecasts of {quoted(actuals.dataset.panel.ids[series[first]])}"
            f" for {actuals.text(ticks[first])}; {mend}."
        )
    if len(apart := steps[together]) and apart.min() > 1:
        raise InputError(
            f"{rows.source} has forecasts {apart.min():,} or more steps of the actual values"
            f"{calendar} apart; if they are of longer periods, give --freq and --aggregate."
        )
    if reading and isinstance(reading.clock.calendar, Steps) and len(usable):
        if rows.dayless and reading.clock.has_dates:
            raise InputError(
                f"{rows.source} has forecasts of months or longer periods, unlike the actual "
                f"values{calendar}; add those up with --freq and --aggregate."
            )
        shifts = [0] if reading.shifts is None else reading.shifts
        # A week that begins on another day is another week.
        if (off := ~np.isin(moved[usable], shifts)).mean() > 0.5:
            raise InputError(
                f"{rows.source} has a forecast for {stamp_text(stamps[usable[off.argmax()]])}, "
                f"which is no time of the actual values{calendar}; date both alike."
            )


def _examples(rows: ForecastRows, lost: Bools, cause: str) -> list[str]:
    if cause in (UNKNOWN, NO_HISTORY):
        return [] if rows.ids is None else rows.ids[np.unique(rows.series[lost])].tolist()
    return list(map(stamp_text, np.unique(rows.times.stamps[np.unique(rows.times.codes[lost])])))


def left_out_notes(parts: list[Matched]) -> list[str]:
    """What became of the forecasts that have no actual value, a clause for each cause."""
    total = sum(len(p.chosen) + sum(count for count, _ in p.left_out.values()) for p in parts)
    notes = []
    for cause in dict.fromkeys(cause for part in parts for cause in part.left_out):
        found = [part.left_out[cause] for part in parts if cause in part.left_out]
        which = list(dict.fromkeys(name for _, names in found for name in names))
        shown = listed(which)
        if cause in (EARLY, NOT_YET):
            ends = (pick(which, key=lambda text: (len(text), text)) for pick in (min, max))
            shown = " to ".join(dict.fromkeys(ends))
        count = f"{sum(count for count, _ in found):,} of {counted(total, 'forecast')}"
        notes.append(f"left out {count}, {cause}{f' ({shown})' * bool(which)}")
    return notes
