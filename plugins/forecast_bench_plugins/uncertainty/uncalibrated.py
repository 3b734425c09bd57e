"""The interval before calibration, and the volatility of the series that it is drawn around."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Floats, Ints, Panel, Spec

_VOLATILITY_RANGE = (0.2, 5.0)
_FEWEST_RECENT = 8  # changes, or two seasons of them
_DEVIATIONS_PER_CHANGE = 1.25  # of a normal: its deviation over its mean absolute value
_SMALLEST_SCALE = 0.02  # of the usual change, so that a band of no width can still be widened
_ESTIMATION_COST = 2.0
_TAIL_WEIGHT = 0.06  # real errors have longer tails than a normal's
_EDGE_OF_80 = 1.2816  # the 80% band keeps its width


@dataclass(frozen=True, eq=False)
class Volatility:
    """[series, window], of the seasonal changes before each origin."""

    usual: Floats  # their mean size
    recent: Floats  # the size of the latest ones, relative to that
    deviation: Floats  # their root mean square

    @classmethod
    def of(cls, panel: Panel, origins: Ints, season: int) -> Volatility:
        changes = np.abs(panel.differences(season))
        if season > 1 and (short := np.isnan(panel.means(changes))).any():
            changes = np.where(short.repeat(panel.lengths), np.abs(panel.differences(1)), changes)
        # In each series' own unit, so that one running sum serves them all.
        unit = np.nan_to_num(panel.means(changes))[:, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            changes /= unit.repeat(panel.lengths)
            known = np.isfinite(changes)
            changes[~known] = 0.0
            sums = np.zeros((3, len(changes) + 1))
            np.cumsum([known, changes, changes**2], axis=1, out=sums[:, 1:])
            starts = panel.offsets[:-1, None]
            stops = starts + origins
            count, total, squares = sums[:, stops] - sums[:, starts]
            # Nested spans, so that the latest changes count most.
            spans = max(_FEWEST_RECENT, 2 * season) * np.array([1, 2, 4])[:, None, None]
            latest = (sums[:2, None, stops] - sums[:2, np.maximum(stops - spans, starts)]).sum(1)
            recent = np.nan_to_num(latest[1] / latest[0] / (total / count), nan=1.0)
            usual, deviation = np.nan_to_num([total / count, np.sqrt(squares / count)]) * unit
        return cls(usual, recent.clip(*_VOLATILITY_RANGE), deviation)


@dataclass(frozen=True, eq=False)
class UncalibratedInterval:
    centre: Floats  # [..., horizon], the median
    offsets: Floats  # [..., horizon, level], from the centre
    scale: Floats  # [..., horizon], the size of the offsets

    @classmethod
    def of(
        cls, mean: Floats, quantiles: Floats | None, usual: Floats, origins: Ints, spec: Spec
    ) -> UncalibratedInterval:
        """The model's own `quantiles`, or else those of a seasonal random walk."""
        scores = spec.normal_scores
        if quantiles is None:
            deviation = _DEVIATIONS_PER_CHANGE * usual[..., None] * random_walk_growth(spec)
            centre, offsets = mean, deviation[..., None] * scores
        else:
            centre = quantiles[..., spec.levels.index(0.5)]
            offsets = quantiles - centre[..., None]
            # A model takes its estimates for the truth, which tells most on a horizon that is
            # long for the history.
            share = np.arange(1, spec.horizon + 1) / np.maximum(origins, 1)[..., None]
            offsets *= np.sqrt(1 + _ESTIMATION_COST * share)[..., None]
        offsets *= 1 + _TAIL_WEIGHT * (scores**2 - _EDGE_OF_80**2)
        scale = np.abs(offsets).mean(axis=-1) + _SMALLEST_SCALE * usual[..., None]
        return cls(centre, offsets, scale)


def random_walk_growth(spec: Spec) -> Floats:
    """[horizon], a seasonal random walk's deviation over that of its first step."""
    return np.sqrt(np.ceil(np.arange(1, spec.horizon + 1) / spec.season))
