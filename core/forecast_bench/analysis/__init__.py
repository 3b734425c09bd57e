"""Seasons and statistics of a dataset."""
