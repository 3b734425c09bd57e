"""Where the forecast origins go. They belong to the task, never to a model."""

from __future__ import annotations

import math
from dataclasses import fields, replace

import numpy as np

from forecast_bench.analysis.seasons import ticks_per_year
from forecast_bench.arrays import Ints
from forecast_bench.dataset import Dataset, Windows
from forecast_bench.errors import InputError
from forecast_bench.panel import Panel
from forecast_bench.pipeline.validation import Placement, origins_back, typical_length
from forecast_bench.timeindex.ticks import tick_at

MAX_FORECAST_POINTS = 100_000_000  # series × windows × horizon
MAX_HISTORY_READ = 10**11  # observations × windows: each origin gets its own copy of the history
MAX_STEPS = 10**12
MIN_HISTORY = 2
DEFAULT_SCORED_SHARE = 0.3
# A few series give a test little but their windows, so they get more: `AMPLE_WINDOWS` where the
# usual share holds them, and up to half of the data for `NEEDED_WINDOWS`.
AMPLE_SERIES, AMPLE_WINDOWS, NEEDED_WINDOWS, MAX_SCORED_SHARE = 20, 20, 10, 0.5
SEASONS_KEPT = 3  # or horizons, to fit on
DEFAULT_MAX_WINDOWS = 400
DEFAULT_MAX_POINTS = 5_000_000
# The usual horizon, by the most ticks a year that a calendar has: yearly to daily.
USUAL_HORIZONS = ((2, 5), (6, 4), (24, 12), (100, 13), (300, 10), (400, 14))


def overlay(dataset: Dataset, asked: Windows) -> Windows:
    """The dataset's own windows, with what the user asked for laid over them."""
    check_windows(asked)
    own = dataset.windows
    if asked.horizon not in (None, own.horizon) or asked.step not in (
        None,
        own.step or own.horizon,
    ):
        # A declared count was meant for another horizon. An official split keeps its span.
        official = own.horizon and own.windows == 1 and not dataset.panel.dated
        span = max(own.horizon or 0, asked.horizon or 0) if official else own.test_size
        own = replace(own, windows=None, step=None, test_size=span)
    if asked.end and own.test_start and str(asked.end) < own.test_start:
        own = replace(own, test_start=None)
    if asked.windows or asked.test_size or asked.test_start:
        own = replace(own, windows=None, test_size=None, test_start=None)
    if dataset.windows.windows and not own.windows:
        own = replace(own, refit=None)  # it was counted in the declared windows
    given = {f.name: getattr(asked, f.name) for f in fields(asked)}
    return replace(own, **{name: value for name, value in given.items() if value is not None})


def check_windows(asked: Windows) -> None:
    for name in ("horizon", "windows", "step", "refit"):
        value = getattr(asked, name)
        if value is not None and not (isinstance(value, int | np.integer) and value >= 1):
            raise InputError(f"--{name} must be a whole number of at least 1, not {value}.")
        if value is not None and value > MAX_STEPS:
            raise InputError(f"--{name} is over the limit of {MAX_STEPS:,}.")
    check_gap(asked.gap)
    if asked.test_size is not None:
        if not (
            0 < asked.test_size < 1
            or (1 <= asked.test_size <= MAX_STEPS and asked.test_size % 1 == 0)
        ):
            raise InputError("--test-size must be a fraction below 1 or a whole number of steps.")
        if asked.windows or asked.test_start:
            raise InputError("--test-size cannot be combined with --windows or --test-start.")


def check_gap(gap: object) -> None:
    if gap is not None and not (isinstance(gap, int | np.integer) and 0 <= gap <= MAX_STEPS):
        raise InputError(f"--gap must be a whole number of steps, from 0, not {gap}.")


def place(dataset: Dataset, wanted: Windows) -> Placement:
    """Rolling origins. The last window ends at the last observation unless a date pins them."""
    panel = dataset.panel
    if wanted.end is not None:
        panel = _ending_at(panel, tick_at(dataset, wanted.end, "--end", after=True))
    length = typical_length(panel)
    horizon = wanted.horizon or _default_horizon(panel, dataset.seasons[0], length)
    step = wanted.step or horizon
    if wanted.test_start is not None:
        first = tick_at(dataset, wanted.test_start, "--test-start", after=False)
        if first < panel.starts.min() + MIN_HISTORY:
            raise InputError(f"--test-start must leave at least {MIN_HISTORY} steps of history.")
        room = _count(int(panel.ends.max()) - first, horizon, step, "--test-start")
        count = wanted.windows or room
        if count > room:
            raise InputError(f"Only {room} windows fit after --test-start, not {count}.")
        panel = _ending_at(panel, first + (count - 1) * step + horizon)
    elif wanted.test_size is not None:
        size = wanted.test_size
        count = _count(round(size * length if size < 1 else size), horizon, step, "--test-size")
    elif wanted.windows is not None:
        count = wanted.windows
    else:
        count, step = _default_windows(panel, dataset.seasons[0], length, horizon, wanted.step)
    common_time = panel.dated or wanted.test_start is not None
    horizon += wanted.gap or 0  # the same steps are scored, from earlier origins
    _check_size(panel, horizon, count, step, common_time)
    steps_back = horizon + step * np.arange(count)[::-1]
    origins = origins_back(panel, steps_back, common_time)
    if not any(_has_actual_values(panel, origin, horizon) for origin in origins.T[::-1]):
        raise InputError(
            "No series has both a history and a value in these windows; move them with --end, "
            "--test-start or --windows."
        )
    return Placement(panel, origins, horizon, step)


