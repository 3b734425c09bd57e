"""The holidays of a panel: whose they are, and how they leave a history and enter a forecast."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np

from forecast_bench import Floats, Forecast, Ints, Panel
from forecast_bench_plugins.steps.special_days.calendars import Calendar, Role, weekdays
from forecast_bench_plugins.steps.special_days.detection import find_calendars
from forecast_bench_plugins.steps.special_days.diary import (
    NEARLY_ALL,
    Coming,
    Diary,
    Page,
    sample_of,
)
from forecast_bench_plugins.steps.special_days.holiday_effects import Change, Effects, Expectation
from forecast_bench_plugins.steps.special_days.markers import Markers

_SURPRISE = 0.3  # of an effect: how far it strays from one year to the next
_MARKED = 0.3  # the correlation at which a covariate marks the holidays
_MOST_STRAYS = 0.2  # of the days that a covariate marks, that the calendar may not know


@dataclass(frozen=True, eq=False)
class Holidays:
    effects: Effects
    markers: Markers

    @property
    def label(self) -> str:
        return f"holidays of {self.effects.calendar.place}"

    def take_out(self, fitted: Ints, page: Page, values: Floats) -> None:
        """Write into `values` what each special day would have been as an ordinary one."""
        at = self.effects.calendar.within(page.days)
        base, rest = Expectation.of(page, self.effects.calendar, at)
        restfulness, level = (part[..., None] for part in self.effects.on(fitted, page.days[at]))
        expected, actual = level * (base + restfulness * (rest - base)), page.values[:, at]
        noise = self.effects.noise[fitted, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            sizes = np.nansum(np.square(expected - base), 2) / np.nansum(np.square(base), 2)
            # The larger the effect, the less its day tells of the ordinary ones.
            told = noise / (noise + 2 * _SURPRISE**2 * sizes)
        plain = np.maximum(base + told[..., None] * (actual - expected), np.minimum(actual, base))
        changed = np.isfinite(plain) & (sizes > 0)[..., None]
        values[page.cells[:, at][changed]] = plain[changed]

    def put_in(self, fitted: Ints, recent: Page, coming: Coming, forecast: Forecast) -> None:
        """Write into `forecast`."""
        calendar, changes = self.effects.calendar, self._changes(fitted, recent, coming)
        members, steps = ((changes.restfulness != 0) | (changes.level != 1)).nonzero()
        restfulness, level = (part[members, steps] for part in changes)
        cells = (recent.series[members], steps)
        week = recent.usual_week()
        times = coming.times(recent)[members, steps]
        base = week[members, weekdays(coming.days[cells]), times]
        gap = np.nan_to_num(week[members, calendar.day_of_rest, times] - base)
        sums = np.nansum(week, axis=2)
        is_open = sums[members, weekdays(coming.days[cells])] > 0.1 * sums.mean(axis=1)[members]
        # A fall is a factor, so that it stops at zero; a rise is a term, as it may start from zero.
        fall = np.divide(gap, base, out=np.zeros_like(gap), where=(gap < 0) & (base > 0)).clip(-1)
        factor, term = level * (1 + restfulness * fall), level * restfulness * gap.clip(0) * is_open
        forecast.mean[cells] = forecast.mean[cells] * factor + term
        if forecast.quantiles is not None:
            old = forecast.quantiles[cells]
            forecast.quantiles[cells] = _moved(old, factor[:, None], term[:, None], coming.levels)

    def _changes(self, fitted: Ints, recent: Page, coming: Coming) -> Change:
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


def _moved(quantiles: Floats, factor: Floats, term: Floats, levels: tuple[float, ...]) -> Floats:
    """[step, level], widened by the doubt about an effect. Of a closure there is none."""
    scores = np.array([NormalDist().inv_cdf(level) for level in levels])
    old = quantiles[:, np.abs(scores).argmin(), None]
    new = old * factor + term
    doubt = _SURPRISE * np.minimum(np.abs(new - old), np.abs(new))
    offsets = np.sign(scores) * np.hypot((quantiles - old) * factor, doubt * scores)
    return np.asarray(np.maximum(new + offsets, np.minimum(quantiles * factor, 0)))


def learn_holidays(
    history: Panel, diary: Diary, series: Ints, named: Calendar | None, pool: bool
) -> Iterator[tuple[Ints, Holidays]]:
    """Each calendar in use, with its series. If `pool`, they start from the panel's effects."""
    whole = None
    if pool and history.dated and len(series) > 1:
        whole = next(diary.pages(_average(history, sample_of(series)), np.arange(1)))
    shared = named or (find_calendars(whole)[0] if whole else None)
    search = partial(_by_calendar, history, diary, shared)
    members = {named: series} if named else _by_sample(search, series) if pool else search(series)
    for calendar, some in members.items():
        start = Effects.none(calendar, diary.days)
        if whole and shared and shared.country == calendar.country:
            start = start.refined(whole)
        parts = [
            part for page in diary.pages(history, some) for part in _learnt(history, page, start)
        ]
        if parts:
            kept, effects, markers = zip(*parts, strict=True)
            joined = Markers(*map(np.concatenate, zip(*markers, strict=True)))
            yield np.concatenate(kept), Holidays(Effects.joined(effects), joined)


def _learnt(history: Panel, page: Page, start: Effects) -> Iterator[tuple[Ints, Effects, Markers]]:
    """Leaves a series to a covariate that marks its holidays among many other days."""
    markers = Markers.find(page, history.known, start.calendar.days_off(page.days), _MARKED)
    marked = markers.past(page, history.known)
    strays = np.delete(marked, start.calendar.within(page.days), axis=1)
    if (kept := strays.sum(axis=1) <= _MOST_STRAYS * marked.sum(axis=1)).any():
        yield page.series[kept], start.refined(page.take(kept)), markers.take(kept)


def _average(history: Panel, series: Ints) -> Panel:
    """Of some series, each in units of its own mean."""
    some = history.take(series)
    with np.errstate(invalid="ignore", divide="ignore"):
        scaled = some.values / np.repeat(some.means(np.abs(some.values)), some.lengths)
        present, count = np.isfinite(scaled), some.ends.max()
        ticks = (some.positions + np.repeat(some.starts, some.lengths))[present]
        average = np.bincount(ticks, scaled[present], count) / np.bincount(ticks, minlength=count)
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


def _by_calendar(
    history: Panel, diary: Diary, shared: Calendar | None, series: Ints
) -> dict[Calendar, Ints]:
    members = defaultdict(list)
    for page in diary.pages(history, series):
        for index, calendar in zip(page.series.tolist(), find_calendars(page, shared), strict=True):
            if calendar:
                members[calendar].append(index)
    return {calendar: np.array(members[calendar]) for calendar in sorted(members)}
