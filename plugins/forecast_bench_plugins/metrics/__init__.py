"""Accuracy metrics."""

from collections.abc import Iterator

from forecast_bench import MetricRecord, hookimpl

_ERRORS = {
    "mase": "Absolute error over the history's mean absolute seasonal difference",
    "rmsse": "Root of squared error over the history's mean squared seasonal difference",
    "sql": "Quantile loss at levels 0.1 to 0.9, scaled as mase is",
    "wql": "Quantile loss at levels 0.1 to 0.9, over the mean absolute value",
    "crps": "The same at levels 0.01 to 0.99; the default for a hierarchy",
    "mae": "Mean absolute error",
    "mse": "Mean squared error",
    "rmse": "Root of the mean squared error",
    "wape": "Absolute error over the absolute value, both summed",
    "mape": "Mean absolute percentage error; zeros are left out",
    "smape": "Symmetric mean absolute percentage error, from 0 to 200",
    "owa": "Mean of smape and mase, each over that of naive2; the M4 competition's",
    "msis": "Width of the 95% interval plus 40 times each miss, scaled as mase is",
    "direction": "Wrong signs, over those of always guessing the history's commoner one",
}
_OTHERS = {
    "bias": "Mean of forecast minus actual value",
    "coverage_80": "Share of actual values inside the 80% interval",
    "coverage_95": "Share of actual values inside the 95% interval",
    "aic": "Akaike's criterion of the first fit, mean over series",
    "bic": "Schwarz's criterion of the first fit, mean over series",
}
_OF_QUANTILES = ("sql", "wql", "crps", "msis", "coverage_80", "coverage_95")


@hookimpl
def register_metrics() -> Iterator[MetricRecord]:
    for name, summary in (_ERRORS | _OTHERS).items():
        yield MetricRecord(
            name,
            summary,
            f"{__name__}.definitions:{name}",
            ranks=name in _ERRORS,
            only_when_named=name in ("crps", "owa"),
            needs_quantiles=name in _OF_QUANTILES,
        )
