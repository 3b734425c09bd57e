"""What falls differently each year, as regressors: moving feasts, and a month's working days."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
from dateutil.easter import EASTER_ORTHODOX, EASTER_WESTERN, easter

from forecast_bench import Floats, Ints
from forecast_bench_plugins.steps.special_days.calendars import Calendar

DAILY, WEEKLY, MONTHLY, QUARTERLY = 1, 7, 30, 91  # about the days in a period
WORKING_DAYS = "working days"
_YEARS = range(1800, 2200)
_NEW_MOON, _LUNATION = 10_962.93, 29.530589  # the first of 2000, in Beijing; and their mean spacing
_HIJRA, _BEFORE_RAMADAN = -492_148, 236  # the first day of the Islamic calendar; days in its year
_FAST = 30  # days
_WEEKS = ("1111100", "1111110", "1111001", "0000110", "0000011")  # from Monday; 1 is a busy day


class Shape(NamedTuple):
    """One way in which something may show. A series takes at most one shape of each name."""

    name: str
    basis: str  # the feast; or the week's busy days, or the place whose working days count
    windows: tuple[tuple[int, int], ...] = ()  # days from the feast, the second one left out
    ending: bool = False  # a week is stamped with its last day
    announced: str = ""  # the place whose dates for Eid are taken, if not the reckoned ones


def shapes(period: int, place: Calendar | None) -> tuple[Shape, ...]:
    easters = ("Easter", "Orthodox Easter")
    worked = (place.place,) if place and period != DAILY else ()
    if period > WEEKLY:
        # Ramadan stays in one quarter for years on end, and could not be told from a level shift.
        fasts = ((-7, 7), (0, 30), (20, 33)) if period == MONTHLY else ()
        return (
            *(Shape(WORKING_DAYS, basis) for basis in (*_WEEKS, *worked)),
            *(
                Shape("Easter", one, (at,))
                for one in easters
                for at in ((-14, 0), (-7, 2), (-3, 8))
            ),
            *(Shape("the lunar new year", "lunar", (at,)) for at in ((-14, 0), (-3, 8))),
            Shape("the lunar new year", "lunar", ((-14, 0), (0, 14))),
            *(Shape("Ramadan", "Ramadan", (at,)) for at in fasts),
        )
    weeks = tuple((first, first + 7) for first in range(-21, 14, 7))
    # Easter is always a Sunday, so its weeks are the same whichever day a week is stamped with.
    around_easter = tuple((first + 1, stop + 1) for first, stop in weeks)
    around_new_year = tuple((first + 7, stop + 7) for first, stop in weeks)
    fast = ((-7, 0), (0, 30), (23, 30), (30, 33))
    # A day matters in daily data. Most countries announce the same one as Turkey.
    announcers = [place.place if place else "TR"] * (period == DAILY)
    return (
        *(Shape("Easter", one, around_easter) for one in easters),
        *(Shape("Ramadan", "Ramadan", fast, announced=one) for one in announcers),
        *(
            shape._replace(ending=ending)
            for ending in (False, True)[: 1 + (period == WEEKLY)]
            for shape in (
                *(Shape(WORKING_DAYS, basis) for basis in worked),
                Shape("the lunar new year", "lunar", around_new_year),
                Shape("Ramadan", "Ramadan", fast),
            )
        ),
    )


def terms(days: Ints, period: int, of: tuple[Shape, ...]) -> list[Floats]:
    """For each shape, [day, term] of the periods that are stamped with `days`."""
    first, stop = days, days + period
    if period > WEEKLY:
        dates = days.astype("datetime64[D]")
        months, count = dates.astype("datetime64[M]"), round(period / MONTHLY)
        months = months - (count - 1) * (dates - months > np.timedelta64(14))  # stamped at its end
        first, stop = (np.array([months, months + count], "datetime64[D]")).astype(np.int64)
    found = []
    for shape in of:
        ends = np.array([first, stop]) - (period - 1) * shape.ending
        if shape.name == "Easter" and period == WEEKLY:
            ends = np.array([days, days + 1])
        if shape.name == WORKING_DAYS:
            found.append(np.log(np.maximum(_working_days(ends, shape.basis), 1) / period)[:, None])
        else:
            feasts = feast_days(shape.basis).copy()
            if shape.announced:
                near = (feasts > days.min() - 2 * _FAST) & (feasts < days.max() + _FAST)
                eids = Calendar(shape.announced).nearest("Eid al-Fitr", feasts[near] + _FAST)
                feasts[near] = eids - _FAST
            found.append(_shares(ends, feasts, shape.windows))
    return found


@cache
def feast_days(feast: str) -> Ints:
    """Ascending. The lunar ones are reckoned, to within a day of those that are announced."""
    years = np.array(_YEARS)
    if feast == "Ramadan":
        years = np.arange(years[0] - 600, years[-1] - 550)
        return np.asarray(_HIJRA + 354 * (years - 1) + (3 + 11 * years) // 30 + _BEFORE_RAMADAN)
    if feast == "lunar":  # the first new moon from 21 January on
        earliest = (years - 1970).astype("datetime64[Y]").astype("datetime64[D]").astype(int) + 20
        moons = np.ceil((earliest - _NEW_MOON) / _LUNATION)
        return np.asarray(np.floor(_NEW_MOON + moons * _LUNATION).astype(np.int64))
    method = EASTER_WESTERN if feast == "Easter" else EASTER_ORTHODOX
    return np.array([easter(year, method) for year in _YEARS], "datetime64[D]").astype(np.int64)


def _shares(ends: Ints, feasts: Ints, windows: tuple[tuple[int, int], ...]) -> Floats:
    """[period, window], the share of each period that lies in it."""
    opens, closes = np.array(windows).T
    moved = ends[..., None] - opens
    latest = np.maximum(np.searchsorted(feasts, moved, "right") - 1, 0)
    so_far = latest * (closes - opens) + np.minimum(moved - feasts[latest], closes - opens)
    return np.asarray((so_far[1] - so_far[0]) / (ends[1] - ends[0])[:, None] * (latest[0] > 0))


def _working_days(ends: Ints, basis: str) -> Ints:
    if basis in _WEEKS:
        return np.asarray(np.busday_count(ends[0].astype("M8[D]"), ends[1].astype("M8[D]"), basis))
    days = np.arange(ends.min(), ends.max())
    so_far = np.append(0, Calendar(basis).worked(days).cumsum())[ends - days[0]]
    return np.asarray(so_far[1] - so_far[0])
