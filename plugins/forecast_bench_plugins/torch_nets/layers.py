"""The parts of the PyTorch networks.

A batch is [window, ...], with the `group` series of one moment next to each other.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from forecast_bench_plugins.shared.networks.network import NetworkConfig


def _patches(sequence: Tensor, size: int) -> Tensor:
    """[window, patch, size × channel], counted back from the last lag."""
    if padding := -sequence.shape[1] % size:
        sequence = functional.pad(sequence, (0, 0, padding, 0))
    return sequence.reshape(len(sequence), -1, size * sequence.shape[2])


def _activate(config: NetworkConfig, hidden: Tensor) -> Tensor:
    activated: Tensor = getattr(functional, config.activation)(hidden)
    return activated


class SeriesAsChannels(nn.Module):
    """A 1×1 convolution from the channels of every series to a few more for each."""

    ADDED = 2

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.group = config.group
        self.linear = nn.Linear(self.group * config.channels, self.group * self.ADDED, bias=False)

    def forward(self, sequence: Tensor) -> Tensor:
        _, lags, channels = sequence.shape
        together = sequence.reshape(-1, self.group, lags, channels).transpose(1, 2).flatten(2)
        mixed = self.linear(together).unflatten(2, (self.group, -1)).transpose(1, 2)
        return torch.cat([sequence, mixed.flatten(0, 1)], dim=2)


class Recurrent(nn.Module):
    def __init__(self, config: NetworkConfig, channels: int, patch: int) -> None:
        super().__init__()
        self.config, self.patch = config, patch
        sizes = pairwise((patch * channels, *config.widths))
        self.layers = nn.ModuleList(nn.LSTM(*pair, batch_first=True) for pair in sizes)

    def forward(self, sequence: Tensor) -> Tensor:
        hidden = _patches(sequence, self.patch)
        for layer in self.layers[:-1]:
            hidden = functional.dropout(layer(hidden)[0], self.config.dropout, self.training)
        last: Tensor = self.layers[-1](hidden)[0][:, -1]
        return last


class Dilated(nn.Module):
    """Causal convolutions whose dilation grows by the kernel size from layer to layer.

    Only the last position's output is used, and the positions that feed it never overlap. So each
    layer is a dense layer over patches, and costs a fraction of the one before.
    """

    def __init__(self, config: NetworkConfig, channels: int, kernel: int, across: bool) -> None:
        super().__init__()
        self.config, self.kernel = config, kernel
        sizes = pairwise((channels, *config.widths))
        self.layers = nn.ModuleList(
            nn.Linear(kernel * before * (1 + across), after) for before, after in sizes
        )
        # The kernel's extent over series: each sees itself, and a learnt blend of all of them.
        shape = (len(config.widths), config.group, config.group)
        self.blends = nn.Parameter(torch.randn(shape) / config.group) if across else None

    def forward(self, hidden: Tensor) -> Tensor:
        for depth, layer in enumerate(self.layers):
            if self.blends is not None:
                grid = hidden.reshape(-1, self.config.group, hidden[0].numel())
                hidden = torch.cat([hidden, (self.blends[depth] @ grid).view_as(hidden)], dim=2)
            hidden = _activate(self.config, layer(_patches(hidden, self.kernel)))
        return hidden[:, -1]


class AttentionBlock(nn.Module):
    def __init__(self, config: NetworkConfig, heads: int) -> None:
        super().__init__()
        self.config, self.heads, width = config, heads, config.widths[0]
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        parts = self.project(self.norm(tokens)).unflatten(2, (3, self.heads, -1))
        queries, keys, values = parts.permute(2, 0, 3, 1, 4)  # [window, head, token, feature]
        seen = functional.scaled_dot_product_attention(queries, keys, values)
        return tokens + _activate(self.config, self.merge(seen.transpose(1, 2).flatten(2)))


class PatchAttention(nn.Module):
    def __init__(self, config: NetworkConfig, patch: int, heads: int) -> None:
        super().__init__()
        width, patches = config.widths[0], -(-config.lags // patch)
        self.patch, self.size = patch, patches * width
        self.embed = nn.Linear(patch * config.channels, width)
        self.positions = nn.Parameter(0.1 * torch.randn(patches, width))
        self.blocks = nn.Sequential(*(AttentionBlock(config, heads) for _ in config.widths))

    def forward(self, sequence: Tensor) -> Tensor:
        tokens: Tensor = self.blocks(self.embed(_patches(sequence, self.patch)) + self.positions)
        return tokens.flatten(1)


class Headed(nn.Module):
    """A `body` that sums up the sequence in `size` features, under one hidden layer.

    What is known of a step is added to its first output, at weights that the hidden layer sets.
    """

    def __init__(self, config: NetworkConfig, body: nn.Module, size: int) -> None:
        super().__init__()
        self.config, self.body = config, body
        self.join = nn.Linear(size + config.context, config.head_width)
        self.head = nn.Linear(config.head_width, config.outputs * config.horizon + config.ahead)
        if config.centred:
            nn.init.zeros_(self.head.weight)
            nn.init.zeros_(self.head.bias)

    def forward(self, sequence: Tensor, context: Tensor, ahead: Tensor) -> Tensor:
        config = self.config
        summary = functional.dropout(self.body(sequence), config.dropout, self.training)
        hidden = _activate(config, self.join(torch.cat([summary, context], dim=1)))
        sizes = [config.horizon, (config.outputs - 1) * config.horizon, config.ahead]
        centre, rest, gates = self.head(hidden).split(sizes, dim=1)
        if config.ahead:
            centre = centre + (ahead * gates[:, None]).sum(dim=2) / config.ahead**0.5
        return torch.cat([centre, rest], dim=1).view(-1, config.outputs, config.horizon)
