"""Ways to put a band around a forecast."""

from collections.abc import Iterator

from forecast_bench import UncertaintyRecord, hookimpl


@hookimpl
def register_uncertainty() -> Iterator[UncertaintyRecord]:
    yield UncertaintyRecord("native", "The model's own quantiles", None, needs="quantiles")
    yield UncertaintyRecord(
        "conformal",
        "Quantiles of scaled errors at earlier origins",
        f"{__name__}.conformal:Conformal",
        needs="backtest",
    )
    yield UncertaintyRecord(
        "perturbation",
        "The spread of forecasts from noisy copies of the history",
        f"{__name__}.perturbation:Perturbation",
        needs="forecaster",
    )
