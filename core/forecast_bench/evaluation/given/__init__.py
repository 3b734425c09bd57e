"""Forecasts that the user gives, scored beside those that models make."""
