"""A model as it enters a run: its record, the user's parameters and the label on the board."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from forecast_bench.pipeline.adapter import PerSeries
from forecast_bench.pipeline.failure import BadParameter
from forecast_bench.pipeline.prepare import StepConfig
from forecast_bench.records import ModelRecord, Record, StepRecord
from forecast_bench.selector import Selector

DEFAULT_FOLDS = 3
MAX_TUNING_FITS = 10_000


@dataclass(frozen=True)
class ModelConfig:
    label: str
    record: ModelRecord
    parameters: Mapping[str, Any]  # the steps' keywords among them
    fingerprint: str
    package: str = ""  # empty for a model that no plugin offers
    grid: Mapping[str, list[Any]] = field(default_factory=dict)
    folds: int = DEFAULT_FOLDS
    steps: tuple[StepRecord, ...] = ()  # all that there are, in order
    plain: bool = False  # it gets only the steps that `parameters` asks for
    selector: str = ""  # as it was named, unless it was an object

    @classmethod
    def of(
        cls, record: ModelRecord, given: Mapping[str, Any], fingerprint: str, package: str = ""
    ) -> ModelConfig:
        """The parameters `tune` and `folds` are the harness's; the rest go to the model."""
        label = str(Selector(record.name, given))
        parameters = {**record.parameters, **given}
        if "tune" not in parameters:
            return cls(label, record, parameters, fingerprint, package)
        grid, folds = parameters.pop("tune"), parameters.pop("folds", DEFAULT_FOLDS)
        if record.scope == "ensemble":
            raise BadParameter(f"'{record.name}' learns its own weights; tune its members instead.")
        _check_grid(grid, folds)
        grid = {name: list(values) for name, values in grid.items()}
        return cls(label, record, parameters, fingerprint, package, grid, folds)

    def with_steps(
        self, steps: Sequence[StepRecord], keywords: Mapping[str, Any], plain: bool
    ) -> ModelConfig:
        """`keywords` are those of the whole run, which a baseline does not take."""
        if self.record.baseline:
            keywords, plain = {}, True
        parameters = {**keywords, **self.parameters}
        config = replace(self, parameters=parameters, steps=tuple(steps), plain=plain or self.plain)
        needed = [kind for step in config.possible_steps() for kind in step.record.covariates]
        covariates = tuple(dict.fromkeys([*self.record.covariates, *needed]))
        return replace(config, record=replace(self.record, covariates=covariates))

    @property
    def step_keywords(self) -> dict[str, Any]:
        names = {step.name for step in self.steps}
        return {name: value for name, value in self.parameters.items() if name in names}

    def possible_steps(self) -> list[StepConfig]:
        """Those that are on, unless the model has a parameter of that name. Imports nothing."""
        asked = (
            StepConfig(step, self.parameters.get(step.name, None if self.plain else step.default))
            for step in self.steps
        )
        return [step for step in asked if step.value is not None and step.value is not False]

    def step_configs(self) -> list[StepConfig]:
        return [step for step in self.possible_steps() if not self._takes(step.record.name)]

    def _takes(self, keyword: str) -> bool:
        implementation = self.record.load()
        if hasattr(implementation, "takes_keyword"):
            return bool(implementation.takes_keyword(keyword, self.parameters))
        is_built = _is_constructed(implementation)
        return not is_built and keyword in inspect.signature(implementation).parameters

    @property
    def identity(self) -> tuple[object, ...]:
        """All that shapes its forecasts, but for the steps' own code."""
        tags = (self.record.scope, self.record.covariates, self.record.gaps)
        steps = [(step.record.name, step.value) for step in self.possible_steps()]
        settings = sorted(self.parameters.items())
        return self.fingerprint, tags, settings, dict(self.grid), self.folds, steps

    @property
    def is_chunked(self) -> bool:
        """Tuning makes one choice for the whole panel, so it needs the whole panel."""
        return self.record.scope == "local" and not self.grid

    @property
    def process_group(self) -> str:
        """Only models of one group share a worker. An undeclared framework may hide in any."""
        code = self.record.implementation
        package = code.partition(":")[0].partition(".")[0] if isinstance(code, str) else None
        return self.record.framework or package or self.fingerprint

    def build(self) -> Any:
        """Import the implementation and construct it."""
        for_steps = {name for name in self.step_keywords if not self._takes(name)}
        own = {name: value for name, value in self.parameters.items() if name not in for_steps}
        return construct(self.record, own)


def construct(record: Record, parameters: Mapping[str, Any]) -> Any:
    if _is_constructed(implementation := record.load()):
        if parameters:
            raise BadParameter(f"'{record.name}' is already constructed; name its class instead.")
        return copy.deepcopy(implementation)
    check_parameters(record.name, implementation, parameters)
    if not inspect.isclass(implementation):
        return PerSeries(implementation, **parameters)
    return implementation(**parameters)


def loaded(records: Iterable[Record]) -> dict[str, Any]:
    """Functions by name, each with its record's parameters."""
    return {record.name: partial(record.load(), **record.parameters) for record in records}


def _is_constructed(implementation: object) -> bool:
    is_model = hasattr(implementation, "fit") or hasattr(implementation, "choose_members")
    return is_model and not inspect.isclass(implementation)


def check_parameters(name: str, implementation: Any, parameters: Mapping[str, Any]) -> None:
    signature = inspect.signature(implementation)
    try:
        signature.bind_partial(**parameters)
    except TypeError:
        unknown = next(key for key in parameters if key not in signature.parameters)
        known = ", ".join(signature.parameters) or "none"
        raise BadParameter(f"'{name}' has no parameter '{unknown}'; it takes: {known}.") from None


def _check_grid(grid: object, folds: object) -> None:
    if not (isinstance(folds, int) and folds >= 1):
        raise BadParameter(f"folds must be a whole number of at least 1, not {folds!r}.")
    if not (isinstance(grid, dict) and grid):
        raise BadParameter("Write tune as parameters and their candidates: tune={'lags': [6, 12]}.")
    fits = folds
    for name, values in grid.items():
        if not (isinstance(values, list | tuple | range) and values):
            raise BadParameter(f"tune needs a list of candidates for '{name}', not {values!r}.")
        fits *= len(values)
    if fits > MAX_TUNING_FITS:
        raise BadParameter(f"This grid needs {fits:,} fits; the limit is {MAX_TUNING_FITS:,}.")
