"""Forecasts of what comes next: the fitted model, its file, and its explanations."""
