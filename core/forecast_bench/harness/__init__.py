"""Windows, jobs, workers, the result store, scoring and ranking."""
