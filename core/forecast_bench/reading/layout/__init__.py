"""A table to series."""
