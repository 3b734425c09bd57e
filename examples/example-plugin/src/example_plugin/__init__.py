"""The hooks. Records name their code by strings, so registering imports none of it."""

from collections.abc import Iterator

from forecast_bench import (
    DatasetRecord,
    MetricRecord,
    ModelRecord,
    StepRecord,
    UncertaintyRecord,
    hookimpl,
)

REQUIRES_API = 2


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    yield ModelRecord(
        "pooled-ar",
        "One autoregression for all the series",
        "example_plugin.model:PooledAR",
        scope="global",
        any_rows=True,
        seeded=False,
    )


@hookimpl
def register_datasets() -> Iterator[DatasetRecord]:
    yield DatasetRecord(
        "nile",
        "Yearly flow of the Nile at Aswan, 1871-1970",
        "example_plugin.dataset:nile",
        requires=("statsmodels",),
        credit="Cobb (1978), as shipped with statsmodels",
        licence="Public domain",
    )


@hookimpl
def register_metrics() -> Iterator[MetricRecord]:
    yield MetricRecord("winkler", "Scaled score of the 80% band", "example_plugin.metric:WINKLER")


@hookimpl
def register_uncertainty() -> Iterator[UncertaintyRecord]:
    yield UncertaintyRecord(
        "gaussian",
        "A normal band as wide as the errors at earlier origins",
        "example_plugin.uncertainty:Gaussian",
        needs="backtest",
    )


@hookimpl
def register_steps() -> Iterator[StepRecord]:
    yield StepRecord("per_day", "Forecasts monthly totals per day", "example_plugin.step:PerDay")
