"""The forecasts that any model has to beat."""

from collections.abc import Iterator

from forecast_bench import ModelRecord, hookimpl


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    for name, summary, attribute in (
        ("naive", "Repeats the last value", "Naive"),
        ("seasonal-naive", "Repeats the last season", "SeasonalNaive"),
        ("drift", "Continues the line from the first value to the last", "Drift"),
        ("mean", "The mean of the history", "Mean"),
        ("naive2", "Repeats the last seasonally adjusted value; M4's yardstick", "Naive2"),
    ):
        yield ModelRecord(
            name,
            summary,
            f"{__name__}.models:{attribute}",
            baseline=True,
            gaps=True,
            any_rows=True,
            new_series=True,
            seeded=False,
            uncertainty="native",
            chunk_size=1_000_000,
            only_when_named=name == "naive2",
        )
