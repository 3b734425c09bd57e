"""Everything that the networks and the regression models share, in NumPy.

A fit cuts a sample of windows (`sampling`, `cutter`), draws simple forecasts from each (`guides`),
weighs those by regression (`anchor`), and has a learner correct what is left (`model`).
"""
