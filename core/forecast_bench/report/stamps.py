"""Time stamps as the user reads them."""

from __future__ import annotations

from typing import Any

import pandas as pd

from forecast_bench.arrays import Stamps


def local_times(stamps: Stamps, timezone: str | None) -> pd.Series[Any]:
    column: pd.Series[Any] = pd.Series(stamps)
    return column.dt.tz_localize("UTC").dt.tz_convert(timezone) if timezone else column


def stamps_as_text(column: pd.Series[Any]) -> pd.Series[Any]:
    """ISO 8601, with no time of day if every stamp is at midnight in no zone."""
    codes, stamps = pd.factorize(column)
    timed = stamps.tz is not None or not stamps.is_normalized  # type: ignore[attr-defined]
    texts = [(stamp if timed else stamp.date()).isoformat() for stamp in stamps]
    return pd.Series([*texts, None], dtype=object).take(codes).set_axis(column.index)
