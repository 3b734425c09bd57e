"""Which days a place keeps, and the days around them that feel it."""

from __future__ import annotations

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from enum import IntEnum
from functools import cache

import holidays
import numpy as np

from forecast_bench import Bools, InputError, Ints

_LESSER = {"unofficial", "half_day", "bank", "optional", "de_facto", "catholic", "government"}
_REACH = 3  # days on either side of a holiday
_YEARS = (1900, 2100)
_EPOCH = date(1970, 1, 1)
_IN_LIEU = re.compile("observed|substitut|in lieu", re.IGNORECASE)
_MAJOR_IN_THE_US = ("New Year", "Memorial", "Independence", "Labor", "Thanksgiving", "Christmas")


class Role(IntEnum):
    """Days of one role are expected to be alike, until their own past shows otherwise."""

    HOLIDAY = 0
    IN_LIEU = 1  # given for a holiday that fell on a weekend
    MINOR = 2  # a holiday on which most people work
    BRIDGE = 3  # the one working day between a holiday and a weekend
    YEAR_END = 4  # a working day from Christmas Eve to New Year's Eve
    BEFORE = 5
    AFTER = 6
    LONG_WEEKEND = 7
    OTHER = 8


def weekdays(days: Ints) -> Ints:
    """Monday is 0. Days are counted from 1970 throughout."""
    return (days + 3) % 7


@dataclass(frozen=True, order=True)
class Calendar:
    place: str  # a country's code, perhaps with a region's: "DE" or "DE-BY"

    @classmethod
    def named(cls, place: object) -> Calendar:
        asked = cls(str(place).upper())
        if asked.country.place in holidays.list_supported_countries():
            for known in (asked.country, *asked.regions):
                if known.place.upper() == asked.place:
                    return known
        raise InputError(
            f"'holidays' must be True, False or an ISO code like 'US' or 'DE-BY', not {place!r}."
        )

    @property
    def country(self) -> Calendar:
        return Calendar(self.place.partition("-")[0])

    @property
    def regions(self) -> list[Calendar]:
        country = self.country.place
        return [Calendar(f"{country}-{code}") for code in _library(country).subdivisions]

    @property
    def day_of_rest(self) -> int:
        return max(_library(self.place).weekend)

    def days_off(self, days: Ints) -> Bools:
        """Which of the ascending `days` would be working days, but for a holiday."""
        off = [day for year in _years(days) for day in _holidays(self.place, year)]
        return np.isin(days, off) & ~np.isin(weekdays(days), list(_library(self.place).weekend))

    def within(self, days: Ints) -> Ints:
        """The places of the special ones among ascending `days`."""
        special = [day for year in _years(days) for day in _special_days(self.place, year)]
        return np.flatnonzero(np.isin(days, special))

    def labels(self, days: Ints) -> tuple[list[Role], list[str]]:
        """Of ascending special days. A name, such as "Christmas Day-1", returns each year."""
        known: dict[int, tuple[Role, str]] = {}
        for year in _years(days):
            known |= _special_days(self.place, year)
        found = [known[day] for day in days.tolist()]
        return [role for role, _ in found], [name for _, name in found]


def _years(days: Ints) -> range:
    if not len(days):
        return range(0)
    first, last = days[[0, -1]].astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
    return range(max(first, _YEARS[0]), min(last, _YEARS[1]) + 1)


@cache
def _special_days(place: str, year: int) -> dict[int, tuple[Role, str]]:
    """A day belongs to the nearest holiday, and a lesser feast comes after a holiday's eve."""
    public = _holidays(place, year - 1) | _holidays(place, year) | _holidays(place, year + 1)
    found = {day: (_role_of_holiday(place, name), _plain(name)) for day, name in public.items()}
    weekend = _library(place).weekend

    def add_neighbours(*offsets: int) -> None:
        for offset in offsets:
            for holiday, name in public.items():
                if holiday + offset not in found and not _IN_LIEU.search(name):
                    role = _role_of_neighbour(holiday, offset, public, weekend)
                    found[holiday + offset] = (role, f"{_plain(name)}{offset:+}")

    add_neighbours(1, -1)
    for day, name in _holidays(place, year, lesser=True).items():
        found.setdefault(day, (Role.OTHER, _plain(name)))
    for distance in range(2, _REACH + 1):
        add_neighbours(distance, -distance)
    return {day: label for day, label in found.items() if _date(day).year == year}


def _role_of_holiday(place: str, name: str) -> Role:
    if place.startswith("US") and not name.startswith(_MAJOR_IN_THE_US):
        return Role.MINOR
    return Role.IN_LIEU if _IN_LIEU.search(name) else Role.HOLIDAY


def _role_of_neighbour(
    holiday: int, offset: int, public: Mapping[int, str], weekend: Collection[int]
) -> Role:
    def is_free(day: int) -> bool:
        return day in public or _date(day).weekday() in weekend

    day = holiday + offset
    if is_free(day):
        between = range(min(day, holiday), max(day, holiday))
        return Role.LONG_WEEKEND if all(map(is_free, between)) else Role.OTHER
    when = _date(day)
    if when.month == 12 and when.day >= 24 and day + 25 - when.day in public:
        return Role.YEAR_END
    if is_free(day - 1) and is_free(day + 1):
        return Role.BRIDGE
    return {-1: Role.BEFORE, 1: Role.AFTER}.get(offset, Role.OTHER)


def _date(day: int) -> date:
    return _EPOCH + timedelta(day)


def _plain(name: str) -> str:
    """Without "(observed)", or a second holiday on the same day."""
    return re.sub(r" \(.*|;.*", "", name)


@cache
def _holidays(place: str, year: int, lesser: bool = False) -> dict[int, str]:
    kinds = _LESSER.intersection(_library(place).supported_categories) if lesser else {"public"}
    found = _fetch(place, year, tuple(sorted(kinds))) if kinds else {}
    return {(day - _EPOCH).days: name for day, name in sorted(found.items())}


@cache
def _library(place: str) -> holidays.HolidayBase:
    return _fetch(place, None, None)


def _fetch(place: str, year: int | None, kinds: tuple[str, ...] | None) -> holidays.HolidayBase:
    country, _, region = place.partition("-")
    with warnings.catch_warnings(action="ignore"):  # of years for which it has no lunar dates
        return holidays.country_holidays(
            country, region or None, year, language="en_US", categories=kinds
        )
