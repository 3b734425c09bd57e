"""How far off a model was at origins inside the history, in the data's units."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.pipeline.naive import seasonal_naive

if TYPE_CHECKING:
    from forecast_bench.forecasting.outlook import Outlook


@dataclass(frozen=True, eq=False)
class Accuracy:
    """Each array is [series of the forecast]; a figure is NaN where there are no `checks`."""

    origins: int
    reach: int  # steps from the earliest origin to the end of the fitted history
    checks: Ints  # forecasts whose actual value is known
    error: Floats  # mean absolute
    size: Floats  # the mean absolute actual value
    bias: Floats  # the mean of forecast minus actual
    naive_error: Floats  # of repeating the last season
    covered: Floats  # the share within the 80% band
    first_error: Floats  # at the first step that is wanted
    last_error: Floats

    @classmethod
    def of(cls, outlook: Outlook) -> Accuracy | None:
        if not (outlook.learnt and (past := outlook.learnt.validation).windows):
            return None
        truth, wanted = past.truth, outlook.settings.wanted
        places = outlook.data.panel.locate(truth.panel.ids)
        actual = truth.actual[..., wanted]
        errors = past.mean[..., wanted] - actual
        known = ~np.isnan(errors)
        checks = np.where(places >= 0, known.sum(axis=(1, 2))[places], 0)
        if not checks.any():
            return None

        def mean(values: Floats, steps: slice = slice(None)) -> Floats:
            sums = np.where(known, values, 0)[..., steps].sum(axis=(1, 2))
            with np.errstate(invalid="ignore"):
                means = sums / known[..., steps].sum(axis=(1, 2))
            return np.where(places >= 0, means[places], np.nan)

        histories = map(past.history, range(past.windows))
        repeated = [seasonal_naive(one, truth.spec, truth.spec.season).mean for one in histories]
        inside = np.full(actual.shape, np.nan)
        if past.quantiles is not None:
            low, high = (past.quantiles[..., truth.spec.levels.index(q)] for q in (0.1, 0.9))
            inside[:] = (low[..., wanted] <= actual) & (actual <= high[..., wanted])
        return cls(
            past.windows,
            int((truth.panel.lengths - truth.origins[:, 0]).max()),
            checks,
            mean(np.abs(errors)),
            mean(np.abs(actual)),
            mean(errors),
            mean(np.abs(np.stack(repeated, axis=1)[..., wanted] - actual)),
            mean(inside),
            mean(np.abs(errors), slice(1)),
            mean(np.abs(errors), slice(-1, None)),
        )

    @property
    def relative_error(self) -> Floats:
        return self.error / np.where(self.size > 0, self.size, np.nan)
