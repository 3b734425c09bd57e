"""What the steps need to know of a panel's clock."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from forecast_bench import Ints, Panel, Spec

T = TypeVar("T")
DAY = 86_400
_YEAR = np.timedelta64(31_557_600, "s")


def once_per_clock(lay_out: Callable[..., T]) -> Callable[..., T]:
    """Every origin and every model of a task has the same clock, which is the first argument."""

    @lru_cache(maxsize=2)
    def cached(content: bytes, kind: str, *others: Any) -> T:
        return lay_out(np.frombuffer(content, kind), *others)

    return lambda clock, *others: cached(clock.tobytes(), clock.dtype.str, *others)


def local(stamps: NDArray[Any], timezone: str | None) -> NDArray[Any]:
    """Stamps in UTC as a clock on the wall shows them."""
    if not timezone:
        return stamps
    import pandas as pd  # slow to import, and most clocks have no zone

    zoned = pd.DatetimeIndex(stamps.ravel(), tz="UTC").tz_convert(timezone)
    return np.asarray(zoned.tz_localize(None).to_numpy().reshape(stamps.shape))


def local_days(stamps: NDArray[Any], timezone: str | None) -> tuple[Ints, Ints]:
    """Like `stamps`: the days from 1970, and the seconds into each."""
    return np.divmod(local(stamps, timezone).astype("datetime64[s]").astype(np.int64), DAY)


def ticks_of(history: Panel) -> Ints:
    """[observation], its place on the clock."""
    firsts = np.repeat(history.starts - history.offsets[:-1], history.lengths)
    return firsts + np.arange(len(firsts))


def steps_in_year(history: Panel, spec: Spec) -> int:
    """With no dates, the longest season stands in."""
    clock = history.clock
    if clock.dtype.kind != "M" or len(clock) < 2:
        return max(spec.seasons)
    return max(round(float(_YEAR / (clock[-1] - clock[0]) * (len(clock) - 1))), 1)
