"""The game between the generator and the discriminator."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from forecast_bench_plugins.shared.windows.inputs import Examples, Singles
from forecast_bench_plugins.shared.windows.model import TrainingData
from forecast_bench_plugins.torch_nets.gan.players import (
    Condition,
    Discriminator,
    GanShape,
    Generator,
)

ROUNDS = 12  # of steps, after each of which the generator is judged on the held-out end
_FINISH = (0.5, 0.25, 0.1)  # of the rate, in the last rounds, which see that end too
_TOLERANCE = 1.03  # of the best CRPS, which hardly notices that a shape is still being learnt
_PATIENCE = 3  # rounds beyond that
_MOMENTUM, _MEMORY = 0.5, 0.99  # Adam's usual ones make the two players circle each other
_DECAY = 0.1
_HEAD_START = 4.0  # the discriminator learns so much faster
_DRAWS = 4  # generated futures beside each real one
_CHECK_DRAWS = 19  # a further one falls between their second and last but one 8 times in 10
_BLUR = 30  # independent errors at which the noise on the windows is as large as they are
_PRIOR_ERRORS = 10  # independent errors that weigh as much as the generator's own spread


class TrainedGenerator(NamedTuple):
    weights: Singles
    stretch: float  # of the futures' distances from their mean
    steps: int
    curves: dict[str, list[float]]


class _Player:
    """A module whose weights are views of one vector, so that a step is a few operations."""

    def __init__(self, module: nn.Module) -> None:
        self.module, self._parts = module, list(module.parameters())
        self.weights = parameters_to_vector(self._parts).detach()
        vector_to_parameters(self.weights, self._parts)
        self._momentum, self._variance = torch.zeros(2, len(self.weights)).to(self.weights)
        self._steps = 0

    def step(self, loss: Tensor, rate: float) -> None:
        parts = torch.autograd.grad(loss, self._parts)
        gradient = torch.cat([part.ravel() for part in parts]).add_(1e-15)  # denormals are slow
        self._steps += 1
        self._momentum.lerp_(gradient, 1 - _MOMENTUM)
        self._variance.lerp_(gradient.square_(), max(1 - _MEMORY, 1 / self._steps))
        self.weights.mul_(1 - rate * _DECAY)
        self.weights.addcdiv_(self._momentum, self._variance.sqrt().add_(1e-8), value=-rate)


class Game:
    def __init__(self, data: TrainingData, shape: GanShape, supervised: float, device: str) -> None:
        torch.manual_seed(data.spec.seed)
        self.data, self.shape, self.supervised, self.device = data, shape, supervised, device
        self.generator = _Player(Generator(shape).to(device))
        self.discriminator = _Player(Discriminator(shape).to(device))
        self.average = _Player(Generator(shape).to(device))  # over the latest round's steps
        held = data.validation.size if data.validation else 0
        self._check_noise = torch.randn(held, _CHECK_DRAWS, shape.noise, device=device)

    def train(self, steps: int, rate: float) -> TrainedGenerator:
        """Up to the last good round on the held-out end, then a few more on all windows."""
        data, held, each = self.data, self.data.validation, steps // ROUNDS
        players, training, scores = (self.generator, self.discriminator, self.average), [], []
        best: list[Tensor] = []
        good = 0
        for played in range(ROUNDS - len(_FINISH)):
            training.append(self._play(data.training, each, rate))
            if held:
                scores.append(self._score(held))
                if scores[-1] <= _TOLERANCE * min(scores) or not best:
                    best, good = [player.weights.clone() for player in players], played
                elif played - good == _PATIENCE:
                    break
        taken, wanted = each * len(training), 1.0
        if held:
            for player, weights in zip(players, best, strict=True):
                player.weights.copy_(weights)
            each = -(-each * (good + 1) // (ROUNDS - len(_FINISH)))
            wanted = self._stretch(held) * self._spread(held)
        for share in _FINISH:
            self._play(data.complete, each, share * rate)
        return TrainedGenerator(
            self.average.weights.cpu().numpy(),
            wanted / self._spread(held) if held else 1.0,
            taken + each * len(_FINISH),
            {"training": training} | ({"validation": scores} if held else {}),
        )

    def _play(self, examples: Examples, steps: int, rate: float) -> float:
        """One round, and the mean CRPS of its draws."""
        batch = int(np.clip(examples.size**0.5, 32, 128))
        blur = min(_BLUR / max(examples.evidence, 1), 1) ** 0.5  # or few are learnt by heart
        chances = examples.weights[..., 0].sum(axis=1, dtype=np.float64) + 1e-30
        drawn = self.data.rng.choice(examples.size, (steps, batch), p=chances / chances.sum())
        total = torch.zeros((), device=self.device)
        for taken, rows in enumerate(drawn, 1):
            given, real, weights = self._tensors(examples.take(rows))
            given = Condition(*(part + blur * torch.randn_like(part) for part in given))
            noise = torch.randn(batch, _DRAWS, self.shape.noise, device=self.device)
            centre, offsets = self.generator.module(given, noise)
            fake, known = centre + offsets, weights > 0
            # From the generator's centre, the futures of all windows are alike and shapes stand
            # out. Without the CRPS, though, the discriminator must judge that centre too.
            both = (
                torch.cat([real, fake], dim=1) - centre.detach() * bool(self.supervised)
            ) * known
            scores = self.discriminator.module(given, both)
            lead, crps = scores[:, :1] - scores[:, 1:], _crps(fake, real, known)
            # The discriminator's pull grows as it learns, so each pull is brought to one size.
            pull = _direction(functional.softplus(lead).mean(), fake)
            pull += self.supervised * _direction(crps, fake)
            self.discriminator.step(functional.softplus(-lead).mean(), _HEAD_START * rate)
            self.generator.step((fake * pull).sum(), rate)
            self.average.weights.lerp_(self.generator.weights, 1 / taken)
            total += crps.detach()
        return float(total) / steps

    def _stretch(self, held: Examples) -> float:
        """With which the 80% band would have held. Its own spread fits the windows that it saw."""
        mean, offsets, real, weights = self._draws(held)
        ordered, misses = offsets.sort(dim=1).values, (real - mean)[:, 0]
        needed = misses.abs() / (
            torch.where(misses < 0, ordered[:, 1], ordered[:, -2]).abs() + 1e-9
        )
        sizes, shares = (part.cpu().numpy().ravel() for part in (needed, weights))
        best = np.quantile(sizes, 0.8, weights=shares + 1e-30, method="inverted_cdf")
        return float(best ** (held.evidence / (held.evidence + _PRIOR_ERRORS)))

    def _score(self, held: Examples) -> float:
        mean, offsets, real, weights = self._draws(held)
        return float(_crps(mean + offsets, real, weights))

    def _spread(self, held: Examples) -> float:
        return float(self._draws(held)[1].abs().mean()) + 1e-9

    @torch.no_grad()
    def _draws(self, held: Examples) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The mean of the averaged generator's futures, and their distances from it."""
        given, real, weights = self._tensors(held)
        fake = torch.add(*self.average.module(given, self._check_noise))
        mean = fake.mean(dim=1, keepdim=True)
        return mean, fake - mean, real, weights

    def _tensors(self, examples: Examples) -> tuple[Condition, Tensor, Tensor]:
        parts = examples.targets[:, None, :, 0], examples.weights[:, None, :, 0]
        real, weights = (torch.as_tensor(part, device=self.device) for part in parts)
        return Condition.of(examples.inputs, self.device), real, weights


def _direction(loss: Tensor, futures: Tensor) -> Tensor:
    [slope] = torch.autograd.grad(loss, futures, retain_graph=True)
    unit: Tensor = slope / (slope.norm() + 1e-20)
    return unit


def _crps(fake: Tensor, real: Tensor, weights: Tensor) -> Tensor:
    """Without bias at any number of draws, so it rewards neither a narrow nor a wide spread."""
    losses = (fake - real).abs() - (fake - fake.roll(1, dims=1)).abs() / 2
    return (losses.mean(dim=1, keepdim=True) * weights).sum() / (weights.sum() + 1e-30)
