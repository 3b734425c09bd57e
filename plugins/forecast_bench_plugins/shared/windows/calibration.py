"""What the held-out end of the history says: how far to trust a learner, and how wide to be."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Bools, Floats
from forecast_bench_plugins.shared.networks.objective import width
from forecast_bench_plugins.shared.windows.inputs import Examples, Singles, ratio

_TRUSTS = np.arange(1, 11) / 10
_USUAL_TRUST = 0.3
_DRIFT = 0.03  # of the loss: a gain this small may not last beyond the held-out end
_PRIOR_ERRORS = 40  # independent errors that weigh as much as the textbook shape
_PRIOR_WIDTH = 1.1  # errors to come are larger than errors fitted


@dataclass(frozen=True, eq=False)
class Calibration:
    trust: tuple[float, float]  # the share of a learner's correction kept, for median and mean
    width_trust: float
    stretch: Singles  # [horizon], of the widths
    multiples: Floats  # [level], each quantile's distance from the median, in widths

    @classmethod
    def measure(
        cls, outputs: Singles, examples: Examples, levels: tuple[float, ...], anchored: bool
    ) -> Calibration:
        """Without an anchor there is nothing to shrink towards, and no band to start from."""
        known = examples.weights[..., 1] > 0
        evidence = examples.evidence / (examples.evidence + _PRIOR_ERRORS)
        width_trust = evidence if anchored else 1.0
        centres, below, above = _split(outputs, width_trust)
        trust = (1.0, 1.0)
        if anchored:
            trust = (_trust(centres, examples, 0), _trust(centres, examples, 1))
        errors = examples.targets[..., 0] - trust[0] * centres[..., 0]
        errors /= np.where(errors < 0, below, above)
        stretch = np.ones(errors.shape[1], np.float32)
        if not anchored:
            sizes = ratio((np.abs(errors) * known).sum(axis=0), known.sum(axis=0, dtype=np.float32))
            stretch = 1.6 * np.maximum.accumulate(sizes)
        multiples = _multiples(ratio(errors, stretch), known, levels, 0.8 * evidence)
        return cls(trust, width_trust, stretch, multiples)

    def apply(self, outputs: Singles) -> tuple[Singles, Floats]:
        """The mean [window, horizon] and the quantiles [window, horizon, level], in bands."""
        centres, below, above = _split(outputs, self.width_trust)
        sides = np.where(self.multiples < 0, below[..., None], above[..., None])
        quantiles = sides * (self.stretch[:, None] * self.multiples)
        quantiles += self.trust[0] * centres[..., :1]
        return self.trust[1] * centres[..., 1], quantiles


def _split(outputs: Singles, width_trust: float) -> tuple[Singles, Singles, Singles]:
    """Median and mean [window, horizon, 2], and the two widths, from a learner's outputs."""
    centre = outputs[:, 0]
    if outputs.shape[1] == 1:
        return np.stack([centre, centre], axis=-1), np.ones_like(centre), np.ones_like(centre)
    centres = np.stack([centre, centre + outputs[:, 3]], axis=-1)
    return centres, width(np, width_trust * outputs[:, 1]), width(np, width_trust * outputs[:, 2])


def _trust(centres: Singles, examples: Examples, side: int) -> float:
    """The share with the best gain, after taking off what luck and drift could explain."""
    targets, weights = examples.targets[..., side], examples.weights[..., side]
    useful = weights.any(axis=1)
    if not useful.any():
        return float(_TRUSTS[0])
    errors = targets - _TRUSTS[:, None, None] * centres[..., side]
    before = (np.abs(targets) ** (side + 1) * weights).sum(axis=1)[useful]  # [window]
    gains = before - (np.abs(errors) ** (side + 1) * weights).sum(axis=2)[:, useful]
    luck = 0.5 * gains.std(axis=1) / np.sqrt(examples.evidence)
    doubt = _DRIFT * (_TRUSTS - _USUAL_TRUST) ** 2 + _TRUSTS**2 / examples.evidence
    return float(_TRUSTS[np.argmax(gains.mean(axis=1) - luck - doubt * before.mean())])


def _multiples(errors: Singles, known: Bools, levels: tuple[float, ...], belief: float) -> Floats:
    """A logistic curve, moved by `belief` of the way to the errors' own quantiles."""
    wanted = np.array([*levels, 0.5])
    multiples: Floats = _PRIOR_WIDTH * np.log(wanted / (1 - wanted)) / np.log(9)
    if known.any():
        weights = ratio(known, known.sum(axis=0, dtype=np.float64))[known]  # steps count alike
        seen = np.quantile(errors[known], wanted, weights=weights, method="inverted_cdf")
        multiples += belief * (seen - multiples)
    multiples -= multiples[-1]
    return multiples[:-1]
