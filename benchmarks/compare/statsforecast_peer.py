"""One of our models against one of statsforecast's, on the last window of a registered dataset."""

import time
from dataclasses import replace

import numpy as np

from benchmarks.compare.measure import Claim, Measure, in_peer_environment, ours
from forecast_bench import Dataset
from forecast_bench.registry import Registry

_LEVELS = [20, 40, 60, 80, 95]  # the intervals that our eleven quantiles make


def side_by_side(model: str, peer: str, dataset: str, speedup: float, every: int = 1) -> Claim:
    """`peer` names a class of `statsforecast.models`. Both get every so-manyth series."""
    data = sample(dataset, every)
    work = dataset if every == 1 else f"{dataset}, one series in {every} ({len(data.panel)})"
    our_side = ours(model, data=data, windows=1)
    return Claim(work, our_side, in_peer_environment(measure_peer, peer, dataset, every), speedup)


def sample(dataset: str, every: int = 1) -> Dataset:
    """Every so-manyth series of a registered dataset, from the first on."""
    record = Registry().datasets.find(dataset)
    whole: Dataset = record.load()(**record.parameters)
    panel = whole.panel.take(np.arange(0, len(whole.panel), every))
    return replace(whole, panel=replace(panel, rows=np.arange(len(panel))))


def measure_peer(peer: str, dataset: str, every: int = 1) -> Measure:
    """CPU time and MASE at default settings and the main season, after a call to warm up."""
    from statsforecast import models

    data = sample(dataset, every)
    horizon, season = data.windows.horizon, data.seasons[0]
    assert horizon, f"{dataset} declares no horizon"
    series = [data.panel.series(index).copy() for index in range(len(data.panel))]
    model = getattr(models, peer)(season_length=season)
    model.forecast(series[0][: 3 * season + 12], horizon, level=_LEVELS)

    start = time.process_time()
    forecasts = [model.forecast(one[:-horizon], horizon, level=_LEVELS)["mean"] for one in series]
    seconds = time.process_time() - start

    history = data.panel.until(data.panel.lengths - horizon)
    scales = history.means(np.abs(history.differences(season)))
    errors = np.abs(data.panel.tail(horizon) - forecasts).mean(axis=1)
    mase = np.mean(errors[scales > 0] / scales[scales > 0])
    return Measure(f"statsforecast {peer}", seconds, float(mase))
