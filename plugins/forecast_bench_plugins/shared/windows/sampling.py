"""A sample of a panel's windows, of bounded size, with the end of the history marked."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Bools, Future, Ints, Panel, Refusal
from forecast_bench_plugins.shared.numerics.quantiles import quantile
from forecast_bench_plugins.shared.windows.cutter import Cutter
from forecast_bench_plugins.shared.windows.inputs import Inputs, Singles, ratio

_MOST_WINDOWS = 60_000
_MOST_NUMBERS = 24_000_000  # held in the sample; four times as many may be read to make it
_HELD_WINDOWS = 2_000  # enough to judge a fit by
_WILD = 12  # times the median target: eight standard deviations of a bell-shaped one
_MOST_SAY = 3  # a series' squared targets count for at most this many times the median series'


@dataclass(frozen=True, eq=False)
class WindowSample:
    """Windows in groups: one window each, or every series at one moment."""

    inputs: Inputs
    targets: Singles  # [window, horizon], scaled; zero where unknown
    weights: Singles  # [window, horizon], zero where unknown
    earlier: Singles  # [window, horizon], the weights without the end that is held out
    held: Bools  # [window, 1], it lies wholly in that end
    mase_weights: Singles  # [window, 1]
    sparse: Singles  # [window, 1]
    group: int

    @property
    def target_size(self) -> float:
        """The mean size of the targets, wild values and the held-out end left out."""
        sizes = np.abs(self.targets[self.earlier > 0])
        return float(np.minimum(sizes, 5).mean()) if len(sizes) else 1.0


def shortest_length(horizon: int) -> int:
    """The fewest values that make a window to train on."""
    return max(horizon + 1, 4)


def refuse_if_short(history: Panel, horizon: int) -> None:
    longest, needed = int(history.lengths.max()), shortest_length(horizon)
    if longest < needed:
        subject = "The series" if len(history) == 1 else "The longest series"
        raise Refusal(
            f"{subject} has {longest} values, and training for a horizon of {horizon} takes at "
            f"least {needed}: shorten the horizon or choose a statistical model."
        )


def draw_sample(
    history: Panel, cutter: Cutter, joint: bool, rng: np.random.Generator
) -> WindowSample:
    group = len(history) if joint else 1
    lengths = history.lengths.max(keepdims=True) if joint else history.lengths
    budget = max(_budget(history, cutter) // group, 32)
    counts = _usable_cuts(lengths, cutter, budget)
    series, ages = _draw(counts, budget, rng)
    holds = _held_steps(lengths, counts, cutter.horizon)[series]
    importance = _importance(ages, counts[series], cutter)
    if joint:
        series = np.tile(np.arange(group), len(ages))
        ages, holds = np.repeat(ages, group), np.repeat(holds, group)
        importance = np.repeat(importance, group)

    parts = [
        _cut(history, cutter, series[chunk], ages[chunk]) for chunk in cutter.chunks(len(series))
    ]
    chunks, *rest = zip(*parts, strict=True)
    targets, known, mase_weights, sparse = map(np.concatenate, rest)
    held = ages[:, None] - np.arange(cutter.horizon) <= holds[:, None]
    weights, earlier = (cells * importance[:, None] for cells in (known, known & ~held))
    if cutter.scaler == "window":
        limits = _limits(targets, earlier > 0)
        for part in (weights, earlier):
            part *= _say(np.abs(targets) / limits, part > 0, series, sparse)
        targets = np.clip(targets, -limits, limits)
    inputs = Inputs.join(chunks)
    return WindowSample(inputs, targets, weights, earlier, held[:, :1], mase_weights, sparse, group)


def _limits(targets: Singles, known: Bools) -> Singles:
    """[horizon], beyond which a target is a break that no window could foretell."""
    few = slice(None, None, len(targets) // _HELD_WINDOWS + 1)
    sizes = np.where(known[few], np.abs(targets[few]), np.nan)
    usual = np.nan_to_num(quantile(sizes.T, 0.5))
    limits: Singles = _WILD * np.maximum.accumulate(np.maximum(usual, 0.5), dtype=np.float32)
    return limits


def _say(sizes: Singles, known: Bools, series: Ints, sparse: Singles) -> Singles:
    """Weights that bound the say of each target and of each series. `sizes` are in limits.

    After a quiet window, a launch or a step is thousands of units. Learnt as it is, it would be
    multiplied by the large unit of any lively window. In sparse demand, though, it is the demand.
    """
    counts = np.bincount(series, known.sum(axis=1))
    squares = np.square(np.minimum(sizes, 3)) * known
    own = ratio(np.bincount(series, squares.sum(axis=1)), counts)
    most = _MOST_SAY * max(np.median(own[counts > 0]) if known.any() else 0, _WILD**-2)
    say: Singles = np.maximum(np.maximum(sizes, 1) ** -2, sparse)
    say *= (most / np.maximum(own, most))[series, None]
    return say


def _budget(history: Panel, cutter: Cutter) -> int:
    known, past = len(history.known), len(history.past)
    kept = cutter.lags * (3 + known + past) + cutter.horizon * (10 + 10 * cutter.based + 3 * known)
    read = cutter.reach * (2 + known) // 4
    return min(_MOST_WINDOWS, _MOST_NUMBERS // max(kept + len(history.static), read))


def _usable_cuts(lengths: Ints, cutter: Cutter, budget: int) -> Ints:
    """[series], how many of the latest places a window may end at."""
    full = max(cutter.lags, 2 * max(cutter.seasons, default=0))
    first = np.maximum(np.minimum(lengths // 3, full), 2 if cutter.scaler == "window" else 1)
    depth = max(4 * cutter.horizon, 24, 4 * budget // len(lengths))
    return np.where(
        lengths < shortest_length(cutter.horizon), 0, np.minimum(lengths - first, depth)
    )


def _draw(counts: Ints, budget: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Each window's series and how many values follow it, oldest first within a series."""
    ends = np.cumsum(counts)
    total = int(ends[-1])
    if total <= budget:
        chosen = np.arange(total)
    else:
        chosen = np.sort(rng.choice(total, budget, replace=False))
    series = np.searchsorted(ends, chosen, side="right")
    return series, ends[series] - chosen


