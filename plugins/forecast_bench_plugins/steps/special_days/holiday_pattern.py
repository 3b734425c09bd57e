"""The holidays of a panel: whose they are, and how they leave a history and enter a forecast."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from forecast_bench import Floats, Forecast, Ints, Panel
from forecast_bench_plugins.shared.clock import ticks_of
from forecast_bench_plugins.steps.special_days.calendars import Calendar, Role, weekdays
from forecast_bench_plugins.steps.special_days.day_grid import (
    NEARLY_ALL,
    Block,
    Coming,
    DayGrid,
    sample_of,
)
from forecast_bench_plugins.steps.special_days.detection import (
    find_calendars,
    find_regions,
    works_on,
)
from forecast_bench_plugins.steps.special_days.holiday_effects import (
    Change,
    HolidayEffects,
    UsualDays,
)
from forecast_bench_plugins.steps.special_days.markers import Markers

_SURPRISE = 0.3  # of an effect: how far it strays from one year to the next
_MARKED = 0.3  # the correlation at which a covariate marks the holidays
_FRIDAY = 4  # no day of rest is earlier in the week
_LARGEST_SAY = 20.0  # times its mean, that a value has in a panel's average
_MOST_STRAYS = 0.2  # of the days that a covariate marks, that the calendar may not know


@dataclass(frozen=True, eq=False)
class Holidays:
    effects: HolidayEffects
    markers: Markers

    @property
    def label(self) -> str:
        return f"holidays of {self.effects.calendar.place}"

    def take_out(self, fitted: Ints, block: Block, values: Floats) -> None:
        """Write into `values` what each special day would have been as an ordinary one."""
        at = self.effects.calendar.within(block.days)
        base, rest = UsualDays.of(block, self.effects.calendar, at)
        restfulness, level = (part[..., None] for part in self.effects.on(fitted, block.days[at]))
        expected, actual = level * (base + restfulness * (rest - base)), block.values[:, at]
        noise = self.effects.noise[fitted, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            sizes = np.nansum(np.square(expected - base), 2) / np.nansum(np.square(base), 2)
            # The larger the effect, the less its day tells of the ordinary ones.
            told = noise / (noise + 2 * _SURPRISE**2 * sizes)
        plain = np.maximum(base + told[..., None] * (actual - expected), np.minimum(actual, base))
        changed = np.isfinite(plain) & (sizes > 0)[..., None]
        values[block.cells[:, at][changed]] = plain[changed]

    def put_in(self, fitted: Ints, recent: Block, coming: Coming, forecast: Forecast) -> None:
        """Write into `forecast`."""
        calendar, changes = self.effects.calendar, self._changes(fitted, recent, coming)
        members, steps = ((changes.restfulness != 0) | (changes.level != 1)).nonzero()
        restfulness, level = (part[members, steps] for part in changes)
        cells = (recent.series[members], steps)
        week = recent.usual_week()
        times = coming.times(recent)[members, steps]
        base = week[members, weekdays(coming.days[cells]), times]
        days, places = np.unique(coming.days[cells], return_inverse=True)
        gap = np.nan_to_num(week[members, calendar.contrasts(days)[places], times] - base)
        sums = np.nansum(week, axis=2)
        is_open = sums[members, weekdays(coming.days[cells])] > 0.1 * sums.mean(axis=1)[members]
        is_open |= calendar.worked(days)[places] & (calendar.contrasts(days) < _FRIDAY)[places]
        # A fall is a factor, so that it stops at zero; a rise is a term, as it may start from zero.
        fall = np.divide(gap, base, out=np.zeros_like(gap), where=(gap < 0) & (base > 0)).clip(-1)
        factor, term = level * (1 + restfulness * fall), level * restfulness * gap.clip(0) * is_open
        forecast.mean[cells] = forecast.mean[cells] * factor + term
        if forecast.quantiles is not None:
            old = forecast.quantiles[cells]
            forecast.quantiles[cells] = _moved(
                old, factor[:, None], term[:, None], coming.normal_scores
            )

    def _changes(self, fitted: Ints, recent: Block, coming: Coming) -> Change:
        """[series, horizon]. A covariate that marks holidays has the last word on their dates."""
        calendar = self.effects.calendar
        days, places = np.unique(coming.days[recent.series], return_inverse=True)
        at = calendar.within(days)
        daily = np.zeros((2, len(fitted), len(days)))
        daily[1] = 1
        daily[..., at] = self.effects.on(fitted, days[at])
        changes = np.take_along_axis(daily, places[None], axis=2)
        markers = self.markers.take(fitted)
        if (told := markers.columns[:, None] >= 0).any():
            marked, has_role = markers.coming(recent, coming), np.zeros(len(days), np.bool_)
            has_role[at] = np.array(calendar.labels(days[at])[0]) != Role.OTHER
            changes[:, told & ~marked & calendar.days_off(days)[places]] = [[0], [1]]
            changes = np.where(marked & ~has_role[places], self.effects.typical(fitted), changes)
        return Change(*changes)


def _moved(quantiles: Floats, factor: Floats, term: Floats, scores: Floats) -> Floats:
    """[step, level], widened by the doubt about an effect. Of a closure there is none."""
    old = quantiles[:, np.abs(scores).argmin(), None]
    new = old * factor + term
    doubt = _SURPRISE * np.minimum(np.abs(new - old), np.abs(new))
    offsets = np.sign(scores) * np.hypot((quantiles - old) * factor, doubt * scores)
    return np.asarray(np.maximum(new + offsets, np.minimum(quantiles * factor, 0)))


def learn_holidays(
    history: Panel, grid: DayGrid, series: Ints, named: Calendar | None
) -> Iterator[tuple[Ints, Holidays]]:
    """Each calendar in use, with its series. They start from the panel's effects."""
    whole = None
    if history.dated and len(series) > 1:
        whole = next(grid.blocks(_average(history, sample_of(series)), np.arange(1)))
    shared = named or (find_calendars(whole)[0] if whole else None)
    if named and named.is_country:
        shared = find_regions(whole, named)[0] if whole else named
    search = partial(_by_calendar, history, grid, partial(_chosen, named, shared, whole))
    members = {named: series} if named and not named.is_country else _by_sample(search, series)
    for calendar, some in members.items():
        start = HolidayEffects.none(calendar, grid.days)
        if whole and shared and shared.country == calendar.country:
            start = start.refined(whole)
        parts = [
            part for block in grid.blocks(history, some) for part in _learnt(history, block, start)
        ]
        if parts:
            kept, effects, markers = zip(*parts, strict=True)
            joined = Markers(*map(np.concatenate, zip(*markers, strict=True)))
            yield np.concatenate(kept), Holidays(HolidayEffects.joined(effects), joined)


