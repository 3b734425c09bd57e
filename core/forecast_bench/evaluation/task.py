"""A dataset with its origins placed: the same question, put to every model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from forecast_bench.analysis.seasons import find_seasons, with_longer_seasons
from forecast_bench.arrays import Bools, Ints, Texts
from forecast_bench.dataset import Dataset, Windows
from forecast_bench.errors import InputError
from forecast_bench.evaluation.windows import overlay, place
from forecast_bench.hierarchies.structure import Hierarchy
from forecast_bench.metric import Truth
from forecast_bench.model import Spec
from forecast_bench.panel import Covariates, Panel
from forecast_bench.pipeline.validation import place_validation
from forecast_bench.records import DatasetRecord
from forecast_bench.store.keys import key_of, key_of_panel

BLOCK_SIZE = 1_000_000  # observations and forecasts that are scored at a time


@dataclass(frozen=True)
class About:
    summary: str = ""
    source: str = ""
    credit: str = ""
    licence: str = ""
    family: str | None = None
    quantity: str = ""  # the target's name
    command: str = ""  # one that makes this task, less its models and any registered dataset

    @classmethod
    def of(cls, record: DatasetRecord) -> About:
        family = record.family or record.name
        return cls(record.summary, record.source, record.credit, record.licence, family)


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    panel: Panel
    origins: Ints  # [series, window], how many values precede each origin; 0 is never scored
    horizon: int
    step: int
    seasons: tuple[int, ...]
    refit: int | None = None
    keys: Mapping[str, Texts] = field(default_factory=dict)  # by `panel.rows`
    timezone: str | None = None
    about: About = field(default_factory=About)
    steps: Mapping[str, Any] = field(default_factory=dict)  # keywords, for all but the baselines
    plain: bool = False  # no steps but those
    gap: int = 0  # so many first steps of `horizon` are forecast and not scored
    scored: Bools | None = None  # [series, window, horizon], if given forecasts lack some points
    hierarchy: Hierarchy | None = None  # `panel.rows` are places in it
    reconciler: str | None = None  # None lets the validation windows choose
    # What a published protocol may lay down.
    training: int | None = None  # there is one fit, on so many first values of each series
    scale_season: int | None = None  # of scaled errors and of plain models, in place of `seasons`
    points_only: bool = False  # no quantiles are kept
    metric: str | None = None  # ranks it, unless the user names another

    @classmethod
    def of(
        cls,
        name: str,
        dataset: Dataset,
        asked: Windows,
        seasons: tuple[int, ...] = (),
        about: About | None = None,
    ) -> Task:
        """`asked` and `seasons` are the user's, and override the dataset's own."""
        if seasons:
            dataset = replace(dataset, seasons=seasons, seasons_inferred=False)
        if len(set(dataset.panel.ids.tolist())) < len(dataset.panel):
            raise InputError("Two series have the same id; give each its own.")
        dataset, hierarchy = with_totals(dataset)
        wanted = overlay(dataset, asked)
        placed = place(dataset, wanted)
        task = cls(
            name,
            placed.panel,
            placed.origins,
            placed.horizon,
            placed.step,
            tuple(int(season) for season in dataset.seasons),
            wanted.refit,
            dataset.keys,
            dataset.timezone,
            about or About(),
            dataset.steps,
            gap=wanted.gap or 0,
            hierarchy=hierarchy,
        )
        return replace(task, seasons=seasons_before(dataset, task.first_history()))

    @classmethod
    def from_entry(cls, entry: dict[str, Any]) -> Task:
        """As the store gives it back."""
        entry.update(panel=panel_from_entry(entry["panel"]), about=About(**entry["about"]))
        entry.update(seasons=tuple(entry["seasons"]))
        entry.update(hierarchy=hierarchy_from_entry(entry.get("hierarchy")))
        return cls(**entry)

    def with_steps(self, keywords: Mapping[str, Any], plain: bool) -> Task:
        """The user's, over the dataset's own."""
        return replace(self, steps={**({} if plain else self.steps), **keywords}, plain=plain)

    def first_history(self) -> Panel:
        """The series that have begun by the first origin, up to it."""
        begun = np.flatnonzero(self.origins[:, 0])
        return self.panel.take(begun, self.origins[begun, 0])

    @property
    def windows(self) -> int:
        return int(self.origins.shape[1])

    @property
    def dataset(self) -> Dataset:
        windows = Windows(
            self.horizon - self.gap, self.windows, self.step, refit=self.refit, gap=self.gap
        )
        return Dataset(self.panel, self.seasons, windows, self.keys, self.timezone)

    @cached_property
    def data_key(self) -> str:
        return key_of_panel(self.panel)

    @cached_property
    def question_key(self) -> str:
        """Leaves the name out, so that the same data under another one fits nothing."""
        protocol = [self.training, self.points_only] if self.training or self.points_only else []
        return key_of(self.data_key, self.origins, int(self.horizon), self.seasons, *protocol)

    @cached_property
    def key(self) -> str:
        steps = [sorted(self.steps.items()), self.plain] if self.steps or self.plain else []
        scored: list[object] = [] if self.scored is None else [self.scored]
        scored += [self.hierarchy.members, self.reconciler] if self.hierarchy else []
        protocol = (self.training, self.scale_season, self.points_only, self.metric)
        scored += [protocol] * any(protocol)
        shown = (self.name, self.refit, self.timezone, tuple(self.keys))
        return key_of(self.question_key, *shown, *steps, *[self.gap] * bool(self.gap), *scored)

    @cached_property
    def validation(self) -> Task:
        """The task of the validation forecasts, which ends at this one's first origin."""
        placed = place_validation(
            self.panel, self.origins[:, 0], self.horizon, bool(self.hierarchy)
        )
        return replace(
            self,
            panel=placed.panel,
            origins=placed.origins,
            step=placed.step,
            refit=None,
            gap=0,
            scored=None,
        )

    def spec(self, seed: int = 0, device: str = "auto", plain: bool = False) -> Spec:
        if not 0 <= seed < 2**31:
            raise InputError(f"--seed must lie between 0 and {2**31 - 1}, not {seed}.")
        seasons = (self.scale_season,) if plain and self.scale_season else self.seasons
        return Spec(
            int(self.horizon), seasons, seed=int(seed), device=device, timezone=self.timezone
        )

    def chunks(self, size: int) -> list[range]:
        """Runs of whole series with about `size` observations and forecasts in each."""
        weights = self.panel.lengths + self.windows * self.horizon
        before = np.cumsum(weights) - weights
        cuts = np.diff(before // size) | np.diff(before // BLOCK_SIZE)  # none lies in two blocks
        edges = [0, *(np.flatnonzero(cuts) + 1).tolist(), len(self.panel)]
        return [range(first, stop) for first, stop in pairwise(edges)]

    @cached_property
    def blocks(self) -> list[range]:
        """The series that are prepared, finished and scored together."""
        return self.chunks(BLOCK_SIZE)

    def fits(self, growth: float | None = None) -> list[range]:
        """The windows that each fit serves. Unless `refit` is set, a history that has grown by a
        factor of `growth` gets a new one."""
        if growth and self.windows and not (self.refit or self.training):
            sizes, starts = self.origins.sum(axis=0), [0]
            while starts[-1] < self.windows:
                starts.append(int(np.searchsorted(sizes, growth * sizes[starts[-1]], "right")))
            return [range(first, stop) for first, stop in pairwise(starts)]
        every = self.refit or max(self.windows, 1)
        return [range(self.windows)[at : at + every] for at in range(0, self.windows, every)]

    def part(self, rows: range) -> Panel:
        whole = len(rows) == len(self.panel)
        return self.panel if whole else self.panel.take(np.arange(rows.start, rows.stop))

    def truth(self, rows: range) -> Truth:
        truth = Truth(
            self.part(rows), self.origins[rows.start : rows.stop], self.spec(plain=True), self.gap
        )
        if self.scored is not None:
            truth.actual[~self.scored[rows.start : rows.stop]] = np.nan
        return truth


def with_totals(dataset: Dataset) -> tuple[Dataset, Hierarchy | None]:
    if not dataset.hierarchy:
        return dataset, None
    from forecast_bench.hierarchies.aggregation import aggregate  # imports pandas

    own = dataset.keys or {"unique_id": dataset.panel.ids}
    panel, keys, hierarchy = aggregate(dataset.panel, own, dataset.hierarchy, dataset.seasons[0])
    return replace(dataset, panel=panel, keys=keys if dataset.keys else {}), hierarchy


def seasons_before(dataset: Dataset, history: Panel) -> tuple[int, ...]:
    """Inferred seasons came from all the values, the scored ones among them."""
    if dataset.seasons_inferred:
        return find_seasons(history)
    return with_longer_seasons(history, dataset.seasons)


def panel_from_entry(entry: dict[str, Any]) -> Panel:
    for kind in ("past", "known", "static"):
        entry[kind] = Covariates(tuple(entry[kind]["names"]), entry[kind]["values"])
    return Panel(**entry)


def hierarchy_from_entry(entry: dict[str, Any] | None) -> Hierarchy | None:
    return Hierarchy(tuple(entry["names"]), entry["members"]) if entry else None
