"""Tests one series for a repeating pattern, in the frequency domain.

Cut to a whole number of cycles, a season puts all its power on the multiples of one frequency, its
harmonics. The other frequencies show what trend and persistence alone would have put there.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forecast_bench.arrays import Bools, Floats

FEWEST_NEIGHBOURS = 16  # frequencies that a harmonic is compared with, where there are so many
ROUNDING = 1e-20  # relative power below which a pattern is only rounding error
LARGE_CHANGE = 2.0  # times the median change
SHOCK = 3.0  # times a large change
BLOCKS_IN_A_CYCLE = 13
PEAK_REFINEMENT = 8
PEAK_WIDTH = 0.12  # of its frequency, on either side


class SeasonEvidence(NamedTuple):
    log_p: float  # of so strong a pattern arising by chance
    strength: float  # the pattern's power over that of the unpredictable part


def bridged(values: Floats) -> Floats:
    """Gaps joined by straight lines: fit for describing a history, never for forecasting."""
    seen = np.flatnonzero(~np.isnan(values))
    steps = np.arange(len(values))
    return np.interp(steps, seen, values[seen]) if len(seen) else np.zeros(len(values))


def prepared(values: Floats) -> Floats:
    """Gaps bridged, the scale removed, and growth in proportion made additive."""
    values = bridged(values)
    values = values / (np.abs(values).max() or 1.0)
    return 1 + np.log(values) if values.min() > 1e-3 else values


def calmed(values: Floats) -> Floats | None:
    """With its shocks, such as a spike or a closure, cut down to size; None if it has none."""
    changes = np.diff(values)
    changes -= np.median(changes)
    bound = LARGE_CHANGE * np.median(np.abs(changes))
    if not 0 < SHOCK * bound < np.abs(changes).max():
        return None
    return np.cumsum(np.pad(changes.clip(-bound, bound), (1, 0)))


def undisrupted(values: Floats, block: int, period: int) -> Floats | None:
    """With each run of blocks that lies far from its neighbours put level with them, or None.

    A disruption of some weeks has ordinary changes within it, and would still drown a year.
    """
    count, reach = len(values) // block, period // block // BLOCKS_IN_A_CYCLE * 2
    if not 0 < reach < count:
        return None
    means = values[-count * block :].reshape(count, block).mean(axis=1)
    around = sliding_window_view(np.pad(means, reach, mode="reflect"), 2 * reach + 1)
    excess = means - np.median(around, axis=1)
    excess[np.abs(excess) <= SHOCK * LARGE_CHANGE * np.median(np.abs(np.diff(means)))] = 0.0
    return values - np.pad(excess.repeat(block), (len(values) % block, 0)) if excess.any() else None


def phase_means(values: Floats, period: int) -> Floats:
    """Each value's part in a fixed pattern of that period, centred on zero."""
    phases = np.arange(len(values)) % period
    means: Floats = np.bincount(phases, values) / np.bincount(phases)
    means -= means.mean()
    return means[phases]


def autocorrelations(values: Floats) -> Floats:
    """[lag], from 0; zeros for a constant."""
    products = np.fft.irfft(np.abs(np.fft.rfft(values - values.mean(), 2 * len(values))) ** 2)
    return np.asarray(products[: len(values)] / (products[0] or 1.0))


def whole_times(longer: int, shorter: int) -> int:
    """How often one period repeats in another, or 0. Nearly is enough: 365 weeks are 7 years."""
    times = round(longer / shorter)
    return times if times > 1 and abs(longer / shorter - times) < 0.02 else 0


