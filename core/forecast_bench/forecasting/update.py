"""New data for a fitted model: put in its terms, and joined to the history that it keeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from forecast_bench.analysis.returns import log_returns
from forecast_bench.arrays import Floats, Ints, Stamps
from forecast_bench.errors import InputError, notices
from forecast_bench.forecasting.data import ForecastData, is_flag
from forecast_bench.panel import Covariates, Panel
from forecast_bench.reading.layout.stacking import EmptyCovariate
from forecast_bench.reading.options import ReadOptions, as_names
from forecast_bench.reading.parse.cells import Kind, main_kind
from forecast_bench.reading.read import Reading, Source, read_data
from forecast_bench.timeindex.calendars import DAY
from forecast_bench.wording import counted, listed, quoted, stamp_text


def read_update(
    source: Source, remembered: ReadOptions, given: Mapping[str, Any], frequency: str, kept: Panel
) -> Reading:
    """As the fitted data were read, but for the options that are `given`."""
    if bool(given.get("returns", remembered.returns)) != bool(remembered.returns):
        fitted = "returns" if remembered.returns else "the values as they are"
        raise InputError(f"The model was fitted on {fitted}; fit another to change --returns.")
    for name in ("hierarchy", "season"):
        own = getattr(remembered, name)
        if as_names(given.get(name, own)) != as_names(own):
            raise InputError(f"A saved model keeps its own --{name}; to change it, fit another.")
    # The model keeps its own seasons, and the first return needs the last price that it keeps.
    options = replace(remembered, **{"season": 1, **given, "returns": None})
    try:
        reading = read_data(source, options)
    except EmptyCovariate as empty:
        # A column that only marks some rows is empty in a file with none of them.
        marks = [
            name.partition("=")[0] for name in kept.known.names if _is_marked(kept.known, name)
        ]
        known = [
            name for name in as_names(options.known) if name.casefold() != empty.column.casefold()
        ]
        if empty.column not in marks or len(known) == len(as_names(options.known)):
            raise
        notices.info("%s is empty, so it marks no step.", quoted(empty.column))
        return read_update(source, remembered, {**given, "known": known}, frequency, kept)
    except InputError as refusal:
        try:  # the frequency may be the cause
            reading = read_data(source, replace(options, freq=None, aggregate=None))
        except InputError:
            raise refusal from None
        if str(reading.clock.calendar) == frequency:
            raise
    if (found := str(reading.clock.calendar)) != frequency:
        raise InputError(
            f"The model was fitted on {frequency} data, and {reading.source} is {found}; fit "
            "another for that frequency."
        )
    return reading


def updated(kept: ForecastData, reading: Reading, needed: int, season: int) -> ForecastData:
    """The series that were read. One that was fitted keeps its row and its first stamp, and the
    kept values come before the new ones, so that a file may hold only the latest months.
    """
    reading = _in_kept_zone(reading, kept.timezone)
    new, old = ForecastData.of(reading, kept.steps, needed), kept.prices or kept.bottom_history
    panel = new.panel
    if len(panel) == 1 and panel.ids[0] == reading.name:  # named after its file
        if len(old) == 1:
            panel = replace(panel, ids=old.ids)
        elif (column := reading.options.quantity) in old.ids:  # one column of a wide file
            new = replace(new, keys=pd.DataFrame({"unique_id": [column]}))
            panel = replace(panel, ids=np.array([column]))
    places = panel.locate(old.ids)
    fresh = places < 0
    past, known, static = (
        _in_columns(getattr(panel, kind), getattr(old, kind))
        for kind in ("past", "known", "static")
    )
    static = Covariates(
        static.names, np.where(fresh[:, None], static.values, old.static.values[places])
    )
    panel = replace(panel, past=past, known=known, static=static)
    _check_spacing(reading, kept, old)
    if kept.hierarchy or not fresh.all():
        _check_end(reading, old if kept.hierarchy else old.take(places[~fresh]))
        old = _adjusted(old, panel, places) if kept.prices else old
        panel = _continuing(old, panel, places, reading, kept.steps)
    if new.periods is not None and kept.periods is not None:
        names = dict(zip(kept.panel.clock, kept.periods, strict=True))
        names |= zip(new.panel.clock, new.periods, strict=True)
        new = replace(new, periods=np.array([names.get(at, stamp_text(at)) for at in panel.clock]))
    if kept.prices:
        new, panel = (
            replace(new, prices=panel.until(panel.lengths - kept.steps)),
            log_returns(panel),
        )
    whole = replace(new, panel=panel)
    if kept.hierarchy:
        whole = _with_absent_parts(whole, kept).aggregated(reading.dataset.hierarchy, season)
    elif len(absent := np.setdiff1d(old.ids, panel.ids)):
        notices.info("Not in %s, and so not forecast: %s.", reading.source, listed(absent))
    places, own = whole.panel.locate(kept.panel.ids), kept.panel.rows
    rows = np.where(places < 0, own.max() + np.cumsum(places < 0), own[places])
    return replace(whole, panel=replace(whole.panel, rows=rows))


def _in_kept_zone(reading: Reading, zone: str | None) -> Reading:
    """Stamps with offsets take their zone from the last of them, which summer time changes."""
    clock = reading.clock
    if zone is None or clock.zone is None or reading.options.timezone:
        return reading
    # Hours that span less than a day cannot show that they follow local time.
    if np.ptp(clock.moments(np.array([0, len(clock.numbers)]))) >= DAY:
        clock = replace(clock, zone=replace(clock.zone, name=zone))
    panel = replace(reading.dataset.panel, clock=clock.stamps())
    return replace(
        reading, clock=clock, dataset=replace(reading.dataset, panel=panel, timezone=zone)
    )


def _check_end(reading: Reading, old: Panel) -> None:
    if reading.dataset.panel.clock[-1] < old.clock[old.ends.min() - 1]:
        raise InputError(
            f"{reading.source} ends before the history that the model was fitted on does, so the "
            "model has seen what it would forecast; give the latest rows too, with their times."
        )


def _with_absent_parts(new: ForecastData, kept: ForecastData) -> ForecastData:
    """A total stays the sum of all its parts, whichever of them a file holds."""
    parts = np.flatnonzero(~np.isin(new.panel.ids, kept.given_totals))
    bottom = np.arange(len(kept.panel))[kept.bottom]
    absent = bottom[~np.isin(kept.panel.ids[bottom], new.panel.ids)]
    both, clock = (new.panel.take(parts), kept.panel.take(absent)), new.panel.clock
    panel = Panel.from_flat(
        np.concatenate([one.values for one in both]),
        np.concatenate([one.lengths for one in both]),
        ids=np.concatenate([one.ids for one in both]),
        clock=clock,
        starts=np.concatenate([np.searchsorted(clock, one.clock[one.starts]) for one in both]),
        dated=new.panel.dated,
        **{
            kind: replace(
                getattr(new.panel, kind), values=np.vstack([getattr(p, kind).values for p in both])
            )
            for kind in ("past", "known", "static")
        },
    )
    keys = pd.concat([new.keys.iloc[parts].astype(str), kept.keys.iloc[absent]], ignore_index=True)
    return replace(new, panel=panel, keys=keys)


def _in_columns(given: Covariates, fitted: Covariates) -> Covariates:
    """A category, which has a column named "name=label", need not occur in every file."""
    if given.names == (names := fitted.names):
        return given
    if absent := [
        name for name in names if name not in given.names and not _is_marked(fitted, name)
    ]:
        raise InputError(f"The model was fitted with numbers in {listed(absent)}; give those.")
    if unseen := [name for name in given.names if name not in names and "=" in name]:
        notices.warning("The model has never seen %s, and knows no effect for it.", listed(unseen))
    values = np.zeros((len(given.values), len(names)))
    for place, name in enumerate(names):
        if name in given.names:
            values[:, place] = given.values[:, given.names.index(name)]
        elif (column := name.partition("="))[1] and main_kind([column[2]]) is Kind.EMPTY:
            # A column that says "none" throughout is read as empty.
            values[:, place] = not any(one.startswith(f"{column[0]}=") for one in given.names)
    return Covariates(names, values)


def _is_marked(covariates: Covariates, name: str) -> bool:
    return is_flag(covariates.values[:, covariates.names.index(name)])


def _check_spacing(reading: Reading, kept: ForecastData, old: Panel) -> None:
    """Quarters can be read as months with gaps, and weeks as days."""

    def closest(panel: Panel) -> int:
        ticks = panel.positions[~np.isnan(panel.values)]
        apart = np.diff(ticks)[ticks[1:] > 0]
        return int(apart.min()) if len(apart) > 1 else 1

    new = reading.dataset.panel
    if new.clock.dtype != old.clock.dtype or reading.dataset.timezone != kept.timezone:
        raise InputError(f"{reading.source} has another kind of time than the model was fitted on.")
    if (apart := closest(new)) > closest(old):
        raise InputError(
            f"The model was fitted on {reading.clock.calendar} data, and the values in "
            f"{reading.source} lie {apart} such steps apart; fit another for that frequency."
        )


def _adjusted(old: Panel, new: Panel, places: Ints) -> Panel:
    """Kept prices on the new ones' scale, where they overlap. A split restates all earlier ones."""
    both = np.flatnonzero(places >= 0)
    fitted, firsts = old.take(places[both]), new.clock[new.starts[both]]
    kept = fitted.window(np.searchsorted(old.clock, firsts) - fitted.starts, 1)[:, 0]
    factors = np.ones(len(old))
    factors[places[both]] = np.nan_to_num(new.values[new.offsets[both]] / kept, nan=1.0)
    return old.with_values(old.values * np.repeat(np.where(factors > 0, factors, 1), old.lengths))


