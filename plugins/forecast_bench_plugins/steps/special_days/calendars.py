"""Which days a place keeps, and the days around them that feel it."""

from __future__ import annotations

import re
import warnings
from calendar import isleap
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from forecast_bench import Bools, InputError, Ints

if TYPE_CHECKING:
    from holidays import HolidayBase

# Where the national list leaves out days that most people keep, the largest region stands in.
_STAND_INS = {"GB": "GB-ENG", "UK": "GB-ENG", "CA": "CA-ON", "AU": "AU-NSW", "CH": "CH-ZH"}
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
    MAKE_UP = 8  # a day of the weekend that is worked, in exchange for a bridge day
    OTHER = 9


def weekdays(days: Ints) -> Ints:
    """Monday is 0. Days are counted from 1970 throughout."""
    return (days + 3) % 7


@dataclass(frozen=True, order=True)
class Calendar:
    place: str  # a country's code, perhaps with a region's: "DE" or "DE-BY"

    @classmethod
    def named(cls, place: object) -> Calendar:
        import holidays  # slow to import, and only dates a day apart or a named place need it

        asked = cls(_STAND_INS.get(code := str(place).upper(), code))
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
        return [Calendar(f"{country}-{code}") for code in _library(country, None).subdivisions]

    @property
    def is_country(self) -> bool:
        return self == self.country or self.place in _STAND_INS.values()

    def contrasts(self, days: Ints) -> Ints:
        """The weekday that each of the ascending `days` may come to resemble.

        That is the day of rest of its time, or for a make-up day, one in the middle of the week.
        """
        found = np.full(len(days), 6)
        for year in _years(days):
            own = _days_of(year)
            inside = slice(*np.searchsorted(days, [own.start, own.stop]))
            found[inside] = _contrasts(self.place, year)[days[inside] - own.start]
        return found

    def days_off(self, days: Ints) -> Bools:
        """Which of the ascending `days` would be working days, but for a holiday."""
        return np.isin(days, [day for year in _years(days) for day in _days_off(self.place, year)])

    def worked(self, days: Ints) -> Bools:
        """Which of the ascending `days` are working days."""
        return np.isin(days, [day for year in _years(days) for day in _worked(self.place, year)])

    def nearest(self, name: str, days: Ints) -> Ints:
        """For each of the ascending `days`, the first day near it of the holiday with that name,
        or else the day itself.
        """
        years = (_holidays(self.place, year).items() for year in _years(days))
        named = [day for year in years for day, names in year if name in names]
        near = np.isin(days[:, None] + np.arange(-_REACH, _REACH), named)
        return np.asarray(days + (near.argmax(axis=1) - _REACH) * near.any(axis=1))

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
    made_up = ((day - _EPOCH).days for day in _library(place, year).weekend_workdays)
    found |= {day: (Role.MAKE_UP, "Make-up day") for day in made_up if day not in public}

    def add_neighbours(*offsets: int) -> None:
        for offset in offsets:
            for holiday, name in public.items():
                if holiday + offset not in found and not _IN_LIEU.search(name):
                    role = _role_of_neighbour(place, holiday, offset, public)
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


def _role_of_neighbour(place: str, holiday: int, offset: int, public: Mapping[int, str]) -> Role:
    def is_free(day: int) -> bool:
        return not _library(place, _date(day).year).is_working_day(_date(day))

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


def _days_of(year: int) -> range:
    first = (date(year, 1, 1) - _EPOCH).days
    return range(first, first + 365 + isleap(year))


@cache
def _days_off(place: str, year: int) -> list[int]:
    library = _library(place, year)
    return [day for day in _holidays(place, year) if not library.is_weekend(_date(day))]


@cache
def _worked(place: str, year: int) -> list[int]:
    return [day for day in _days_of(year) if _library(place, year).is_working_day(_date(day))]


@cache
def _contrasts(place: str, year: int) -> Ints:
    """[day of the year]. Some countries have moved their weekend."""
    library, days = _library(place, year), np.array(_days_of(year))
    weekend = np.array([library.is_weekend(_date(day)) for day in days.tolist()])
    # Sunday, or else Friday, or else Saturday: the day on which shops close, too.
    ranks = np.array([0, 0, 0, 0, 2, 1, 3])[weekdays(days)] * weekend
    weeks = np.arange(len(days)).clip(max=len(days) - 7)[:, None] + np.arange(7)
    rest = weekdays(days[weeks[:, 0] + ranks[weeks].argmax(axis=1)])
    made_up = np.isin(days, [(day - _EPOCH).days for day in library.weekend_workdays])
    return np.where(made_up, (rest + 3) % 7, rest)


@cache
def _holidays(place: str, year: int, lesser: bool = False) -> dict[int, str]:
    found: Mapping[date, str] = (library := _library(place, year))
    if lesser:
        kinds = tuple(sorted(_LESSER.intersection(library.supported_categories)))
        found = _library(place, year, kinds) if kinds else {}
    return {(day - _EPOCH).days: name for day, name in sorted(found.items())}


@cache
def _library(place: str, year: int | None, kinds: tuple[str, ...] = ("public",)) -> HolidayBase:
    import holidays

    country, _, region = place.partition("-")
    with warnings.catch_warnings(action="ignore"):  # of years for which it has no lunar dates
        return holidays.country_holidays(
            country, region or None, year, expand=False, language="en_US", categories=kinds
        )
