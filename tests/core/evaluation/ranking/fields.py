"""Simulated fields of models, whose true order is known."""

from dataclasses import dataclass

import numpy as np

import forecast_bench as fb
from forecast_bench.evaluation.ranking.evidence import gather
from forecast_bench.evaluation.task import Task


@dataclass(frozen=True)
class Field:
    """Every model errs by the series' own surprises, plus a noise of its own of the same law."""

    series: int = 1
    windows: int = 1
    horizon: int = 1
    step: int = 1
    dated: bool = False
    shared: float = 0.0  # the share of each variance that all series have in common
    power: int = 1
    models: int = 18

    def task(self):
        length = self.horizon + self.step * self.windows + 3
        panel = fb.Panel.from_series(np.ones((self.series, length)), dated=self.dated)
        return Task.of(
            "field", fb.Dataset(panel), fb.Windows(self.horizon, self.windows, self.step)
        )

    def losses(self, random):
        """[model, series, window]. Windows that overlap share their surprises."""
        ticks = self.horizon + self.step * (self.windows - 1)
        shape = (self.models + 1, self.series, ticks)
        shocks = np.sqrt(1 - self.shared) * random.standard_normal(shape)
        shocks += np.sqrt(self.shared) * random.standard_normal((self.models + 1, 1, ticks))
        covered = self.step * np.arange(self.windows)[:, None] + np.arange(self.horizon)
        errors = (shocks[0] + 0.5 * shocks[1:])[..., covered].cumsum(axis=-1)
        sizes = random.lognormal(sigma=0.5, size=(self.series, 1))
        return sizes * (np.abs(errors) ** self.power).mean(axis=-1)

    def evidence(self, runs, gain=0.0):
        """One for each run. The last model's losses are less by `gain`."""
        task, random = self.task(), np.random.default_rng(0)
        for _ in range(runs):
            losses = self.losses(random)
            losses[-1] *= 1 - gain
            sums = np.stack([losses, np.ones_like(losses)], axis=1)
            yield gather(task, sums.sum(axis=3), sums.sum(axis=2))[0]


FIELDS = {
    "200 separate series": Field(series=200),
    "6 windows": Field(windows=6, horizon=12, step=12),
    "14 windows": Field(windows=14, horizon=12, step=12),
    "250 windows, squared errors": Field(windows=250, power=2),
    "200 overlapping windows": Field(windows=200, horizon=6),
    "61 overlapping windows of 12 steps": Field(windows=61, horizon=12),
    "8 series that move together, 100 windows": Field(8, 100, dated=True, shared=0.8),
    "100 series on one clock, 3 windows": Field(100, 3, dated=True),
    "100 series that move together, 3 windows": Field(100, 3, dated=True, shared=0.3),
}
