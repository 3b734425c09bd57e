"""Stamps with a zone follow either real time or the clock on the wall."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecast_bench.arrays import Ints, Stamps
from forecast_bench.timeindex.calendars import DAY, HOUR, MINUTE


@dataclass(frozen=True)
class Zone:
    name: str  # such as "Europe/Berlin" or "+01:00"
    on_wall: bool  # the calendar counts local time rather than UTC

    def to_utc(self, stamps: Stamps) -> Stamps:
        return instants(stamps, self.name, summer=True) if self.on_wall else stamps

    def to_wall(self, stamps: Stamps) -> Stamps:
        return stamps if self.on_wall else wall_times(stamps, self.name)


def instants(wall: Stamps, zone: str, summer: bool) -> Stamps:
    local = pd.DatetimeIndex(wall).tz_localize(
        zone, ambiguous=np.full(len(wall), summer), nonexistent="shift_forward"
    )
    return local.tz_convert(None).to_numpy().astype(wall.dtype)


def wall_times(utc: Stamps, zone: str) -> Stamps:
    local = pd.DatetimeIndex(utc).tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return local.to_numpy().astype(utc.dtype)


def timeline(
    stamps: Stamps, offsets: Ints | None, name: str | None, whole_days: bool
) -> tuple[Ints, Zone | None]:
    """Each local stamp as a moment, in whichever of UTC and local time is more regular."""
    wall = stamps.view(np.int64)
    if offsets is None:
        return wall, None
    utc = wall - offsets * MINUTE
    hours, minutes = divmod(abs(latest := int(offsets[utc.argmax()])), 60)
    name = name or (f"{'-' if latest < 0 else '+'}{hours:02}:{minutes:02}" if latest else "UTC")
    local, universal = (len(pd.unique(moments % DAY)) for moments in (wall, utc))
    daily = np.median(np.diff(np.unique(utc), append=utc.max() + DAY)) >= 20 * HOUR
    on_wall = bool(whole_days or local < universal or (daily and not universal == 1 < local))
    return wall if on_wall else utc, Zone(name, on_wall)
