"""Tests one series for a repeating pattern, in the frequency domain.

Cut to a whole number of cycles, a season puts all its power on the multiples of one frequency, its
harmonics. The other frequencies show what trend and persistence alone would have put there.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from forecast_bench.arrays import Bools, Floats

FEWEST_NEIGHBOURS = 16  # frequencies that a harmonic is compared with, where there are so many
ROUNDING = 1e-20  # relative power below which a pattern is only rounding error
PEAK_REFINEMENT = 8


class Evidence(NamedTuple):
    log_p: float  # of so strong a pattern arising by chance
    strength: float  # the pattern's power over that of the unpredictable part


def prepared(values: Floats) -> Floats:
    """Gaps bridged, and growth in proportion made additive."""
    seen = np.flatnonzero(~np.isnan(values))
    if not len(seen):
        return np.zeros(len(values))
    values = np.interp(np.arange(len(values)), seen, values[seen])
    values = values / (np.abs(values).max() or 1.0)
    return 1 + np.log(values) if values.min() > 1e-3 else values


def season_evidence(values: Floats, period: int, given: Sequence[int] = ()) -> Evidence:
    """For a pattern of that period, beyond any of the `given` ones. It needs two cycles."""
    cycles = len(values) // period
    values = values[-cycles * period :]
    bins = np.arange(1, len(values) // 2 + 1)
    fresh = np.ones(len(bins), dtype=np.bool_)
    for shorter in given:
        fresh &= bins * shorter % len(values) != 0
    tested = fresh & (bins % cycles == 0)
    others = fresh & ~tested
    if not tested.any() or others.sum() < 2:
        return Evidence(0.0, 0.0)
    power = _whitened_power(values, others)
    harmonics = np.flatnonzero(tested)
    # A smooth season lies in the first harmonics, and a sharp one in all of them.
    counts = {min(4**step, len(harmonics)) for step in range(len(harmonics).bit_length() // 2 + 2)}
    log_p = 0.0
    for count in counts:
        last = harmonics[count - 1] + 1
        reach = last + max(cycles // 2, FEWEST_NEIGHBOURS)
        neighbours = power[:reach][others[:reach]]
        # Slow wandering that the background missed shows in the closest neighbours alone.
        close = power[: 2 * last][others[: 2 * last]]
        level = max(neighbours.mean(), close.mean())
        ratio = power[harmonics[:count]].sum() / (level * len(neighbours))
        # The trend and the shape of the background were fitted to the neighbours.
        log_p = min(log_p, _log_tail(ratio, count, max(len(neighbours) - 1.5, 1)))
    strength = (power[tested].sum() / power[others].mean() - len(harmonics)) / len(bins)
    return Evidence(min(log_p + math.log(len(counts)), 0.0), float(strength))


def strongest_cycle(values: Floats) -> tuple[float, float]:
    """The period that stands out most and recurs at least three times, and its log p-value."""
    size = len(values)
    everywhere = np.ones(size // 2, dtype=np.bool_)
    peak = 3 + int(_whitened_power(values, everywhere)[2:].argmax())
    others = np.abs(np.arange(1, size // 2 + 1) - peak) > 1
    power = _whitened_power(values, others)
    log_p = _log_tail(power[peak - 1] / power[others].sum(), 1, int(others.sum()) - 1)

    steps = np.arange(size)
    level = values - np.polyval(np.polyfit(steps, values, 1), steps)
    fine = np.abs(np.fft.rfft(level, size * PEAK_REFINEMENT))
    first = (peak - 1) * PEAK_REFINEMENT
    best = first + int(fine[first : first + 2 * PEAK_REFINEMENT].argmax())
    return size * PEAK_REFINEMENT / best, min(log_p + math.log(size // 2), 0.0)


def _whitened_power(values: Floats, background: Bools) -> Floats:
    """[frequency] periodogram, over the trend and noise that best explain the `background` ones."""
    size = len(values)
    ramp, weights = _backgrounds(size)
    waves = np.fft.rfft(values)[1:]
    floor = ROUNDING * size * max(float(values @ values), 1.0)
    # For each shape: the slope by weighted least squares, then Whittle's likelihood.
    own, line, weight = waves[background], ramp[background], weights[:, background]
    overlap = weight @ (own * line.conj()).real
    slopes = overlap / (weight @ np.abs(line) ** 2)
    left = np.maximum(weight @ np.abs(own) ** 2 - slopes * overlap, 0) + floor * weight.sum(axis=1)
    best = np.argmin(np.log(left) - np.log(weight).mean(axis=1))
    power: Floats = (np.abs(waves - slopes[best] * ramp) ** 2 + floor) * weights[best]
    if size % 2 == 0:
        power[-1] /= 2  # the highest frequency has one degree of freedom, not two
    return power


@lru_cache(maxsize=8)
def _backgrounds(size: int) -> tuple[np.ndarray, Floats]:
    """A straight line's transform, and [shape, frequency] inverses of unseasonal spectra."""
    turns = np.exp(-2j * np.pi * np.arange(1, size // 2 + 1) / size)
    persistent = [1 / np.abs(1 - phi * turns) ** 2 for phi in (-0.5, 0, 0.3, 0.6, 0.8, 0.95, 1)]
    walk = persistent[-1]
    spectra = [
        *persistent,
        *(walk * shape for shape in persistent[2:]),  # smooth trends
        *(shape + noise for shape in persistent[-3:] for noise in (1, 5, 30, 300, 3000)),
        *(walk**2 + noise * shape for shape in (1, walk) for noise in (10, 300, 10_000)),
    ]
    return 1 / (1 - turns), 1 / np.array(spectra)


def _log_tail(ratio: float, above: int, below: float) -> float:
    """The log chance that one sum of `above` exponentials is `ratio` times another of `below`."""
    steps = np.arange(1, above)
    terms = np.cumsum(np.log((below + steps - 1) / steps * ratio / (1 + ratio)))
    return float(np.logaddexp.reduce(terms, initial=0.0)) - below * math.log1p(ratio)
