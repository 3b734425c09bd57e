"""Tasks, windows, scoring and ranking."""
