"""What the held-out end of the history says: how far to trust a learner, and how wide to be."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.windowing.inputs import Examples, Singles, Tensor, ratio
from forecast_bench_plugins.windowing.objective import width

_TRUSTS = np.array([0.1, 0.25, 0.5, 0.75, 1.0], np.float32)
_PRIOR_ERRORS = 30  # independent errors that weigh as much as the textbook shape


@dataclass(frozen=True, eq=False)
class Calibration:
    trust: tuple[float, float]  # the share of a learner's correction kept, for median and mean
    stretch: Singles  # [horizon], of the widths
    multiples: Floats  # [level], each quantile's distance from the median, in widths

    @classmethod
    def measure(
        cls, outputs: Singles, examples: Examples, levels: tuple[float, ...], anchored: bool
    ) -> Calibration:
        """Without an anchor there is nothing to shrink towards, and no band to start from."""
        centres, below, above = split(outputs)
        trust = (1.0, 1.0)
        if anchored:
            trust = (_trust(centres, examples, 0), _trust(centres, examples, 1))
        errors = examples.targets[..., 0] - trust[0] * centres[..., 0]
        errors /= np.where(errors < 0, below, above)
        known = examples.weights[..., 1] > 0
        stretch = np.ones(errors.shape[1], np.float32)
        if not anchored:
            sizes = ratio((np.abs(errors) * known).sum(axis=0), known.sum(axis=0, dtype=np.float32))
            stretch = 1.6 * np.maximum.accumulate(sizes)
        return cls(trust, stretch, _multiples(ratio(errors, stretch), known, levels))

    def apply(self, outputs: Singles) -> tuple[Singles, Floats]:
        """The mean [window, horizon] and the quantiles [window, horizon, level], in bands."""
        centres, below, above = split(outputs)
        sides = np.where(self.multiples < 0, below[..., None], above[..., None])
        quantiles = sides * (self.stretch[:, None] * self.multiples)
        quantiles += self.trust[0] * centres[..., :1]
        return self.trust[1] * centres[..., 1], quantiles


def split(outputs: Singles) -> tuple[Singles, Singles, Singles]:
    """Median and mean [window, horizon, 2], and the two widths, from a learner's outputs."""
    centre = outputs[:, 0]
    if outputs.shape[1] == 1:
        return np.stack([centre, centre], axis=-1), np.ones_like(centre), np.ones_like(centre)
    centres = np.stack([centre, centre + outputs[:, 3]], axis=-1)
    return centres, width(np, outputs[:, 1]), width(np, outputs[:, 2])


def _independent(known: Tensor) -> float:
    """Roughly how many independent errors overlapping windows hold."""
    return float(known.sum() / known.shape[1] ** 1.25)


def _trust(centres: Singles, examples: Examples, side: int) -> float:
    """The share with the best gain, after taking off what luck could explain."""
    targets, weights = examples.targets[..., side], examples.weights[..., side]
    if not weights.any():
        return float(_TRUSTS[0])
    errors = targets - _TRUSTS[:, None, None] * centres[..., side]
    gains = (np.abs(targets) ** (side + 1) - np.abs(errors) ** (side + 1)) * weights
    gains = gains.sum(axis=2)[:, weights.any(axis=1)]  # [trust, window]
    luck = gains.std(axis=1) / np.sqrt(_independent(weights > 0))
    return float(_TRUSTS[np.argmax(gains.mean(axis=1) - 0.5 * luck)])


def _multiples(errors: Singles, known: Tensor, levels: tuple[float, ...]) -> Floats:
    """Quantiles of the errors, drawn towards a logistic curve where there are few."""
    wanted = np.array([*levels, 0.5])
    multiples: Floats = np.log(wanted / (1 - wanted)) / np.log(9)
    if known.any():
        weights = ratio(known, known.sum(axis=0, dtype=np.float64))[known]  # steps count alike
        seen = np.quantile(errors[known], wanted, weights=weights, method="inverted_cdf")
        count = _independent(known)
        multiples += (seen - multiples) * count / (count + _PRIOR_ERRORS)
    return multiples[:-1] - multiples[-1]
