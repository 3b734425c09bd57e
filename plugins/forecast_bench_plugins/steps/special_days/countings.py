"""The ways in which something can return each month."""

from enum import IntEnum

import numpy as np

from forecast_bench import Floats, Ints

FROM_THE_START, FROM_THE_END = 31, 4  # places in a month; each of its last days has two


class Counting(IntEnum):
    DATE = 0
    WORKING_DAY = 1  # the first, the second, and so on; Monday to Friday
    DATE_OR_LATER = 2  # a weekend's share falls on the Monday, as bills do
    DATE_OR_EARLIER = 3  # on the Friday, as wages do


def places_in_month(days: Ints, counting: Counting) -> Floats:
    """[day, place], 1 at each place in a month that the day stands for."""
    dates = days.astype("datetime64[D]")
    if counting is Counting.DATE:
        return _places(days)
    working = np.is_busday(dates)[:, None]
    if counting is Counting.WORKING_DAY:
        return np.asarray(_places(days, counted="1111100") * working)
    step = -1 if counting is Counting.DATE_OR_LATER else 1
    carries = ~np.is_busday(dates + step)[:, None]
    weekend = _places(days + step) + _places(days + 2 * step)
    return np.asarray((_places(days) + carries * weekend) * working)


def _places(days: Ints, counted: str = "1111111") -> Floats:
    dates = days.astype("datetime64[D]")
    month = dates.astype("datetime64[M]")
    before = np.busday_count(month, dates, counted)[:, None] == np.arange(FROM_THE_START)
    after = np.busday_count(dates + 1, month + 1, counted)[:, None] == np.arange(FROM_THE_END)
    return np.hstack([before, after], dtype=np.float64)
