"""The stage `reconcile`: means that add up, and bands that hold at every level."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from forecast_bench.arrays import Floats, Ints, Texts
from forecast_bench.backtest import Backtest
from forecast_bench.distribution import variance
from forecast_bench.errors import InputError
from forecast_bench.hierarchies.structure import BaseForecasts, Hierarchy, Reconciler
from forecast_bench.metric import Truth
from forecast_bench.model import LEVELS, Forecast
from forecast_bench.panel import Panel

_LOW, _MEDIAN, _HIGH = (LEVELS.index(level) for level in (0.1, 0.5, 0.9))
# A reconciler that errs 1% more over one horizon of validation keeps this share of its weight.
_WEIGHT_PER_CENT = 0.6
_WINDOWS_FOR_HALF_A_STRETCH = 4
_LARGEST_SCALING = 2.0


@dataclass(frozen=True, eq=False)
class Reconciliation:
    weights: dict[str, float]  # of the reconcilers, whose answers are averaged
    ids: Texts
    errors: Floats  # [series of `ids`, time]
    stretches: Floats  # [level], of the bands

    @classmethod
    def fit(
        cls, reconcilers: Mapping[str, Reconciler], hierarchy: Hierarchy, validation: Backtest
    ) -> Reconciliation:
        """`validation.truth.panel.rows` are places in the hierarchy."""
        if not reconcilers:
            raise InputError("There is no reconciler to choose from; name one with --reconciler.")
        truth, panel = validation.truth, validation.truth.panel
        alike = dict.fromkeys(reconcilers, 1 / len(reconcilers))
        fitted = cls(alike, panel.ids, np.zeros((len(panel), 0)), np.ones(len(hierarchy.names)))
        if not validation.windows:
            return fitted
        validation = _without_late_series(validation, hierarchy)
        truth = validation.truth
        errors, firsts = _latest_errors(validation)
        losses, answers = np.zeros(len(reconcilers)), []
        for window, first in enumerate(firsts):
            # The window's own errors would flatter a reconciler that learns from them.
            unseen = np.delete(errors, slice(first, first + truth.spec.horizon), axis=1)
            made = validation.forecast(window)
            base = _base(hierarchy, panel.rows, made, unseen)
            floor = np.where(np.fmin.reduceat(panel.values, panel.offsets[:-1]) >= 0, 0, -np.inf)
            bounds = np.stack(
                np.broadcast_arrays(floor[:, None], np.full(made.mean.shape, np.inf)), -1
            )
            answers.append(
                [_summed(one(base), hierarchy, panel.rows, bounds) for one in reconcilers.values()]
            )
            losses += [_quantile_loss(truth.actual[:, window], made, one) for one in answers[-1]]
        spans = errors.shape[1] / truth.spec.horizon
        behind = 100 * np.log((losses + 1e-300) / (losses.min() + 1e-300))
        shares = _WEIGHT_PER_CENT ** (behind * np.sqrt(spans))
        shares[shares < 0.05] = 0
        shares /= shares.sum()
        weights = {
            name: float(share) for name, share in zip(reconcilers, shares, strict=True) if share
        }
        moved = [
            _moved(validation.forecast(window), np.tensordot(shares, means, 1), np.ones(len(panel)))
            for window, means in enumerate(answers)
        ]
        stretches = _stretches(truth.actual, np.stack(moved, axis=1), hierarchy, panel.rows, spans)
        return cls(weights, panel.ids, errors, stretches)

    def __call__(
        self,
        reconcilers: Mapping[str, Reconciler],
        hierarchy: Hierarchy,
        history: Panel,
        places: Ints,
        forecast: Forecast,
    ) -> Forecast:
        """`places` are those of the history's series in the hierarchy."""
        known = history.locate(self.ids)
        base = _base(hierarchy, places, forecast, self.errors[known] * (known >= 0)[:, None])
        bottom = sum(share * reconcilers[name](base) for name, share in self.weights.items())
        mean = _summed(np.asarray(bottom), hierarchy, places, forecast.bounds)
        quantiles = _moved(forecast, mean, self.stretches[hierarchy.levels[places]])
        bounds = forecast.bounds
        if bounds is not None:  # a total's own bound gives way to the sum of its parts
            bounds = np.stack(
                [np.minimum(bounds[..., 0], mean), np.maximum(bounds[..., 1], mean)], -1
            )
        return Forecast(mean, quantiles, forecast.fallback).within(bounds)