def _learnt(
    history: Panel, block: Block, start: HolidayEffects
) -> Iterator[tuple[Ints, HolidayEffects, Markers]]:
    """Leaves a series to a covariate that marks its holidays among many other days."""
    markers = Markers.find(block, history.known, start.calendar.days_off(block.days), _MARKED)
    marked = markers.past(block, history.known)
    strays = np.delete(marked, start.calendar.within(block.days), axis=1)
    if (kept := strays.sum(axis=1) <= _MOST_STRAYS * marked.sum(axis=1)).any():
        yield block.series[kept], start.refined(block.take(kept)), markers.take(kept)


def _average(history: Panel, series: Ints) -> Panel:
    """Of some series, each in units of its own mean."""
    some = history.take(series)
    with np.errstate(invalid="ignore", divide="ignore"):
        scaled = some.values / np.repeat(some.means(np.abs(some.values)), some.lengths)
        present, count = np.isfinite(scaled), some.ends.max()
        ticks, says = ticks_of(some)[present], scaled[present].clip(max=_LARGEST_SAY)
        average = np.bincount(ticks, says, count) / np.bincount(ticks, minlength=count)
    return Panel.from_series([average], clock=history.clock)


def _by_sample(
    search: Callable[[Ints], dict[Calendar, Ints]], series: Ints
) -> dict[Calendar, Ints]:
    if len(sample := sample_of(series)) == len(series):
        return search(series)
    shares = {calendar: len(some) / len(sample) for calendar, some in search(sample).items()}
    if sum(shares.values()) < 1 - NEARLY_ALL:
        return {}
    commonest = max(shares, key=shares.__getitem__)
    return {commonest: series} if shares[commonest] > NEARLY_ALL else search(series)


def _chosen(
    named: Calendar | None, shared: Calendar | None, whole: Block | None, block: Block
) -> Sequence[Calendar | None]:
    """For each series. It keeps its panel's calendar, unless its own days speak against that."""
    if not (shared and whole):
        return find_regions(block, named) if named else find_calendars(block)
    home = named or Calendar.named(shared.country.place)
    found = np.full(len(block.series), None)
    apart = np.zeros(len(found), np.bool_) if named else works_on(block, whole, home)
    elsewhere = ~apart & works_on(block, whole, shared, but=home)
    for some, calendar in ((apart, None), (elsewhere, home), (~apart & ~elsewhere, shared)):
        if some.any():
            part = block.take(some)
            found[some] = (
                find_regions(part, calendar or named, True)
                if named
                else find_calendars(part, calendar)
            )
    return list(found)


def _by_calendar(
    history: Panel,
    grid: DayGrid,
    choose: Callable[[Block], Sequence[Calendar | None]],
    series: Ints,
) -> dict[Calendar, Ints]:
    members = defaultdict(list)
    for block in grid.blocks(history, series):
        for index, calendar in zip(block.series.tolist(), choose(block), strict=True):
            if calendar:
                members[calendar].append(index)
    return {calendar: np.array(members[calendar]) for calendar in sorted(members)}
