"""The Theta method: simple exponential smoothing with a drift, on seasonally adjusted values."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from forecast_bench import Floats, InputError, Panel, Spec
from forecast_bench_plugins.shared.numerics.logarithms import suits_factors
from forecast_bench_plugins.smoothing import classical
from forecast_bench_plugins.smoothing import ets_kernels as k
from forecast_bench_plugins.smoothing.local import FormSummary, LocalForecaster, Normal, fit_growth
from forecast_bench_plugins.smoothing.profiled import fit_with_profiles

_FORM = np.array([k.ADDITIVE, k.NONE], dtype=np.int64)
_FREE = np.array([k.ALPHA, k.LEVEL, k.SLOPE], dtype=np.int64)
_ALPHAS = (0.1, 0.9999)
_DRIFT_SHARES = (0.5, 0.9)  # theta from 2 to 10
_MEMORIES = (0.98, 0.85, 0.7, 0.5)
_ONE_SIDED_TEN_PERCENT = 1.2816


@dataclass(frozen=True)
class _Adjustment:
    season: int = 1
    multiplicative: bool = False
    memory: float = 1.0

    @classmethod
    def choose(cls, y: Floats, season: int) -> _Adjustment:
        if not _is_seasonal(y, season):
            return cls()
        positive = _factors(y, season, _MEMORIES[0]) is not None
        misses = [classical.seasonal_indices(y, season, positive, m)[1] for m in _MEMORIES]
        # Two seasons say nothing about how fast the pattern moves; rounding must not decide then.
        close = np.less_equal(misses, min(misses) * (1 + 1e-6))
        return cls(season, positive, _MEMORIES[close.argmax()])

    def apply(self, y: Floats, horizon: int) -> tuple[Floats, Floats, Floats]:
        """The adjusted values, and the factors and terms [horizon] that put the season back."""
        factors, terms = np.ones(horizon), np.zeros(horizon)
        if self.season == 1 or len(y) < 2 * self.season:
            return y, factors, terms
        indices = _factors(y, self.season, self.memory) if self.multiplicative else None
        multiplicative = indices is not None
        if indices is None:
            indices, _ = classical.seasonal_indices(y, self.season, False, self.memory)
        pattern = classical.repeat(indices, len(y) + horizon)
        past, coming = pattern[: len(y)], pattern[len(y) :]
        return (y / past, coming, terms) if multiplicative else (y - past, factors, coming)


def _factors(y: Floats, season: int, memory: float) -> Floats | None:
    """Multiplicative indices, if the series can be divided by them."""
    if y.min() <= 0:
        return None
    indices, _ = classical.seasonal_indices(y, season, True, memory)
    return indices if suits_factors(y, classical.repeat(indices, len(y))) else None


def _is_seasonal(y: Floats, season: int) -> bool:
    """Whether the autocorrelation at the season's lag is significantly above zero."""
    if season == 1 or len(y) < 2 * season or np.ptp(y) == 0:
        return False
    spectrum = np.fft.rfft((y - y.mean()) / np.ptp(y), 2 * len(y))
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[: season + 1]
    bartlett = (covariances[0] ** 2 + 2 * np.square(covariances[1:-1]).sum()) / len(y)
    return bool(covariances[-1] > _ONE_SIDED_TEN_PERCENT * np.sqrt(bartlett))


@dataclass(frozen=True, eq=False)
class _ThetaFit:
    adjustment: _Adjustment
    fit: Floats
    drift_share: float  # of the slope of the least-squares line: 1 − 1 / theta
    centre: float
    unit: float

    @property
    def summary(self) -> FormSummary:
        name = f"Theta({1 / (1 - self.drift_share):.3g})"
        if self.adjustment.season == 1:
            return FormSummary(name)
        kind = "multiplicative" if self.adjustment.multiplicative else "additive"
        return FormSummary(f"{name} with {kind} season {self.adjustment.season}")

    def forecast(self, y: Floats, horizon: int) -> Normal:
        adjusted, factors, terms = self.adjustment.apply(y, horizon)
        values = (adjusted - self.centre) / self.unit
        fit, (mean, variance) = self.fit.copy(), np.empty((2, horizon))
        fit[k.SLOPE] = self.drift_share * classical.slope(values)
        k.extrapolate(values, _FORM, fit, mean, variance)
        # The drift is an estimate too, and its error grows with every step.
        variance += fit[k.VARIANCE] * np.square(fit[k.ALPHA] * np.arange(1, horizon + 1)) / len(y)
        mean = self.centre + self.unit * mean
        return Normal(mean * factors + terms, self.unit * np.sqrt(variance) * factors)


def _fit(y: Floats, season: int, shares: tuple[float, float]) -> _ThetaFit:
    if len(y) < len(_FREE):  # too few values to choose theta
        shares = (shares[0], shares[0])
    adjustment = _Adjustment.choose(y, season)
    adjusted, _, _ = adjustment.apply(y, 0)
    centre = float(adjusted[0])
    unit = float(np.abs(np.diff(adjusted)).sum() / len(y)) or 1.0
    values = (adjusted - centre) / unit
    slope = classical.slope(values)
    bounds = np.column_stack([_ALPHAS, (-np.inf, np.inf), sorted(s * slope for s in shares)])
    fit = np.zeros(k.FIRST_INDICES + 1)
    fit[[k.ALPHA, k.PHI, k.SLOPE]] = 0.5, 1.0, shares[0] * slope
    k.estimate(values, _FORM, _FREE, bounds, 0.0, fit)
    fit[k.VARIANCE] *= len(y) / max(len(y) - len(_FREE), 1)
    share = fit[k.SLOPE] / slope if abs(slope) > 1e-9 else shares[0]
    return _ThetaFit(adjustment, fit, share, centre, unit)


@dataclass(frozen=True)
class Theta:
    theta: float | None = None  # None fits it

    def fit(self, history: Panel, spec: Spec) -> LocalForecaster:
        if self.theta is None:
            shares = _DRIFT_SHARES
        elif isinstance(self.theta, int | float) and 1 <= self.theta <= 1e6:
            shares = (1 - 1 / self.theta, 1 - 1 / self.theta)
        else:
            raise InputError(f"'theta' must be None or from 1 to a million, not {self.theta!r}.")
        fit = partial(fit_with_profiles, fit=partial(_fit, shares=shares))
        return LocalForecaster.fit(history, spec, partial(fit_growth, fit=fit))
