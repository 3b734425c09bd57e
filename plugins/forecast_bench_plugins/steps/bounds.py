"""Values that a series cannot pass."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Forecast, Future, InputError, Panel, Prepared, Spec


@dataclass(frozen=True)
class Bounds:
    given: bool | tuple[float | None, float | None]

    def __post_init__(self) -> None:
        if self.given is not True and not (
            isinstance(self.given, list | tuple) and len(self.given) == 2
        ):
            raise InputError(
                f"'bounds' must be True, False or (lowest, highest), not {self.given!r}."
            )

    def fit(self, history: Panel, spec: Spec) -> Bounds:
        return self

    def prepare(self, history: Panel) -> Prepared:
        limits = np.tile([-np.inf, np.inf], (len(history), 1))
        if isinstance(self.given, bool):
            limits[np.fmin.reduceat(history.values, history.offsets[:-1]) >= 0, 0] = 0
        else:
            given = np.array(self.given, dtype=np.float64)
            limits = np.where(np.isnan(given), limits, given)

        def restore(forecast: Forecast, future: Future) -> Forecast:
            return forecast.within(np.broadcast_to(limits[:, None], (*forecast.mean.shape, 2)))

        return Prepared(history.values, restore)
