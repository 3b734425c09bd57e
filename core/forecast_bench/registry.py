"""Finds the plugins and collects their records, so that one bad plugin harms no other."""

from __future__ import annotations

import difflib
import inspect
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NamedTuple, TypeVar

import pluggy

from forecast_bench import hookspecs
from forecast_bench.errors import InputError
from forecast_bench.records import (
    API_VERSION,
    DatasetRecord,
    MetricRecord,
    ModelRecord,
    ReconcilerRecord,
    Record,
    StepRecord,
    SuiteRecord,
    UncertaintyRecord,
)

R = TypeVar("R", bound=Record)

DISTRIBUTION = "forecast-bench"


@dataclass
class Plugin:
    name: str
    package: str
    version: str
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"plugin '{self.name}' of package '{self.package}'"


class Shelf(Mapping[str, R]):
    """The records of one kind, by name."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.owners: dict[str, Plugin] = {}
        self._records: dict[str, R] = {}
        self._disputes: dict[str, str] = {}

    def add(self, record: R, plugin: Plugin) -> None:
        owner = self.owners.get(record.name)
        if owner is None:
            self.owners[record.name] = plugin
            self._records[record.name] = record
            return
        dispute = f"the {self.kind} '{record.name}' is claimed by both {owner} and {plugin}"
        # A built-in keeps its name, or one stray plugin could take the baseline off every board.
        if owner.package == DISTRIBUTION:
            plugin.problems.append(f"{dispute}; the built-in one is used")
        else:
            plugin.problems.append(f"{dispute}; neither is used")
            self._records.pop(record.name, None)
            self._disputes[record.name] = dispute

    def add_own(self, record: R) -> None:
        """The user's, which no plugin owns."""
        self._records[record.name] = record

    def find(self, name: str) -> R:
        """The record of that name, ready to load, or an `InputError` that says why not."""
        if name in self._disputes:
            raise InputError(f"{self._disputes[name]}; uninstall or rename one.")
        if name not in self._records:
            close = difflib.get_close_matches(name.lower(), self._records, n=1)
            hint = f"did you mean '{close[0]}'?" if close else f"there are: {', '.join(self)}."
            raise InputError(f"There is no {self.kind} named '{name}'; {hint}")
        if command := self.install_command(name):
            raise InputError(f"The {self.kind} '{name}' is not installed; run: {command}")
        return self._records[name]

    def install_command(self, name: str) -> str | None:
        """What would make a record available, or None if it is."""
        record = self._records[name]
        if not (missing := record.missing):
            return None
        if record.extra:
            return f"pip install '{self.owners[name].package}[{record.extra}]'"
        return f"pip install {' '.join(missing)}"

    def __getitem__(self, name: str) -> R:
        return self._records[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)


class Installed(NamedTuple):
    point: EntryPoint
    package: str
    version: str

    @classmethod
    def of(cls, point: EntryPoint) -> Installed:
        about = point.dist.metadata if point.dist else {"Name": point.name, "Version": ""}
        return cls(point, about["Name"], about["Version"])


def installed_plugins() -> list[Installed]:
    """The search is slow, so it is repeated only when a folder on the path has changed."""
    folders = (os.path.abspath(folder) for folder in sys.path)  # noqa: PTH100
    return _search(tuple((f, os.stat(f).st_mtime_ns) for f in filter(os.path.exists, folders)))  # noqa: PTH116


@lru_cache(maxsize=1)
def _search(_: object) -> list[Installed]:
    return [*map(Installed.of, entry_points(group=hookspecs.PROJECT))]


@lru_cache(maxsize=256)
def _hooks(module: object, *_functions: object) -> dict[str, pluggy.HookCaller]:
    """Kept, as pluggy would take a tenth of a quick call. A reloaded module has new functions."""
    manager = pluggy.PluginManager(hookspecs.PROJECT)
    manager.add_hookspecs(hookspecs)
    manager.register(module, name="plugin")
    return {hook.name: hook for hook in manager.get_hookcallers(module) or []}


class Registry:
    """Everything on offer. Each hook is called when its kind is first wanted."""

    def __init__(self, points: Iterable[EntryPoint] | None = None) -> None:
        self.plugins: list[Plugin] = []
        self._loaded: list[tuple[Plugin, dict[str, pluggy.HookCaller]]] = []
        found = installed_plugins() if points is None else map(Installed.of, points)
        for one in sorted(found, key=lambda one: one.package != DISTRIBUTION):
            self._load(*one)

    def _load(self, point: EntryPoint, package: str, version: str) -> None:
        plugin = Plugin(point.name, package, version)
        self.plugins.append(plugin)
        try:
            module = point.load()
            if (needed := getattr(module, "REQUIRES_API", API_VERSION)) > API_VERSION:
                plugin.problems.append(
                    f"it needs plugin API {needed} and this is {API_VERSION}; "
                    f"upgrade {DISTRIBUTION}"
                )
                return
            hooks = _hooks(module, *filter(inspect.isfunction, vars(module).values()))
            self._loaded.append((plugin, hooks))
            if unknown := [name for name, hook in hooks.items() if not hook.has_spec()]:
                raise ValueError(f"there is no hook named {unknown[0]}")
        except (Exception, SystemExit) as error:
            plugin.problems.append(f"it failed to load ({type(error).__name__}: {error})")

    def _collect(self, hook: str, kind: str, record_type: type[R]) -> Shelf[R]:
        shelf: Shelf[R] = Shelf(kind)
        # Called one by one: in pluggy's own call, one exception would lose every plugin's answer.
        found = ((plugin, hooks[hook]) for plugin, hooks in self._loaded if hook in hooks)
        for plugin, implementation in [(p, one) for p, h in found for one in h.get_hookimpls()]:
            try:
                records: Any = implementation.function()
                for record in records or ():
                    if not isinstance(record, record_type):
                        raise TypeError(f"it gave {record!r:.60}, not a {record_type.__name__}")
                    record.validate()
                    shelf.add(record, plugin)
            except (Exception, SystemExit) as error:
                if isinstance(error, InputError) and plugin.package == DISTRIBUTION:
                    raise  # the user's own mistake, such as one in their datasets.yaml
                plugin.problems.append(f"{hook} failed ({type(error).__name__}: {error})")
        return shelf

    @cached_property
    def models(self) -> Shelf[ModelRecord]:
        return self._collect("register_models", "model", ModelRecord)

    @cached_property
    def datasets(self) -> Shelf[DatasetRecord]:
        return self._collect("register_datasets", "dataset", DatasetRecord)

    @cached_property
    def metrics(self) -> Shelf[MetricRecord]:
        return self._collect("register_metrics", "metric", MetricRecord)

    @cached_property
    def uncertainty(self) -> Shelf[UncertaintyRecord]:
        return self._collect("register_uncertainty", "uncertainty estimator", UncertaintyRecord)

    @cached_property
    def steps(self) -> Shelf[StepRecord]:
        return self._collect("register_steps", "step", StepRecord)

    @cached_property
    def reconcilers(self) -> Shelf[ReconcilerRecord]:
        return self._collect("register_reconcilers", "reconciler", ReconcilerRecord)

    @cached_property
    def suites(self) -> Shelf[SuiteRecord]:
        return self._collect("register_suites", "suite", SuiteRecord)

    @property
    def problems(self) -> list[str]:
        """What has gone wrong with plugins so far, a sentence each."""
        return [f"The {plugin}: {text}." for plugin in self.plugins for text in plugin.problems]
