"""Exponential smoothing: fit every form that suits a series, and weigh the best by AICc."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from forecast_bench import Floats, InputError, Panel, Refusal, Spec
from forecast_bench_plugins.shared.numerics.extent import is_tame
from forecast_bench_plugins.shared.numerics.profile import repeats
from forecast_bench_plugins.smoothing import classical
from forecast_bench_plugins.smoothing import ets_kernels as k
from forecast_bench_plugins.smoothing.ets_forms import LONG_SEASON, Form, candidate_forms
from forecast_bench_plugins.smoothing.local import (
    FormSummary,
    LocalForecaster,
    Normal,
    SeriesFit,
    fit_growth,
)
from forecast_bench_plugins.smoothing.profiled import fit_with_profiles

_MOST_AVERAGED = 6
_AICC_SCALE = 8.0  # a form this far behind has 1/e of the weight; Akaike's own 2 is overconfident
_TREND_FIRMNESS = 6.0  # a slope that chases the last few values forecasts badly
_SEASON_MEMORY = 0.8
_LENGTH_FOR_AR = 80
_FEWEST_PARAMETERS = 3


@dataclass(frozen=True, eq=False)
class Component:
    """One fitted form, in the units that it was fitted in."""

    form: Form
    fit: Floats
    log_likelihood: float
    aicc: float


@dataclass(frozen=True, eq=False)
class Smoother:
    """The forms kept for one series, best first."""

    components: Sequence[Component]
    reserve: Sequence[Component]  # additive, for when a zero or a blow-up rules the others out
    centre: float
    unit: float
    observations: int

    @property
    def summary(self) -> FormSummary:
        best = self.components[0]
        log_likelihood = best.log_likelihood - self.observations * math.log(self.unit)
        return FormSummary(best.form.name, log_likelihood, best.form.parameters, self.observations)

    def forecast(self, y: Floats, horizon: int) -> Normal | None:
        values = (y - self.centre) / self.unit
        mixed = _mix(self.components, values, horizon, optional=bool(self.reserve))
        mixed = mixed or _mix(self.reserve, values, horizon, optional=False)
        return mixed and Normal(self.centre + self.unit * mixed.mean, self.unit * mixed.deviation)


def _mix(
    components: Sequence[Component], values: Floats, horizon: int, optional: bool
) -> Normal | None:
    """The mean and deviation of the mixture of those components that stay plausible."""
    means, variances = np.empty((2, len(components), horizon))
    positive, ceiling = values.min() > 0, 2 * values.max() * (1 + horizon / len(values))
    usable = []
    for index, part in enumerate(components):
        if positive or not part.form.multiplicative:
            k.extrapolate(values, part.form.codes, part.fit, means[index], variances[index])
            # A multiplicative season divides by the level, and can blow up on erratic values.
            if part.form.seasonal == "M" and not np.abs(means[index]).max() <= ceiling:
                continue
            if not (optional and part.form.can_explode) or is_tame(
                means[index], np.sqrt(variances[index]), values
            ):
                usable.append(index)
    if not usable:
        return None
    aicc = np.array([components[index].aicc for index in usable])
    weights = np.exp((aicc[0] - aicc) / _AICC_SCALE)
    weights /= weights.sum()
    mean = weights @ means[usable]
    return Normal(mean, np.sqrt(weights @ (variances[usable] + np.square(means[usable] - mean))))


@dataclass(frozen=True)
class ETS:
    form: str = "ZZZ"
    average: bool = True
    autoregressive: bool | None = None  # None tries both, on a long enough series

    def fit(self, history: Panel, spec: Spec) -> LocalForecaster:
        if self.average not in (True, False) or self.autoregressive not in (True, False, None):
            raise InputError("'average' must be True or False, and 'autoregressive' those or None.")
        if not candidate_forms(str(self.form), spec.season, False):
            raise Refusal(f"the form '{self.form}' needs a season, and the data has none.")

        def fit(y: Floats, seasons: tuple[int, ...]) -> SeriesFit | None:
            if self.form.endswith("Z"):
                return fit_with_profiles(y, seasons, self.fit_series)
            return self.fit_series(y, seasons[0])  # the user has said what becomes of the season

        chosen = partial(fit_growth, fit=fit) if self.form == "ZZZ" else fit
        return LocalForecaster.fit(history, spec, chosen)

    def fit_series(self, y: Floats, season: int) -> Smoother | None:
        """None if the series suits none of the forms."""
        forms = self._forms(y, season)
        centre = 0.0 if any(form.multiplicative for form in forms) else float(y[0])
        unit = float(np.abs(np.diff(y)).sum() / len(y)) or abs(float(y[0])) or 1.0
        values = (y - centre) / unit
        states = {kind: _first_states(values, kind, season) for kind in {f.seasonal for f in forms}}
        fitted = [_estimate(values, form, states[form.seasonal]) for form in forms]
        ranked = sorted((part for part in fitted if part.aicc < np.inf), key=lambda part: part.aicc)
        if not ranked:
            return None
        near = [part for part in ranked if part.aicc < ranked[0].aicc + 5 * _AICC_SCALE]
        additive = (part for part in ranked if not part.form.multiplicative)
        reserve = sorted(additive, key=lambda part: part.form.can_explode)[:1]
        kept = near[: _MOST_AVERAGED if self.average else 1]
        return Smoother(kept, reserve, centre, unit, len(y))

    def _forms(self, y: Floats, season: int) -> list[Form]:
        forms = candidate_forms(self.form, season, bool(self.autoregressive))
        if self.autoregressive is None and len(y) >= _LENGTH_FOR_AR:
            persistent = candidate_forms(self.form, season, True)
            forms += persistent
            if self.form == "ZZZ" and season >= LONG_SEASON and repeats(y, season):
                # One step ahead, a quick trend follows a smooth cycle as well as its season does.
                forms = tuple(form for form in persistent if form.seasonal != "N")
        affordable = [
            form
            for form in forms
            if len(y) >= 2 * season or form.seasonal == "N"
            if form.parameters <= max(len(y) - 2, _FEWEST_PARAMETERS)
        ]
        additive = [form for form in affordable if not form.multiplicative]
        # Values that hardly move for their size keep more digits if they are centred.
        if y.min() <= 0 or (additive and np.ptp(y) < 1e-3 * y.max()):
            return additive
        return affordable


class _States(NamedTuple):
    level: float
    slope: float
    indices: Floats


def _first_states(values: Floats, seasonal: str, season: int) -> _States:
    indices, head = np.zeros(1), values[:10]
    if seasonal != "N":
        indices, _ = classical.seasonal_indices(values, season, seasonal == "M", _SEASON_MEMORY)
        pattern = classical.repeat(indices, len(head))
        head = head / pattern if seasonal == "M" else head - pattern
    return _States(float(head[:3].mean()), classical.slope(head), indices)


def _estimate(values: Floats, form: Form, first: _States) -> Component:
    fit, count, size = form.first_guess.copy(), len(values), form.parameters
    fit[k.LEVEL], fit[k.FIRST_INDICES :] = first.level, first.indices
    too_steep = form.multiplicative and abs(first.slope) > first.level / 4  # would cross zero
    if form.trend != "N" and not too_steep:
        fit[k.LEVEL], fit[k.SLOPE] = first.level - 2 * first.slope, first.slope
    squares, with_prior = k.estimate(
        values, form.codes, form.free, form.bounds, _TREND_FIRMNESS, fit
    )
    fit[k.VARIANCE] *= count / max(count - size + 1, 1)
    aicc = 2 * size * count / max(count - size - 1, 1) - 2 * _log_likelihood(with_prior, count)
    return Component(form, fit, _log_likelihood(squares, count), aicc)


def _log_likelihood(squares: float, count: int) -> float:
    # The floor makes exact fits tie, so that the simplest wins.
    return -count / 2 * (math.log(2 * math.pi * max(squares / count, 1e-16)) + 1)
