"""A published protocol, as a plugin describes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from forecast_bench.arrays import Bools, Ints
from forecast_bench.dataset import Dataset
from forecast_bench.metric import Outcome


@dataclass(frozen=True, eq=False)
class Split:
    """A dataset, with what the protocol lays down beyond its `windows`."""

    dataset: Dataset
    origins: Ints | None = None  # [series, window], the values before each; 0 leaves a series out
    scored: Bools | None = None  # [series, window], if some that have a history are not scored
    training: int | None = None  # there is one fit, on so many first values of each series
    season: int | None = None  # of scaled errors, baselines and outside models


@dataclass(frozen=True, eq=False)
class Submission:
    """One model's forecasts for one task."""

    model: str
    outcomes: Sequence[Outcome]  # one for each split
    seconds: float  # wall time, summed over its jobs
    may_have_seen: bool


@dataclass(frozen=True)
class SuiteTask:
    """`load` is given the registered `dataset`, if one is named, and only if the task is run.

    A protocol that scores in its own way has `summarise`, which returns a row of its summary file
    with an entry for each of the suite's metrics. Only then may `load` give several splits.
    """

    name: str
    dataset: str | None = None
    load: Callable[..., Dataset | Split | Sequence[Split]] | None = None
    summarise: Callable[[Submission], Mapping[str, Any]] | None = None
    metric: str | None = None  # the registered one that ranks it, if not the suite's first
    family: str | None = None  # related tasks count as one piece of evidence


class PublishedScore(NamedTuple):
    task: str
    model: str
    metric: str
    value: float
    source: str  # the credit that is shown with it


@dataclass(frozen=True)
class Suite:
    """What a suite's loader returns."""

    title: str
    tasks: Sequence[SuiteTask]
    metrics: Sequence[str]  # those that its results are given in; the first ranks the board
    published: Sequence[PublishedScore] = ()
    baselines: Sequence[str] = ()  # models that are always run
    points_only: bool = False  # it scores no quantiles, so none are made or kept
    note: str = ""  # what a reader of its results should know
