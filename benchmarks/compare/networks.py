"""Four networks against neuralforecast's nearest ones at their defaults, on monthly M3."""

import inspect
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.compare.measure import Claim, Measure, in_peer_environment, ours
from benchmarks.compare.statsforecast_peer import sample

DATASET = "m3-monthly"
INPUTS = 36
# PatchTST's 5,000 steps take too long to wait for, so a share of them is timed.
PAIRS = (
    ("ffnn", "MLP", 1.0),
    ("lstm", "LSTM", 1.0),
    ("dilated-cnn", "TCN", 1.0),
    ("attention", "PatchTST", 0.02),
)


def claims() -> Iterator[Claim]:
    for model, peer, share in PAIRS:
        our_side = ours(model, datasets=DATASET)
        yield Claim(DATASET, our_side, in_peer_environment(measure_peer, peer, share), 5)


def measure_peer(peer: str, share: float) -> Measure:
    """CPU time and MASE. Below a `share` of 1, training time is scaled up and there is no MASE."""
    from neuralforecast import NeuralForecast, models

    data = sample(DATASET)
    horizon = data.windows.horizon
    assert horizon
    history = data.panel.until(data.panel.lengths - horizon)
    ids = np.repeat(history.rows, history.lengths)
    frame = pd.DataFrame({"unique_id": ids, "ds": history.positions, "y": history.values})
    kind = getattr(models, peer)
    all_steps = inspect.signature(kind).parameters["max_steps"].default

    def trained(steps: int) -> tuple[NeuralForecast, float]:
        quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
        fitted = NeuralForecast([kind(horizon, INPUTS, max_steps=steps, **quiet)], freq=1)
        start = time.process_time()
        fitted.fit(frame)
        return fitted, time.process_time() - start

    trained(1)  # to warm up
    _, overhead = trained(1)
    steps = round(share * all_steps)
    fitted, seconds = trained(steps)
    if share < 1:
        who = f"neuralforecast {peer}, extrapolated from {steps} of {all_steps:,} steps"
        return Measure(who, overhead + (seconds - overhead) / share)

    start = time.process_time()
    forecasts = fitted.predict()[peer].to_numpy().reshape(len(history), horizon)
    seconds += time.process_time() - start
    scales = history.means(np.abs(history.differences(data.seasons[0])))
    errors = np.abs(data.panel.tail(horizon) - forecasts).mean(axis=1)
    return Measure(f"neuralforecast {peer}", seconds, float(np.mean(errors / scales)))
