"""The windows that the networks, the regression models and `blend` learn from, in NumPy.

A fit draws a sample of windows (`sampling`, `cutter`), scales each (`scaling`), and hands them to
a learner (`model`). With `base='blend'` it first draws simple forecasts from each window
(`features`) and weighs those by regression (`base_forecast`), and the learner gets what is left.
"""
