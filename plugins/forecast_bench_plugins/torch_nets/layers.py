"""The PyTorch module for a blueprint.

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


def _activate(plan: NetworkConfig, hidden: Tensor) -> Tensor:
    activated: Tensor = getattr(functional, plan.activation)(hidden)
    return activated


class SeriesAsChannels(nn.Module):
    """A 1×1 convolution from the channels of every series to a few more for each."""

    ADDED = 2

    def __init__(self, plan: NetworkConfig) -> None:
        super().__init__()
        self.group = plan.group
        self.linear = nn.Linear(plan.group * plan.channels, plan.group * self.ADDED, bias=False)

    def forward(self, sequence: Tensor) -> Tensor:
        _, lags, channels = sequence.shape
        together = sequence.reshape(-1, self.group, lags, channels).transpose(1, 2).flatten(2)
        mixed = self.linear(together).unflatten(2, (self.group, -1)).transpose(1, 2)
        return torch.cat([sequence, mixed.flatten(0, 1)], dim=2)


class Leads(nn.Module):
    """A linear path from every series' latest changes to each one's next changes.

    Through the layers alone, a lead takes more steps to find than early stopping allows.
    """

    GAIN = 4  # as a higher learning rate would

    def __init__(self, plan: NetworkConfig) -> None:
        super().__init__()
        self.plan, self.lags = plan, min(plan.lags, 6)
        shape = (plan.group * self.lags, plan.group * min(plan.horizon, self.lags))
        self.weights = nn.Parameter(torch.zeros(shape))

    def forward(self, sequence: Tensor) -> Tensor:
        changes = functional.pad(sequence[..., 0], (1, 0)).diff()[:, -self.lags :]
        coming = (changes.reshape(-1, len(self.weights)) @ self.weights).view(len(sequence), -1)
        totals = functional.pad(coming, (0, self.plan.horizon - coming.shape[1])).cumsum(dim=1)
        steps = torch.arange(1, self.plan.horizon + 1, device=sequence.device)
        return self.GAIN * totals / steps.sqrt()


class Recurrent(nn.Module):
    def __init__(self, plan: NetworkConfig, channels: int) -> None:
        super().__init__()
        self.plan, self.size = plan, plan.widths[-1]
        sizes = pairwise((plan.stride * channels, *plan.widths))
        self.layers = nn.ModuleList(nn.LSTM(*pair, batch_first=True) for pair in sizes)

    def forward(self, sequence: Tensor) -> Tensor:
        hidden = _patches(sequence, self.plan.stride)
        for layer in self.layers[:-1]:
            hidden = functional.dropout(layer(hidden)[0], self.plan.dropout, self.training)
        last: Tensor = self.layers[-1](hidden)[0][:, -1]
        return last


class Dilated(nn.Module):
    """Causal convolutions whose dilation grows by the kernel size from layer to layer.

    Only the last position's output is used, and the positions that feed it never overlap. So each
    layer is a dense layer over patches, and costs a fraction of the one before.
    """

    def __init__(self, plan: NetworkConfig, channels: int) -> None:
        super().__init__()
        self.plan, self.size = plan, plan.widths[-1]
        across = plan.body == "convolution-2d" and plan.group > 1
        sizes = pairwise((channels, *plan.widths))
        self.layers = nn.ModuleList(
            nn.Linear(plan.stride * before * (1 + across), after) for before, after in sizes
        )
        # The kernel's extent over series: each sees itself, and a learnt blend of all of them.
        shape = (len(plan.widths), plan.group, plan.group)
        self.blends = nn.Parameter(torch.randn(shape) / plan.group) if across else None

    def forward(self, hidden: Tensor) -> Tensor:
        for depth, layer in enumerate(self.layers):
            if self.blends is not None:
                grid = hidden.reshape(-1, self.plan.group, hidden[0].numel())
                hidden = torch.cat([hidden, (self.blends[depth] @ grid).view_as(hidden)], dim=2)
            hidden = _activate(self.plan, layer(_patches(hidden, self.plan.stride)))
        return hidden[:, -1]


class AttentionBlock(nn.Module):
    def __init__(self, plan: NetworkConfig) -> None:
        super().__init__()
        self.plan, width = plan, plan.widths[0]
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        parts = self.project(self.norm(tokens)).unflatten(2, (3, self.plan.heads, -1))
        queries, keys, values = parts.permute(2, 0, 3, 1, 4)  # [window, head, token, feature]
        seen = functional.scaled_dot_product_attention(queries, keys, values)
        return tokens + _activate(self.plan, self.merge(seen.transpose(1, 2).flatten(2)))


class PatchAttention(nn.Module):
    def __init__(self, plan: NetworkConfig, channels: int) -> None:
        super().__init__()
        width = plan.widths[0]
        self.patch, self.size = plan.stride, plan.patches * width
        self.embed = nn.Linear(plan.stride * channels, width)
        self.positions = nn.Parameter(0.1 * torch.randn(plan.patches, width))
        self.blocks = nn.Sequential(*(AttentionBlock(plan) for _ in plan.widths))

    def forward(self, sequence: Tensor) -> Tensor:
        tokens: Tensor = self.blocks(self.embed(_patches(sequence, self.patch)) + self.positions)
        return tokens.flatten(1)


_BODIES: dict[str, type[Recurrent | Dilated | PatchAttention]] = {
    "lstm": Recurrent,
    "convolution": Dilated,
    "convolution-2d": Dilated,
    "attention": PatchAttention,
}


class Net(nn.Module):
    """From the three parts of `Inputs` to [window, output, horizon]."""

    def __init__(self, plan: NetworkConfig) -> None:
        super().__init__()
        self.plan = plan
        as_channels = plan.group > 1 and plan.body != "convolution-2d"
        self.mixer = SeriesAsChannels(plan) if as_channels else nn.Identity()
        self.leads = Leads(plan) if as_channels else None
        self.body = _BODIES[plan.body](plan, plan.channels + as_channels * SeriesAsChannels.ADDED)
        self.join = nn.Linear(self.body.size + plan.context, plan.head_width)
        self.head = nn.Linear(plan.head_width, plan.outputs * plan.horizon + plan.guides)
        if plan.anchored:
            nn.init.zeros_(self.head.weight)
            nn.init.zeros_(self.head.bias)

    def forward(self, sequence: Tensor, context: Tensor, ahead: Tensor) -> Tensor:
        plan = self.plan
        summary = functional.dropout(self.body(self.mixer(sequence)), plan.dropout, self.training)
        hidden = _activate(plan, self.join(torch.cat([summary, context], dim=1)))
        sizes = [plan.horizon, (plan.outputs - 1) * plan.horizon, plan.guides]
        centre, rest, gates = self.head(hidden).split(sizes, dim=1)
        centre = centre + (ahead * gates[:, None]).sum(dim=2) / max(plan.guides, 1) ** 0.5
        if self.leads:
            centre = centre + self.leads(sequence)
        return torch.cat([centre, rest], dim=1).view(-1, plan.outputs, plan.horizon)
