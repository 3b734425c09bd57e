"""A band before calibration: what it would be with no errors to learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import NormalDist

import numpy as np

from forecast_bench import Floats, Forecast, Panel, Spec

_TURBULENCE_RANGE = (0.2, 5.0)
_SHORTEST_HALF_LIFE = 8
_HALF_LIVES_READ = 6
_DEVIATIONS_PER_CHANGE = 1.25  # of a normal: its deviation over its mean absolute value
_SMALLEST_SCALE = 0.02  # of the usual change, so that a band of no width can still be widened
_ESTIMATION_COST = 2.0
_TAIL_WEIGHT = 0.06


@dataclass(frozen=True, eq=False)
class Draft:
    centre: Floats  # [..., horizon], the median
    offsets: Floats  # [..., horizon, level], from the centre
    scale: Floats  # [..., horizon], the size of the offsets
    turbulence: Floats  # [..., 1], the series' recent changes over its usual ones

    @classmethod
    def of(cls, history: Panel, forecast: Forecast, spec: Spec) -> Draft:
        usual, turbulence = _volatility(history, spec.season)
        steps = np.arange(1, spec.horizon + 1)
        scores = np.array([NormalDist().inv_cdf(level) for level in spec.levels])
        if forecast.quantiles is None:  # the band of a seasonal random walk
            growth = _DEVIATIONS_PER_CHANGE * np.sqrt(np.ceil(steps / spec.season))
            centre, offsets = forecast.mean, np.outer(usual, growth)[..., None] * scores
        else:
            centre = forecast.quantiles[..., spec.levels.index(0.5)]
            offsets = forecast.quantiles - centre[..., None]
        # A model's own band takes its estimates for the truth, which tells most on a horizon that
        # is long for the history, and in the tails. The 80% band keeps its width in the latter.
        offsets *= np.sqrt(1 + _ESTIMATION_COST * steps / history.lengths[:, None])[..., None]
        offsets *= 1 + _TAIL_WEIGHT * (scores**2 - NormalDist().inv_cdf(0.9) ** 2)
        scale = np.abs(offsets).mean(axis=-1) + _SMALLEST_SCALE * usual[:, None]
        return cls(centre, offsets, scale, turbulence[:, None])

    @classmethod
    def stack(cls, windows: Sequence[Draft]) -> Draft:
        """One draft of [series, window, ...]."""
        names = (field.name for field in fields(cls))
        return cls(*(np.stack([getattr(one, name) for one in windows], axis=1) for name in names))


def _volatility(history: Panel, season: int) -> tuple[Floats, Floats]:
    """Each series' mean absolute seasonal change, and its recent changes relative to that."""
    usual = history.means(np.abs(history.differences(season)))
    half_life = max(_SHORTEST_HALF_LIFE, 2 * season)
    tail = history.tail(season + min(_HALF_LIVES_READ * half_life, int(history.lengths.max())))
    changes = np.abs(tail[:, season:] - tail[:, :-season])
    weights = 0.5 ** (np.arange(changes.shape[1])[::-1] / half_life)
    with np.errstate(invalid="ignore"):
        recent = (np.nan_to_num(changes) @ weights) / (np.isfinite(changes) @ weights)
        turbulence = np.nan_to_num(recent / usual, nan=1.0).clip(*_TURBULENCE_RANGE)
    if (short := np.isnan(usual)).any():
        usual[short] = history.means(np.abs(history.differences(1)))[short]
    return np.nan_to_num(usual), turbulence
