"""A forecast as its level and trend, its seasons and the rest."""

from collections.abc import Sequence

import numpy as np

from forecast_bench.arrays import Floats

_CYCLES_READ = 4


def decompose(
    history: Floats, ahead: Floats, seasons: Sequence[int]
) -> tuple[Floats, dict[int, Floats]]:
    """The trend of `ahead` [series, step], and each season's part of it.

    `history` [series, step] is NaN before a series starts. It supplies only what the forecast is
    too short to show: a season longer than the horizon, and the slope over a single cycle.
    """
    parts: dict[int, Floats] = {}
    ascending = sorted(season for season in seasons if season > 1)
    horizon, rest = ahead.shape[1], ahead
    trend = rest
    for season in (season for season in ascending if season <= horizon):
        trend = _moving_average(_continued(history, rest, season), season)[:, season:-season]
        parts[season] = _by_phase(rest - trend, season)[:, np.arange(horizon) % season]
        rest, history = rest - parts[season], _moving_average(history, season)
    for season in (season for season in ascending if season > horizon):
        smooth = _moving_average(history, season)
        with np.errstate(invalid="ignore", divide="ignore"):
            factors, terms = (_by_phase(a, season) for a in (history / smooth, history - smooth))
            coming = (history.shape[1] + np.arange(horizon)) % season
            relative = trend * (1 - 1 / factors[:, coming])
        is_positive = ~(history <= 0).any(axis=1, keepdims=True)
        # The history tells the season's size. Its shape from step to step is the forecast's own.
        adjusted = trend - np.nan_to_num(np.where(is_positive, relative, terms[:, coming]))
        parts[season] = trend - _line_through(adjusted)
        trend, history = trend - parts[season], smooth
    return trend, parts


def _line_through(values: Floats) -> Floats:
    steps = np.arange(values.shape[1]) - (values.shape[1] - 1) / 2
    slopes = values @ steps / max(steps @ steps, 1)
    return np.asarray(values.mean(axis=1, keepdims=True) + slopes[:, None] * steps)


def history_needed(seasons: Sequence[int]) -> int:
    return _CYCLES_READ * max(seasons)


def _continued(history: Floats, ahead: Floats, season: int) -> Floats:
    """With one more cycle at each end, so that a moving average reaches every step."""
    changes = ahead[:, season:] - ahead[:, :-season]
    if not changes.size:
        last = history[:, -season:]
        changes = ahead[:, -last.shape[1] :] - last
    before, after = (
        np.nan_to_num(_mean(some))[:, None] for some in (changes[:, :season], changes[:, -season:])
    )
    return np.hstack([ahead[:, :season] - before, ahead, ahead[:, -season:] + after])


def _moving_average(values: Floats, season: int) -> Floats:
    """Centred, over the values that there are; NaN where under nine tenths of them are."""
    half, width = season // 2, values.shape[1]
    present = ~np.isnan(values)

    def sums(terms: Floats) -> Floats:
        padded = np.pad(terms, ((0, 0), (half + 1, half)))
        totals = padded.cumsum(axis=1)
        window = totals[:, 2 * half + 1 :] - totals[:, :width]
        ends = padded[:, 1 : width + 1] + padded[:, 2 * half + 1 :]
        return np.asarray(window if season % 2 else window - ends / 2)

    counts = sums(present.astype(np.float64))
    return np.where(
        counts >= 0.9 * season, sums(np.nan_to_num(values)) / np.maximum(counts, 1), np.nan
    )


def _by_phase(values: Floats, season: int) -> Floats:
    """[series, phase], the mean of the values at each phase; the first value's is 0."""
    padded = np.pad(values, ((0, 0), (0, -values.shape[1] % season)), constant_values=np.nan)
    return _mean(padded.reshape(len(values), -1, season))


def _mean(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=1) / np.count_nonzero(~np.isnan(values), axis=1))
