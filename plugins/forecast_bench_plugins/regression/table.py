"""A row of features for any origin and any step after it.

Running statistics are taken once over each series, so a row costs a few look-ups. Values are given
as distances from the level at the origin, in units of the series' recent spread there.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from forecast_bench import Floats, Future, Ints, Panel
from forecast_bench_plugins.regression.features import DAY, WEEK, CovariateScaler, Features
from forecast_bench_plugins.shared.clock import local
from forecast_bench_plugins.shared.filters import exponential_mean, moving_mean
from forecast_bench_plugins.shared.windows.inputs import Singles

_LINEAR_UP_TO = 10.0  # units; larger distances are drawn in, so that none decides a fit
_FARTHEST = 100.0
_RECENT_SHARE = 0.7  # of the unit; the rest is the spread over a longer time


class TableInputs(NamedTuple):
    values: Singles  # [row, feature]
    signed: int  # this many come first: distances that the target may follow in proportion


class _Season(NamedTuple):
    """Running statistics [cell] of one season."""

    period: int
    level: Floats  # the mean of the last cycle
    latest: Floats  # the last value seen at this phase
    profiles: list[Floats]  # what this phase adds to the level: lately, and in the long run
    smoothed: Floats  # the latter, over neighbouring phases
    adjusted: list[Floats]  # means of the series without the season
    noise: Floats  # the size of errors at this phase
    errors: list[
        Floats
    ]  # the size of errors at any phase, with the profile and with the last cycle
    zeros: Floats  # their share at this phase


class FeatureTable:
    """The last `reach` values of each series and a horizon of gaps, laid end to end in cells."""

    def __init__(self, features: Features, history: Panel, reach: int, future: Future | None):
        self.features, self.history = features, history
        self.lengths = np.minimum(history.lengths, reach)
        self.offsets = np.append(0, np.cumsum(self.lengths + features.horizon))
        self.series = np.repeat(np.arange(len(history)), self.lengths + features.horizon)
        self.places = np.arange(self.offsets[-1]) - self.offsets[self.series]
        self.ages = self.lengths[self.series] - 1 - self.places  # negative in the future
        self._sources = history.offsets[1:][self.series] - 1 - self.ages.clip(0)
        self.values = np.where(self.ages >= 0, history.values[self._sources], np.nan)
        self._width = features.width
        self._measure()
        self._seasons = [self._season(period) for period in features.seasons]
        self._known = self._covariates(features.known, history.known.values, future)
        self._past = self._covariates(features.past, history.past.values, None)
        if features.waves:
            stamps = history.clock.take(history.ends[self.series] - 1 - self.ages, mode="clip")
            if future is not None:
                stamps[self.ages < 0] = future.stamps.ravel()
            self._seconds = local(stamps, features.timezone).astype("M8[s]").astype(np.int64)

    @property
    def ends(self) -> Ints:
        """[series], the cell of each one's last value."""
        return np.asarray(self.offsets[:-1] + self.lengths - 1)

    def _mean(self, values: Floats, span: float, lag: int = 1) -> Floats:
        return exponential_mean(values, self.offsets, float(span), lag)

    def _cycle_mean(self, width: int, period: int) -> Floats:
        """A gap takes the last value of its phase, or a few phases would stand for the cycle."""
        return moving_mean(self._mean(self.values, 1, period), self.offsets, width)

    def _before(self, values: Floats, lag: int) -> Floats:
        shifted = np.empty(len(values))
        shifted[lag:] = values[: max(len(values) - lag, 0)]
        shifted[self.places < lag] = np.nan
        return shifted

    def _measure(self) -> None:
        values, mean, before = self.values, self._mean, self._before
        horizon, season, memory = self.features.horizon, self.features.season, self.features.memory
        self.level = self._cycle_mean(self._width, season)
        distances = np.abs(values - before(mean(values, max(season, horizon / 2, 2)), 1))
        spread = mean(distances, 4 * memory)
        self.unit = spread + _RECENT_SHARE * (mean(distances, memory / 2) - spread)
        self.unit[~(self.unit > 1e-9 * np.abs(self.level) + 1e-150)] = 0
        self._last = mean(values, 1)
        self._means = [mean(values, span) for span in self.features.spans]
        changes = values - before(self._last, 1)
        self._sizes = [
            *(mean(np.abs(changes), span) for span in (3, max(memory / 4, 8), 2 * memory)),
            *(mean(np.abs(values - before(values, k)), 2 * memory) for k in (2, horizon // 2 + 4)),
            np.square(mean(np.sqrt(np.abs(changes)), memory)),
            spread,
        ]
        yearly = values - before(values, season) if season > 1 else changes
        self._slopes = [mean(yearly, span * memory) / season for span in (0.75, 6)]
        self._zeros = np.where(np.isnan(values), np.nan, values == 0)
        gaps = np.isnan(values).astype(np.float64)
        self._shares = [mean(self._zeros, 3), mean(self._zeros, memory), mean(gaps, memory / 2)]

    def _season(self, period: int) -> _Season:
        values, mean, before, memory = self.values, self._mean, self._before, self.features.memory
        level = self._cycle_mean(period, period)
        # The first cycle is measured against its own mean.
        first = (self.offsets[:-1] + np.minimum(period, self.lengths) - 1)[self.series]
        departures = values - level[np.maximum(np.arange(len(values)), first)]
        profiles = [mean(departures, cycles, period) for cycles in (3, 10)]
        adjusted = values - before(profiles[1], period)
        errors = np.abs(adjusted - before(mean(adjusted, max(period / 4, 2)), 1))
        return _Season(
            period,
            level,
            mean(values, 1, period),
            profiles,
            moving_mean(profiles[1], self.offsets, 2 * _neighbours(period) + 1),
            [mean(adjusted, span) for span in (1, 3, max(period / 2, 8))],
            mean(errors, 6, period),
            [mean(errors, memory), mean(np.abs(values - before(values, period)), 2 * memory)],
            mean(self._zeros, 6, period),
        )

    def _covariates(
        self, scaler: CovariateScaler, columns: Floats, future: Future | None
    ) -> list[tuple[Floats, Floats, Floats]]:
        """Each one's last value, and its means over the level's width and over a sixth of it."""
        found = []
        centres, units = scaler.scales(self.history, columns)
        for column, centre, unit in zip(scaler.columns, centres.T, units.T, strict=True):
            values = columns[self._sources, column]
            values[self.ages < 0] = future.known.values[..., column].ravel() if future else np.nan
            values = self._mean(((values - centre[self.series]) / unit[self.series]).clip(-8, 8), 1)
            means = moving_mean(values, self.offsets, self._width)
            found.append((values, means, self._mean(values, max(self._width / 6, 2))))
        return found

    def inputs(self, origins: Ints, steps: Ints) -> TableInputs:
        """For the cells `origins` [origin], each the last one seen, and `steps` [origin, step]."""
        horizon, now = self.features.horizon, origins[:, None]
        then, first, level = now + steps, now - self.places[now], self.level[now]

        def at(values: Floats, cells: Ints) -> Floats:
            return np.where(cells >= first, values.take(cells, mode="clip"), np.nan)

        def cycle_before(period: int) -> Ints:
            """The last cell up to the origin that has the phase of the one to forecast."""
            return then + steps // -period * period

        levels = [at(self._last, now - lag) for lag in range(self.features.lags)]
        levels += [values[now] for values in self._means]
        moves = [slope[now] * steps for slope in self._slopes]
        sizes = [values[now] for values in self._sizes]
        others: list[Any] = [values[now] for values in self._shares]
        others += [steps / horizon, np.log(steps) / np.log(horizon + 1)]
        for season in self._seasons:
            period, same = season.period, cycle_before(season.period)
            one, two, three = (at(season.latest, same - back * period) for back in range(3))
            two = np.where(np.isnan(two), one, two)
            three = np.where(np.isnan(three), two, three)
            levels += [one, two, np.clip(three, np.minimum(one, two), np.maximum(one, two))]
            levels += [at(season.latest, same - 1), at(season.latest, np.minimum(same + 1, now))]
            levels += [values[now] for values in (season.level, *season.adjusted)]
            moves += [at(profile, same) for profile in season.profiles]
            moves += [
                season.profiles[1][now],
                at(season.smoothed, np.minimum(same + _neighbours(period), now)),
                one - at(self.level, same - steps),
                season.level[now] - at(season.level, now - period),
            ]
            sizes += [at(season.noise, same), *(values[now] for values in season.errors)]
            others += [at(season.zeros, same), np.minimum((same - first) // period + 1, 3) / 3]
        changes = []
        for values, means, quick in self._known:
            coming = values[then]
            changes += [one - means[now] for one in (values[now], coming, means[then])]
            changes += [quick[then] - coming, values[np.minimum(then + 1, now + horizon)] - coming]
            changes += [coming - at(values, cycle_before(m)) for m in self.features.seasons[:2]]
            others += [coming, means[now]]
        for values, means, _ in self._past:
            changes += [
                values[now] - means[now],
                means[now] - at(means, now - self._width - horizon),
            ]
        others += self._calendar(now, then)
        static = self.history.static.values[self.series[origins]] - self.features.static_centres
        others += list((static / self.features.static_units).clip(-4, 4).T[..., None])

        per_unit = _inverse(self.unit[now])
        distances = [*(values - level for values in levels), *moves]
        parts = [
            drawn_in(_stacked([values * per_unit for values in distances], steps)),
            _stacked(changes, steps),
            np.log(_stacked([values * per_unit for values in sizes], steps) + 0.03),
            _stacked([np.arcsinh(level * per_unit) / 2, *others], steps),
        ]
        table = np.concatenate(parts)
        table[np.isnan(table)] = 0
        return TableInputs(table.T, len(distances) + len(changes))

    def _calendar(self, now: Ints, then: Ints) -> list[NDArray[Any]]:
        found = []
        for period in self.features.waves:
            angles = (self._seconds[then] % period * (2 * np.pi / period)).astype(np.float32)
            found += [np.sin(angles), np.cos(angles)]
        if WEEK in self.features.waves:
            for cells, days in ((then, (0, 4, 5, 6)), (now, (0, 5, 6))):
                weekdays = (self._seconds[cells] // DAY + 3) % 7  # from Monday
                found += [weekdays == day for day in days]
        return found

    def targets(self, origins: Ints, steps: Ints) -> Singles:
        """[origin, step], NaN at gaps."""
        now = origins[:, None]
        scaled = (self.values[now + steps] - self.level[now]) * _inverse(self.unit[now])
        return drawn_in(scaled).astype(np.float32)

    def unscaled(self, outputs: Singles) -> Floats:
        """Forecasts from the series' ends [series, horizon, level] in the data's own units."""
        limit = drawn_in(np.array(_FARTHEST))
        scaled = _LINEAR_UP_TO * np.sinh(outputs.clip(-limit, limit) / _LINEAR_UP_TO, dtype=float)
        return np.asarray(
            self.level[self.ends, None, None] + self.unit[self.ends, None, None] * scaled
        )


def drawn_in(scaled: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(
        _LINEAR_UP_TO * np.arcsinh(scaled.clip(-_FARTHEST, _FARTHEST) / _LINEAR_UP_TO)
    )


def _inverse(units: Floats) -> Floats:
    return np.asarray(np.divide(1, units, out=np.zeros_like(units), where=units > 0))


def _neighbours(period: int) -> int:
    """On each side of a phase, that are much like it."""
    return max(period // 24, 1)


def _stacked(columns: Sequence[NDArray[Any]], steps: Ints) -> Singles:
    """[feature, row]"""
    stacked = np.empty((len(columns), *steps.shape), np.float32)
    for index, column in enumerate(columns):
        stacked[index] = column
    return stacked.reshape(len(columns), steps.size)
