"""What any one forecast must be."""

from typing import Any

import numpy as np

from forecast_bench.model import Forecast, Spec
from forecast_bench.testing.finding import Fault
from forecast_bench.testing.samples import SPEC

SHAPES = (
    "Return Forecast(mean, quantiles, fallback) of shapes [series, horizon], [series, horizon, "
    "len(spec.levels)] and [series]; the last two may be None. A function returns [horizon], or a "
    "pair of that and [horizon, len(levels)]."
)
SIGNATURES = (
    "A class has fit(history, spec), whose result has predict(history, future). A function takes y "
    "and any of horizon, season, seasons, levels and seed; its other parameters need defaults. "
)
FALL_BACK = (
    "Mark a series that the model cannot handle in Forecast.fallback (a function returns NaN), and "
    "raise Refusal from fit if it can handle none."
)
_ROUNDING = 1e-9


def require_shapes(forecast: Any, series: int, spec: Spec = SPEC) -> None:
    if not isinstance(forecast, Forecast):
        raise Fault(f"predict returned {type(forecast).__name__}, not a Forecast", SHAPES)
    for name, shape in (
        ("mean", (series, spec.horizon)),
        ("quantiles", (series, spec.horizon, len(spec.levels))),
        ("fallback", (series,)),
    ):
        value = getattr(forecast, name)
        if (value is not None or name == "mean") and np.shape(value) != shape:
            raise Fault(f"the shape of its {name} is {np.shape(value)}, not {shape}", SHAPES)


def require_finite(forecast: Forecast) -> None:
    for name in ("mean", "quantiles"):
        if (values := _kept(forecast, name)) is not None and not np.isfinite(values).all():
            raise Fault(f"NaN or infinity in its {name}", FALL_BACK)


def require_order(forecast: Forecast) -> None:
    quantiles = _kept(forecast, "quantiles")
    if quantiles is not None and (np.diff(quantiles) < -_ROUNDING * abs(quantiles[..., 1:])).any():
        raise Fault(
            "a quantile lies below that of a lower level",
            "Put the levels on the last axis in the order of spec.levels, and np.sort that axis if "
            "they can cross.",
        )


def require_valid(forecast: Any, series: int, spec: Spec = SPEC) -> None:
    require_shapes(forecast, series, spec)
    require_finite(forecast)
    require_order(forecast)


def _kept(forecast: Forecast, name: str) -> Any:
    """The numbers of the series that do not fall back."""
    if (values := getattr(forecast, name)) is None:
        return None
    values = np.asarray(values, np.float64)
    return values if forecast.fallback is None else values[~np.asarray(forecast.fallback, np.bool_)]
