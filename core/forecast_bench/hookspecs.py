"""The hooks."""

from collections.abc import Iterable

import pluggy

from forecast_bench.records import (
    DatasetRecord,
    MetricRecord,
    ModelRecord,
    ReconcilerRecord,
    StepRecord,
    SuiteRecord,
    UncertaintyRecord,
)

PROJECT = "forecast_bench"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
"""Marks a plugin's `register_models`, `register_datasets` and so on."""


@hookspec
def register_datasets() -> Iterable[DatasetRecord]:
    """The datasets that the plugin offers."""
    return ()


@hookspec
def register_models() -> Iterable[ModelRecord]:
    """The models that the plugin offers."""
    return ()


@hookspec
def register_metrics() -> Iterable[MetricRecord]:
    """The metrics that the plugin offers."""
    return ()


@hookspec
def register_uncertainty() -> Iterable[UncertaintyRecord]:
    """The uncertainty estimators that the plugin offers."""
    return ()


@hookspec
def register_steps() -> Iterable[StepRecord]:
    """The steps that the plugin offers."""
    return ()


@hookspec
def register_reconcilers() -> Iterable[ReconcilerRecord]:
    """The reconcilers of hierarchies that the plugin offers."""
    return ()


@hookspec
def register_suites() -> Iterable[SuiteRecord]:
    """The published protocols that the plugin offers."""
    return ()
