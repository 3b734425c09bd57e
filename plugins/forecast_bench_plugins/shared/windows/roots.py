"""Square roots for windows of counts and loads, whose noise grows with their level."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Bools, Floats

_MOST_ZEROS = 0.25  # with more, the mean cannot be recovered from the roots' mean


@dataclass(frozen=True, eq=False)
class Roots:
    taken: Bools  # [window]

    @classmethod
    def choose(cls, values: Floats, allowed: bool) -> Roots:
        """By `values` [window, time] alone."""
        never_negative = values.min(axis=1) >= 0
        return cls(allowed & never_negative & ((values == 0).mean(axis=1) <= _MOST_ZEROS))

    def apply(self, values: Floats) -> Floats:
        """[window, time]"""
        return np.where(self.taken[:, None], np.copysign(np.sqrt(np.abs(values)), values), values)

    def undo(self, mean: Floats, quantiles: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """The mean of a square is the square of the mean, plus the variance.

        That is the variance of the `noise` [window, 1]: a band that is wide from doubt about the
        level would lift the mean. It fades near zero, so that a closed day stays at zero.
        """
        taken = self.taken[:, None]
        return (
            np.where(taken, mean * np.abs(mean) + np.minimum(noise, np.abs(mean)) ** 2, mean),
            np.where(taken[..., None], quantiles * np.abs(quantiles), quantiles),
        )
