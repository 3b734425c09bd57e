"""A grid of 150 small Keras fits, through the tuner and as a plain loop of `fit` calls.

The job: units {4, 5, 10, 15, 20} × batch size {5, 10, 20} × 10 folds × 100 epochs, with Adam and
MSE, one month ahead from one lag, on the first 100 months of the airline series. The plain loop is
timed on one candidate for each batch size, over all folds, and both errors are of those three.
"""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import fmean

import numpy as np

import forecast_bench as fb
from benchmarks.compare.measure import ONE_THREAD, Claim, Measure
from benchmarks.compare.statsforecast_peer import sample
from forecast_bench.evaluation.windows import place_folds
from forecast_bench_plugins.keras_nets import ENVIRONMENT

GRID = {"units": [4, 5, 10, 15, 20], "batch_size": [5, 10, 20]}
SAMPLED = ((10, 5), (15, 10), (20, 20))
FOLDS, EPOCHS, MONTHS = 10, 100, 100
PLAIN_FORM = (
    "lags=1, layers=1, scaler='minmax', loss='mse', learning_rate=0.001, weight_decay=0, "
    f"early_stopping=False, epochs={EPOCHS}"
)


def claims() -> Iterator[Claim]:
    for model, speedup in (("ffnn", 50), ("lstm", 20)):
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:  # TensorFlow stays out of here
            peer = apart.submit(plain_loop, model).result()
        yield Claim(f"tuning {model}, 150 fits", tuned(model), peer, speedup, "validation MASE")


def tuned(model: str) -> Measure:
    selector = f"{model}({PLAIN_FORM}, tune={GRID}, folds={FOLDS})"
    data = fb.Dataset(_first_months(MONTHS + 1), (12,))
    result = fb.run(selector, data=data, horizon=1, windows=1, uncertainty="native", cache=False)
    (cell,) = (cell for cell in result.evaluation.listed() if cell.model.startswith(model))
    if cell.status != "ok":
        raise RuntimeError(f"{model} ended as {cell.status}: {cell.cause}")
    tried = result.evaluation.fit(cell).details["candidates"]
    losses = {(one["parameters"]["units"], one["parameters"]["batch_size"]): one for one in tried}
    return Measure(f"{model}(tune=…)", cell.seconds, fmean(losses[key]["mase"] for key in SAMPLED))


def plain_loop(model: str) -> Measure:
    os.environ.update(ENVIRONMENT | ONE_THREAD)
    history = _first_months(MONTHS)
    folds = [origins[0] for origins in place_folds(history, 1, FOLDS)]
    _plain_fit(model, 4, 20, history.values, folds[0], epochs=1)  # to warm up
    start = time.process_time()
    errors = [_plain_fit(model, *one, history.values, fold) for one in SAMPLED for fold in folds]
    share = len(SAMPLED) / (len(GRID["units"]) * len(GRID["batch_size"]))
    who = f"Keras fit, extrapolated from {len(errors)} of the fits"
    return Measure(who, (time.process_time() - start) / share, fmean(errors))


def _plain_fit(
    model: str, units: int, batch: int, values: fb.Floats, origins: fb.Ints, epochs: int = EPOCHS
) -> float:
    """Train on the values before the first origin, and return the MASE at all of them."""
    import keras

    keras.utils.clear_session(free_memory=False)
    keras.utils.set_random_seed(0)
    seen = values[: origins[0]]
    scaled = (values - seen.min()) / np.ptp(seen)
    shape = (1,) if model == "ffnn" else (1, 1)
    hidden = keras.layers.Dense(units, "relu") if model == "ffnn" else keras.layers.LSTM(units)
    network = keras.Sequential([keras.Input(shape), hidden, keras.layers.Dense(1)])
    network.compile("adam", "mse")
    inputs = scaled.reshape(-1, *shape)
    network.fit(inputs[: len(seen) - 1], scaled[1 : len(seen)], batch, epochs, verbose=0)
    forecasts = np.asarray(network(inputs[origins - 1]))[:, 0] * np.ptp(seen) + seen.min()
    scales = [np.abs(values[12:origin] - values[: origin - 12]).mean() for origin in origins]
    return float(np.mean(np.abs(forecasts - values[origins]) / scales))


def _first_months(count: int) -> fb.Panel:
    return sample("airline").panel.until(np.array([count]))
