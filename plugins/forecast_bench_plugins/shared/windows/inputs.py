"""What a learner is shown, and what it is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from forecast_bench import Ints

Singles: TypeAlias = NDArray[np.float32]
Tensor: TypeAlias = Any  # an array of NumPy, TensorFlow or PyTorch


class Inputs(NamedTuple):
    sequence: Singles  # [window, lag, channel], the target's channels first
    context: Singles  # [window, feature]
    ahead: Singles  # [window, horizon, feature], known of each coming step

    def take(self, rows: Ints | slice) -> Inputs:
        return Inputs(*(part[rows] for part in self))

    @classmethod
    def join(cls, chunks: Sequence[Inputs]) -> Inputs:
        return cls(*map(np.concatenate, zip(*chunks, strict=True)))

    def flat(self) -> Singles:
        """[window, feature], all that does not depend on the step."""
        return np.hstack([self.sequence.reshape(len(self.context), -1), self.context])


class Examples(NamedTuple):
    """Inputs with their targets, less any base forecast. The last axis is (median, mean)."""

    inputs: Inputs
    targets: Singles  # [window, horizon, 2]
    weights: Singles  # [window, horizon, 2], zero where there is nothing to learn
    sparse: Singles  # [window, 1], how far the window needs a mean of its own

    def take(self, rows: Ints | slice) -> Examples:
        return Examples(self.inputs.take(rows), *(part[rows] for part in self[1:]))

    @property
    def size(self) -> int:
        return len(self.targets)

    @property
    def evidence(self) -> float:
        """Roughly how many independent errors these overlapping windows hold."""
        return float(np.count_nonzero(self.weights[..., 1]) / self.weights.shape[1] ** 1.25)


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Brings each feature near unit size, and limits outliers."""

    centre: Singles  # [feature], of the context; zero already means "no change" elsewhere
    sizes: tuple[Singles, ...]  # [last axis] of each part

    @classmethod
    def measure(cls, inputs: Inputs, target_size: float) -> Standardiser:
        """A feature that was small beside the targets stays small, or a fit would lean on it."""
        sample = inputs.take(slice(None, None, len(inputs.context) // 2000 + 1))
        centre = sample.context.mean(axis=0)
        sample = sample._replace(context=sample.context - centre)
        return cls(
            centre, tuple(map(_size, sample, (0.1, 0.1, min(0.7 * target_size + 0.02, 0.5))))
        )

    def apply(self, inputs: Inputs) -> None:
        """In place, as a sample of windows is the largest thing that a fit holds."""
        np.subtract(inputs.context, self.centre, out=inputs.context)
        for part, size, limit in zip(inputs, self.sizes, (8, 4, 20), strict=True):
            np.clip(np.divide(part, size, out=part), -limit, limit, out=part)


def _size(part: Singles, least: float) -> Singles:
    squares = np.minimum(np.square(part), 400).mean(axis=tuple(range(part.ndim - 1)))
    size: Singles = np.maximum(np.sqrt(squares), np.float32(least))
    return size


def ratio(top: Tensor, bottom: Tensor) -> Tensor:
    """`top / bottom`, and zero where `bottom` is zero, or so near it as to overflow."""
    usable = np.abs(bottom) > np.finfo(bottom.dtype).tiny ** 0.5
    return top * np.divide(1, bottom, out=np.zeros_like(bottom), where=usable)
