"""Which series sum to which, and what a reconciler is given."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from forecast_bench.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Series are numbered level by level, from the grand total down to the bottom ones."""

    names: tuple[str, ...]  # [level], such as "total", "state" or "state/zone × purpose"
    members: Ints  # [level, bottom series], the series of that level which it is a part of

    def __len__(self) -> int:
        return int(self.members[-1, -1]) + 1

    @property
    def bottom(self) -> slice:
        return slice(len(self) - self.members.shape[1], len(self))

    @cached_property
    def levels(self) -> Ints:
        """[series], each one's place in `names`."""
        levels = np.empty(len(self), np.int64)
        levels[self.members] = np.arange(len(self.names))[:, None]
        return levels

    @cached_property
    def summing(self) -> Any:
        """The summing matrix [series, bottom series], as a SciPy sparse array."""
        from scipy import sparse  # slow to import

        count, parts = self.members.size, np.indices(self.members.shape)[1]
        return sparse.csr_array((np.ones(count), (self.members.ravel(), parts.ravel())))


@dataclass(frozen=True, eq=False)
class BaseForecasts:
    """One origin's forecasts of every series, before they add up. One not yet begun is zero."""

    hierarchy: Hierarchy
    mean: Floats  # [series, horizon]
    variance: Floats  # [series], of its errors, as its bands have it
    errors: Floats  # [series, time], at the validation origins, in deviations; 0 where unknown


class Reconciler(Protocol):
    def __call__(self, base: BaseForecasts) -> Floats:
        """[bottom series, horizon]. They are kept within their bounds, and then summed."""
