"""A forecast in plain sentences, and in a few figures for each series."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from forecast_bench.analysis.seasons import ticks_per_year
from forecast_bench.arrays import Floats, Ints
from forecast_bench.report.board.phrases import percent, quantity
from forecast_bench.report.forecast_table import stamp_texts
from forecast_bench.report.handover.accuracy import Accuracy
from forecast_bench.wording import counted

if TYPE_CHECKING:
    from forecast_bench.forecasting.outlook import Outlook

STEPS_A_YEAR = {"year": 1, "quarter": 4, "month": 12, "week": 52.18, "day": 365.25, "hour": 8766}
BANDS = (
    "The forecast is the expected value. The actual value should fall within the 80% band four "
    "times in five, and within the 95% band nineteen times in twenty."
)


@dataclass(frozen=True, eq=False)
class Summary:
    outlook: Outlook

    @cached_property
    def accuracy(self) -> Accuracy | None:
        return Accuracy.of(self.outlook)

    @cached_property
    def unit(self) -> str:
        """What one step is called."""
        year = ticks_per_year(self.outlook.data.panel.clock) or 0
        near = (name for name, steps in STEPS_A_YEAR.items() if abs(year / steps - 1) < 0.02)
        return next(near, "period")

    @property
    def title(self) -> str:
        settings = self.outlook.settings
        span = counted(settings.horizon, self.unit)
        ahead = (
            f"{span}, after a gap of {settings.gap}"
            if settings.gap
            else f"the next {span.removeprefix('1 ')}"
        )
        return f"Forecast{f' of {name}' if (name := self.outlook.quantity) else ''} for {ahead}"

    @cached_property
    def mean(self) -> Floats:
        """[series, wanted step]"""
        return self.outlook.forecast.mean[:, self.outlook.settings.wanted]

    @property
    def lag(self) -> int:
        """Whole seasons, enough to put every step of the forecast back in the history."""
        settings = self.outlook.settings
        return math.ceil(settings.wanted.stop / settings.seasons[0]) * settings.seasons[0]

    @cached_property
    def earlier(self) -> Floats:
        """[series, wanted step], the values `lag` steps before."""
        data, settings = self.outlook.data, self.outlook.settings
        return data.panel.window(data.origins + settings.gap - self.lag, settings.horizon)

    def change(self, series: Ints) -> Floats:
        """[...] for `series` [..., some to sum]. NaN where a ratio would mislead."""
        known = ~np.isnan(self.earlier[series])
        before, after = (np.where(known, one[series], 0) for one in (self.earlier, self.mean))
        sums = before.sum(axis=(-2, -1))
        is_fair = (before >= 0).all(axis=(-2, -1)) & (known.mean(axis=(-2, -1)) >= 0.5) & (sums > 0)
        return np.asarray(after.sum(axis=(-2, -1)) / np.where(is_fair, sums, np.nan) - 1)

    @property
    def change_heading(self) -> str:
        return f"Change on {counted(self.lag, self.unit)} before"

    def sentences(self) -> list[str]:
        outlook = self.outlook
        said = [self._headline(), *self._accuracy()]
        made = f"The model is {outlook.label}."
        if fallen := int(np.count_nonzero(np.asarray(outlook.forecast.fallback))):
            made += f" For {counted(fallen, 'series')} it failed, and the past is repeated."
        if outlook.data.hierarchy:
            made += " Each total's forecast is the sum of its parts'. Bands do not add up."
        steps = f"Before fitting: {outlook.steps}." if outlook.steps else ""
        return [*said, f"{made} {steps}".strip()]

    def _headline(self) -> str:
        """Of a lone series or a grand total. Other series may differ in their units."""
        data, count = self.outlook.data, len(self.mean)
        if count > 1 and not data.hierarchy:
            changes = self.change(np.arange(count)[:, None])
            rising, falling = (int(np.sum(sign * changes >= 0.005)) for sign in (1, -1))
            against = f"Against {counted(self.lag, self.unit)} before, {rising:,} should be higher"
            both = f" {against} and {falling:,} lower." * bool(rising + falling)
            return f"There are {count:,} series{self._span()}.{both}"
        [change] = self.change(np.zeros((1, 1), np.int64))
        text = f"{'The total' if data.hierarchy else 'The forecast'} averages "
        text += f"{quantity(self.mean[0].mean())} {_each(self.unit)}{self._span()}"
        if not math.isnan(change):
            side = f"{percent(abs(change), 1)} {'more' if change > 0 else 'less'} than"
            side = side if abs(change) >= 0.0005 else "the same as"
            text += f", which is {side} {counted(self.lag, self.unit)} before"
        return text + "."

    def _span(self) -> str:
        data, wanted = self.outlook.data, self.outlook.settings.wanted
        if np.ptp(data.panel.ends):
            return ", each forecast from its own last value"
        ends = data.origins[0] + np.array([wanted[0], wanted[-1]])
        first, last = stamp_texts(data.labels(np.zeros(2, np.int64), ends)["ds"])
        return f", for {first}" if first == last else f", from {first} to {last}"

    def _accuracy(self) -> list[str]:
        if not (found := self.accuracy):
            return ["The history is too short to test the model on."] * bool(self.outlook.learnt)
        tested = np.flatnonzero(found.checks)
        if len(self.mean) == 1 or (self.outlook.data.hierarchy and found.checks[0]):
            error, share = quantity(found.error[0]), found.relative_error[0]
            error += f" {_each(self.unit)}" + f" ({percent(share, 1)})" * (not np.isnan(share))
            return [
                f"In tests on the history it was off by {error} on average. "
                f"{self.naive_rule.capitalize()} was off by {quantity(found.naive_error[0])}."
            ]
        share = pd.Series(found.relative_error).median()
        typical = f"a typical series was off by {percent(share, 1)}, and " * (not np.isnan(share))
        wins = int(np.sum(found.error[tested] < found.naive_error[tested] * (1 - 1e-9)))
        return [
            f"In tests on the history {typical}the model was closer than {self.naive_rule} for "
            f"{wins:,} of the {len(tested):,} series tested."
        ]

    @property
    def naive_rule(self) -> str:
        season = self.outlook.settings.seasons[0]
        earlier = f"the value of {counted(season, self.unit)} before"
        return f"repeating {earlier if season > 1 else 'the last value'}"

    def method(self) -> str:
        """What the tests on the history were, and what they were not."""
        if not (found := self.accuracy):
            return ""
        data = self.outlook.data
        text = (
            f"The tests are forecasts made from {counted(found.origins, 'earlier point')} in the "
            f"last {counted(found.reach, self.unit)} of the data that the model was fitted on. "
            "Each saw only the values before it"
            + ", and the true values of the known covariates"
            * bool(data.panel.known)
            + ". The same tests set the bands and any weights of models, and values that were set "
            "aside as unusual do not count, so real errors may be somewhat larger."
        )
        text += " They come before the parts were made to add up." * bool(data.hierarchy)
        if untested := int(np.sum(found.checks == 0)):
            text += f" {untested:,} of the series were too short, new, or not in the tested sample."
        return text + " The command forecast-bench run gives a test without these advantages."


def _each(unit: str) -> str:
    return "an hour" if unit == "hour" else f"a {unit}"
