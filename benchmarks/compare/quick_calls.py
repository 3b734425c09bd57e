"""One small forecast against statsforecast's: in a running process, and as a command."""

import logging
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import pandas as pd

import forecast_bench as fb
from benchmarks.compare.measure import PEER_PYTHON, Claim, Measure, in_peer_environment
from benchmarks.compare.statsforecast_peer import sample
from benchmarks.compare.whole_board import COMMAND, FOLDER, best_wall

_HORIZON = _SEASON = 12
_CALLS = 9
_LEVELS = [20, 40, 60, 80, 95]  # the intervals that our eleven quantiles make
_PEERS = {"ets": ["AutoETS"], "auto": ["AutoETS", "AutoTheta", "AutoARIMA"]}


def airline() -> pd.DataFrame:
    values = sample("airline").panel.values
    months = pd.date_range("1949-01-01", periods=len(values), freq="MS")
    return pd.DataFrame({"unique_id": "airline", "ds": months, "y": values})


def warm(who: str, call: Callable[[], object]) -> Measure:
    """The median of some calls, after one to warm up."""
    call()
    seconds = []
    for _ in range(_CALLS):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return Measure(who, median(seconds))


def measure_peer(names: list[str]) -> Measure:
    from statsforecast import StatsForecast, models

    frame = airline()

    def call() -> object:
        chosen = [getattr(models, name)(season_length=_SEASON) for name in names]
        return StatsForecast(chosen, freq="MS").forecast(df=frame, h=_HORIZON, level=_LEVELS)

    return warm(f"statsforecast {', '.join(names)}", call)


def claims() -> Iterator[Claim]:
    frame, level = airline(), fb.notices.level
    fb.notices.setLevel(logging.WARNING)
    for model, names in _PEERS.items():
        ours = warm(f"`{model}`", partial(fb.forecast, frame, _HORIZON, model))
        peer = in_peer_environment(measure_peer, names)
        yield Claim("Wall time of a warm `fb.forecast`, airline", ours, peer, 2)
    fb.notices.setLevel(level)
    FOLDER.mkdir(parents=True, exist_ok=True)
    frame.to_csv(FOLDER / "airline.csv", index=False)
    ours = best_wall("forecast", COMMAND, "forecast", "airline.csv", "--horizon", str(_HORIZON))
    importing = "import statsforecast.models"
    peer = best_wall(importing, PEER_PYTHON, "-c", importing)
    yield Claim("Wall time of the command, airline", ours, peer, 1)
