"""Whose holidays a series keeps, judged by whether its odd days fall on them."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forecast_bench import Bools, Floats
from forecast_bench_plugins.shared.numerics.quantiles import chi_square_score, quantile
from forecast_bench_plugins.steps.special_days.calendars import Calendar
from forecast_bench_plugins.steps.special_days.day_grid import Block, daily_means

_CANDIDATES = [
    Calendar(place)
    for line in (
        "US GB-ENG DE FR CA-ON AU-NSW IN CN JP BR IT ES DE-BY NL MX KR RU ID TR PL CH-ZH SE BE AT",
        "NO DK FI IE PT GR CZ RO HU UA NZ ZA SG HK TW TH MY PH VN AR CL CO PE EC IL SA AE EG NG KE",
        "MA PK BD IR",
    )
    for place in line.split()
]
_FALSE_ALARMS = 0.02  # shared among the candidates, with more for the earlier ones
_SHARES = 1 / (np.arange(len(_CANDIDATES)) + 3)
_BARS = np.array([-NormalDist().inv_cdf(p) for p in _FALSE_ALARMS * _SHARES / _SHARES.sum()])
_BAR_BEYOND_TRENDS = 1.5
_FALSE_REGIONS = 0.04  # shared among a country's regions
_BAR_AGAINST = 3.0  # standard errors below half of the panel's effect
_LOYALTY = 1.5  # how far past its bar another place must be to win a series from its panel's


def find_calendars(block: Block, of_panel: Calendar | None = None) -> list[Calendar | None]:
    """One for each series, if it shows any or its panel does."""
    departures = daily_means(np.abs(block.departures()))
    relative = _among_neighbours(departures)
    oddness = _oddness(relative)
    margins = _evidence(oddness, block, _CANDIDATES) - _BARS
    if (likely := (margins > 0).any(axis=1)).any():
        beyond_trends = daily_means(np.abs(block.take(likely).excesses()))
        beyond_trends *= relative[likely] / (departures[likely] + 1e-100)
        strict = _evidence(_oddness(beyond_trends), block, _CANDIDATES)
        of_best = np.take_along_axis(strict, margins[likely].argmax(axis=1)[:, None], axis=1)
        margins[likely] *= of_best > _BAR_BEYOND_TRENDS
    default = np.zeros(len(margins))
    if of_panel:
        own = [candidate.country == of_panel.country for candidate in _CANDIDATES]
        default = margins[:, own].max(axis=1, initial=0) + _LOYALTY
    choices = [of_panel, *_CANDIDATES]
    best = np.column_stack([default, margins]).argmax(axis=1)
    found = np.full(len(best), None)
    for index in np.unique(best):
        if calendar := choices[index]:
            found[best == index] = _regions(oddness[best == index], block, calendar, bool(of_panel))
    return list(found)


def find_regions(block: Block, calendar: Calendar, of_panel: bool = False) -> list[Calendar]:
    """For each series, the region of the calendar's country that it shows, or else the calendar."""
    departures = daily_means(np.abs(block.departures()))
    return _regions(_oddness(_among_neighbours(departures)), block, calendar, of_panel)


def works_on(block: Block, whole: Block, calendar: Calendar, but: Calendar | None = None) -> Bools:
    """[series], whether it clearly lacks what `whole`, its panel's average, does on holidays."""
    off = calendar.days_off(block.days) & ~(but.days_off(block.days) if but else np.False_)
    own, average = _relative(block), _relative(whole)[0]
    effects = np.interp(block.days, whole.days, np.nan_to_num(average), 0, 0) * off
    effects = effects * np.isfinite(own)
    noise = quantile(np.where(off, np.nan, np.abs(own)), 0.95) / 2
    size = np.linalg.norm(effects, axis=1)
    shared = (np.nan_to_num(own) * effects).sum(axis=1)
    return np.asarray(np.square(size) / 2 - shared > _BAR_AGAINST * noise * size)


def _relative(block: Block) -> Floats:
    """[series, day], the departures from what is usual, over the series' mean."""
    means = daily_means(np.abs(block.values).reshape(len(block.values), 1, -1))
    return daily_means(block.departures()) / (means + 1e-300)


def _regions(oddness: Floats, block: Block, calendar: Calendar, of_panel: bool) -> list[Calendar]:
    """A region must show in days of its own, or it would only stand for Christmas Eve."""
    oddness[:, calendar.within(block.days)] = np.nan
    # The library has some cities too, with longer codes. Of regions that tie, the larger wins.
    regions = [one for one in calendar.regions if len(one.place) <= len("AU-NSW")]
    choices = [calendar, *sorted(regions, key=lambda one: one not in _CANDIDATES)]
    evidence = _evidence(oddness, block, choices)
    evidence[:, 0] = _LOYALTY * of_panel - NormalDist().inv_cdf(_FALSE_REGIONS / len(choices))
    return [choices[index] for index in evidence.argmax(axis=1)]


def _among_neighbours(departures: Floats) -> Floats:
    """Over those of the same weekday, and then of nearby weeks: a stormy season is no holiday."""
    weeks = departures.reshape(len(departures), -1, 7)
    typical = quantile(weeks.swapaxes(1, 2), 0.75)
    typical += 0.1 * np.fmax.reduce(typical, axis=1, keepdims=True)
    weeks = weeks / np.where(typical > 0, typical, 1)[:, None]
    padded = np.pad(weeks, ((0, 0), (2, 2), (0, 0)), constant_values=np.nan)
    around = sliding_window_view(padded, 5, axis=1).reshape(*weeks.shape[:2], -1)
    weeks /= quantile(around, 0.6)[..., None] + 0.2
    return weeks.reshape(departures.shape)


def _oddness(departures: Floats) -> Floats:
    """[series, day], −log of the share of days that depart as far. By chance, exponential."""
    order = np.argsort(-departures, axis=1)  # NaN last
    ranked = np.take_along_axis(departures, order, axis=1)
    # Equal departures share their last rank, so that a flat series has no odd day.
    ranks = np.where(np.diff(ranked, append=np.nan) == 0, np.inf, np.arange(ranked.shape[1]) + 0.5)
    np.put_along_axis(ranked, order, np.minimum.accumulate(ranks[:, ::-1], axis=1)[:, ::-1], axis=1)
    counts = np.maximum(np.isfinite(departures).sum(axis=1, keepdims=True), 1)
    return np.where(np.isnan(departures), np.nan, -np.log(ranked / counts))


def _evidence(oddness: Floats, block: Block, calendars: Sequence[Calendar]) -> Floats:
    """[series, calendar], Fisher's combined test as a normal score."""
    days = np.arange(block.days[0] - 3, block.days[-1] + 4)
    off = np.column_stack([calendar.days_off(days) for calendar in calendars])
    # Holidays in a row share their weather, and so count as one.
    nearby = sliding_window_view(off, 7, axis=0).sum(axis=-1)
    weights = off[3:-3] / np.maximum(nearby, 1)
    counts = np.maximum(np.isfinite(oddness) @ weights, 1)
    # Rounded, so that calendars with the same days tie whatever the order of the sums.
    return chi_square_score(2 * np.nan_to_num(oddness) @ weights, 2 * counts).round(9)
