"""The checks of a model's behaviour. Each raises a `Fault`, and runs in a worker."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.errors import Refusal
from forecast_bench.execution.shipping.serialized import packed
from forecast_bench.pipeline.failure import Failure
from forecast_bench.testing import outputs, samples
from forecast_bench.testing.claims import capabilities
from forecast_bench.testing.finding import Fault, NotApplicable
from forecast_bench.testing.trial import BATCH_ROUNDING, UNSTEADY, Trial, differ

if TYPE_CHECKING:
    from forecast_bench.testing.step_checks import StepTrial

COPY_FIRST = "Work on a copy: y = history.series(index).copy()."
_SLIGHT = 0.05  # of a series' size
_OWN_GAPS = (
    "With gaps=True the history holds NaN, which the model must step over; leave that tag out to "
    "have gaps filled from the past."
)
_KEEP_NOTHING = (
    "Keep what is learnt on the object that fit returns, and let predict only read it: no "
    "attribute, global or class-level cache may hold anything from another call."
)


def shapes(trial: Trial) -> None:
    outputs.require_shapes(trial.forecast, len(trial.panel))


def finite(trial: Trial) -> None:
    outputs.require_finite(trial.forecast)
    if fallbacks := np.count_nonzero(np.asarray(trial.forecast.fallback, np.bool_)):
        raise Fault(
            f"it falls back on {fallbacks} of {len(trial.panel)} ordinary monthly series",
            "Forecast these. A function falls back wherever it raises or returns NaN or infinity.",
        )


def quantiles(trial: Trial) -> None:
    if trial.forecast.quantiles is None:
        raise NotApplicable("it has none of its own; the harness adds intervals")
    outputs.require_order(trial.forecast)


def repeatable(trial: Trial) -> None:
    again = trial.after_a_later_fit
    if differ(trial.forecast, again) and differ(again, trial.anew(trial.panel)):
        raise Fault(
            "two fits with one seed give different forecasts",
            "Draw every random number from spec.seed, as in np.random.default_rng(spec.seed), and "
            "seed any library with it. A function gets it by naming a parameter `seed`.",
        )


def no_state(trial: Trial) -> None:
    again = trial.after_a_later_fit
    if differ(trial.forecast, again):
        if differ(again, trial.anew(trial.panel)):
            raise NotApplicable(UNSTEADY)
        raise Fault("a fit changes once another has seen later values", _KEEP_NOTHING)
    later = trial.predict(trial.forecaster, trial.panel, later=samples.LATER)
    outputs.require_shapes(later, len(trial.panel))
    if differ(trial.forecast, trial.predict(trial.forecaster, trial.panel)):
        raise Fault("a forecast changes once a later origin has been predicted", _KEEP_NOTHING)


def later_origin(trial: Trial) -> None:
    first = trial.forecast
    if differ(first, trial.predict(trial.forecaster, trial.panel, later=samples.LATER)):
        return
    # A flat line that a new fit would hardly move is a fitted mean, and rightly stays.
    is_flat = not np.any(np.diff(first.mean))
    if differ(first, trial.of_a_later_fit, _SLIGHT if is_flat else BATCH_ROUNDING):
        raise Fault(
            f"it gives the same forecast when the history is {samples.LATER} values longer",
            "Forecast in predict, from the end of the history that predict is given: fit is "
            "called once, and its result serves every later origin.",
        )


def other_tasks(trial: Trial) -> None:
    panel = samples.undated(trial.panel)
    for spec in samples.OTHER_SPECS:
        with suppress(Refusal):
            outputs.require_valid(trial.anew(panel, spec), len(panel), spec)


def pickling(trial: Trial) -> None:
    unpickled(trial.subject.build(), "the model")
    forecaster = trial.forecaster
    restored = unpickled(forecaster, "the fitted model")
    if differ(trial.predict(forecaster, trial.panel), trial.predict(restored, trial.panel)):
        trial.require_steady()
        raise Fault(
            "a pickled copy of the fitted model forecasts differently",
            "Let __getstate__ and __reduce__ keep everything that predict reads.",
        )


def unpickled(value: object, name: str) -> Any:
    try:
        return pickle.loads(packed(value))
    except Exception as error:
        raise Fault(
            f"{name} cannot be pickled ({Failure.of(error).cause})",
            "Keep no lock, open file, generator or session on it; make those where they are used, "
            "or leave them out in __getstate__.",
        ) from None


def independence(trial: Trial) -> None:
    if (scope := trial.subject.config.record.scope) != "local":
        raise NotApplicable(f"its scope is '{scope}'")
    rows = [1, 3]
    if differ(
        trial.forecast.take(np.array(rows)), trial.anew(trial.panel.take(rows)), BATCH_ROUNDING
    ):
        trial.require_steady()
        raise Fault(
            "a series' forecast depends on which others are in the panel",
            "Declare scope='global' if it learns across series; otherwise treat each alone, and "
            "seed each by spec.seed and its own history.rows.",
        )


def awkward(make: Callable[[int], list[Floats]], trial: Trial) -> None:
    """The worst two by themselves, which a model may refuse, and all beside ordinary series."""
    series = make(trial.length)
    with suppress(Refusal):
        outputs.require_valid(trial.anew(samples.monthly(series[:2])), 2)
    mixed = samples.among_ordinary(series, trial.length)
    outputs.require_valid(trial.anew(mixed), len(mixed))


def gaps(trial: Trial) -> None:
    panel = samples.monthly(samples.gappy(trial.length))
    try:
        forecast = trial.anew(panel)
        outputs.require_valid(forecast, len(panel))
    except Fault as fault:
        raise Fault(fault.detail, _OWN_GAPS) from None
    if np.all(forecast.fallback) and not np.any(trial.forecast.fallback):
        raise Fault("it falls back on every series that has gaps", _OWN_GAPS)


def inputs(trial: Trial | StepTrial) -> None:
    """Last, since it judges every call that the other checks made."""
    if trial.altered:
        raise Fault(f"{trial.altered[0]} changes what it is given", COPY_FIRST)


CHECKS: dict[str, Callable[[Trial], None]] = {
    "shapes": shapes,
    "finite": finite,
    "quantiles": quantiles,
    "repeatable": repeatable,
    "no-state": no_state,
    "later-origin": later_origin,
    "other-tasks": other_tasks,
    "pickling": pickling,
    "independence": independence,
    "constant": partial(awkward, samples.constant),
    "short": partial(awkward, samples.short),
    "negative": partial(awkward, samples.negative),
    "gaps": gaps,
    "capabilities": capabilities,
    "inputs": inputs,
}