def _has_actual_values(panel: Panel, origin: Ints, horizon: int) -> bool:
    begun = np.flatnonzero(origin)
    places = origin[begun, None] + np.arange(horizon)  # [series, horizon]
    within = (panel.offsets[begun, None] + places)[places < panel.lengths[begun, None]]
    return not np.isnan(panel.values[within]).all()


def _default_horizon(panel: Panel, season: int, length: int) -> int:
    if (year := ticks_per_year(panel.clock)) is None:
        usual = season if season > 1 else 10
    else:
        a_day = min(round(year / 365.25), 96)
        usual = next((horizon for most, horizon in USUAL_HORIZONS if year <= most), a_day)
    return max(1, min(usual, length // 3))


def _default_windows(
    panel: Panel, season: int, length: int, horizon: int, step: int | None
) -> tuple[int, int]:
    """The count and the step: a whole year where the history allows, to meet the peak season."""
    year = math.floor(ticks_per_year(panel.clock) or 0)
    whole_year = year if 2 * year <= length else 0
    # One-step errors say little each, so there are hundreds of them.
    wanted = max(3, 250 // horizon**2) * (step or horizon)
    room = int(DEFAULT_SCORED_SHARE * length)
    if len(panel) < AMPLE_SERIES:
        wanted = max(wanted, AMPLE_WINDOWS * (step or horizon))
        spare = min(int(MAX_SCORED_SHARE * length), length - SEASONS_KEPT * max(season, horizon))
        room = max(room, min(NEEDED_WINDOWS * horizon, spare))
    span = max(min(wanted, room), horizon)
    count = max((span - horizon) // (step or horizon), 0) + 1
    count = max(count, math.ceil((whole_year - horizon) / (step or horizon)) + 1)
    most = min(DEFAULT_MAX_WINDOWS, max(3, DEFAULT_MAX_POINTS // (len(panel) * horizon)))
    if count <= most or step:
        return min(count, most), step or horizon
    # Spread fewer windows over the span, at a step that visits every point of the season.
    step = math.ceil((count - 1) * horizon / (most - 1))
    while math.gcd(step, season) > 1:
        step += 1
    return math.ceil((count - 1) * horizon / step) + 1, step


def _count(span: int, horizon: int, step: int, flag: str) -> int:
    if span < horizon:
        raise InputError(
            f"{flag} leaves {max(span, 0)} steps to score, fewer than the horizon of {horizon}."
        )
    return (span - horizon) // step + 1


def _check_size(panel: Panel, horizon: int, count: int, step: int, common_time: bool) -> None:
    longest = int((panel.ends.max() - panel.starts if common_time else panel.lengths).max())
    if (span := horizon + step * (count - 1)) > longest - MIN_HISTORY:
        raise InputError(
            f"The windows need {span} steps (horizon {horizon}, windows {count}) after at least "
            f"{MIN_HISTORY} of history, and the data has {longest}; lower --horizon or --windows."
        )
    if len(panel.values) * count > MAX_HISTORY_READ:
        raise InputError(
            f"{len(panel.values):,} values × {count:,} windows is over the limit of "
            f"{MAX_HISTORY_READ:,}; lower --windows or raise --step."
        )
    if len(panel) * count * horizon > MAX_FORECAST_POINTS:
        raise InputError(
            f"{len(panel):,} series × {count:,} windows × a horizon of {horizon:,} is over the "
            f"limit of {MAX_FORECAST_POINTS:,} forecasts; lower --windows or --horizon."
        )


def _ending_at(panel: Panel, tick: int) -> Panel:
    if tick >= panel.ends.max():
        return panel
    lengths = np.clip(tick - panel.starts, 0, panel.lengths)
    if not len(begun := np.flatnonzero(lengths)):
        raise InputError("--end lies before the first observation.")
    return panel.take(begun, lengths[begun])
