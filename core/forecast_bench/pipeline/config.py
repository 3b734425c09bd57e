"""A model as it enters a run: its record, the user's parameters and the label on the board."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from forecast_bench.adapter import PerSeries
from forecast_bench.execution.shipping.fingerprint import fingerprint
from forecast_bench.pipeline.failure import BadParameter
from forecast_bench.records import ModelRecord, Record
from forecast_bench.selector import Selector
from forecast_bench.store.keys import key_of

DEFAULT_FOLDS = 3
MAX_TUNING_FITS = 10_000


@dataclass(frozen=True)
class ModelConfig:
    label: str
    record: ModelRecord
    parameters: Mapping[str, Any]
    fingerprint: str
    package: str = ""  # empty for a model that no plugin offers
    grid: Mapping[str, list[Any]] = field(default_factory=dict)
    folds: int = DEFAULT_FOLDS

    @classmethod
    def of(cls, record: ModelRecord, given: Mapping[str, Any], package: str = "") -> ModelConfig:
        """The parameters `tune` and `folds` are the harness's; the rest go to the model."""
        label = str(Selector(record.name, given))
        parameters = {**record.parameters, **given}
        if "tune" not in parameters:
            return cls(label, record, parameters, fingerprint(record), package)
        grid, folds = parameters.pop("tune"), parameters.pop("folds", DEFAULT_FOLDS)
        if record.scope == "ensemble":
            raise BadParameter(f"'{record.name}' learns its own weights; tune its members instead.")
        _check_grid(grid, folds)
        grid = {name: list(values) for name, values in grid.items()}
        return cls(label, record, parameters, fingerprint(record), package, grid, folds)

    @property
    def key(self) -> str:
        tags = (self.record.scope, self.record.covariates, self.record.gaps)
        settings = sorted(self.parameters.items())
        return key_of(self.fingerprint, tags, settings, dict(self.grid), self.folds)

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

    def build(self, **overrides: Any) -> Any:
        """Import the implementation and construct it."""
        return construct(self.record, {**self.parameters, **overrides})


def construct(record: Record, parameters: Mapping[str, Any]) -> Any:
    implementation = record.load()
    is_model = hasattr(implementation, "fit") or hasattr(implementation, "choose_members")
    if is_model and not inspect.isclass(implementation):
        if parameters:
            raise BadParameter(f"'{record.name}' is already constructed; name its class instead.")
        return copy.deepcopy(implementation)
    check_parameters(record.name, implementation, parameters)
    if not inspect.isclass(implementation):
        return PerSeries(implementation, **parameters)
    return implementation(**parameters)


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