def _held_steps(lengths: Ints, counts: Ints, horizon: int) -> Ints:
    """[series], the length of the end that is held out."""
    share = np.minimum(counts // 5, 4 * _HELD_WINDOWS // len(lengths))
    holds: Ints = np.minimum(np.maximum(share, horizon), counts // 3)
    return holds


def _importance(ages: Ints, counts: Ints, cutter: Cutter) -> Singles:
    """Recent windows count more, and a long series not much more than a short one."""
    if cutter.scaler != "window":
        return np.ones(len(ages), np.float32)
    importance = np.exp(-ages / counts) / np.sqrt(counts)
    scaled: Singles = (importance / importance.mean()).astype(np.float32)
    return scaled


def _cut(
    history: Panel, cutter: Cutter, series: Ints, ages: Ints
) -> tuple[Inputs, Singles, Bools, Singles, Singles]:
    cuts = history.lengths[series] - ages
    places = cuts[:, None] + np.arange(cutter.horizon)
    cells = history.offsets[series, None] + np.clip(places, 0, history.lengths[series, None] - 1)
    stamps = history.clock.take(history.starts[series, None] + places, mode="clip")
    future = Future(stamps, history.known.take(cells))
    windows = cutter.cut(history, cutter.scales, series, cuts, future)
    targets = ratio(windows.roots.apply(history.values[cells]) - windows.level, windows.unit)
    known = (np.arange(cutter.horizon) < ages[:, None]) & ~np.isnan(targets)
    known &= (windows.unit > 0) & ~windows.empty[:, None]
    targets = np.where(known, np.clip(targets, -1e4, 1e4), 0).astype(np.float32)
    return windows.inputs, targets, known, windows.weight, windows.sparse
