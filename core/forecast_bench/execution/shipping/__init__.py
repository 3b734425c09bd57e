"""Sends a user's own model to a worker."""
