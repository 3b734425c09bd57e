"""ARIMA, with or without seasons, on a compiled exact likelihood."""

from collections.abc import Iterator

from forecast_bench import ModelRecord, hookimpl


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    for name, summary, attribute in (
        ("arima", "An average of the likeliest ARIMA orders, with no seasons", "Arima"),
        ("sarima", "An average of the likeliest seasonal ARIMA orders", "Sarima"),
    ):
        yield ModelRecord(
            name,
            summary,
            f"{__name__}.model:{attribute}",
            covariates=("known",),
            any_rows=True,
            seeded=False,
        )
