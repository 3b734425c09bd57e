"""A window with simple forecasts drawn from it, for the base forecast to weigh.

The reference forecast is the window's smoothed level and drift, with its seasons put back. A
feature is one way in which the future might depart from it.
"""

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.windows.fading import fading_mean, fading_slope, local_level
from forecast_bench_plugins.shared.windows.inputs import Singles, ratio
from forecast_bench_plugins.shared.windows.profiles import seasonal_profile
from forecast_bench_plugins.shared.windows.scaling import Scaled, from_last, log_ratio


def with_features(
    values: Floats, inside: Singles, seasons: tuple[int, ...], lags: int, horizon: int
) -> Scaled:
    """`values` [window, time] repeats its first value where `inside` is 0."""
    last = values[:, -1:]
    raw, extent = from_last(values)
    positive = values.min(axis=1, keepdims=True) > 0
    zero = np.where(positive, ratio(-last, extent), np.nan).astype(np.float32)  # where zero lies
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
            feature(adjusted, inside, season, horizon) for feature in (_last_cycle, _median_cycle)
        ]

    recent = raw[:, -lags:] - raw[:, -lags:].mean(axis=1, keepdims=True)
    spread = np.sqrt(np.square(recent).mean(axis=1, keepdims=True))
    second = ratio(recent, spread + unit) if seasons else ratio(changes[:, -lags:], unit)
    context = [
        *strengths,
        *(ratio(slope, unit) for slope in slopes),
        *_character(changes, inside, unit, spans),
        log_ratio(typical, unit),
        log_ratio(spread, unit),
        np.arcsinh(ratio(last, extent * unit)).astype(np.float32),
    ]
    return Scaled(
        level=last + extent * reference,
        unit=extent * unit,
        weight=np.minimum(ratio(unit, typical), 4),
        channels=[ratio(adjusted[:, -lags:], unit), second],
        context=context,
        ahead=[np.sqrt(steps)[None], *(ratio(feature, unit) for feature in ahead)],
    )


def _adjust(
    raw: Singles, inside: Singles, seasons: list[int], zero: Singles, horizon: int
) -> tuple[Singles, Singles, list[Singles], list[Singles]]:
    """The window without its seasons, their coming pattern, features to its size, and strengths."""
    adjusted = raw.copy()
    pattern = np.zeros((len(raw), horizon), np.float32)
    features, strengths = [], []
    for season in seasons:
        profile = seasonal_profile(adjusted, inside, season, zero)
        coming = profile.shape[:, np.arange(horizon) % season]
        adjusted -= profile.inside
        pattern += profile.strength * coming
        change = coming - profile.shape[:, -1:]
        features += [profile.strength * change, (1 - profile.strength) * change]
        strengths.append(profile.strength)
    return adjusted, pattern, features, strengths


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
        *(log_ratio(fading_mean(sizes, inside, span), unit) for span in spans[1:]),
        ratio(persistence, power),
    ]
