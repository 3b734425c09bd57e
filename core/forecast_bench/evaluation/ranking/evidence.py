"""Splits a dataset's losses into units that can be taken as independent."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.evaluation.task import Task
from forecast_bench.evaluation.windows import AMPLE_SERIES
from forecast_bench.wording import counted

FEWEST_UNITS = 5  # for a test
ROUNDING = 1e-9  # a smaller relative difference is no difference
AMPLE_BLOCKS = 10
MOST_UNITS = 1_000  # more are summed in groups, which leaves the variance of their mean alone


@dataclass(frozen=True, eq=False)
class Evidence:
    sums: Floats  # [2, unit, model], loss and weight
    freedom: int  # the degrees of freedom of a variance across the units
    inflation: float = 1.0  # of that variance, by what the units have in common

    @classmethod
    def of(cls, sums: Floats) -> Evidence:
        scored = sums[:, sums[1].any(axis=1)]
        return cls(scored, scored.shape[1] - 1)

    @property
    def units(self) -> int:
        return int(self.sums.shape[1])

    @cached_property
    def parts(self) -> Floats:
        """[unit, model], what each unit adds to the pooled loss."""
        parts: Floats = self.sums[0] / self.sums[1].sum(axis=0)
        return parts

    @cached_property
    def pooled(self) -> Floats:
        """[model], the sum of the losses over the sum of the weights."""
        pooled: Floats = self.parts.sum(axis=0)
        return pooled

    @cached_property
    def variances(self) -> Floats:
        """[model, model], of the difference of two pooled losses, relative to `scales` squared."""
        # Centred alike, not by their weights: a heavy unit would be set against its own luck.
        centred = self.parts - self.parts.mean(axis=0)
        squares = [
            np.square((centred - own[:, None]) / scales).sum(axis=0)
            for own, scales in zip(centred.T, self.scales, strict=True)
        ]
        variances: Floats = np.array(squares) * self.inflation * self.units / (self.units - 1)
        return variances

    @cached_property
    def scales(self) -> Floats:
        """[model, model], the size of two losses, so that no square of a difference overflows."""
        sizes = np.abs(self.parts).sum(axis=0)
        scales: Floats = np.maximum.outer(sizes, sizes).clip(min=np.finfo(float).tiny)
        return scales


def gather(
    task: Task, by_series: Sequence[Floats], by_window: Sequence[Floats]
) -> tuple[Evidence, str]:
    """The evidence, and what it consists of in words.

    Each model has [2, series] and [2, window] sums of loss and weight.
    """
    overlap = max(task.horizon / task.step, 1.0)
    blocks = _grouped(by_window, count := block_count(task.windows, task.horizon, task.step))
    in_time = counted(task.windows, "window")
    if overlap > 1:
        blocks = replace(blocks, inflation=overlap_inflation(task.windows, count, overlap))
    if count < task.windows:
        in_time += f" in {counted(blocks.units, 'block')}"
    series = _grouped(by_series, min(len(task.panel), MOST_UNITS))
    across = counted(np.count_nonzero(by_series[0][1]), "series")
    if not task.panel.dated and series.units > blocks.units:
        return series, across
    # The levels of a hierarchy repeat one another, so only time gives it fresh evidence.
    if not task.hierarchy and series.units >= AMPLE_SERIES and 1 < blocks.units < AMPLE_BLOCKS:
        return _on_one_clock(series, blocks), f"{across} over {in_time}"
    return blocks, in_time + " of series on one clock" * task.panel.shares_clock


def by_family(losses: Floats, families: Ints) -> Evidence:
    """From `losses` [dataset, model], with a unit for each family of related datasets."""
    members = np.equal.outer(np.unique(families), families).astype(np.float64)
    return Evidence.of(members @ np.stack([losses, np.ones_like(losses)]))


def block_count(windows: int, horizon: int, step: int) -> int:
    """One for each horizon that the windows span.

    Once blocks are ample they grow instead, to the cube root of the span, so that calm or wild
    spells stay within one.
    """
    length = max(horizon, step)
    horizons = (windows - 1) * step // length + 1
    spell = min(round((horizons * length) ** (1 / 3) / length), horizons // AMPLE_BLOCKS)
    return horizons // max(spell, 1)


def overlap_inflation(windows: int, blocks: int, overlap: float) -> float:
    """The true variance of the pooled loss, over what the blocks show of it.

    Two windows' losses are taken to be correlated by the share of their steps that they have in
    common, which is so if an error depends on the date alone, and else mostly too cautious.
    """
    if blocks < 2:
        return 1.0
    lags = np.arange(1, math.ceil(overlap))

    def variance(count: float) -> float:
        return count + 2 * float((count - lags).clip(min=0) @ (1 - lags / overlap))

    whole = variance(windows)
    return whole * (blocks - 1) / (blocks**2 * variance(windows / blocks) - whole)


def _grouped(by_model: Sequence[Floats], groups: int) -> Evidence:
    starts = np.arange(groups) * by_model[0].shape[1] // groups
    return Evidence.of(np.stack([np.add.reduceat(one, starts, axis=1) for one in by_model], -1))


def _on_one_clock(series: Evidence, blocks: Evidence) -> Evidence:
    """Many series at few times: the series count only as far as the blocks bear them out.

    A shock that they share cancels between series and shows between blocks. So the variance grows
    by the usual ratio of the two, which several models measure better than one pair can.
    """
    differing = series.variances > 0
    if not differing.any():
        return series
    ratio = float(np.median(blocks.variances[differing] / series.variances[differing]))
    ratio /= (1 - 2 / (9 * blocks.freedom)) ** 3  # the median of a chi-square over its mean
    distinct = len(np.unique(series.pooled))
    freedom = min(series.freedom, blocks.freedom * max(distinct - 1, 1))
    return replace(series, freedom=freedom, inflation=max(ratio, 1.0))
