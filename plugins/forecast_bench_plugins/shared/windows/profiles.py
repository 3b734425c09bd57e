"""The seasonal pattern of each window, from that window alone."""

from typing import NamedTuple

import numpy as np

from forecast_bench_plugins.shared.windows.inputs import Singles, ratio

_MOST_CYCLES = 16


class SeasonalShape(NamedTuple):
    shape: Singles  # [window, phase], at the size of the last cycle; phase 0 is the next step
    strength: Singles  # [window, 1], the share of `shape` that is not noise
    inside: Singles  # [window, time], the trusted pattern over the window itself


def seasonal_profile(values: Singles, inside: Singles, season: int, zero: Singles) -> SeasonalShape:
    """Average the complete cycles of `values` [window, time], the latest counting most.

    `inside` is 1 from a series' start on. `zero` [window, 1] is where the true zero lies, for a
    pattern that grows with the level, or NaN for one that does not.
    """
    count, width = values.shape
    cycles = min(width // season, _MOST_CYCLES)
    span = cycles * season
    grid = values[:, -span:].reshape(count, cycles, season)
    complete = inside[:, -span::season]  # [window, cycle]
    means = grid @ np.full(season, 1 / season, np.float32)
    growth = _growth(means, zero)

    phases = np.linspace(-0.5, 0.5, season, dtype=np.float32) * np.float32(1 - 1 / season)
    deviations = grid - means[..., None]
    deviations -= _slopes(means, complete)[..., None] * phases
    deviations /= growth[..., None]

    memory = np.float32(0.8 if season >= 12 else 0.85)
    weights = complete * memory ** np.arange(cycles, dtype=np.float32)[::-1]
    weights = ratio(weights, weights.sum(axis=1, keepdims=True))
    shape = (weights[:, None] @ deviations)[:, 0]
    strength = _strength(shape, deviations, weights)

    earlier = -(-width // season) - cycles
    growth = np.pad(growth, ((0, 0), (earlier, 0)), mode="edge")
    pattern = growth[..., None] * (strength * shape)[:, None]
    return SeasonalShape(shape, strength, pattern.reshape(count, -1)[:, -width:])


def _growth(means: Singles, zero: Singles) -> Singles:
    """[window, cycle], each cycle's level over the last one's."""
    levels = np.nan_to_num(means - zero)
    usable = (levels > 0) & (levels[:, -1:] > 0)
    return np.where(usable, np.clip(ratio(levels, levels[:, -1:]), 1 / 3, 3), np.float32(1))


def _slopes(means: Singles, complete: Singles) -> Singles:
    """[window, cycle], the rise over each cycle, judged from its complete neighbours."""
    rises = np.pad(np.diff(means) * complete[:, :-1], ((0, 0), (1, 1)))
    known = np.pad(complete[:, :-1], ((0, 0), (1, 1)))
    slopes: Singles = ratio(rises[:, 1:] + rises[:, :-1], known[:, 1:] + known[:, :-1])
    return slopes


def _strength(shape: Singles, deviations: Singles, weights: Singles) -> Singles:
    """James–Stein shrinkage: how far the cycles agree. A single cycle is half believed."""
    signal = np.einsum("wp,wp->w", shape, shape)
    total = np.einsum("wc,wc->w", np.einsum("wcp,wcp->wc", deviations, deviations), weights)
    share = np.square(weights).sum(axis=1)  # one over the effective number of cycles
    noise = (total - signal) * share / np.maximum(1 - share, 1e-3)
    strength = np.where(share > 0.99, np.float32(0.5), np.clip(1 - ratio(noise, signal), 0, 1))
    return strength[:, None]
