"""`sarima` against statsforecast's AutoARIMA. In full, the peer needs about 25 CPU minutes."""

from collections.abc import Iterator

from benchmarks.compare.measure import Claim
from benchmarks.compare.statsforecast_peer import side_by_side

_SPEEDUP = 100
_HOURLY_STRIDE = 83  # five of the 414 series, evenly spaced: H1, H84, H167, H250 and H333


def claims(every: int = 1) -> Iterator[Claim]:
    """`every` thins monthly M3. The hourly sample needs `forecast-bench download m4-hourly`."""
    yield side_by_side("sarima", "AutoARIMA", "m3-monthly", _SPEEDUP, every)
    yield side_by_side("sarima", "AutoARIMA", "m4-hourly", _SPEEDUP, _HOURLY_STRIDE)
