"""Exponential smoothing and its relatives."""

from collections.abc import Iterator

from forecast_bench import ModelRecord, hookimpl


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    for name, summary, implementation in (
        ("ets", "Exponential smoothing: an average of its best forms by AICc", "ets:ETS"),
        ("theta", "The optimised Theta method on seasonally adjusted values", "theta:Theta"),
        ("mstl", "Takes out several seasons by loess and smooths the rest", "mstl:MSTL"),
        ("croston", "Smooths the size and frequency of intermittent demand", "croston:Croston"),
    ):
        yield ModelRecord(
            name, summary, f"{__name__}.{implementation}", any_rows=True, seeded=False
        )
