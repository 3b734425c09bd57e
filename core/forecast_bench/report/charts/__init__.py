"""Charts, each defined once for the page, for picture files and for notebooks."""

from forecast_bench.report.charts.forecasts import forecast_chart, plot_forecast
from forecast_bench.report.charts.saving import save_chart

__all__ = ["forecast_chart", "plot_forecast", "save_chart"]
