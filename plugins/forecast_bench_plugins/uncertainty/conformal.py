"""Bands from the errors that a model made at earlier origins.

Each pair of quantiles moves out or in until it would have held its share of those errors, as in
conformalised quantile regression. The median stays where it is.
"""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from forecast_bench import Backtest, Floats, Forecast, Ints, Panel, Spec
from forecast_bench_plugins.shared.numerics.extent import plausible_limits
from forecast_bench_plugins.uncertainty.evidence import BySeries, independent_windows
from forecast_bench_plugins.uncertainty.uncalibrated import (
    UncalibratedInterval,
    Volatility,
    random_walk_growth,
)

_MOST_ERRORS = 100_000  # the latest ones; more would add time and no precision
_HALF_LIFE = 24  # horizons, after which an error counts half
_SHORTEST_HALF_LIFE = 100  # steps
_ROUNDING = 1e-9  # of a forecast; a smaller scale is no scale
_NEW_REGIME = 2.0  # times a series' deviation at an origin
_GROSS_BIAS = 3.0  # deviations of a series' errors
_WINDOWS_FOR_BIAS = 8

_OUTLYING = 3.0  # deviations of the logarithms of the series' error sizes
_LEAST_OUTLYING = 2.0  # times their median
_LARGEST_SERIES_FACTOR = 8.0

# Priors for the powers of recent volatility and of the step: their means and precisions.
_USUAL_POWERS = np.array([0.75, 0.0])
_PRECISION_WITH_A_BAND = np.array([100.0, 100.0])
_PRECISION_FOR_POINTS = np.array([4.0, 4.0])

# The evidence at which each correction to a model's own band is made by half.
_ERRORS_FOR_SHIFTS = 5
_WINDOWS_FOR_SMALL_SHIFTS = 3
_WINDOWS_FOR_VOLATILITY = 3
_WINDOWS_FOR_EACH_SERIES = 16


@dataclass(frozen=True, eq=False)
class Band:
    """Called with one origin's history and forecast, gives [series, horizon, level]."""

    spec: Spec
    volatility_power: float
    by_step: Floats  # [horizon], factors
    by_series: BySeries  # factors
    bias: BySeries  # added to every width, in the series' own unit
    shifts: Floats  # [level], in units of the uncalibrated interval's scale

    def __call__(self, history: Panel, forecast: Forecast) -> Floats:
        origins, own = history.lengths[:, None], forecast.quantiles
        volatility = Volatility.of(history, origins, self.spec.season)
        usual = volatility.usual[:, 0]
        interval = UncalibratedInterval.of(forecast.mean, own, usual, history.lengths, self.spec)
        centre, sides = interval.centre[..., None], np.sign(self.spec.normal_scores)
        stretch = volatility.recent**self.volatility_power * self.by_series.at(history)[:, None]
        widths = sides * (interval.offsets + interval.scale[..., None] * self.shifts)
        widths *= (stretch * self.by_step)[..., None]
        widths = np.maximum(widths, 0.0) + self.bias.at(history)[:, None, None]
        low, high = plausible_limits(history, interval.centre)
        if own is not None:  # the model may know more than this series' history shows
            low, high = np.minimum(low, own), np.maximum(high, own)
        return np.sort((centre + sides * widths).clip(low, high))