def season_evidence(values: Floats, period: int, given: Sequence[int] = ()) -> SeasonEvidence:
    """For a pattern of that period, beyond any of the `given` ones."""
    cycles = len(values) // period
    if cycles < 2:
        return _echoes(values, period, max(given, default=1))
    values = values[-cycles * period :]
    bins = np.arange(1, len(values) // 2 + 1)
    fresh = np.ones(len(bins), dtype=np.bool_)
    for shorter in given:
        if times := whole_times(period, shorter):
            fresh &= bins % (cycles * times) != 0
        else:  # a week does not divide a year, so its power would spill onto the year's harmonics
            values = values - phase_means(values, shorter)
            offset = bins * shorter % len(values)
            fresh &= np.minimum(offset, len(values) - offset) >= shorter
    tested = fresh & (bins % cycles == 0)
    others = fresh & ~tested
    if not tested.any() or others.sum() < 2:
        return SeasonEvidence(0.0, 0.0)
    power = _whitened_power(values, others)
    harmonics = np.flatnonzero(tested)
    # A smooth season lies in the first harmonics, and a sharp one in all of them.
    counts = {min(4**step, len(harmonics)) for step in range(len(harmonics).bit_length() // 2 + 2)}
    log_p = 0.0
    for count in counts:
        reach = harmonics[count - 1] + 1 + max(cycles // 2, FEWEST_NEIGHBOURS)
        neighbours = power[:reach][others[:reach]]
        ratio = power[harmonics[:count]].sum() / neighbours.sum()
        # The trend and the shape of the background were fitted to the neighbours.
        log_p = min(log_p, _log_tail(ratio, count, max(len(neighbours) - 1, 1)))
    strength = (power[tested].sum() / power[others].mean() - len(harmonics)) / len(bins)
    return SeasonEvidence(min(log_p + math.log(len(counts)), 0.0), float(strength))


def _echoes(values: Floats, period: int, shorter: int) -> SeasonEvidence:
    """With under two cycles there are no other frequencies, but changes may repeat a cycle on.

    A sharp season shows from one `shorter` season to the next, and a smooth one in longer blocks.
    """
    sizes = {shorter, shorter * max(period // shorter // BLOCKS_IN_A_CYCLE, 1)}
    means = {size: values[len(values) % size :].reshape(-1, size).mean(axis=1) for size in sizes}
    best = min(_echo(blocks, round(period / size)) for size, blocks in means.items())
    return SeasonEvidence(min(best.log_p + math.log(len(sizes)), 0.0), best.strength)


def _echo(values: Floats, period: int) -> SeasonEvidence:
    changes = np.diff(values) - np.diff(values).mean()
    now, then = changes[period:], changes[:-period]
    size = math.sqrt(float(now @ now) * float(then @ then))
    if len(now) < 3 or size <= ROUNDING or now @ then <= 0:
        return SeasonEvidence(0.0, 0.0)
    shared = min(float(now @ then / size) ** 2, 1 - 1e-12)
    from scipy.special import betainc  # slow to import

    lasting = autocorrelations(changes)[1]
    freedom = (len(now) - 1) / (1 + 2 * lasting**2)  # Bartlett's allowance for dependent changes
    return SeasonEvidence(math.log(betainc(freedom / 2, 0.5, 1 - shared) / 2 + 1e-300), shared)


def strongest_cycle(values: Floats) -> tuple[float, float]:
    """The period that stands out most and recurs at least three times, and its log p-value."""
    size = len(values)
    bins = np.arange(1, size // 2 + 1)
    peak = 3 + int(_whitened_power(values, bins > 0)[2:].argmax())
    distance, width = np.abs(bins - peak), max(1, round(PEAK_WIDTH * peak))
    others = distance > width + 1
    power = _whitened_power(values, others)
    # A regular cycle stands at one frequency, and one that drifts spreads over a band.
    log_p = math.log(2 * len(bins)) + min(
        _log_tail(power[band].sum() / power[others].sum(), band.sum(), max(others.sum() - 1, 1))
        for band in (distance == 0, distance <= width)
    )

    # Whitening tilts a broad peak, so its top is read from the plain periodogram, finely sampled.
    steps = np.arange(size)
    level = values - np.polyval(np.polyfit(steps, values, 1), steps)
    fine = np.abs(np.fft.rfft(level, size * PEAK_REFINEMENT))
    first = (peak - width) * PEAK_REFINEMENT
    best = first + int(fine[first : first + 2 * width * PEAK_REFINEMENT].argmax())
    return size * PEAK_REFINEMENT / best, min(log_p, 0.0)


def _whitened_power(values: Floats, background: Bools) -> Floats:
    """[frequency] periodogram, over the trend and noise that best explain the `background` ones."""
    size = len(values)
    ramp, weights = _backgrounds(size)
    waves = np.fft.rfft(values)[1:]
    floor = ROUNDING * size * max(float(values @ values), 1.0)
    # For each shape: the slope by weighted least squares, then Whittle's restricted likelihood.
    own, line, weight = waves[background], ramp[background], weights[:, background]
    overlap, leverage = weight @ (own * line.conj()).real, weight @ np.abs(line) ** 2
    slopes, freedom = overlap / leverage, len(own) - 0.5
    left = np.maximum(weight @ np.abs(own) ** 2 - slopes * overlap, 0) + floor * weight.sum(axis=1)
    fit = np.log(weight).sum(axis=1) - freedom * np.log(left) - 0.5 * np.log(leverage)
    # A few cycles cannot settle the shape, so all count, each as far as it is likely.
    belief = np.exp(fit - np.logaddexp.reduce(fit))
    slope, scales = belief @ slopes, belief * left / freedom
    doubt = belief @ (slopes - slope) ** 2 + scales @ (0.5 / leverage)  # the slope's variance
    expected = scales @ (1 / weights) + doubt * np.abs(ramp) ** 2 * ~background
    power: Floats = (np.abs(waves - slope * ramp) ** 2 + floor) / expected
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


def _log_tail(ratio: float, above: int, below: int) -> float:
    """The log chance that one sum of `above` exponentials is `ratio` times another of `below`."""
    steps = np.arange(1, above)
    terms = np.cumsum(np.log((below + steps - 1) / steps * ratio / (1 + ratio)))
    return float(np.logaddexp.reduce(terms, initial=0.0)) - below * math.log1p(ratio)
