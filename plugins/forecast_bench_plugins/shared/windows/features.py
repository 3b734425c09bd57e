"""A window in its own level and spread, with simple forecasts drawn from it.

The reference forecast is the window's smoothed level and drift, with its seasons put back. A guide
is one way in which the future might depart from it.
"""

from dataclasses import dataclass, field

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.windows.fading import fading_mean, fading_slope, local_level
from forecast_bench_plugins.shared.windows.inputs import Singles, ratio
from forecast_bench_plugins.shared.windows.profiles import seasonal_profile


@dataclass(frozen=True, eq=False)
class View:
    """A batch of windows, scaled. A forecast is `level + unit * (the scaled forecast)`."""

    level: Floats  # [window, horizon]
    unit: Floats  # [window, 1], zero for a window that never moves
    weight: Singles  # [window, 1], turns a scaled error into MASE's
    channels: list[Singles]  # [window, lag] each
    context: list[Singles] = field(default_factory=list)  # [window, 1] each
    ahead: list[Singles] = field(default_factory=list)  # each broadcasts to [window, horizon]


def plain_view(values: Floats, level: Floats, unit: Floats, horizon: int) -> View:
    """Only scaled, by the given `level` and `unit` [window, 1]."""
    scaled = ratio(values - level, unit).astype(np.float32)
    return View(np.repeat(level, horizon, axis=1), unit, np.ones_like(scaled[:, :1]), [scaled])


def guided_view(
    values: Floats, inside: Singles, seasons: tuple[int, ...], lags: int, horizon: int
) -> View:
    """`values` [window, time] repeats its first value where `inside` is 0."""
    last = values[:, -1:]
    raw, extent, zero = _within_one(values)
    adjusted, pattern, ahead, strengths = _adjust(raw, inside, sorted(seasons), zero, horizon)
    start = adjusted[:, -1:].copy()
    adjusted -= start
    unit, typical = _noise(raw, inside, seasons[0] if seasons else 1, lags)
    changes = np.diff(adjusted, prepend=np.float32(0)) * np.pad(inside[:, :-1], ((0, 0), (1, 0)))

    # A change of level is larger at a season's peak.
    swell = np.clip(1 + ratio(pattern, np.nan_to_num(start - zero)), 0, 3)
    spans = _spans(seasons, horizon, values.shape[1])
    levels = [fading_mean(adjusted, inside, span) * swell for span in (1.5, *spans)]
    steps = np.arange(1, horizon + 1, dtype=np.float32)
    slopes = [fading_slope(adjusted, inside, span) for span in spans]
    slopes.append(fading_mean(changes[:, 1:], inside[:, :-1], values.shape[1]))
    trends = [slope * steps * swell for slope in slopes]
    smoothed, drift = local_level(adjusted, inside, slopes[-1])
    usual = [smoothed * swell, drift * steps * swell]
    reference = start + pattern + usual[0] + usual[1]
    ahead += levels + trends + usual
    ahead += [changes[:, -1:], start] if seasons else [changes[:, -1:]]
    for season in seasons:
        ahead += [
            guide(adjusted, inside, season, horizon) for guide in (_last_cycle, _median_cycle)
        ]

    recent = raw[:, -lags:] - raw[:, -lags:].mean(axis=1, keepdims=True)
    spread = np.sqrt(np.square(recent).mean(axis=1, keepdims=True))
    second = ratio(recent, spread + unit) if seasons else ratio(changes[:, -lags:], unit)
    context = [
        *strengths,
        *(ratio(slope, unit) for slope in slopes),
        *_character(changes, inside, unit, spans),
        _log_ratio(typical, unit),
        _log_ratio(spread, unit),
        np.arcsinh(ratio(last, extent * unit)).astype(np.float32),
        (values[:, -lags:] == 0).mean(axis=1, keepdims=True, dtype=np.float32),
    ]
    return View(
        level=last + extent * reference,
        unit=extent * unit,
        weight=np.minimum(ratio(unit, typical), 4),
        channels=[ratio(adjusted[:, -lags:], unit), second],
        context=context,
        ahead=[np.sqrt(steps)[None], *(ratio(guide, unit) for guide in ahead)],
    )


