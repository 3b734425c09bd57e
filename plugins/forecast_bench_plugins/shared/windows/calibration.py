"""What the held-out end of the history says: how wide to be, and how far to leave a base."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.windows.inputs import Examples, Singles, Tensor, ratio

DECILE = 1.6  # the 90% quantile of a bell-shaped error over its mean size
_SHARES = np.arange(1, 11) / 10
_USUAL_SHARE = 0.3
_DRIFT = 0.03  # of the loss: a gain this small may not last beyond the held-out end
_PRIOR_ERRORS = 40  # independent errors that weigh as much as the textbook shape
_PRIOR_WIDTH = 1.1  # errors to come are larger than errors fitted
# The mean of a skewed distribution is nearly that of its three quantiles (Swanson's rule).
_MEAN_LEVELS, MEAN_WEIGHTS = (0.1, 0.5, 0.9), (0.3, 0.4, 0.3)


@dataclass(frozen=True, eq=False)
class Calibration:
    kept: tuple[float, float]  # of a correction to a base forecast, for median and mean; else 1
    widths_kept: float  # of the differences between windows' widths
    stretch: Singles  # [horizon], of the widths
    multiples: Floats  # [level + 3], each quantile's distance from the median, in widths

    @classmethod
    def measure(
        cls, outputs: Singles, examples: Examples, levels: tuple[float, ...], based: bool
    ) -> Calibration:
        """Without a base forecast there is nothing to shrink towards, and no band to start from."""
        weights = examples.weights[..., 1]
        evidence = examples.evidence / (examples.evidence + _PRIOR_ERRORS)
        centres, below, above = _split(outputs, evidence)
        kept = (_kept(centres, examples, 0), _kept(centres, examples, 1)) if based else (1.0, 1.0)
        errors = examples.targets[..., 0] - kept[0] * centres[..., 0]
        errors /= np.where(errors < 0, below, above)
        stretch = np.ones_like(errors[0]) if based else DECILE * growth(np.abs(errors), weights)
        multiples = _multiples(errors / stretch, weights, (*levels, *_MEAN_LEVELS), 0.8 * evidence)
        return cls(kept, evidence, stretch, multiples)

    def apply(self, outputs: Singles) -> tuple[Singles, Floats]:
        """The mean [window, horizon] and the quantiles [window, horizon, level + 3], in bands."""
        centres, below, above = _split(outputs, self.widths_kept)
        sides = np.where(self.multiples < 0, below[..., None], above[..., None])
        quantiles = sides * (self.stretch[:, None] * self.multiples)
        quantiles += self.kept[0] * centres[..., :1]
        return self.kept[1] * centres[..., 1], quantiles


def width(xp: ModuleType, output: Tensor) -> Tensor:
    """Positive, so that quantiles cannot cross, and about 1 at zero. `xp` is the array library."""
    return (output + xp.sqrt(output * output + 1)) + 0.02


def growth(sizes: Singles, weights: Singles) -> Singles:
    """[horizon], the mean of `sizes` [window, horizon] as a power of the step that never falls."""
    mass = weights.sum(axis=0, dtype=np.float64)
    if not mass.any():
        return np.ones(len(mass), np.float32)
    logs = np.log(np.maximum(ratio((sizes * weights).sum(axis=0, dtype=np.float64), mass), 1e-3))
    steps = np.log(np.arange(1, len(mass) + 1))
    steps -= np.average(steps, weights=mass)
    power = np.clip((mass * steps) @ logs / ((mass * steps) @ steps + 1e-6 * mass.sum()), 0, 1)
    grown: Singles = np.exp(np.average(logs, weights=mass) + power * steps).astype(np.float32)
    return grown


def _split(outputs: Singles, kept: float) -> tuple[Singles, Singles, Singles]:
    """Median and mean [window, horizon, 2], and the two widths, from a learner's outputs."""
    centre = outputs[:, 0]
    if outputs.shape[1] == 1:
        return np.stack([centre, centre], axis=-1), np.ones_like(centre), np.ones_like(centre)
    centres = np.stack([centre, centre + outputs[:, 3]], axis=-1)
    return centres, width(np, kept * outputs[:, 1]), width(np, kept * outputs[:, 2])


def _kept(centres: Singles, examples: Examples, side: int) -> float:
    """The share with the best gain, after taking off what luck and drift could explain."""
    targets, weights = examples.targets[..., side], examples.weights[..., side]
    useful = weights.any(axis=1)
    if not useful.any():
        return float(_SHARES[0])
    errors = targets - _SHARES[:, None, None] * centres[..., side]
    before = (np.abs(targets) ** (side + 1) * weights).sum(axis=1)[useful]  # [window]
    gains = before - (np.abs(errors) ** (side + 1) * weights).sum(axis=2)[:, useful]
    luck = 0.5 * gains.std(axis=1) / np.sqrt(examples.evidence)
    doubt = _DRIFT * (_SHARES - _USUAL_SHARE) ** 2 + _SHARES**2 / examples.evidence
    return float(_SHARES[np.argmax(gains.mean(axis=1) - luck - doubt * before.mean())])


def _multiples(
    errors: Singles, weights: Singles, levels: tuple[float, ...], belief: float
) -> Floats:
    """A logistic curve, moved by `belief` of the way to the errors' own quantiles."""
    wanted = np.array([*levels, 0.5])
    multiples: Floats = _PRIOR_WIDTH * np.log(wanted / (1 - wanted)) / np.log(9)
    if (known := weights > 0).any():
        weights = ratio(weights, weights.sum(axis=0))[known]  # steps count alike
        seen = np.quantile(errors[known], wanted, weights=weights, method="inverted_cdf")
        multiples += belief * (seen - multiples)
    multiples -= multiples[-1]
    return multiples[:-1]
