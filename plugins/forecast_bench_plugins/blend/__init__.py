"""A regression on simple forecasts."""

from collections.abc import Iterator

from forecast_bench import ModelRecord, hookimpl


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    yield ModelRecord(
        "blend",
        "Linear regression on simple forecasts: levels, slopes, seasons and covariates",
        f"{__name__}.model:Blend",
        scope="global",
        covariates=("known",),
        gaps=True,
        any_rows=True,
        new_series=True,
        uncertainty="native",
    )
