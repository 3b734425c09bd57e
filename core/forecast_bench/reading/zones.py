"""Stamps with a zone follow either real time or the clock on the wall."""

import zoneinfo
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecast_bench.arrays import Ints, Stamps
from forecast_bench.errors import InputError
from forecast_bench.reading.observations import Observations
from forecast_bench.timeindex.calendars import DAY, HOUR, MINUTE
from forecast_bench.wording import quoted, stamp_text


@dataclass(frozen=True)
class Zone:
    name: str  # such as "Europe/Berlin" or "+01:00"
    on_wall: bool  # the calendar counts local time rather than UTC

    def to_utc(self, stamps: Stamps) -> Stamps:
        return _instants(stamps, self.name, summer=True) if self.on_wall else stamps

    def to_wall(self, stamps: Stamps) -> Stamps:
        return stamps if self.on_wall else _wall(stamps, self.name)


def _instants(wall: Stamps, zone: str, summer: bool) -> Stamps:
    local = pd.DatetimeIndex(wall).tz_localize(
        zone, ambiguous=np.full(len(wall), summer), nonexistent="shift_forward"
    )
    return local.tz_convert(None).to_numpy().astype(wall.dtype)


def _wall(utc: Stamps, zone: str) -> Stamps:
    local = pd.DatetimeIndex(utc).tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return local.to_numpy().astype(utc.dtype)


def in_zone(rows: Observations, name: str) -> Observations:
    """Show instants in the named zone, or take local stamps as that zone's."""
    try:
        zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"--timezone is {quoted(name)}; give a name like Europe/Berlin.") from None
    times = rows.times
    if times.stamps.dtype.kind != "M":
        raise InputError(f"{rows.source} has no dates; drop --timezone.")
    codes = times.codes
    if times.offsets is not None:
        utc = times.stamps - times.offsets.astype("timedelta64[m]")
    else:
        early, late = (_instants(times.stamps, name, summer) for summer in (True, False))
        early, late = np.minimum(early, late), np.maximum(early, late)
        skipped = (_wall(early, name) != times.stamps) & (times.stamps.view(np.int64) % DAY > 0)
        if (skipped := skipped[codes] & ~np.isnan(rows.values)).any():
            row = skipped.argmax()
            stamp = stamp_text(times.stamps[codes[row]])
            raise rows.fault(row, f"clocks in {name} skipped {stamp}; correct it or --timezone.")
        # An hour that happens twice is first in summer time, then in winter time.
        twice = np.flatnonzero((early != late)[codes])[:: -1 if rows.newest_first else 1]
        again = twice[pd.DataFrame({0: rows.series[twice], 1: early[codes[twice]]}).duplicated()]
        utc = np.concatenate([early, late[codes[again]]])
        codes = codes.copy()
        codes[again] = len(early) + np.arange(len(again))
    wall = _wall(utc, name)
    offsets = (wall - utc) // np.timedelta64(1, "m")
    return replace(rows, times=replace(times, codes=codes, stamps=wall, offsets=offsets, zone=name))


def timeline(rows: Observations, whole_days: bool) -> tuple[Ints, Zone | None]:
    """Each distinct stamp as a moment, in whichever of UTC and local time is more regular."""
    times = rows.times
    wall = times.stamps.view(np.int64)
    if times.offsets is None:
        return wall, None
    utc = wall - times.offsets * MINUTE
    hours, minutes = divmod(abs(latest := int(times.offsets[utc.argmax()])), 60)
    name = times.zone or (
        f"{'-' if latest < 0 else '+'}{hours:02}:{minutes:02}" if latest else "UTC"
    )
    local, universal = (len(pd.unique(moments % DAY)) for moments in (wall, utc))
    daily = np.median(np.diff(np.unique(utc), append=utc.max() + DAY)) >= 20 * HOUR
    on_wall = bool(whole_days or local < universal or (daily and not universal == 1 < local))
    return wall if on_wall else utc, Zone(name, on_wall)
