"""From what the user named to the models, datasets and estimators that it means."""

from __future__ import annotations

import inspect
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from forecast_bench.analysis.returns import as_returns
from forecast_bench.catalogue.downloads import is_downloaded
from forecast_bench.dataset import Dataset, Windows
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.task import About, Task
from forecast_bench.execution.shipping.adhoc import adhoc_config
from forecast_bench.execution.shipping.contents import fingerprint
from forecast_bench.execution.shipping.metrics import adhoc_metric
from forecast_bench.pipeline.config import ModelConfig, check_parameters
from forecast_bench.pipeline.failure import BadParameter, Failure
from forecast_bench.records import (
    DatasetRecord,
    ModelRecord,
    ReconcilerRecord,
    StepRecord,
    UncertaintyRecord,
)
from forecast_bench.registry import Registry, Shelf
from forecast_bench.selector import Selector

R = TypeVar("R", ModelRecord, DatasetRecord)

EVERYTHING = "*"


class Selection:
    def __init__(self, registry: Registry | None = None) -> None:
        self.registry = registry or Registry()
        self.broken_datasets: list[str] = []
        # What names a model in a command, where its label does not. Nothing names an object.
        self.typed: dict[str, str] = {}
        self._configs: dict[str, ModelConfig] = {}

    @cached_property
    def available(self) -> list[str]:
        """The models that an ensemble may take as members."""
        shelf = self.registry.models
        return [n for n, one in shelf.items() if not one.missing and one.scope != "ensemble"]

    def report_problems(self) -> None:
        _ = self.registry.metrics, self.registry.uncertainty, self.steps  # a hook fails when called
        for problem in self.registry.problems:
            notices.warning("%s", problem)

    @cached_property
    def steps(self) -> list[StepRecord]:
        """In the order in which they change a history."""
        ready = (step for step in self.registry.steps.values() if not step.missing)
        return sorted(ready, key=lambda step: step.order)

    def step_keywords(
        self, given: Mapping[str, Any] | None, mixed: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The steps' keywords, those among `mixed` included, and the rest of `mixed`."""
        shelf = self.registry.steps
        keywords = {name: mixed[name] for name in mixed if name in shelf} | dict(given or {})
        for name in keywords:
            shelf.find(name)
        rest = {name: value for name, value in mixed.items() if name not in shelf}
        # As JSON holds them, so that a stored task is the one that ran.
        return json.loads(json.dumps(keywords, default=str)), rest

    def reconcilers(self, name: str | None) -> list[ReconcilerRecord]:
        """The one that is named, or all that the validation windows may choose from."""
        shelf = self.registry.reconcilers
        if name:
            return [shelf.find(name)]
        return [one for one in shelf.values() if not (one.missing or one.only_when_named)]

    def check_reconciler(self, name: str, has_hierarchy: bool) -> None:
        self.registry.reconcilers.find(name)
        if not has_hierarchy:
            raise InputError("--reconciler needs --hierarchy, to say which series add up.")

    def estimator(self, name: str) -> UncertaintyRecord:
        return self.registry.uncertainty.find(name)

    def model(self, named: Any) -> ModelConfig:
        """One model: a selector, a `file.py:Name`, or a class, function or instance."""
        if isinstance(named, Mapping):
            [(label, model)] = named.items()
            self.typed[str(label)] = model if isinstance(model, str) else ""
            return replace(self.model(model), label=str(label))
        if isinstance(named, str) and named in self._configs:
            return self._configs[named]
        if config := adhoc_config(named):
            self.typed[config.label] = named if isinstance(named, str) else ""
            return replace(config, selector=named) if isinstance(named, str) else config
        selector, shelf = Selector.parse(named), self.registry.models
        record = shelf.find(selector.name)
        config = ModelConfig.of(
            record, selector.parameters, fingerprint(record), shelf.owners[record.name].package
        )
        return self._configs.setdefault(named, replace(config, selector=config.label))

    def baseline(self, named: Any, given: Sequence[str]) -> ModelConfig | str:
        """A model, or the label of a row of `given` forecasts."""
        return named if isinstance(named, str) and named in given else self.model(named)

    def metric(self, named: Any) -> str | None:
        """Its name. The user's own joins the registered ones."""
        if not named or not (record := adhoc_metric(named)):
            return named or None
        shelf = self.registry.metrics
        record = replace(record, name=record.name + "_own" * (record.name in shelf))
        shelf.add_own(record)
        return record.name

    def member(self, named: str) -> ModelConfig:
        if (config := self.model(named)).record.scope == "ensemble":
            raise BadParameter(f"'{named}' is an ensemble, and cannot be a member of one.")
        # The ensemble is no baseline, so all of its members get the steps.
        return replace(config, record=replace(config.record, baseline=False))

    def models(self, named: Sequence[Any]) -> list[ModelConfig]:
        """Naming none means all."""
        shelf = self.registry.models
        found: list[Any] = []
        for one in named or [EVERYTHING]:
            is_glob = isinstance(one, str) and ".py:" not in one and Selector.parse(one).is_glob
            found += _expand(shelf, Selector.parse(one), lambda _: True) if is_glob else [one]
        return list(by_label(map(self.model, found)).values())

    def tasks(self, named: Sequence[str], asked: Windows, seasons: tuple[int, ...]) -> list[Task]:
        """Naming none means all. Of those that a glob matches, one at fault stops no other."""
        tasks: dict[str, Task] = {}
        for selector in map(Selector.parse, named or [EVERYTHING]):
            if not selector.is_glob:
                tasks[str(selector)] = self._task(selector, asked, seasons)
                continue
            errors = []
            for one in _expand(self.registry.datasets, selector, is_downloaded):
                try:
                    tasks[one] = self._task(Selector.parse(one), asked, seasons)
                except InputError as error:
                    errors.append(error)
            if errors and not tasks:
                raise errors[0]
            for left_out in errors:
                notices.warning("Left out %s", left_out)
        return list(tasks.values())

    def dataset(self, selector: Selector) -> Dataset:
        record = self.registry.datasets.find(selector.name)
        if not is_downloaded(record):
            raise InputError(f"It is not downloaded; run: forecast-bench download {record.name}")
        try:
            loader, parameters = record.load(), dict(selector.parameters)
            is_own = "returns" in inspect.signature(loader).parameters
            returns = not is_own and parameters.pop("returns", False)
            check_parameters(record.name, loader, parameters)
            dataset = loader(**{**record.parameters, **parameters})
            if not isinstance(dataset, Dataset):
                raise TypeError(f"its loader gave {type(dataset).__name__}, not a Dataset")
        except Exception as error:
            self.broken_datasets.append(record.name)
            if isinstance(error, InputError):
                raise
            owner = self.registry.datasets.owners[record.name]
            raise InputError(
                f"The {owner} failed to load it ({Failure.of(error).cause})."
            ) from error
        return as_returns(dataset) if returns else dataset

    def _task(self, selector: Selector, asked: Windows, seasons: tuple[int, ...]) -> Task:
        about = About.of(self.registry.datasets.find(selector.name))
        try:
            return Task.of(str(selector), self.dataset(selector), asked, seasons, about)
        except InputError as error:
            raise InputError(f"{selector}: {error}") from error


def on_returns(named: str, returns: bool | None) -> str:
    """A dataset's selector with `--returns` in it, so that its results are kept apart."""
    selector = Selector.parse(named)
    parameters = {"returns": True, **selector.parameters}
    return str(replace(selector, parameters=parameters)) if returns else named


def by_label(configs: Iterable[ModelConfig]) -> dict[str, ModelConfig]:
    labelled: dict[str, ModelConfig] = {}
    for config in configs:
        if labelled.setdefault(config.label, config).identity != config.identity:
            raise InputError(
                f"Two different models are named '{config.label}'; label them, as in "
                "models={'a': ..., 'b': ...}."
            )
    return labelled


def _expand(shelf: Shelf[R], glob: Selector, is_ready: Callable[[R], bool]) -> Iterable[str]:
    matches = [record for name, record in shelf.items() if glob.matches(name)]
    # A glob that matches only such records, as "m4-*" does, names them.
    if glob.name == EVERYTHING or not all(record.only_when_named for record in matches):
        matches = [record for record in matches if not record.only_when_named]
    download = "forecast-bench download" + ("" if glob.name == EVERYTHING else f" '{glob.name}'")
    found, absent = [], defaultdict(list)
    for record in matches:
        if command := shelf.install_command(record.name):
            absent["installed", command].append(record.name)
        elif not is_ready(record):
            absent["downloaded", download].append(record.name)
        else:
            found.append(str(Selector(record.name, glob.parameters)))
    for (state, command), names in absent.items():
        notices.info("Not %s: %s. Run: %s", state, ", ".join(names), command)
    if not found:
        raise InputError(f"No available {shelf.kind} matches '{glob.name}'.")
    return found
