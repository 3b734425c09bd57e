"""Bands that held clearly more or fewer actual values than they promised."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from forecast_bench.evaluation.experiment import BASELINES
from forecast_bench.evaluation.ranking.grid import Grid
from forecast_bench.report.board.phrases import listing, percent

BANDS = {"coverage_80": 0.8, "coverage_95": 0.95}
WORTH_TELLING = 0.1  # between the share that was promised and the share that was held
BEYOND_CHANCE = 1.645  # standard errors of that share, as if the points were independent


def on_bands(grid: Grid, model: str, only: str | None = None) -> Iterator[str]:
    """For the model that a reader is likely to use, on each dataset or `only` one."""
    found: dict[tuple[float, bool], list[str]] = {}
    for name in [only] if only else grid.datasets:
        if missed := _missed(grid, name, model):
            promised, held = missed
            where = f" on {name}" * (len(grid.datasets) > 1)
            found.setdefault((promised, held < promised), []).append(percent(held) + where)
    for (promised, is_narrow), shares in found.items():
        yield (
            f"The {percent(promised)} band of {model} was too {'narrow' if is_narrow else 'wide'}: "
            f"the share of actual values inside it was {listing(shares)}."
        )


def narrow_bands(grid: Grid) -> Iterator[str]:
    """One note on the models, baselines aside, with too narrow a band on most datasets."""
    models = []
    for model in (one for one in grid.models if one not in BASELINES):
        missed = [one for name in grid.datasets if (one := _missed(grid, name, model))]
        if 2 * sum(held < promised for promised, held in missed) > len(grid.datasets):
            models.append(model)
    if models:
        yield f"The bands of {listing(models)} held clearly fewer actual values than they should."


def _missed(grid: Grid, dataset: str, model: str) -> tuple[float, float] | None:
    """The share promised and the share held, for the first band that is off."""
    if not (seeds := grid.scored(dataset, model)):
        return None
    task = grid.evaluation.tasks[dataset]
    points = np.count_nonzero(task.origins) * (task.horizon - task.gap)
    if task.scored is not None:
        points = np.count_nonzero(task.scored)
    for metric, promised in BANDS.items():
        held = float(np.mean([one.values.get(metric, np.nan) for one in seeds]))
        chance = BEYOND_CHANCE * math.sqrt(promised * (1 - promised) / points)
        # A band around counts must take in all the zeros or none, so it cannot help being wide.
        is_excused = held > promised and task.panel.mostly_zero
        if abs(held - promised) > max(WORTH_TELLING, chance) and not is_excused:
            return promised, held
    return None
