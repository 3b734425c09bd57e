"""`ets` and `theta` against statsforecast's, on M3 and Tourism. The peers need 5 CPU minutes."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean

from benchmarks.compare.measure import Claim, Measure
from benchmarks.compare.statsforecast_peer import side_by_side

_SPEEDUP = 10
_DATASETS = [
    f"{competition}-{frequency}"
    for competition in ("m3", "tourism")
    for frequency in ("monthly", "quarterly", "yearly")
]


def claims() -> Iterator[Claim]:
    for model, peer in (("ets", "AutoETS"), ("theta", "AutoTheta")):
        each = [side_by_side(model, peer, dataset, _SPEEDUP) for dataset in _DATASETS]
        ours, theirs = _total([one.ours for one in each]), _total([one.peer for one in each])
        yield Claim("the six M3 and Tourism sets", ours, theirs, _SPEEDUP, "geometric-mean MASE")


def _total(measures: Sequence[Measure]) -> Measure:
    errors = [measure.error for measure in measures if measure.error is not None]
    seconds = sum(measure.seconds for measure in measures)
    return Measure(measures[0].who, seconds, geometric_mean(errors))
