"""Jobs, and the workers that run them here or on Dask."""
