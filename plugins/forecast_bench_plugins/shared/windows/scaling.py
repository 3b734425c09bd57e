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
    """The lags as standard scores, and their changes. Targets are counted from the last value.

    `inside` is 1 from a series' start on.
    """
    last = values[:, -1:]
    raw, extent = from_last(values)
    recent = raw[:, -lags:] - _mean(raw[:, -lags:], inside[:, -lags:])
    changes = np.diff(raw, prepend=raw[:, :1])
    pace = _mean(np.abs(changes[:, 1:]), inside[:, :-1])
    # A few lags can be alike by chance.
    unit = np.maximum(np.sqrt(_mean(np.square(recent), inside[:, -lags:])), pace / 2)
    seasonal = _mean(np.abs(raw[:, season:] - raw[:, :-season]), inside[:, :-season])
    typical = np.where(seasonal > 0, seasonal, pace)
    return Scaled(
        level=last,
        unit=extent * unit,
        weight=np.minimum(ratio(unit, typical), _MOST_WEIGHT),
        channels=[ratio(recent, unit), ratio(changes[:, -lags:], pace)],
        context=[
            log_ratio(pace, unit),
            log_ratio(typical, unit),
            np.arcsinh(ratio(last, extent * unit)).astype(np.float32),
        ],
    )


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
