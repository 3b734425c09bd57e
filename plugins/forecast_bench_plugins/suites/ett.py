"""The long-horizon protocol of Zhou et al. (2021), with no test window dropped."""

from dataclasses import replace
from functools import partial

import numpy as np

from forecast_bench import Dataset, PublishedScore, Split, Suite, SuiteTask, Windows

MONTH = 30 * 24
TRAINING, VALIDATION, TEST = 12 * MONTH, 4 * MONTH, 4 * MONTH
HORIZONS = (96, 192, 336, 720)
SOURCE = "the corrected table in the README of github.com/VEWOXIC/FITS"
MSE = {
    "etth1": {
        "FITS": (0.375, 0.407, 0.430, 0.427),
        "PatchTST": (0.385, 0.413, 0.440, 0.456),
        "FEDformer": (0.375, 0.427, 0.459, 0.484),
        "DLinear": (0.384, 0.443, 0.446, 0.504),
        "TimesNet": (0.384, 0.436, 0.491, 0.521),
    },
    "etth2": {
        "FITS": (0.271, 0.331, 0.354, 0.378),
        "PatchTST": (0.274, 0.338, 0.367, 0.391),
        "FEDformer": (0.340, 0.433, 0.508, 0.480),
        "DLinear": (0.282, 0.350, 0.414, 0.588),
        "TimesNet": (0.340, 0.402, 0.452, 0.462),
    },
}
NOTE = (
    "Models are fitted once, on the first 12 months, by which the values are standardised. Every "
    "origin of months 17 to 20 is scored."
)


def suite() -> Suite:
    tasks = [
        SuiteTask(f"{name}-{h}", name, partial(split, horizon=h)) for name in MSE for h in HORIZONS
    ]
    published = [
        PublishedScore(f"{name}-{horizon}", model, "mse", value, SOURCE)
        for name, results in MSE.items()
        for model, values in results.items()
        for horizon, value in zip(HORIZONS, values, strict=True)
    ]
    return Suite("ETT", tasks, ("mse", "mae"), published, points_only=True, note=NOTE)


def split(dataset: Dataset, horizon: int) -> Split:
    panel = dataset.panel.until(np.full(len(dataset.panel), TRAINING + VALIDATION + TEST))
    values = panel.values.reshape(len(panel), -1)
    seen = values[:, :TRAINING]
    scaled = (values - seen.mean(axis=1, keepdims=True)) / seen.std(axis=1, keepdims=True)
    windows = Windows(horizon, windows=TEST - horizon + 1, step=1)
    standardised = replace(dataset, panel=panel.with_values(scaled.ravel()), windows=windows)
    return Split(standardised, training=TRAINING)
