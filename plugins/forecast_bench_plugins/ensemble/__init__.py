"""One answer from several models."""

from collections.abc import Iterator

from forecast_bench import ModelRecord, hookimpl


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    yield ModelRecord(
        "auto",
        "Statistical and global models, weighted by their errors at earlier origins",
        f"{__name__}.auto:Auto",
        scope="ensemble",
        refit_growth=1.2,
        uncertainty="native",  # it calibrates itself
    )
