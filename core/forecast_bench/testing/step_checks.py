"""The checks of a step's behaviour. Each raises a `Fault`, and runs in a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.errors import InputError
from forecast_bench.model import Forecast, Spec
from forecast_bench.panel import Panel
from forecast_bench.pipeline.prepare import StepConfig
from forecast_bench.step import Note, Prepared
from forecast_bench.testing import outputs, samples
from forecast_bench.testing.checks import inputs, unpickled
from forecast_bench.testing.finding import Fault, NotApplicable
from forecast_bench.testing.samples import HELD_BACK, LATER, SPEC
from forecast_bench.testing.trial import differ, watched

CONTRACT = (
    "fit(history, spec) returns None or an object whose prepare(history) returns Prepared: a value "
    "or NaN for each of the history's, and perhaps restore(forecast, future), set_aside and notes."
)
_KEEP_NOTHING = (
    "Keep what is learnt on the object that fit returns, and let prepare only read it. What "
    "restore needs of one history belongs in the function that prepare returns."
)
_BY_ID = "Key what is learnt by history.ids, and find it with history.locate(ids): -1 is new."
_CARRIED_BACK = 0.3  # a correlation; by chance, these samples stay under half of it
_SWAYED = 0.25  # of a series' size, when its last few fitted values are doubled


class StepOutput(NamedTuple):
    """What a step makes of a history, and of a forecast that repeats its last prepared value."""

    history: Panel
    forecast: Forecast

    def differs(self, other: StepOutput) -> bool:
        ours, theirs = self.history.values, other.history.values
        same = ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-9, 0, equal_nan=True)
        return not same or differ(self.forecast, other.forecast)

    def take(self, series: list[int]) -> StepOutput:
        return StepOutput(self.history.take(series), self.forecast.take(np.array(series)))


class Case(NamedTuple):
    """A sample in which the step finds something to do."""

    panel: Panel
    spec: Spec
    fitted: Any
    answer: StepOutput


@dataclass
class StepTrial:
    step: StepConfig
    altered: list[str] = field(default_factory=list)  # the methods that changed their input

    @cached_property
    def first(self) -> list[Case]:
        cases = list(self.cases((samples.eventful(), SPEC), (samples.daily(), samples.DAILY_SPEC)))
        if not cases:
            raise NotApplicable("it finds nothing to do in the samples")
        return cases

    def cases(self, *tasks: tuple[Panel, Spec]) -> Iterator[Case]:
        for panel, spec in tasks:
            if (fitted := self.fit(panel, spec)) is not None:
                yield Case(panel, spec, fitted, self.answer(fitted, panel, spec))

    def fit(self, panel: Panel, spec: Spec, later: int = 0) -> Any:
        history = panel.until(panel.lengths - HELD_BACK + later)
        fitted = watched(self.altered, self.step.build().fit, history, spec)
        if not (fitted is None or hasattr(fitted, "prepare")):
            raise Fault(f"fit returned {type(fitted).__name__}, which has no prepare", CONTRACT)
        return fitted

    def answer(self, fitted: Any, panel: Panel, spec: Spec, later: int = 0) -> StepOutput:
        return self.begun(fitted, panel, spec, later)(lambda forecast: forecast)

    def begun(
        self, fitted: Any, panel: Panel, spec: Spec, later: int = 0
    ) -> Callable[[Callable[[Forecast], Forecast]], StepOutput]:
        """Prepares now. The result restores the forecast, once a function has changed it."""
        history = panel.until(origins := panel.lengths - HELD_BACK + later)
        prepared = Prepared(history.values)
        if fitted is not None:
            prepared = _vetted(watched(self.altered, fitted.prepare, history), history)
        shown = history.with_values(np.array(prepared.values, np.float64))
        mean = np.nan_to_num(shown.filled().tail(1)).repeat(spec.horizon, axis=1)

        def finish(change: Callable[[Forecast], Forecast]) -> StepOutput:
            forecast = change(Forecast.normal(mean.copy(), np.abs(mean) / 100, spec))
            if prepared.restore:
                future = panel.future(origins, spec.horizon)
                forecast = watched(self.altered, prepared.restore, forecast, future)
            if not isinstance(forecast, Forecast):
                raise Fault(f"restore returned {type(forecast).__name__}, not a Forecast", CONTRACT)
            outputs.require_shapes(forecast, len(panel), spec)
            return StepOutput(shown, forecast)

        return finish


def _vetted(prepared: Any, history: Panel) -> Prepared:
    if not isinstance(prepared, Prepared):
        raise Fault(f"prepare returned {type(prepared).__name__}, not Prepared", CONTRACT)
    for name in ("values", "set_aside"):
        part = getattr(prepared, name)
        if (part is not None or name == "values") and np.shape(part) != history.values.shape:
            shapes = f"{np.shape(part)}, not {history.values.shape}"
            raise Fault(f"the shape of its {name} is {shapes}", CONTRACT)
    if prepared.set_aside is not None and np.asarray(prepared.set_aside).dtype != np.bool_:
        raise Fault("its set_aside is not True or False for each value", CONTRACT)
    if np.isinf(prepared.values).any():
        raise Fault("infinity in its values", "Give NaN, which is a gap, or leave the value as is.")
    if not all(isinstance(note, Note) for note in prepared.notes):
        raise Fault("one of its notes is no Note", 'Write Note("{} capped", 3, "value").')
    return prepared


def shapes(trial: StepTrial) -> None:
    for case in trial.first:
        outputs.require_valid(case.answer.forecast, len(case.panel), case.spec)
        if case.answer.forecast.quantiles is None:
            raise Fault("restore drops the quantiles", "Restore them as well as the mean.")


def no_quantiles(trial: StepTrial) -> None:
    """And with a series that fell back, whose numbers are NaN."""

    def bare(forecast: Forecast) -> Forecast:
        fallback = np.arange(len(forecast.mean)) == 0
        return Forecast(np.where(fallback[:, None], np.nan, forecast.mean), None, fallback)

    for panel, spec, fitted, _ in trial.first:
        restored = trial.begun(fitted, panel, spec)(bare).forecast
        if restored.quantiles is not None or not np.isfinite(restored.mean[1:]).all():
            raise Fault(
                "it spoils a forecast that has no quantiles and one series of NaN",
                "Leave quantiles None if they are, and restore each series by itself.",
            )


def no_state(trial: StepTrial) -> None:
    for panel, spec, fitted, answer in trial.first:
        waiting = trial.begun(fitted, panel, spec)
        trial.answer(fitted, panel, spec, LATER)
        for again in (waiting(lambda forecast: forecast), trial.answer(fitted, panel, spec)):
            if answer.differs(again):
                raise Fault("its answer changes once a later origin is prepared", _KEEP_NOTHING)
        trial.fit(_doubled_at_the_end(panel), spec, LATER)
        for one in (fitted, trial.fit(panel, spec)):
            if answer.differs(trial.answer(one, panel, spec)):
                raise Fault("a fit changes once another has seen later values", _KEEP_NOTHING)


def causal(trial: StepTrial) -> None:
    """A model that trains on prepared values must not find the next one in them."""
    for panel, spec, fitted, answer in trial.first:
        noise = np.random.default_rng(0).normal(size=len(panel.values))
        shaken = trial.answer(fitted, panel.with_values(panel.values * (1 + noise / 1e3)), spec)
        history = answer.history
        moves = np.nan_to_num(shaken.history.values - history.values)
        if not moves.any():
            raise Fault(
                "it gives the same values when the history changes",
                "Work on the history that prepare is given, not on the one from fit.",
            )
        moves /= np.repeat(np.sqrt(history.means(np.square(moves))), history.lengths) + 1e-300
        cells = panel.cells(np.arange(len(panel)), history.lengths)
        for lead in range(1, HELD_BACK + 1):
            if abs(np.corrcoef(moves, noise[cells + lead])[0, 1]) > _CARRIED_BACK:
                raise Fault(
                    f"prepared values carry what comes {lead} later, as a centred average does",
                    "Compute ordinary values from those before them: a model would learn to read "
                    "the future in them, which the last ones lack.",
                )


def past_origin(trial: StepTrial) -> None:
    for panel, spec, _, _ in trial.first:
        fits = (trial.fit(one, spec, LATER) for one in (panel, _doubled_at_the_end(panel)))
        one, other = (trial.answer(fitted, panel, spec).forecast for fitted in fits)
        # The first step alone: a factor for one date is rightly learnt from that date.
        if differ(Forecast(one.mean[:, :1]), Forecast(other.mean[:, :1]), _SWAYED):
            raise Fault(
                "at an earlier origin than its fit's, it uses the values that came after",
                "Keep parameters from fit, not its history or its last values.",
            )


def any_order(trial: StepTrial) -> None:
    rows = [3, 1, 1]
    for panel, spec, fitted, answer in trial.first:
        some = replace(panel.take(rows), rows=np.arange(len(rows)))
        if answer.take(rows).differs(trial.answer(fitted, some, spec)):
            raise Fault("a series' answer depends on its place, or on the others", _BY_ID)


def new_series(trial: StepTrial) -> None:
    for panel, spec, fitted, answer in trial.first:
        more = replace(panel.take([0, 1, 2]), ids=np.array(["new", *panel.ids[1:3]]))
        found = trial.answer(fitted, more, spec)
        if answer.take([1, 2]).differs(found.take([1, 2])):
            raise Fault("a new series changes the answer for the others", _BY_ID)
        if np.isnan(found.history.series(0)).all() or not np.isfinite(found.forecast.mean).all():
            raise Fault("it gives only NaN for a series that was not in its fit", _BY_ID)


def awkward(trial: StepTrial) -> None:
    length = samples.USUAL_LENGTH
    makers = (samples.constant, samples.short, samples.negative, samples.gappy)
    series: list[Floats] = [one for make in makers for one in make(length)]
    series.append(np.append(np.full(length, np.nan), series[0][-HELD_BACK - 2 :]))
    panel = samples.among_ordinary(series, length)
    others = ((samples.undated(panel), spec) for spec in samples.OTHER_SPECS)
    for task in ((panel, SPEC), *others):
        with suppress(InputError):  # as for a date, where there are none
            for case in trial.cases(task):
                outputs.require_valid(case.answer.forecast, len(panel), case.spec)


def pickling(trial: StepTrial) -> None:
    for panel, spec, fitted, answer in trial.first:
        if answer.differs(trial.answer(unpickled(fitted, "the fitted step"), panel, spec)):
            raise Fault(
                "a pickled copy of the fitted step answers differently",
                "Let __getstate__ and __reduce__ keep everything that prepare reads.",
            )


def _doubled_at_the_end(panel: Panel) -> Panel:
    """From the first origin on."""
    later = panel.positions >= np.repeat(panel.lengths - HELD_BACK, panel.lengths)
    return panel.with_values(panel.values * (1 + later))


STEP_CHECKS: dict[str, Callable[[StepTrial], None]] = {
    "shapes": shapes,
    "no-quantiles": no_quantiles,
    "any-order": any_order,
    "new-series": new_series,
    "causal": causal,
    "pickling": pickling,
    "no-state": no_state,
    "past-origin": past_origin,
    "awkward": awkward,
    "inputs": inputs,
}
STEP_MENDS = {  # for an exception in the step's own code
    "no-quantiles": "Allow for forecast.quantiles being None, and for NaN in forecast.mean.",
    "any-order": _BY_ID,
    "new-series": _BY_ID,
    "awkward": "Allow for constant, negative and very short series, for NaN anywhere in them, and "
    "for a clock with no dates. fit may return None.",
}
