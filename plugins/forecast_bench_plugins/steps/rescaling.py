"""A forecast in other units."""

from forecast_bench import Floats, Forecast


def rescaled(forecast: Forecast, factors: Floats, terms: Floats) -> Forecast:
    """Times positive `factors`, plus `terms`. Both broadcast against [series, horizon]."""
    quantiles, bounds = (
        None if part is None else part * factors[..., None] + terms[..., None]
        for part in (forecast.quantiles, forecast.bounds)
    )
    return Forecast(forecast.mean * factors + terms, quantiles, forecast.fallback, bounds)
