"""The generator and the discriminator. Futures are [window, draw, horizon], scaled."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from forecast_bench_plugins.shared.windows.inputs import Inputs


class GanShape(NamedTuple):
    features: int  # of a whole window
    horizon: int
    ahead: int  # features of each coming step
    units: int
    latent: int

    @property
    def noise(self) -> int:
        """The latent numbers shape a future, and one more for each step roughens it."""
        return self.latent + self.horizon


class Condition(NamedTuple):
    window: Tensor  # [window, feature]
    ahead: Tensor  # [window, horizon, feature]

    @classmethod
    def of(cls, inputs: Inputs, device: str) -> "Condition":
        return cls(*(torch.as_tensor(a, device=device) for a in (inputs.flat(), inputs.ahead)))


class Generator(nn.Module):
    def __init__(self, shape: GanShape) -> None:
        super().__init__()
        self.shape, horizon, width = shape, shape.horizon, shape.units // 2
        self.sizes = [width, horizon, shape.ahead, 2 * horizon]
        self.first = nn.Linear(shape.features, shape.units)
        self.second = nn.Linear(shape.units, shape.units)
        self.last = nn.Linear(shape.units, sum(self.sizes))
        self.from_latent = nn.Linear(shape.latent, width + horizon, bias=False)
        self.from_mixed = nn.Linear(width, horizon)

    def forward(self, given: Condition, noise: Tensor) -> tuple[Tensor, Tensor]:
        """A centre, and each future's distance from it. `noise` is [window or 1, draw, number]."""
        hidden = self.first(given.window).relu()
        hidden = hidden + self.second(hidden).relu()
        summary, centre, effects, spreads = self.last(hidden)[:, None].split(self.sizes, dim=2)
        size, roughness = functional.softplus(spreads).chunk(2, dim=2)
        latent, rough = noise.tensor_split([self.shape.latent], dim=2)
        coins, normal = latent.tensor_split(2, dim=2)  # a coin can choose between two peaks
        codes = self.from_latent(torch.cat([coins.sign(), normal], dim=2))
        to_mix, direct = codes.split(self.sizes[:2], dim=2)
        shaped = direct + self.from_mixed((summary + 2 * to_mix).relu())
        return centre + effects @ given.ahead.mT, size * shaped + 0.3 * roughness * rough


class Discriminator(nn.Module):
    def __init__(self, shape: GanShape) -> None:
        super().__init__()
        width = shape.units // 2
        self.from_window = nn.Linear(shape.features + shape.ahead, width)
        self.from_future = nn.Linear(3 * shape.horizon, width)
        self.second = nn.Linear(width, width)
        self.last = nn.Linear(width, 1)

    def forward(self, given: Condition, futures: Tensor) -> Tensor:
        """[window, draw], higher for those that look real."""
        summary = self.from_window(torch.cat([given.window, given.ahead.mean(dim=1)], dim=1))
        changes = futures.diff(prepend=futures[..., :1])
        seen = self.from_future(torch.cat([futures, futures.abs(), changes.abs()], dim=2))
        # With equal say, it would sooner learn the windows by heart than look at the futures.
        hidden = functional.leaky_relu(3 * seen + 0.3 * summary[:, None], 0.2)
        scores: Tensor = self.last(functional.leaky_relu(self.second(hidden), 0.2))[..., 0]
        return scores