def _continuing(old: Panel, new: Panel, places: Ints, reading: Reading, steps: int) -> Panel:
    clock = _joint_clock(old, new, reading)
    new_starts = np.searchsorted(clock, new.clock[new.starts])
    starts = np.where(places < 0, new_starts, np.searchsorted(clock, old.clock[old.starts[places]]))
    ahead = new_starts - starts  # kept values that come first; negative if the file starts sooner
    lengths = ahead + new.lengths
    if (early := lengths <= steps).any():
        raise InputError(f"{quoted(new.ids[early][0])} ends before the model's own history begins.")
    zeros, late = reading.options.missing == "zero", (places >= 0) & (ahead > old.lengths[places])
    if (holes := int(np.count_nonzero(late))) and (not zeros or late[places >= 0].all()):
        notices.warning(
            f"{reading.source} starts some time after the model's history ends, for "
            f"{counted(holes, 'series')}; the steps between are {'zeros' if zeros else 'gaps'}."
        )
    joined = Panel.from_flat(np.empty(lengths.sum()), lengths)
    series, positions = np.repeat(np.arange(len(new)), lengths), joined.positions
    from_new = positions >= ahead[series]
    from_old = (places[series] >= 0) & (positions < old.lengths[places][series])
    from_old &= ~from_new | (positions == 0)  # a series must start with a value
    new_cells = (new.offsets[series] + positions - ahead[series])[from_new]
    old_cells = (old.offsets[places][series] + positions)[from_old]

    def merged(earlier: Floats, later: Floats, between: float = np.nan) -> Floats:
        values = np.full((len(series), *later.shape[1:]), np.nan)
        values[~(from_new | from_old)] = between
        values[from_new] = later[new_cells]
        values[from_old] = np.where(
            np.isnan(values[from_old]), earlier[old_cells], values[from_old]
        )
        return values

    return replace(
        new,
        values=merged(old.values, new.values, 0.0 if zeros else np.nan),
        offsets=joined.offsets,
        clock=clock,
        starts=starts,
        past=Covariates(new.past.names, merged(old.past.values, new.past.values)),
        known=Covariates(new.known.names, merged(old.known.values, new.known.values)),
    )


def _joint_clock(old: Panel, new: Panel, reading: Reading) -> Stamps:
    """The kept stamps, then any that neither has, then the new ones."""
    kept, clock, later = old.clock[: old.ends.max()], reading.clock, new.clock
    while later[0] > kept[-1]:
        first, count = clock.numbers[0], len(later)
        clock = replace(clock, numbers=np.arange(first - count, first))
        later = np.concatenate([clock.stamps(), later])
    last = min(kept[-1], later[-1])
    if last not in kept or last not in later:
        raise InputError(
            f"The times in {reading.source} fall between those that the model was fitted on; "
            "give the same frequency, on the same days."
        )
    return np.concatenate(
        [kept[kept < new.clock[0]], later[(later > kept[-1]) | (later >= new.clock[0])]]
    )
