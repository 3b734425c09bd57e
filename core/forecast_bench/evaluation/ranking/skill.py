"""Skill and win rate, as fev defines them. Arrays are [..., dataset, model]."""

import numpy as np

from forecast_bench.arrays import Floats

LEAST_RATIO, GREATEST_RATIO = 0.01, 100.0


def relative(errors: Floats, baseline: Floats) -> Floats:
    """Errors over the baseline's. Two perfect forecasts are equally good."""
    with np.errstate(all="ignore"):
        return np.where(errors == baseline, 1.0, errors / baseline)


def log_clipped(ratios: Floats) -> Floats:
    logs: Floats = np.log(np.clip(ratios, LEAST_RATIO, GREATEST_RATIO))
    return logs


def skill(log_ratios: Floats) -> Floats:
    """1 minus the geometric mean of the ratios."""
    skills: Floats = 1 - np.exp(log_ratios.mean(axis=-2))
    return skills


def wins(errors: Floats) -> Floats:
    """On each dataset, the share of the other models that a model beats. A tie is half a win."""
    models = errors.shape[-1]
    won = np.full(errors.shape, -0.5)  # each model will tie with itself
    for rival in range(models):
        other = errors[..., rival, None]
        won += (errors < other) + 0.5 * (errors == other)
    won /= models - 1 or np.nan
    return won
