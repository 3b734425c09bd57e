"""Origins inside a history, at which weights, bands and parameters are learnt."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from forecast_bench.arrays import Ints
from forecast_bench.errors import Refusal
from forecast_bench.panel import Panel

VALIDATION_SHARE = 0.3  # of a history, at most
VALIDATION_SERIES = 2_000
VALIDATION_ERRORS = 300  # independent errors a step that calibration would like
VALIDATION_FORECASTS = 1_000
VALIDATION_READS = 20_000_000  # observations × windows
VALIDATION_WINDOWS_CAP = (20, 200)  # on the longest histories, and on short ones
HIERARCHY_HORIZONS, HIERARCHY_WINDOWS, HIERARCHY_POINTS = 4, 16, 1_000_000
FOLD_MAX_WINDOWS = 20


@dataclass(frozen=True, eq=False)
class Placement:
    panel: Panel  # ends with the last window
    origins: Ints  # [series, window], how many values precede each origin
    horizon: int
    step: int


def place_validation(
    panel: Panel, first_origins: Ints, horizon: int, whole: bool = False
) -> Placement:
    """Origins before the first scored one. A large panel is sampled, unless needed `whole`."""
    known = np.flatnonzero(first_origins > 0)
    sample = known[
        np.linspace(
            0, len(known) - 1, len(known) if whole else min(len(known), VALIDATION_SERIES)
        ).astype(int)
    ]
    history = panel.take(sample, first_origins[sample])
    length = int(np.median(history.lengths))
    enough = horizon * math.ceil(VALIDATION_ERRORS / len(history))
    forecasts = VALIDATION_FORECASTS
    if whole:  # a hierarchy's grand total is one series, however many lie under it
        enough, forecasts = (
            max(enough, HIERARCHY_HORIZONS * horizon),
            min(HIERARCHY_POINTS // horizon, HIERARCHY_WINDOWS * len(history)),
        )
    reach = max(min(enough, int(VALIDATION_SHARE * length)), min(horizon, length // 2), 1)
    # Each origin costs a pass over the history, and one with a long horizon tells more.
    affordable = VALIDATION_READS // (len(history.values) * min(horizon, 10))
    most = int(np.clip(affordable, *VALIDATION_WINDOWS_CAP))
    count = min(reach, most, max(2, forecasts // len(history)))
    steps_back = reach - np.arange(count) * reach // count
    origins = origins_back(history, steps_back, history.dated)
    usable = np.flatnonzero(origins[:, 0] >= max(2, reach // 2))
    if not len(usable):
        return Placement(history, origins[:, :0], horizon, 1)
    return Placement(history.take(usable), origins[usable], horizon, reach // count)


def place_folds(history: Panel, horizon: int, folds: int) -> list[Ints]:
    """Origins [series, window] for each tuning fold: consecutive parts of the history's end."""
    length = typical_length(history)
    if (room := length // 2 // folds) < 1:
        raise Refusal(f"{length} values are too few for {folds} folds")
    size = min(room, horizon * math.ceil(VALIDATION_ERRORS / len(history)))
    within = np.arange(0, size, max(horizon, math.ceil(size / FOLD_MAX_WINDOWS)))
    return [
        origins_back(history, size * back - within, history.dated) for back in range(folds, 0, -1)
    ]


def origins_back(panel: Panel, steps_back: Ints, common_time: bool) -> Ints:
    ends = panel.ends.max() - panel.starts if common_time else panel.lengths
    origins: Ints = np.clip(ends[:, None] - steps_back, 0, panel.lengths[:, None])
    return origins


def typical_length(panel: Panel) -> int:
    return int(np.median(panel.ends.max() - panel.starts if panel.dated else panel.lengths))
