"""Light descriptions of what a plugin offers. Making one imports no implementation."""

from __future__ import annotations

import pkgutil
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, Literal, get_args

API_VERSION = 2
"""The version of the plugin API. A plugin module that needs a newer one sets `REQUIRES_API`."""
NAME = re.compile(r"\w[\w.-]*")

Scope = Literal["local", "global", "joint", "ensemble"]


@dataclass(frozen=True)
class Record:
    name: str
    summary: str
    implementation: Any  # "module:attribute", or the object itself
    parameters: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    requires: tuple[str, ...] = field(default=(), kw_only=True)  # importable top-level names
    extra: str | None = field(default=None, kw_only=True)  # the package's extra that brings them

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(module for module in self.requires if find_spec(module) is None)

    def validate(self) -> None:
        """Raise if a field could not be used."""
        if not (isinstance(self.name, str) and NAME.fullmatch(self.name)):
            raise ValueError(f"the name {self.name!r} is not letters, digits, '-', '_' and '.'")
        if isinstance(self.requires, str) or not all(map(str.isidentifier, self.requires)):
            raise ValueError(f"'requires' of '{self.name}' is not a tuple of top-level modules")

    def load(self) -> Any:
        if isinstance(self.implementation, str):
            return pkgutil.resolve_name(self.implementation)
        return self.implementation


@dataclass(frozen=True, kw_only=True)
class ModelRecord(Record):
    """The implementation is a `Model` class, a plain function of one series, or an `Ensemble`."""

    scope: Scope = "local"
    covariates: tuple[Literal["past", "known", "static"], ...] = ()  # it is given no others
    gaps: bool = False  # it wants NaN at gaps; otherwise they are filled from the past
    any_rows: bool = False  # `predict` takes any of the fitted series, by `Panel.rows`, repeats too
    new_series: bool = False  # so it does series that were not fitted; a saved model needs no refit
    seeded: bool = True  # its forecasts depend on the seed
    uncertainty: str = "conformal"  # the estimator to use unless the user names one
    framework: str | None = None  # models of different frameworks never share a process
    environment: Mapping[str, str] = field(default_factory=dict)  # set before its worker starts
    chunk_size: int = 20_000  # roughly how many observations make one job of a local model
    refit_growth: float | None = (
        None  # it is fitted again once the history is this many times longer
    )
    only_when_named: bool = False
    baseline: bool = False  # it sees the data as they are, with no steps unless it names them
    outside: bool = False  # another library's method, so a suite runs it plain, as any plugin's
    may_have_seen: tuple[str, ...] = ()  # datasets, or globs, in a pretrained model's training data

    def validate(self) -> None:
        super().validate()
        if self.scope not in get_args(Scope):
            raise ValueError(f"the scope of '{self.name}' is not one of {get_args(Scope)}")


@dataclass(frozen=True)
class Download:
    """A file that a dataset needs, which `forecast-bench download` fetches and verifies."""

    file: str
    url: str
    sha256: str


@dataclass(frozen=True, kw_only=True)
class DatasetRecord(Record):
    """The implementation is a function of the parameters that returns a `Dataset`."""

    source: str = ""
    credit: str = ""
    licence: str = ""
    family: str | None = None  # related datasets count as one piece of evidence
    downloads: tuple[Download, ...] = ()
    only_when_named: bool = False


@dataclass(frozen=True, kw_only=True)
class MetricRecord(Record):
    """The implementation is a `Metric` or a `FitMetric`."""

    ranks: bool = True  # it is an error, so lower is better and it has a skill
    only_when_named: bool = False  # it is slow, so it is computed only when it ranks the board
    needs_quantiles: bool = False  # so it is not computed for a suite of point forecasts


@dataclass(frozen=True, kw_only=True)
class UncertaintyRecord(Record):
    """The implementation is a `Calibrator` or a `Prober` class, or None if it needs "quantiles"."""

    needs: Literal["quantiles", "backtest", "forecaster"] = "backtest"


@dataclass(frozen=True, kw_only=True)
class StepRecord(Record):
    """The implementation is a `Step` class. The name is its keyword, which any model takes."""

    default: Any = None  # the keyword's value unless one is given; None and False turn a step off
    explains: bool = False  # what it restores is an effect, with a part of its own in `--explain`
    covariates: tuple[Literal["known"], ...] = ()  # a model that takes the step is given them
    order: int = 50  # a lower one changes a history sooner, and restores a forecast later

    def validate(self) -> None:
        super().validate()
        if not self.name.isidentifier() or self.name in ("tune", "folds"):
            raise ValueError(f"the name {self.name!r} cannot be a model's keyword")


@dataclass(frozen=True, kw_only=True)
class ReconcilerRecord(Record):
    """The implementation is a `Reconciler` function."""

    only_when_named: bool = False  # otherwise the validation windows may choose it


@dataclass(frozen=True, kw_only=True)
class SuiteRecord(Record):
    """The implementation is a function of the parameters that returns a `Suite`."""

    suffixes: tuple[str, ...] = ()  # `--suite FILE` with one of these gives it that `path`