def _without_late_series(validation: Backtest, hierarchy: Hierarchy) -> Backtest:
    """Series that began too late to have validation forecasts are taken out of their totals too.

    Or the other parts would be pushed to make up for them, and their bands blamed for it.
    """
    truth, panel = validation.truth, validation.truth.panel
    present = panel.rows >= hierarchy.bottom.start
    if np.count_nonzero(present) == hierarchy.members.shape[1]:
        return validation
    summing, width = hierarchy.summing[panel.rows], int(panel.lengths.max())
    parts = summing[:, panel.rows[present] - hierarchy.bottom.start]
    values = np.nan_to_num(panel.filled(truth.spec.season).tail(width))
    late = (values - parts @ values[present]) * (summing.sum(axis=1) > parts.sum(axis=1))[:, None]
    begun = np.arange(width) >= width - panel.lengths[:, None]
    last = late[:, truth.origins[0] - 1 + width - panel.lengths[0], None]  # stands for its forecast
    assert validation.quantiles is not None
    return replace(
        validation,
        truth=Truth(panel.with_values(panel.values - late[begun]), truth.origins, truth.spec),
        mean=validation.mean - last,
        quantiles=validation.quantiles - last[..., None],
    )


def _base(hierarchy: Hierarchy, places: Ints, forecast: Forecast, errors: Floats) -> BaseForecasts:
    def placed(figures: Floats) -> Floats:
        whole = np.zeros((len(hierarchy), *figures.shape[1:]))
        whole[places] = figures
        return whole

    return BaseForecasts(
        hierarchy, *map(placed, (forecast.mean, variance(forecast).mean(axis=1), errors))
    )


def _summed(bottom: Floats, hierarchy: Hierarchy, places: Ints, bounds: Floats | None) -> Floats:
    """[series at `places`, horizon], the sums of those bottom series that are among them."""
    if bottom.shape[0] != hierarchy.members.shape[1] or not np.isfinite(bottom).all():
        raise ValueError("a reconciler must give finite values for each bottom series")
    present = np.flatnonzero(places >= hierarchy.bottom.start)
    rows, kept = places[present] - hierarchy.bottom.start, np.zeros_like(bottom)
    kept[rows] = (
        bottom[rows] if bounds is None else bottom[rows].clip(*np.moveaxis(bounds[present], -1, 0))
    )
    return np.asarray(hierarchy.summing @ kept)[places]


def _moved(forecast: Forecast, mean: Floats, stretches: Floats) -> Floats:
    """The quantiles about a new mean. Those of a quantity are scaled, so that a zero stays one."""
    old, quantiles = forecast.mean, forecast.quantiles
    assert quantiles is not None
    scales = (quantiles[..., 0] >= 0) & (old > 0) & (mean >= 0) & (mean <= _LARGEST_SCALING * old)
    factors = np.divide(mean, old, out=np.ones_like(mean), where=scales)
    centre = quantiles[..., _MEDIAN] * factors + np.where(scales, 0, mean - old)
    offsets = quantiles - quantiles[..., _MEDIAN, None]
    offsets *= (factors * stretches[:, None])[..., None]
    return np.asarray(offsets + centre[..., None])


def _quantile_loss(actual: Floats, forecast: Forecast, mean: Floats) -> float:
    errors = actual[..., None] - _moved(forecast, mean, np.ones(len(mean)))
    return float(np.nansum(errors * np.subtract(LEVELS, errors < 0)))


def _latest_errors(validation: Backtest) -> tuple[Floats, Ints]:
    """[series, time], each time's error from the last origin before it; and each origin's time."""
    truth = validation.truth
    firsts = truth.origins[0] - truth.origins[0, 0]
    errors = np.zeros((len(truth.panel), truth.panel.lengths[0] - truth.origins[0, 0]))
    for window, first in enumerate(firsts):
        made, later = validation.forecast(window), errors[:, first : first + truth.spec.horizon]
        with np.errstate(all="ignore"):
            scores = (truth.actual[:, window] - made.mean) / np.sqrt(variance(made))
        later[:] = np.nan_to_num(scores[:, : later.shape[1]], posinf=0, neginf=0).clip(-4, 4)
    return errors, firsts


def _stretches(
    actual: Floats, quantiles: Floats, hierarchy: Hierarchy, places: Ints, spans: float
) -> Floats:
    """[level], how much wider its 80% bands should have been, as far as the evidence goes."""
    errors = actual - quantiles[..., _MEDIAN]
    widths = (
        np.where(errors > 0, quantiles[..., _HIGH], quantiles[..., _LOW]) - quantiles[..., _MEDIAN]
    )
    usable = np.isfinite(errors) & (quantiles[..., _HIGH] > quantiles[..., _LOW])
    ratios = np.abs(errors) / np.maximum(np.abs(widths), 1e-300)
    stretches = np.ones(len(hierarchy.names))
    for level in range(len(stretches)):
        own = hierarchy.levels[places] == level
        if len(seen := ratios[own][usable[own]]):
            # A level's series share their good and bad times, so they count for less.
            evidence = spans * np.count_nonzero(own) ** 0.25
            wanted = np.clip(np.quantile(seen, 0.8), 1 / _LARGEST_SCALING, _LARGEST_SCALING)
            stretches[level] = wanted ** (evidence / (evidence + _WINDOWS_FOR_HALF_A_STRETCH))
    return stretches
