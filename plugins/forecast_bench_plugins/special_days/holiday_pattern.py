"""The holidays of a panel: whose they are, and how they leave a history and enter a forecast."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np

from forecast_bench import Floats, Forecast, Ints, Panel
from forecast_bench_plugins.special_days.calendars import Calendar, weekdays
from forecast_bench_plugins.special_days.detection import find_calendars
from forecast_bench_plugins.special_days.diary import NEARLY_ALL, Coming, Diary, Page, sample_of
from forecast_bench_plugins.special_days.holiday_effects import Effects, Expectation

_SURPRISE = 0.3  # of an effect: how far it strays from one year to the next


@dataclass(frozen=True, eq=False)
class Holidays:
    effects: Effects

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
        calendar, special = self.effects.calendar, np.unique(coming.days[recent.series])
        special = special[calendar.within(special)]
        members, steps = np.isin(coming.days[recent.series], special).nonzero()
        cells = (recent.series[members], steps)
        places = np.searchsorted(special, coming.days[cells])
        restfulness, level = (part[members, places] for part in self.effects.on(fitted, special))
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
        assert forecast.quantiles is not None
        old = forecast.quantiles[cells]
        forecast.quantiles[cells] = _moved(old, factor[:, None], term[:, None], coming.levels)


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
        kept, parts = [], []
        for page in diary.pages(history, some):
            untold = page.take(~page.is_told(history.known, calendar.days_off(page.days)))
            if len(untold.series):
                kept.append(untold.series)
                parts.append(start.refined(untold))
        if parts:
            yield np.concatenate(kept), Holidays(Effects.joined(parts))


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
