"""The Python API: one module for each function of `forecast_bench`."""
