"""scikit-learn models on the networks' windows."""

from collections.abc import Iterator

from forecast_bench import ModelRecord, hookimpl


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    for name, summary, implementation in (
        ("ridge", "Ridge regression on a window of lags", "ridge:Ridge"),
        ("boosting", "Gradient-boosted trees on a window of lags", "boosting:Boosting"),
    ):
        yield ModelRecord(
            name,
            summary,
            f"{__name__}.{implementation}",
            scope="global",
            covariates=("past", "known", "static"),
            gaps=True,
            any_rows=True,
            uncertainty="native",
        )
