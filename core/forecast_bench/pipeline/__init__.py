"""The stages that lead from a history to a forecast."""
