"""The stages `combine`, `calibrate` and `reconcile`, which learn from validation forecasts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from forecast_bench.arrays import Floats, Ints
from forecast_bench.backtest import Backtest, Calibrator, Combination, Ensemble
from forecast_bench.hierarchies.reconciliation import Reconciliation
from forecast_bench.hierarchies.structure import Hierarchy, Reconciler
from forecast_bench.model import Forecast, Spec
from forecast_bench.panel import Panel
from forecast_bench.pipeline.forecasts import NEVER, Forecasts
from forecast_bench.pipeline.vetting import calibrated, vetted

Band = Callable[[Panel, Forecast], Floats]


@dataclass(frozen=True, eq=False)
class Postprocessing:
    """Makes one origin's final forecast from those of one model, or of an ensemble's members."""

    spec: Spec
    combination: Combination | None = None
    band: Band | None = None
    reconciliation: Reconciliation | None = None

    @classmethod
    def fit(
        cls,
        ensemble: Ensemble | None,
        calibrator: Calibrator | None,
        backtests: Mapping[str, Backtest],
    ) -> Postprocessing:
        own = next(iter(backtests.values()))
        fitted = cls(own.truth.spec, ensemble.learn(backtests) if ensemble else None)
        if calibrator is None:
            return fitted
        return replace(fitted, band=calibrator.calibrate(fitted.validated(backtests)))

    def validated(self, backtests: Mapping[str, Backtest]) -> Backtest:
        """What it makes of the members' validation forecasts."""
        own = next(iter(backtests.values()))
        if not (own.windows and (self.combination or self.band)):
            return own
        made = [
            self(own.history(at), {name: one.forecast(at) for name, one in backtests.items()})
            for at in range(own.windows)
        ]
        return Forecasts.joined([one[:, None] for one in made], axis=1).backtest(own.truth)

    def combine(self, history: Panel, members: Mapping[str, Forecast]) -> Forecast:
        if self.combination is None:
            return next(iter(members.values()))
        combined = vetted(self.combination.combine(history, members), len(history), self.spec)
        bounds = [one.bounds for one in members.values() if one.bounds is not None]
        if combined.bounds is None and bounds:
            lowest, highest = np.min(bounds, axis=0)[..., 0], np.max(bounds, axis=0)[..., 1]
            return combined.within(np.stack([lowest, highest], axis=-1))
        return combined

    def __call__(self, history: Panel, members: Mapping[str, Forecast]) -> Forecasts:
        """[series, horizon], with no axis of windows."""
        forecast = self.combine(history, members)
        if self.band is None:
            made = Forecasts.of(forecast)
        else:
            made = calibrated(forecast, self.band(history, forecast), self.spec)
        # A point forecast is all that its model says, so it stays as it is.
        if forecast.quantiles is None:
            return made
        return replace(made, mean=Forecast(made.mean, made.quantiles).consistent().mean)

    def reconcile(
        self,
        reconcilers: Mapping[str, Reconciler],
        hierarchy: Hierarchy,
        history: Panel,
        places: Ints,
        made: Forecasts,
    ) -> Forecasts:
        """Of one origin and a whole hierarchy, in which the series have those `places`."""
        assert self.reconciliation
        assert made.quantiles is not None
        before = Forecast(made.mean, made.quantiles, made.fallback, made.bounds)
        return Forecasts.of(self.reconciliation(reconcilers, hierarchy, history, places, before))


def typical(panel: Panel, set_aside: Ints | None, window: int) -> Panel:
    """With gaps for what the steps had set aside by that window, but for a series' first value."""
    if set_aside is None:
        return panel
    gaps = set_aside <= min(window, NEVER - 1)
    gaps[panel.offsets[:-1]] = False
    return panel.with_values(np.where(gaps, np.nan, panel.values))


def histories(
    panel: Panel, origins: Ints, set_aside: Ints | None
) -> Iterator[tuple[int, Ints, Panel]]:
    """For each window, the series that have begun and their typical history."""
    for window, cuts in enumerate(origins.T):
        rows, shown = np.flatnonzero(cuts), typical(panel, set_aside, window)
        if len(rows):
            yield window, rows, shown.until(cuts) if cuts.all() else shown.take(rows, cuts[rows])
