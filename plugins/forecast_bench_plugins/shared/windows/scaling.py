"""Windows [window, time] in units that a learner can use. Nothing here forecasts."""

from dataclasses import dataclass, field

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.windows.inputs import Singles, ratio

_MOST_WEIGHT = 6  # or a series that repeats exactly would outweigh all others


@dataclass(frozen=True, eq=False)
class Scaled:
    """A forecast is `level + unit * (the scaled forecast)`."""

    level: Floats  # [window, horizon], or [window, 1]
    unit: Floats  # [window, 1], zero for a window that never moves
    weight: Singles  # [window, 1], turns a scaled error into MASE's
    channels: list[Singles]  # [window, lag] each
    context: list[Singles] = field(default_factory=list)  # [window, 1] each
    ahead: list[Singles] = field(default_factory=list)  # each broadcasts to [window, horizon]


def scaled_by(values: Floats, level: Floats, unit: Floats) -> Scaled:
    """By the given `level` and `unit` [window, 1]."""
    scaled = ratio(values - level, unit).astype(np.float32)
    return Scaled(level, unit, np.ones_like(scaled[:, :1]), [scaled])


def scaled_by_itself(values: Floats, inside: Singles, season: int, lags: int) -> Scaled:
    """Distances from the last value, in standard deviations. `inside` is 1 from a series' start."""
    last = values[:, -1:]
    raw, extent = from_last(values)
    recent, seen = raw[:, -lags:], inside[:, -lags:]
    spread = np.sqrt(_mean(np.square(recent - _mean(recent, seen)), seen))
    changes = _mean(np.abs(np.diff(raw)), inside[:, :-1])
    unit = np.maximum(spread, changes / 2)  # a few lags can be alike by chance
    seasonal = _mean(np.abs(raw[:, season:] - raw[:, :-season]), inside[:, :-season])
    typical = np.where(seasonal > 0, seasonal, changes)
    context = [
        log_ratio(changes, unit),
        log_ratio(typical, unit),
        np.arcsinh(ratio(last, extent * unit)).astype(np.float32),
    ]
    weight = np.minimum(ratio(unit, typical), _MOST_WEIGHT)
    return Scaled(last, extent * unit, weight, [ratio(recent, unit)], context)


def from_last(values: Floats) -> tuple[Singles, Floats]:
    """Distances from the last value, within one and so safe in single precision; their extent."""
    last = values[:, -1:]
    centred = values - last
    extent = np.abs(centred).max(axis=1, keepdims=True)
    extent[extent <= 1e-13 * np.abs(last)] = 0
    return ratio(centred, extent).astype(np.float32), extent


def log_ratio(top: Singles, bottom: Singles) -> Singles:
    result: Singles = np.log(ratio(top, bottom) + np.float32(0.02))
    return result


def _mean(values: Singles, inside: Singles) -> Singles:
    mean: Singles = ratio(np.einsum("wt,wt->w", values, inside), inside.sum(axis=1))[:, None]
    return mean
