"""Ranks the models of an evaluation, and says how sure that ranking is."""
