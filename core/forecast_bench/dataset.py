"""A panel with what its source says about forecasting it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from forecast_bench.arrays import Texts
from forecast_bench.panel import Panel


@dataclass(frozen=True)
class Windows:
    """Where the forecast origins go. Whatever is None is chosen from the data."""

    horizon: int | None = None
    windows: int | None = None
    step: int | None = None  # between origins; the horizon by default
    test_size: float | None = None  # a fraction of the data below 1, else a number of steps
    test_start: str | None = None  # the first scored stamp
    end: str | None = None  # the last stamp used
    refit: int | None = None  # fit again every so many windows
    gap: int | None = None  # steps between an origin and the first one that is scored


@dataclass(frozen=True, eq=False)
class Dataset:
    """What a dataset's loader returns."""

    panel: Panel
    seasons: tuple[int, ...] = (1,)  # the main season first
    windows: Windows = field(default_factory=Windows)  # the user's flags override these
    keys: Mapping[str, Texts] = field(default_factory=dict)  # [series] each, if ids have several
    timezone: str | None = None  # if set, the clock is in UTC and is shown in this zone
    seasons_inferred: bool = False  # if so, a backtest seeks them again before its first origin
    hierarchy: tuple[tuple[str, ...], ...] = ()  # of `keys`: each entry nests, and entries cross
    steps: Mapping[str, Any] = field(default_factory=dict)  # keywords; `--with` overrides these