def _within_one(values: Floats) -> tuple[Singles, Floats, Singles]:
    """Distances from the last value, safe in single precision; their extent; where zero lies."""
    last = values[:, -1:]
    centred = values - last
    extent = np.abs(centred).max(axis=1, keepdims=True)
    extent[extent <= 1e-13 * np.abs(last)] = 0
    zero = np.where(values.min(axis=1, keepdims=True) > 0, ratio(-last, extent), np.nan)
    return ratio(centred, extent).astype(np.float32), extent, zero.astype(np.float32)


def _adjust(
    raw: Singles, inside: Singles, seasons: list[int], zero: Singles, horizon: int
) -> tuple[Singles, Singles, list[Singles], list[Singles]]:
    """The window without its seasons, their coming pattern, guides to its size, and strengths."""
    adjusted = raw.copy()
    pattern = np.zeros((len(raw), horizon), np.float32)
    guides, strengths = [], []
    for season in seasons:
        profile = seasonal_profile(adjusted, inside, season, zero)
        coming = profile.shape[:, np.arange(horizon) % season]
        adjusted -= profile.inside
        pattern += profile.strength * coming
        change = coming - profile.shape[:, -1:]
        guides += [profile.strength * change, (1 - profile.strength) * change]
        strengths.append(profile.strength)
    return adjusted, pattern, guides, strengths


def _spans(seasons: tuple[int, ...], horizon: int, width: int) -> tuple[float, ...]:
    """Short, middle and long memories, in steps."""
    middle = min(max(horizon / 2, min(seasons, default=1), 6), width / 4)
    return (max(middle / 3, 2.5), max(middle, 3), max(width, 4))


def _noise(raw: Singles, inside: Singles, season: int, lags: int) -> tuple[Singles, Singles]:
    """The recent root mean square of the seasonal differences, and their mean size throughout.

    Plain differences count a little, for a window that is shorter than a season or repeats.
    """
    plain = np.abs(np.diff(raw)) * inside[:, :-1]
    seasonal = np.abs(raw[:, season:] - raw[:, :-season]) * inside[:, :-season]
    counted = inside[:, :-season].sum(axis=1, keepdims=True)
    share = 0.01 + 0.6 * np.exp(-np.minimum(counted / 6, 20))

    def blend(span: float, power: int) -> Singles:
        short = fading_mean(plain**power, inside[:, :-1], span) ** (1 / power)
        long = fading_mean(seasonal**power, inside[:, :-season], span) ** (1 / power)
        blended: Singles = (share * short + (1 - share) * long).astype(np.float32)
        return blended

    typical = blend(np.inf, 1)
    return np.maximum(blend(max(lags, 2 * season), 2), typical / 4), typical


def _last_cycle(adjusted: Singles, inside: Singles, season: int, horizon: int) -> Singles:
    """What the last cycle had beyond the usual pattern, at the phases to come."""
    cycle = adjusted[:, -season:]
    extra: Singles = (cycle - cycle.mean(axis=1, keepdims=True)) * inside[:, -season, None]
    return extra[:, np.arange(horizon) % season]


def _median_cycle(adjusted: Singles, inside: Singles, season: int, horizon: int) -> Singles:
    """The middle of the last three cycles at each phase to come, which one odd day cannot move."""
    span = season * min(3, adjusted.shape[1] // season)
    cycles = adjusted[:, -span:].reshape(len(adjusted), -1, season)
    middle: Singles = np.median(cycles, axis=1) * inside[:, -span, None]
    return middle[:, np.arange(horizon) % season]


def _character(
    changes: Singles, inside: Singles, unit: Singles, spans: tuple[float, ...]
) -> list[Singles]:
    """How rough a window is, lately and throughout, and how its changes persist."""
    sizes = np.abs(changes)
    power = fading_mean(np.square(changes), inside, spans[-1])
    persistence = fading_mean(changes[:, 1:] * changes[:, :-1], inside[:, 1:], spans[-1])
    return [
        *(_log_ratio(fading_mean(sizes, inside, span), unit) for span in spans[1:]),
        ratio(persistence, power),
    ]


def _log_ratio(top: Singles, bottom: Singles) -> Singles:
    result: Singles = np.log(ratio(top, bottom) + np.float32(0.02))
    return result
