"""Whether a series has a pattern over the days of the month, and how large each day's part is."""

import numpy as np

from forecast_bench import Bools, Floats, Ints
from forecast_bench_plugins.shared.numerics.quantiles import (
    autocorrelation,
    chi_square_score,
    quantile,
)
from forecast_bench_plugins.steps.special_days.countings import (
    FROM_THE_END,
    FROM_THE_START,
    Counting,
    places_in_month,
)
from forecast_bench_plugins.steps.special_days.day_grid import Block, usual

_BAR_FOR_ONE_PLACE, _BAR_FOR_ALL = 4.0, 3.5  # standard deviations
_ANGLES = np.outer(np.arange(FROM_THE_START), np.arange(1, 4)) * 2 * np.pi / 30.5
_WAVES = np.pad(np.hstack([np.sin(_ANGLES), np.cos(_ANGLES)]), ((0, FROM_THE_END), (0, 0)))
_SHAPES = np.hstack([np.eye(len(_WAVES)), _WAVES])  # [place, term]: each by itself, then waves
_SLIGHTEST = 0.25  # of the noise; a weaker pattern is not worth the risk
_PRICE = 1.2  # of a term: one of under twice its root in standard errors is dropped
_FREAK = 4.0  # deviations, at which a day has half its weight


def show_month_days(block: Block) -> Bools:
    """[series], whether high or low days gather at one place in the month, or at several."""
    ratios, weights = daily_ratios(block.values, block.values)
    seen = weights > 0
    scores, before = _tamed(ratios, seen), _days_before(seen)
    scores = _fresh(scores, before, _persistence(scores, before)) * seen
    scores /= np.sqrt(_mean(np.square(scores), seen)) + 1e-9
    shown = np.zeros(len(scores), np.bool_)
    for counting in (Counting.DATE, Counting.WORKING_DAY):
        places = places_in_month(block.days, counting)
        counts = seen @ places
        squares = np.square(scores @ places) / np.maximum(counts, 1)
        freedom = np.maximum(np.count_nonzero(counts, axis=1), 1)
        shown |= squares.max(axis=1) > _BAR_FOR_ONE_PLACE**2
        shown |= chi_square_score(squares.sum(axis=1), freedom) > _BAR_FOR_ALL
    return shown


def daily_ratios(values: Floats, plain: Floats) -> tuple[Floats, Floats]:
    """[series, day], how far `values` lie above what is usual in `plain`, and the days' weights."""
    base = usual(plain, np.arange(values.shape[1]))
    known = np.isfinite(base + values)
    total, expected = values.sum(axis=2, where=known), base.sum(axis=2, where=known)
    week = np.repeat(expected.reshape(len(base), -1, 7).max(axis=2), 7, axis=1)
    usable = expected > 0
    ratios = np.divide(total - expected, expected, out=np.zeros_like(total), where=usable)
    # What returns each month is commoner than this quantile, so only a freak is cut.
    high = quantile(np.where(usable, np.abs(ratios), np.nan), 1 - 1 / 60)
    ratios = np.fmin(ratios, 1 + 2 * high[:, None])
    return ratios, np.divide(expected, week, out=np.zeros_like(total), where=usable)


def fit_effects(
    ratios: Floats, weights: Floats, places: Floats, rounds: int
) -> tuple[Floats, Floats]:
    """The effects [series, place] and their cost [series], by reweighted ridge regression.

    Each round takes weight from the days that fit badly and from the terms that are small, and
    measures how much of a miss lasts to the next day.
    """
    terms = np.column_stack([places @ _SHAPES, np.ones(len(places))])
    seen, robust_weights, before = weights > 0, weights, _days_before(weights > 0)
    penalties = np.full((len(ratios), terms.shape[1], 1), 1e-3)
    lasting = np.zeros((len(ratios), 1))
    for _ in range(rounds):
        design = terms - lasting[..., None] * terms[before]
        weighted = (design * robust_weights[..., None]).swapaxes(1, 2)
        system = weighted @ design + penalties * np.eye(terms.shape[1])
        found = np.linalg.solve(system, weighted @ _fresh(ratios, before, lasting)[..., None])[
            ..., 0
        ]
        misses = ratios - found @ terms.T
        lasting = _persistence(_tamed(misses, seen), before).clip(0)
        misses = _fresh(misses, before, lasting) * np.sqrt(weights)
        deviation = quantile(np.where(seen, np.abs(misses), np.nan), 0.68)[:, None] + 1e-4
        robust_weights = weights / (1 + np.square(misses / (_FREAK * deviation)))
        penalties = (_PRICE * np.square(deviation) / (np.square(found) + 1e-12) + 1e-6)[..., None]
    found[np.abs(found) < 0.02 * deviation] = 0
    pattern = found[:, :-1] @ terms[:, :-1].T
    found *= _mean(np.square(pattern), seen) > np.square(_SLIGHTEST * deviation)
    misfit = seen.sum(axis=1) * np.log(_mean(np.abs(misses), seen)[:, 0] + 1e-9)
    return found[:, :-1] @ _SHAPES.T, misfit + 2 * np.count_nonzero(found, axis=1)


def _mean(values: Floats, seen: Bools) -> Floats:
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    return np.asarray(values.sum(axis=1, where=seen, keepdims=True) / count)


def _tamed(values: Floats, seen: Bools) -> Floats:
    """Centred and bounded, so that no freak decides anything. 0 where not `seen`."""
    spread = np.nan_to_num(quantile(np.where(seen, np.abs(values), np.nan), 0.9))[:, None]
    scores = np.tanh(values / (2 * spread + 1e-9))
    return (scores - _mean(scores, seen)) * seen


def _days_before(seen: Bools) -> Ints:
    """[series, day], the place of the last day seen before each, or of the first day seen."""
    latest = np.maximum.accumulate(seen * np.arange(seen.shape[1]), axis=1)
    return np.pad(latest[:, :-1], ((0, 0), (1, 0))).clip(seen.argmax(axis=1)[:, None])


def _persistence(scores: Floats, before: Ints) -> Floats:
    """[series, 1], the autocorrelation from one day to the next."""
    return autocorrelation(scores, np.take_along_axis(scores, before, axis=1))[:, None]


def _fresh(values: Floats, before: Ints, persistence: Floats) -> Floats:
    """Less what lasts from the day before, which in a few months would pass for a pattern."""
    return values - persistence * np.take_along_axis(values, before, axis=1)
