"""Runs a PyTorch module on given weights."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from forecast_bench_plugins.shared.networks.network import NetworkConfig
from forecast_bench_plugins.shared.networks.objective import Adam, step_losses
from forecast_bench_plugins.shared.networks.schedule import Batches, Progress
from forecast_bench_plugins.shared.windows.inputs import Inputs, Singles, Tensor
from forecast_bench_plugins.torch_nets.layers import Net


class TorchEngine:
    def __init__(self, plan: NetworkConfig) -> None:
        self.plan = plan
        self.device = "cuda" if plan.device != "cpu" and torch.cuda.is_available() else "cpu"
        torch.manual_seed(plan.seed)
        self.net = Net(plan).to(self.device)
        self._parameters = list(self.net.parameters())
        self._vector = parameters_to_vector(self._parameters).detach()
        self._first = _array(self._vector)
        vector_to_parameters(self._vector, self._parameters)  # they become views of the vector

    def first_weights(self) -> Singles:
        return self._first

    def outputs(self, weights: Singles, inputs: Inputs) -> Singles:
        self._vector.copy_(self._tensor(weights))
        with torch.no_grad():
            return _array(self.net.eval()(*map(self._tensor, inputs)))

    def teach(self, lessons: Sequence[Batches]) -> list[Progress]:
        return [self._teach(lesson) for lesson in lessons]

    def _teach(self, lesson: Batches) -> Progress:
        torch.manual_seed(self.plan.seed + int(lesson.taken))
        self.net.train()
        state = Adam(*map(self._tensor, lesson.state))
        total, losses = torch.zeros_like(state.weights), torch.zeros((), device=self.device)
        for rows, rate, decay in zip(lesson.rows, lesson.rates, lesson.decays, strict=True):
            inputs, *answers = lesson.examples.take(rows[rows >= 0])
            self._vector.copy_(state.weights)
            outputs = self.net(*map(self._tensor, inputs))
            loss = step_losses(torch, self.plan.loss, outputs, *map(self._tensor, answers)).mean()
            gradient = torch.cat([g.ravel() for g in torch.autograd.grad(loss, self._parameters)])
            state = state.step(torch, gradient, float(rate), float(decay))
            total += state.weights
            losses += loss.detach()
        steps = max(len(lesson.rates), 1)
        return Progress(Adam(*map(_array, state)), _array(total / steps), float(losses) / steps)

    def _tensor(self, array: Tensor) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)


def _array(tensor: torch.Tensor) -> Singles:
    return np.array(tensor.cpu().numpy())


@lru_cache(maxsize=8)
def engine_for(blueprint: NetworkConfig) -> TorchEngine:
    return TorchEngine(blueprint)
