"""What the steps need to know of a panel's clock."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecast_bench import Panel, Spec

_YEAR = np.timedelta64(31_557_600, "s")


def local(stamps: NDArray[Any], timezone: str | None) -> NDArray[Any]:
    """Stamps in UTC as a clock on the wall shows them."""
    if not timezone:
        return stamps
    import pandas as pd  # slow to import, and most clocks have no zone

    zoned = pd.DatetimeIndex(stamps.ravel(), tz="UTC").tz_convert(timezone)
    return np.asarray(zoned.tz_localize(None).to_numpy().reshape(stamps.shape))


def steps_in_year(history: Panel, spec: Spec) -> int:
    """With no dates, the longest season stands in."""
    clock = history.clock
    if clock.dtype.kind != "M" or len(clock) < 2:
        return max(spec.seasons)
    return max(round(float(_YEAR / (clock[-1] - clock[0]) * (len(clock) - 1))), 1)
