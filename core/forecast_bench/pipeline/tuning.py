"""A grid search for any model, cross-validated in time order inside the history."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from forecast_bench.errors import Refusal
from forecast_bench.evaluation.windows import place_folds
from forecast_bench.metric import Truth
from forecast_bench.model import Forecaster, Spec
from forecast_bench.panel import Panel
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.rolling import Roller, Stopwatch


@dataclass(frozen=True)
class Choice:
    parameters: dict[str, Any]
    report: dict[str, Any]  # joins the fit's description


def candidates(config: ModelConfig) -> list[dict[str, Any]]:
    grid = config.grid
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def tune(config: ModelConfig, history: Panel, spec: Spec) -> Choice:
    """The candidate with the lowest error over expanding folds. Ties go to the earlier one."""
    folds = [
        Roller(history, origins, spec, config.record.gaps)
        for origins in place_folds(history, spec.horizon, config.folds)
    ]
    truths = [Truth(history, fold.origins, spec) for fold in folds]
    settings = candidates(config)
    squared, losses = history.mostly_zero, []
    for fitted in _fit_all([config.build(**one) for one in settings], folds, spec):
        try:
            rolled = [fold.roll(one, Stopwatch()) for one, fold in zip(fitted, folds, strict=True)]
        except Refusal:
            losses.append(np.inf)
            continue
        errors = [t.scaled_errors(f.mean, f.median) for t, f in zip(truths, rolled, strict=True)]
        pooled = np.abs(np.concatenate(errors, axis=None)) ** (1 + squared)
        mean = float(np.nansum(pooled) / max(int(np.count_nonzero(~np.isnan(pooled))), 1))
        losses.append(mean**0.5 if squared else mean)
    if np.isinf(losses).all():
        shortest = int(folds[0].origins.max())
        raise Refusal(f"no candidate can be fitted on the first fold's {shortest} values")
    best = settings[int(np.argmin(losses))]
    tried = [
        {"parameters": one, "rmsse" if squared else "mase": loss if np.isfinite(loss) else None}
        for one, loss in zip(settings, losses, strict=True)
    ]
    return Choice(best, {"tuned": best, "folds": len(folds), "candidates": tried})


def _fit_all(models: list[Any], folds: list[Roller], spec: Spec) -> Iterable[Iterable[Forecaster]]:
    """[model][fold]. One at a time and as needed, unless the model fits many at once."""
    if hasattr(models[0], "fit_many"):
        batch: list[list[Forecaster]] = models[0].fit_many(
            models, [fold.history() for fold in folds], spec
        )
        return batch

    def one_by_one(model: Any) -> Iterator[Forecaster]:
        return (model.fit(fold.history(), spec) for fold in folds)

    return map(one_by_one, models)
