"""A step prepares a history for any model, and restores that model's forecast."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from forecast_bench.arrays import Bools, Floats
from forecast_bench.model import Forecast, Spec
from forecast_bench.panel import Future, Panel


class Note(NamedTuple):
    """What a step did, for the user. Counts of notes with the same words add up.

    `Note("{} set aside", 3, "outlier")` reads "3 outliers set aside". `Note("holidays of US", 2)`
    reads "holidays of US", with "in 2 series" after it if there are others.
    """

    text: str
    number: int
    noun: str = "series"


@dataclass(frozen=True, eq=False)
class Prepared:
    """One history as a step leaves it."""

    values: Floats  # [observation], in place of the history's own; NaN makes a gap
    # Returns a new forecast. It is given one that may lack quantiles, and is NaN at fallbacks.
    restore: Callable[[Forecast, Future], Forecast] | None = None
    set_aside: Bools | None = None  # [observation], not typical; weights and bands ignore them too
    notes: Sequence[Note] = ()


class FittedStep(Protocol):
    """Used at many origins, on any series in any order, repeats and new ones too.

    It keeps nothing between calls, and tells series apart by id: see `Panel.locate`.
    """

    def prepare(self, history: Panel) -> Prepared: ...


class Step(Protocol):
    """The constructor takes the keyword's value, and raises `InputError` for a bad one."""

    def fit(self, history: Panel, spec: Spec) -> FittedStep | None:
        """None if there is nothing to do. The history has NaN at gaps."""
