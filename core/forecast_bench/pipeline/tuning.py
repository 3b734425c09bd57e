"""A grid search for any model, cross-validated in time order inside the history."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from forecast_bench.errors import Refusal
from forecast_bench.metric import Truth
from forecast_bench.model import Spec
from forecast_bench.panel import Panel
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.predict import ModelInput, Predictor, RollingOrigins
from forecast_bench.pipeline.prepare import fit_steps
from forecast_bench.pipeline.stopwatch import Stopwatch
from forecast_bench.pipeline.validation import place_folds


def candidates(config: ModelConfig) -> list[ModelConfig]:
    """The config itself, unless it has a grid."""
    choices = (dict(zip(config.grid, one, strict=True)) for one in product(*config.grid.values()))
    return [replace(config, parameters={**config.parameters, **one}, grid={}) for one in choices]


def tune(config: ModelConfig, history: Panel, spec: Spec) -> tuple[ModelConfig, dict[str, Any]]:
    """The candidate with the lowest error over expanding folds, and a report for the fit's
    description. Ties go to the earlier one.
    """
    folds = [
        RollingOrigins(history, origins, spec, config.record.gaps)
        for origins in place_folds(history, spec.horizon, config.folds)
    ]
    truths = [Truth(history, fold.origins, spec) for fold in folds]
    tried = candidates(config)
    squared, losses = history.mostly_zero, np.full(len(tried), np.inf)
    for index, predictors in _fit_all(tried, folds, spec):
        try:
            made = [f.predict(one, Stopwatch()) for one, f in zip(predictors, folds, strict=True)]
        except Refusal:
            continue
        errors = [t.scaled_errors(f.mean, f.median) for t, f in zip(truths, made, strict=True)]
        pooled = np.abs(np.concatenate(errors, axis=None)) ** (1 + squared)
        mean = np.nansum(pooled) / max(int(np.count_nonzero(~np.isnan(pooled))), 1)
        losses[index] = mean**0.5 if squared else mean
    if np.isinf(losses).all():
        shortest = int(folds[0].origins.max())
        raise Refusal(f"no candidate can be fitted on the first fold's {shortest} values")
    settings = [{name: one.parameters[name] for name in config.grid} for one in tried]
    scores = [
        {"parameters": one, "rmsse" if squared else "mase": loss if np.isfinite(loss) else None}
        for one, loss in zip(settings, losses.tolist(), strict=True)
    ]
    best = int(np.argmin(losses))
    return tried[best], {"tuned": settings[best], "folds": len(folds), "candidates": scores}


def _fit_all(
    tried: list[ModelConfig], folds: list[RollingOrigins], spec: Spec
) -> Iterator[tuple[int, Iterable[Predictor]]]:
    """Each candidate's place, and its fit on each fold. Those with the same steps share them."""
    alike: dict[str, list[int]] = {}
    for index, one in enumerate(tried):
        alike.setdefault(repr(one.step_configs()), []).append(index)
    for places in alike.values():
        steps, gaps = tried[places[0]].step_configs(), tried[0].record.gaps
        inputs, histories = zip(
            *(
                ModelInput.fit([fit_steps(steps, history, spec)], gaps, history, spec)
                for history in (fold.history() for fold in folds)
            ),
            strict=True,
        )
        models = [tried[index].build() for index in places]
        for index, fits in zip(places, _fit_each(models, list(histories), spec), strict=True):
            yield index, (Predictor(*pair, spec) for pair in zip(inputs, fits, strict=True))


def _fit_each(models: list[Any], histories: list[Panel], spec: Spec) -> Iterable[Iterable[Any]]:
    """[model][history]. One at a time and as needed, unless the model fits many at once."""
    if hasattr(models[0], "fit_many"):
        return list(models[0].fit_many(models, histories, spec))
    return ((model.fit(history, spec) for history in histories) for model in models)
