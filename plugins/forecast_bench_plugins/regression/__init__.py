"""Three learners on one table, which has a row for each origin and step."""

from collections.abc import Iterator

from forecast_bench import ModelRecord, hookimpl


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    inputs = "on lags, seasonal means, covariates and the calendar"
    for name, summary in (
        ("ridge", f"Ridge regression {inputs}"),
        ("boosting", f"Gradient-boosted trees {inputs}"),
        ("qrnn", f"A small quantile regression network {inputs}"),
    ):
        yield ModelRecord(
            name,
            summary,
            f"{__name__}.{name}:{name.title()}",
            scope="global",
            covariates=("past", "known", "static"),
            gaps=True,
            any_rows=True,
            new_series=True,
            uncertainty="native",
        )
