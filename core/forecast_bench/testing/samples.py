"""Small panels to try a model or a step on. Each ends with the steps to forecast."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.model import Spec
from forecast_bench.panel import Covariates, Panel

SPEC = Spec(horizon=5, seasons=(12,))
DAILY_SPEC = Spec(horizon=5, seasons=(7,))
_HOLIDAYS = ("01-01", "05-01", "10-03", "12-25", "12-26")
LATER = 7  # steps between the two origins
HELD_BACK = LATER + SPEC.horizon
USUAL_LENGTH = 72
OTHER_SPECS = (Spec(horizon=1, seasons=(1,)), Spec(horizon=HELD_BACK, seasons=(4, 12)))


def ordinary(length: int = USUAL_LENGTH) -> Panel:
    """Four positive series of different lengths and sizes, with a trend and a season."""
    rng = np.random.default_rng(0)
    series = []
    for extra, size in ((0, 100.0), (9, 8.0), (4, 2500.0), (14, 40.0)):
        steps = np.arange(length + extra + HELD_BACK)
        season = 0.2 * np.sin(2 * np.pi * (steps + extra) / SPEC.season)
        series.append(size * (1 + steps / (3 * length) + season + rng.normal(0, 0.03, len(steps))))
    return monthly(series)


def eventful() -> Panel:
    """The ordinary series, one with a spike and one with zeros before its launch."""
    panel = ordinary()
    values = panel.values.copy()
    values[40], values[panel.span(3)][:30] = 5 * values[40], 0
    return panel.with_values(values)


def daily() -> Panel:
    """Four shops that close on Sundays and German holidays, and sell more on each first."""
    days = np.arange("2021-01-01", "2023-10-08", dtype="datetime64[D]")
    dates = np.array([day[5:] for day in days.astype(str).tolist()])
    is_open = np.is_busday(days, "1111110") & ~np.isin(dates, _HOLIDAYS)
    sales = is_open * (1 + (days == days.astype("datetime64[M]"))) * np.c_[[100, 8, 2500, 40]]
    sales = sales * np.random.default_rng(0).lognormal(0, 0.03, sales.shape)
    return Panel.from_series(sales, clock=days.astype("datetime64[s]"), dated=True)


def constant(length: int) -> list[Floats]:
    return [np.full(length + HELD_BACK, value) for value in (5.0, 0.0)]


def short(length: int) -> list[Floats]:
    wave = 10 + np.sin(np.arange(SPEC.season + HELD_BACK))
    return [wave[: kept + HELD_BACK] for kept in (1, 2, 3, SPEC.season - 1)]


def negative(length: int) -> list[Floats]:
    """One below zero, and one on both sides of it."""
    values = ordinary(length).series(0)
    return [-values, values - values.mean()]


def gappy(length: int) -> list[Floats]:
    """Scattered gaps, a long one, and one that runs up to the origin."""
    scattered, long, recent = (ordinary(length).series(index).copy() for index in range(3))
    scattered[3::5] = long[20:40] = recent[-HELD_BACK - 3 : -HELD_BACK] = np.nan
    return [scattered, long, recent]


def undated(panel: Panel) -> Panel:
    return Panel.from_series([panel.series(index) for index in range(len(panel))])


def among_ordinary(series: Sequence[Floats], length: int) -> Panel:
    usual = ordinary(length)
    return monthly([*series, usual.series(0), usual.series(1)])


def with_covariates(panel: Panel, kinds: Collection[str]) -> Panel:
    """A strong effect of each kind. Both columns over time have a missing value."""
    rng = np.random.default_rng(1)
    known, past = rng.normal(size=(2, len(panel.values)))
    effect = 0.15 * known * ("known" in kinds) + 0.15 * np.roll(past, 1) * ("past" in kinds)
    known[panel.positions == 6] = past[panel.positions == 0] = np.nan
    columns = {"known": known, "past": past, "static": np.arange(len(panel), dtype=np.float64)}
    added = {kind: Covariates((f"{kind}_1",), columns[kind][:, None]) for kind in kinds}
    return replace(panel, values=panel.values * np.exp(effect), **added)  # type: ignore[arg-type]


def with_other_values(panel: Panel, kind: str) -> Panel:
    """The same panel, with one kind of covariate shuffled."""
    old: Covariates = getattr(panel, kind)
    new = Covariates(old.names, np.roll(old.values, 3, axis=0))
    return replace(panel, **{kind: new})  # type: ignore[arg-type]


def monthly(series: Sequence[Floats]) -> Panel:
    """Dated, and all ending at one moment."""
    lengths = np.array([len(one) for one in series])
    months = np.datetime64("1990-01") + np.arange(lengths.max())
    clock = months.astype("datetime64[s]")
    return Panel.from_series(series, clock=clock, starts=lengths.max() - lengths, dated=True)
