"""The stages `prepare` and `restore`: the steps around a model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from forecast_bench.arrays import Floats, Texts
from forecast_bench.errors import InputError
from forecast_bench.model import Forecast, Spec
from forecast_bench.panel import Future, Panel
from forecast_bench.pipeline.failure import BadParameter, Failure
from forecast_bench.pipeline.forecasts import Forecasts
from forecast_bench.records import StepRecord
from forecast_bench.step import FittedStep, Note, Prepared, Step
from forecast_bench.wording import counted


class StepFailed(RuntimeError):
    """Names the step, or its fault would pass for the model's."""


class StepConfig(NamedTuple):
    record: StepRecord
    value: Any

    def build(self) -> Step:
        try:
            step: Step = self.record.load()(self.value, **self.record.parameters)
        except InputError as error:
            raise BadParameter(str(error)) from None
        return step


@dataclass(frozen=True, eq=False)
class FittedSteps:
    """What the steps learnt from some series, in the order in which they change a history."""

    ids: Texts
    steps: dict[str, FittedStep]
    notes: tuple[Note, ...] = ()

    def each(self, history: Panel) -> Iterator[tuple[str, Prepared]]:
        for name, step in self.steps.items():
            yield name, (prepared := _prepared_by(name, step, history))
            history = history.with_values(prepared.values)

    def prepare(self, history: Panel, without: Collection[str] = ()) -> Prepared:
        done = dict(self.each(history))
        marks = [one.set_aside for one in done.values() if one.set_aside is not None]

        def restore(forecast: Forecast, future: Future) -> Forecast:
            for name, one in reversed(done.items()):
                with _blaming(name):
                    if one.restore and name not in without:
                        forecast = one.restore(forecast, future)
            return forecast

        values = next(reversed(done.values())).values if done else history.values
        return Prepared(values, restore, np.any(marks, axis=0) if marks else None)


def fit_steps(configs: Sequence[StepConfig], history: Panel, spec: Spec) -> FittedSteps:
    """Each step learns from what the one before it left."""
    steps: dict[str, FittedStep] = {}
    notes: list[Note] = []
    for config in configs:
        with _blaming(name := config.record.name):
            step = config.build().fit(history, spec)
        if step is not None:
            steps[name], prepared = step, _prepared_by(name, step, history)
            notes += [note for note in prepared.notes if note.number]
            history = history.with_values(prepared.values)
    return FittedSteps(history.ids, steps, tuple(notes))


def prepare(
    blocks: Sequence[FittedSteps], history: Panel, without: Collection[str] = ()
) -> Prepared:
    """A large panel's steps are learnt block by block. A new series joins the first block.

    The steps in `without` restore nothing, which shows their part in a forecast.
    """
    if len(blocks) < 2:
        return blocks[0].prepare(history, without) if blocks else Prepared(history.values)
    owners = np.zeros(len(history), np.int64)
    for index, block in enumerate(blocks):
        owners[history.locate(block.ids) >= 0] = index
    values, set_aside = history.values.copy(), np.zeros(len(history.values), np.bool_)
    restorers = []
    for index in np.unique(owners):
        series = np.flatnonzero(owners == index)
        cells, one = history.cells(series), blocks[index].prepare(history.take(series), without)
        values[cells] = one.values
        set_aside[cells] = False if one.set_aside is None else one.set_aside
        restorers += [(series, one.restore)] if one.restore else []

    def restore(forecast: Forecast, future: Future) -> Forecast:
        made = [(rows, each(forecast.take(rows), future.take(rows))) for rows, each in restorers]
        parts = [(rows, Forecasts.of(one)[:, None]) for rows, one in made]
        return Forecasts.gathered(parts).at(slice(None), 0)

    return Prepared(values, restore, set_aside)


def summary(notes: Iterable[Note], series: int) -> str:
    """Such as "3 outliers set aside; holidays of US"."""
    totals: Counter[tuple[str, str]] = Counter()
    for text, number, noun in notes:
        totals[text, noun] += number
    return "; ".join(
        text.replace("{}", counted(number, noun), 1)
        + f" in {counted(number, noun)}" * ("{}" not in text and number < series)
        for (text, noun), number in totals.items()
    )


def _prepared_by(name: str, step: FittedStep, history: Panel) -> Prepared:
    with _blaming(name):
        prepared = step.prepare(history)
        values: Floats = np.asarray(prepared.values, dtype=np.float64)
        if values.shape != history.values.shape or np.isinf(values).any():
            raise ValueError("it must give a finite value or NaN for each one of the history")
    return replace(prepared, values=values)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = Failure.of(error).cause
        raise StepFailed(f"'{name}' ({cause}); turn it off with --with {name}=False") from error
