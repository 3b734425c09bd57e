"""Where a date that the user typed falls on a dataset's clock."""

import numpy as np

from forecast_bench.dataset import Dataset
from forecast_bench.errors import InputError


def tick_at(dataset: Dataset, typed: str, flag: str, *, after: bool) -> int:
    """The first tick of the period that `typed` names, or the first one after it."""
    clock, text = dataset.panel.clock, str(typed).strip()
    counted = clock.dtype.kind != "M"
    try:
        if counted:
            return int(np.searchsorted(clock, int(text) + after))
        # NumPy keeps the precision typed, so one more than "2016-07" is August.
        moment = np.datetime64(text.removesuffix(" 00:00:00")) + int(after)
        if np.isnat(moment):
            raise ValueError
    except (ValueError, OverflowError):
        example = clock[-1] if counted else "2024-01-31"
        raise InputError(f"Cannot read {flag} '{text}'; write it like {example}.") from None
    moment = moment.astype(clock.dtype)
    if dataset.timezone:
        import pandas as pd

        local = pd.Timestamp(moment).tz_localize(dataset.timezone, True, "shift_forward")
        moment = local.to_datetime64()
    return int(np.searchsorted(clock, moment))
