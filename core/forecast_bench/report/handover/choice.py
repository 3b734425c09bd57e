"""The series that a page or a chart shows."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import numpy as np

from forecast_bench.arrays import Ints, Texts
from forecast_bench.errors import InputError
from forecast_bench.wording import listed, quoted

if TYPE_CHECKING:
    from forecast_bench.forecasting.outlook import Outlook

MOST_CHARTS = 12  # in a picture or a workbook
MOST_HISTORY = 1_000


def named_series(ids: Texts, names: Sequence[str]) -> Ints:
    """Their places, in the order given. Each name is an id, or else a glob in any letter case."""
    if not names:
        return np.arange(len(ids))
    found: list[int] = []
    for name in names:
        matches = np.flatnonzero(ids == name).tolist() or [
            at for at, one in enumerate(ids.tolist()) if fnmatchcase(one.lower(), name.lower())
        ]
        if not matches:
            close = difflib.get_close_matches(name, ids[:10_000].tolist(), n=1)
            hint = f"did you mean {quoted(close[0])}?" if close else f"there are {listed(ids)}."
            raise InputError(f"--series {quoted(name)} matches no series; {hint}")
        found += matches
    return np.array(list(dict.fromkeys(found)))


def largest(outlook: Outlook, series: Ints, most: int) -> Ints:
    """Those with the greatest forecasts, in the order that they have."""
    sizes = np.abs(outlook.forecast.mean[series]).sum(axis=1)
    return series[np.sort(np.argsort(-sizes, kind="stable")[:most])]


def history_shown(outlook: Outlook) -> int:
    """Enough values to see the main season repeat, and few enough to see the forecast."""
    settings = outlook.settings
    return min(max(60, 5 * settings.wanted.stop, 2 * settings.seasons[0]), MOST_HISTORY)