@dataclass(frozen=True, eq=False)
class _Errors:
    """The usable errors of a backtest, in units of their uncalibrated interval's scale."""

    values: Floats  # [error]
    offsets: Floats  # [error, level]
    volatility: Floats  # [error], recent over usual
    weights: Floats  # [error], which sum to 1
    series: Ints  # [error]
    steps: Ints  # [error], from 0
    outcomes: float  # how many equally weighted values of the series they are worth
    growth: Floats  # [horizon], the usual scale over that of the first step

    @classmethod
    def of(cls, backtest: Backtest, bias: BySeries) -> _Errors | None:
        truth, spec, panel = backtest.truth, backtest.truth.spec, backtest.truth.panel
        latest = slice(-max(_MOST_ERRORS // (len(panel) * spec.horizon), 2), None)
        origins = truth.origins[:, latest]
        both = Volatility.of(panel, np.column_stack([origins, panel.lengths]), spec.season)
        own = None if backtest.quantiles is None else backtest.quantiles[:, latest]
        usual = both.usual[:, :-1]
        interval = UncalibratedInterval.of(backtest.mean[:, latest], own, usual, origins, spec)
        errors = truth.actual[:, latest] - interval.centre
        steady = bias.at(panel)[:, None, None]
        errors -= errors.clip(-steady, steady)
        # A step or a launch has widened today's interval already. Measured against the calm
        # before it, its error would be counted twice. The calm's own errors keep their scale.
        surprise = np.maximum(both.deviation[:, -1:] - _NEW_REGIME * both.deviation[:, :-1], 0)
        outside = np.abs(errors) > np.abs(interval.offsets).max(axis=-1)
        scale = interval.scale + outside * surprise[..., None] * random_walk_growth(spec)
        usable = np.isfinite(errors) & ~backtest.fallback[:, latest, None]
        usable &= scale > _ROUNDING * np.abs(interval.centre)
        if not usable.any():
            return None
        series, window, steps = usable.nonzero()
        places = origins[series, window] + steps
        half_life = max(_HALF_LIFE * spec.horizon, _SHORTEST_HALF_LIFE)
        ages = panel.lengths[series] - places
        weights = 0.5 ** ((ages - ages.min()) / half_life)
        distinct = weights[np.unique(panel.offsets[series] + places, return_index=True)[1]]
        first = scale[usable.any(axis=-1) & (scale[..., 0] > 0)]
        return cls(
            errors[usable] / scale[usable],
            interval.offsets[usable] / np.maximum(interval.scale[usable], 1e-300)[:, None],
            both.recent[series, window],
            weights / weights.sum(),
            series,
            steps,
            float(distinct.sum() ** 2 / (distinct @ distinct)),
            np.median(first / first[:, :1], axis=0) if len(first) else np.ones(spec.horizon),
        )


class Conformal:
    def calibrate(self, backtest: Backtest) -> Band:
        spec, has_band = backtest.truth.spec, backtest.quantiles is not None
        bias = _gross_bias(backtest)
        if not backtest.windows or (errors := _Errors.of(backtest, bias)) is None:
            alike, no_shifts = BySeries.same(np.ones(())), np.zeros(len(spec.levels))
            return Band(
                spec, float(_USUAL_POWERS[0]), np.ones(spec.horizon), alike, bias, no_shifts
            )
        windows = independent_windows(backtest)
        seen, places = np.unique(errors.series, return_inverse=True)
        sizes, pooled_sizes = _sizes(errors, places)
        values = errors.values * (pooled_sizes / sizes)[places]
        precision = _PRECISION_WITH_A_BAND if has_band else _PRECISION_FOR_POINTS
        power, by_step = _stretches(errors, values, precision)
        if has_band:  # between series, it already knows most of what recent volatility can tell
            power *= _share(windows, _WINDOWS_FOR_VOLATILITY)
        values /= errors.volatility**power * by_step[errors.steps]
        # Errors that build up over the horizon are that much less independent.
        build_up = np.square(errors.growth * by_step / by_step[0]).mean().clip(1, spec.horizon)
        count = max(errors.outcomes / float(build_up), 1.0)
        shifts = _shifts(errors, values, count, spec)
        if has_band:
            shifts = _shrunk(shifts, errors.weights @ errors.offsets, count, windows)
        relative = np.minimum(sizes / pooled_sizes.mean(), _LARGEST_SERIES_FACTOR)
        factors = 1 + (relative - 1) * _share(windows, _WINDOWS_FOR_EACH_SERIES)
        by_series = BySeries(backtest.truth.panel.ids[seen], factors, np.ones(()))
        return Band(spec, power, by_step, by_series, bias, shifts)


def _gross_bias(backtest: Backtest) -> BySeries:
    """The size of a point model's steady miss, which the series' own changes are no unit for."""
    if backtest.quantiles is not None or backtest.windows < _WINDOWS_FOR_BIAS:
        return BySeries.same(np.zeros(()))
    errors = backtest.truth.actual[..., 0] - backtest.mean[..., 0]
    usable = np.isfinite(errors) & ~backtest.fallback
    enough = usable.sum(axis=1) >= _WINDOWS_FOR_BIAS
    errors, usable = errors[enough], usable[enough]
    unit = np.abs(errors).max(axis=1, where=usable, initial=1e-300)  # squares could overflow
    errors = errors / unit[:, None]
    excess = np.abs(errors.mean(1, where=usable)) - _GROSS_BIAS * errors.std(1, where=usable)
    return BySeries(backtest.truth.panel.ids[enough], unit * excess.clip(0), np.zeros(()))


def _share(evidence: float, half: float) -> float:
    return evidence / (evidence + half)


def _sizes(errors: _Errors, places: Ints) -> tuple[Floats, Floats]:
    """The size of each series' errors, and the size at which they are pooled.

    A series whose errors are far beyond the others' says nothing of those, and counts as typical.
    """
    totals = np.bincount(places, errors.weights * np.abs(errors.values))
    sizes = totals / (np.bincount(places, errors.weights) + 1e-300) + _ROUNDING
    logs = np.log(sizes)
    erring = logs[sizes > 2 * _ROUNDING]
    if not len(erring):
        return sizes, sizes
    middle = np.quantile(erring, 0.5, method="lower")
    deviation = 1.48 * np.quantile(np.abs(erring - middle), 0.5, method="lower")
    outlying = logs - middle > max(_OUTLYING * deviation, np.log(_LEAST_OUTLYING))
    return sizes, np.where(outlying, np.exp(middle), sizes)


def _stretches(errors: _Errors, values: Floats, precision: Floats) -> tuple[float, Floats]:
    """The power of recent volatility, and the factor for each step, that errors grow with.

    A regression with a logarithmic link, of square roots, which outliers hardly move.
    """
    log_steps = np.log(np.arange(1, len(errors.growth) + 1))
    log_steps -= errors.weights @ log_steps[errors.steps]
    inputs = np.array([np.log(errors.volatility), log_steps[errors.steps]]) / 2
    inputs -= (inputs @ errors.weights)[:, None]
    spread = (inputs * errors.weights) @ inputs.T
    roots, powers = np.sqrt(np.abs(values) + _ROUNDING), _USUAL_POWERS
    for _ in range(4):
        ratios = roots * np.exp(-powers @ inputs)
        residuals = ratios / (errors.weights @ ratios) - 1
        evidence = errors.outcomes / (errors.weights @ residuals**2 + _ROUNDING)
        slope = evidence * inputs @ (errors.weights * residuals)
        slope -= precision * (powers - _USUAL_POWERS)
        powers = powers + np.linalg.solve(evidence * spread + np.diag(precision), slope)
        powers = powers.clip([0.0, -0.5], [1.0, 1.0])
    return float(powers[0]), np.exp(powers[1] * log_steps)


def _shifts(errors: _Errors, values: Floats, count: float, spec: Spec) -> Floats:
    """[level], with which each pair of levels would hold its share of one more error."""
    shifts, normal = np.zeros(len(spec.levels)), NormalDist()
    for low, level in enumerate(spec.levels[: len(spec.levels) // 2]):
        misses = np.maximum(errors.offsets[:, low] - values, values - errors.offsets[:, -1 - low])
        order = misses.argsort()
        # The k-th smallest of n errors exceeds the next one with a chance of k / (n + 1).
        shares = errors.weights[order].cumsum() - errors.weights[order] / 2
        chances = (shares * count + 0.5) / (count + 1)
        shift = float(np.interp(1 - 2 * level, chances, misses[order]))
        if chances[-1] < 1 - 2 * level:  # too few errors to reach it: go on as a normal would
            further = normal.inv_cdf(1 - level) / normal.inv_cdf((1 + chances[-1]) / 2) - 1
            shift += further * float(errors.weights @ np.abs(values))
        shifts[low], shifts[-1 - low] = -shift, shift
    return shifts


def _shrunk(shifts: Floats, offsets: Floats, count: float, windows: float) -> Floats:
    """A model's own band is evidence too, and one calm or wild period explains a small shift.

    Series share their good and bad times, so many of them do not make up for few windows.
    """
    shifts = shifts * _share(count, _ERRORS_FOR_SHIFTS)
    small = np.minimum(np.abs(offsets), np.abs(offsets + shifts))
    doubted = shifts.clip(-small, small) * (1 - _share(windows**2, _WINDOWS_FOR_SMALL_SHIFTS**2))
    return np.asarray(shifts - doubted)
