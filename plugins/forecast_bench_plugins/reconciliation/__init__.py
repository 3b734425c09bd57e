"""Ways to make the forecasts of a hierarchy add up."""

from collections.abc import Iterator

from forecast_bench import ReconcilerRecord, hookimpl


@hookimpl
def register_reconcilers() -> Iterator[ReconcilerRecord]:
    for name, summary in (
        ("bottom-up", "Sums the bottom series' forecasts"),
        ("top-down", "Splits the total's forecast as the bottom series' own forecasts do"),
        ("mint-ols", "Moves all forecasts as little as it can"),
        ("mint-struct", "Moves a forecast more, the more series it sums"),
        ("mint-var", "Moves a forecast more, the wider its band"),
        ("mint-shrink", "The same, allowing for errors that go together"),
    ):
        method = f"{__name__}.methods:{name.replace('-', '_')}"
        # Top-down biases the levels between, by more than a few validation windows can show.
        yield ReconcilerRecord(name, summary, method, only_when_named=name == "top-down")
