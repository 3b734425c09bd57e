"""Factors for the days of the month, such as paydays and billing runs.

No season can hold them, as months differ in length.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from forecast_bench import Floats, Forecast, Ints, Panel
from forecast_bench_plugins.steps.special_days.countings import Counting, places_in_month
from forecast_bench_plugins.steps.special_days.day_grid import (
    NEARLY_ALL,
    Block,
    Coming,
    DayGrid,
    sample_of,
    usual,
)
from forecast_bench_plugins.steps.special_days.markers import Markers
from forecast_bench_plugins.steps.special_days.month_effects import (
    daily_ratios,
    fit_effects,
    show_month_days,
)

_ROUNDS_TO_CHOOSE, _ROUNDS_TO_FIT = 3, 5
_DAYS_THAT_TEACH, _RECENT_DAYS = 3 * 365, 155
_SMALLEST_DIVISOR = 0.3
_MARKED = 0.5  # the correlation at which a covariate is left to carry the pattern
_DAMPING = 0.7  # beside the weeks around it, a monthly wave first seems 1.4 times its size


@dataclass(frozen=True, eq=False)
class MonthDays:
    effects: Floats  # [series, counting, place], each added to a factor of 1
    former: Floats  # like `effects`, for the days before `since`
    since: Ints  # [series]
    shares: Floats  # [series, time], how strongly each time of day takes part

    label = "days of the month"

    @classmethod
    def learn(cls, block: Block) -> MonthDays:
        """If the last months still show a pattern after the fit, it has changed."""
        found, every = cls._fit(block), np.arange(len(block.series))
        changed = show_month_days(
            replace(block, values=found._plain(every, block)).recent(_RECENT_DAYS)
        )
        if changed.any():
            some = block.take(changed)
            recent = some.recent(_RECENT_DAYS)
            found.effects[changed] = (
                cls._fit(recent).effects * show_month_days(recent)[:, None, None]
            )
            ratios, weights = daily_ratios(some.values, some.values)
            old, new = (
                np.abs(ratios - _daily(one[changed], block.days))
                for one in (found.former, found.effects)
            )
            found.since[changed] = (
                block.days[np.cumsum(weights * (old - new), axis=1).argmin(axis=1)] + 1
            )
        return found

    @classmethod
    def _fit(cls, block: Block) -> MonthDays:
        """Twice, as the pattern itself bends what first seems usual."""
        every, even = np.arange(len(block.series)), np.ones((len(block.series), len(block.times)))
        places = [places_in_month(block.days, counting) for counting in Counting]
        ratios, weights = daily_ratios(block.values, block.values)
        fits = [fit_effects(ratios, weights, one, _ROUNDS_TO_CHOOSE) for one in places]
        best = np.argmin([cost for _, cost in fits], axis=0)
        effects = np.stack([found for found, _ in fits], axis=1) * np.eye(len(fits))[best, :, None]
        found = cls(effects, effects, np.zeros_like(every), even)._with_shares(block)
        divisors = np.maximum(found._factors(every, block.days), _SMALLEST_DIVISOR) ** _DAMPING
        ratios, weights = daily_ratios(block.values, block.values / divisors)
        for counting in np.unique(best):
            some, design = best == counting, places[counting]
            effects[some, counting], _ = fit_effects(
                ratios[some], weights[some], design, _ROUNDS_TO_FIT
            )
        return replace(found, effects=effects, former=effects.copy())

    def _with_shares(self, block: Block) -> MonthDays:
        """Each time's regression on the days' effects, shrunk to 1 as far as it is noise."""
        if len(block.times) == 1:
            return self
        base = usual(block.values, np.arange(len(block.days)))
        expected = self.daily(np.arange(len(base)), block.days)[..., None] * base
        departures = np.nan_to_num(block.values - base)
        expected = np.nan_to_num(expected) * np.isfinite(block.values)
        sizes = np.square(expected).sum(axis=1) + 1e-100
        slopes = (departures * expected).sum(axis=1) / sizes
        scatter = np.square((departures - slopes[:, None] * expected) * expected).sum(axis=1)
        typical = np.nansum(base, axis=1)
        total = typical.sum(axis=1, keepdims=True)
        average = (slopes * typical).sum(axis=1, keepdims=True) / (total + 1e-100)
        kept = 1 - 4 * scatter / (np.square(sizes * (slopes - average)) + 1e-200)
        own = np.divide(slopes, average, out=np.ones_like(slopes), where=average > 0.3)
        return replace(self, shares=1 + (own - 1) * kept.clip(0))

    def daily(self, series: Ints, days: Ints) -> Floats:
        """[series, day], the effects."""
        former, present = (_daily(one[series], days) for one in (self.former, self.effects))
        return np.where(days < self.since[series, None], former, present)

    def _factors(self, series: Ints, days: Ints) -> Floats:
        """[series, day, time]"""
        return (1 + self.daily(series, days)[..., None] * self.shares[series, None]).clip(0)

    def _plain(self, fitted: Ints, block: Block) -> Floats:
        """The block's values without the pattern. A closed day is made up from the usual ones."""
        factors = self._factors(fitted, block.days)
        plain = block.values / np.maximum(factors, _SMALLEST_DIVISOR)
        if (lacking := np.maximum(1 - factors / _SMALLEST_DIVISOR, 0)).any():
            plain += lacking * np.nan_to_num(usual(plain, np.arange(len(block.days))))
        return plain

    def take_out(self, fitted: Ints, block: Block, values: Floats) -> None:
        """Write into `values`."""
        values[block.cells[block.cells >= 0]] = self._plain(fitted, block)[block.cells >= 0]

    def put_in(self, fitted: Ints, recent: Block, coming: Coming, forecast: Forecast) -> None:
        """Write into `forecast`."""
        days, places = np.unique(coming.days[recent.series], return_inverse=True)
        members = np.arange(len(fitted))[:, None]
        factors = self._factors(fitted, days)[members, places, coming.times(recent)]
        forecast.mean[recent.series] *= factors
        if forecast.quantiles is not None:
            forecast.quantiles[recent.series] *= factors[..., None]


def _daily(effects: Floats, days: Ints) -> Floats:
    daily = np.zeros((len(effects), len(days)))
    for counting in Counting:
        if effects[:, counting].any():
            daily += effects[:, counting] @ places_in_month(days, counting).T
    return daily


def learn_month_days(history: Panel, grid: DayGrid, series: Ints) -> list[tuple[Ints, MonthDays]]:
    """The series that have such a pattern, with it; or nothing."""
    if len(sample := sample_of(series)) < len(series):
        blocks = grid.blocks(history, sample, _DAYS_THAT_TEACH)
        if sum(show_month_days(block).sum() for block in blocks) < (1 - NEARLY_ALL) * len(sample):
            return []
    parts = []
    for block in grid.blocks(history, series, _DAYS_THAT_TEACH):
        if len((shown := block.take(show_month_days(block))).series):
            found = MonthDays.learn(shown)
            daily = found.daily(np.arange(len(shown.series)), block.days)
            unmarked = Markers.find(shown, history.known, daily, _MARKED).columns < 0
            if (kept := daily.any(axis=1) & unmarked).any():
                arrays = (shown.series, found.effects, found.former, found.since, found.shares)
                parts.append([array[kept] for array in arrays])
    if not parts:
        return []
    series, *pattern = map(np.concatenate, zip(*parts, strict=True))
    return [(series, MonthDays(*pattern))]
