"""Runs a PyTorch module on given weights."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from forecast_bench_plugins.shared.networks.network import NetworkConfig, check_outputs
from forecast_bench_plugins.shared.networks.objective import Adam, step_losses
from forecast_bench_plugins.shared.networks.schedule import Batches, Update
from forecast_bench_plugins.shared.windows.inputs import Examples, Inputs, Singles, Tensor


class TorchTrainer:
    def __init__(self, config: NetworkConfig) -> None:
        self.config = config
        self.device = "cuda" if config.device != "cpu" and torch.cuda.is_available() else "cpu"
        torch.backends.cudnn.enabled = False  # it wants an LSTM's weights in a layout of its own
        torch.manual_seed(config.seed)
        self.module = config.network.module(config).to(self.device)
        self._trained = [part for part in self.module.parameters() if part.requires_grad]
        # Such as a batch normalisation's means, which the module updates itself.
        statistics = [part for part in self.module.buffers() if part.is_floating_point()]
        self._vector = parameters_to_vector(self._trained + statistics).detach()
        self._size = sum(part.numel() for part in self._trained)
        self.first_weights = _array(self._vector)
        vector_to_parameters(self._vector, self._trained + statistics)  # they become its views

    def outputs(self, weights: Singles, inputs: Inputs) -> Singles:
        self._vector.copy_(self._tensor(weights))
        with torch.no_grad():
            return _array(self.module.eval()(*map(self._tensor, inputs)))

    def train(self, runs: Sequence[Batches]) -> list[Update]:
        return [self._run(batches) for batches in runs]

    def _run(self, batches: Batches) -> Update:
        torch.manual_seed(self.config.seed + int(batches.taken))
        self.module.train()
        self._vector.copy_(self._tensor(batches.state.weights))
        trained = self._vector[: self._size]
        state = Adam(*(self._tensor(part[: self._size]) for part in batches.state))
        examples = list(map(self._tensor, (*batches.examples.inputs, *batches.examples[1:])))
        total, losses = torch.zeros_like(self._vector), torch.zeros((), device=self.device)
        sizes = np.count_nonzero(batches.rows >= 0, axis=1)
        steps = zip(self._tensor(batches.rows), sizes, batches.rates, batches.decays, strict=True)
        for rows, size, rate, decay in steps:
            chosen = rows[:size] if size > 1 else rows[[0, 0]]  # a batch normalisation needs two
            parts: list[Tensor] = [part.index_select(0, chosen) for part in examples]
            batch = Examples(Inputs(*parts[:3]), *parts[3:])
            outputs = self.module(*batch.inputs)
            check_outputs(outputs.shape, self.config)
            loss = step_losses(torch, self.config.loss, outputs, batch).mean()
            gradients = torch.autograd.grad(loss, self._trained, materialize_grads=True)
            gradient = torch.cat([part.ravel() for part in gradients])
            state = state.step(torch, gradient, float(rate), float(decay))
            trained.copy_(state.weights)
            total += self._vector
            losses += loss.detach()
        count = max(len(sizes), 1)
        state = Adam(*map(_array, state._replace(weights=self._vector)))
        return Update(state, _array(total / count), float(losses) / count)

    def _tensor(self, array: Tensor) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)


def _array(tensor: torch.Tensor) -> Singles:
    return np.array(tensor.cpu().numpy())
