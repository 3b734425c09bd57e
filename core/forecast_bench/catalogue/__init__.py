"""`datasets.yaml` and its downloads."""
