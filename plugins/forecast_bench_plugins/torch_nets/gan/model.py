"""`gan`: the generator's draws are the forecast."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import ndtri
from torch.nn.utils import vector_to_parameters

from forecast_bench import Bools, FitInfo, Floats, Forecast, Future, Ints, Panel, Spec
from forecast_bench_plugins.shared.devices import torch_device
from forecast_bench_plugins.shared.windows.base_forecast import BaseForecast
from forecast_bench_plugins.shared.windows.cutter import Cutter
from forecast_bench_plugins.shared.windows.inputs import Singles, Standardiser
from forecast_bench_plugins.shared.windows.model import TrainingData, near_history
from forecast_bench_plugins.shared.windows.settings import WindowSettings
from forecast_bench_plugins.torch_nets.gan.players import Condition, GanShape, Generator
from forecast_bench_plugins.torch_nets.gan.training import ROUNDS, Game

_STEPS_PER_ROOT, _FEWEST_STEPS = 8, 600  # by the root of the number of windows
_NUMBERS_AT_ONCE = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Gan(WindowSettings):
    units: int = 64
    latent: int = 8
    steps: int | None = None
    learning_rate: float = 0.003
    supervised: float = 1.0  # the weight of the draws' CRPS beside the adversarial loss
    draws: int = 400  # behind each forecast

    def check(self) -> None:
        super().check()
        self.check_count("units", least=2, most=2048)
        self.check_count("latent", most=1024)
        self.check_count("steps", least=ROUNDS, most=10_000_000, optional=True)
        self.check_count("draws", least=2, most=100_000)
        self.check_number("learning_rate", 1e-8, 1)
        self.check_number("supervised", 0, 1000)

    def fit(self, history: Panel, spec: Spec) -> GanForecaster:
        data = TrainingData(history, spec, self)
        one = data.complete.inputs.take(slice(1))
        shape = GanShape(
            one.flat().shape[1], spec.horizon, one.ahead.shape[2], self.units, self.latent
        )
        game = Game(data, shape, self.supervised, torch_device(spec.device))
        usual = round(max(_STEPS_PER_ROOT * data.complete.size**0.5, _FEWEST_STEPS))
        weights, stretch, steps, curves = game.train(self.steps or usual, self.learning_rate)
        details = {"lags": data.cutter.lags, "windows": data.complete.size, "steps": steps}
        sizes = {"parameters": len(weights), "stretch": round(stretch, 2)}
        return GanForecaster(
            *(data.cutter, data.standardiser, data.base, shape, weights, stretch, self.draws, spec),
            FitInfo(curves=curves, details={**details, **sizes}),
        )


@dataclass(frozen=True, eq=False)
class GanForecaster:
    cutter: Cutter
    standardiser: Standardiser | None
    base: BaseForecast  # all zero unless `base` is given; its band is each step's unit
    shape: GanShape
    weights: Singles  # the generator's
    stretch: float
    draws: int
    spec: Spec
    info: FitInfo

    def describe(self) -> FitInfo:
        return self.info

    def predict(self, history: Panel, future: Future) -> Forecast:
        mean = np.empty((len(history), self.spec.horizon))
        quantiles = np.empty((*mean.shape, len(self.spec.levels)))
        empty = np.empty(len(history), np.bool_)
        places = (np.array(self.spec.levels) * self.draws).astype(np.int64)
        for series, paths, is_empty in self._paths(history, future, None):
            mean[series] = paths.mean(axis=1)
            quantiles[series] = np.sort(paths.swapaxes(1, 2))[..., places]
            empty[series] = is_empty
        return near_history(history, mean, quantiles, empty)

    def sample(self, history: Panel, future: Future, count: int) -> Floats:
        return np.concatenate([paths for _, paths, _ in self._paths(history, future, count)])

    def _paths(
        self, history: Panel, future: Future, count: int | None
    ) -> Iterator[tuple[Ints, Floats, Bools]]:
        """Some series at a time, their [series, draw, horizon], and which have no recent value.

        Without a `count`, all series share `draws` of noise that cover its distribution evenly.
        """
        device, scales = torch_device(self.spec.device), self.cutter.scales_of(history)
        generator = Generator(self.shape).to(device).requires_grad_(False)
        vector_to_parameters(torch.tensor(self.weights, device=device), generator.parameters())
        scores = ndtri((np.arange(self.draws) + 0.5) / self.draws)[None, :, None]
        even = np.random.default_rng(self.spec.seed).permuted(
            scores.repeat(self.shape.noise, 2), axis=1
        )

        def futures(given: Condition, noise: Floats) -> Floats:
            source = torch.as_tensor(noise, dtype=torch.float32, device=device)
            return torch.add(*generator(given, source)).cpu().numpy()

        each = (self.draws + (count or 0)) * (self.shape.units + self.shape.noise)
        size = max(_NUMBERS_AT_ONCE // each, 1)
        for series in np.split(np.arange(len(history)), range(size, len(history), size)):
            cuts = history.lengths[series]
            windows = self.cutter.cut(history, scales, series, cuts, future.take(series))
            if self.standardiser:
                self.standardiser.apply(windows.inputs)
            scaled = futures(given := Condition.of(windows.inputs, device), even)
            mean = scaled.mean(axis=1, keepdims=True)
            if count is not None:
                scaled = futures(given, self._own_noise(history.rows[series], count))
            base = self.base.forecast(windows.inputs.ahead, windows.sparse)[:, None, :, 0]
            scaled = base + self.base.band * (mean + self.stretch * (scaled - mean))
            paths = windows.level[:, None] + windows.unit[:, None] * scaled
            paths[windows.roots.taken] *= np.abs(paths[windows.roots.taken])
            yield series, paths, windows.empty

    def _own_noise(self, rows: Ints, count: int) -> Floats:
        """Shared noise would make the paths of all series rise and fall together."""
        rngs = (np.random.default_rng([self.spec.seed, row]) for row in rows)
        return np.array([rng.standard_normal((count, self.shape.noise)) for rng in rngs])
