"""The fitted models of a panel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast_bench import FitInfo, Floats, Forecast, Future, InputError, Panel, Spec
from forecast_bench_plugins.arima.fitting import Branch
from forecast_bench_plugins.shared.numerics.extent import is_tame, plausible
from forecast_bench_plugins.shared.numerics.logarithms import compounds, from_logarithms


@dataclass(frozen=True, eq=False, slots=True)
class ArimaFit:
    branches: list[Branch]  # the leading one first; none if the series falls back
    usual: Floats  # [covariate], what stands in for a missing value

    @property
    def form(self) -> str:
        if not self.branches:
            return "fallback"
        branch = self.branches[0]
        leader = branch.members[0].estimate
        text = ("log " if branch.logged else "") + str(leader.order)
        text += "".join(f" + {profile}" for profile in branch.profiles)
        if len(leader.coefficients):
            text += " + covariates"
        if others := sum(len(one.members) for one in self.branches) - 1:
            text += f", averaged with {others} more"
        return text


def fill_covariates(covariates: Floats, usual: Floats) -> Floats:
    return np.where(np.isnan(covariates), usual, covariates) if len(usual) else covariates


@dataclass(frozen=True, eq=False)
class ArimaForecaster:
    """Filters each new history with the parameters of the fit."""

    fits: dict[str, ArimaFit]  # by id
    spec: Spec
    window: int
    textbook: bool  # the user gave the order, and gets exactly its intervals

    def predict(self, history: Panel, future: Future) -> Forecast:
        # [logged or not, mean or deviation, series, horizon]
        moments = np.full((2, 2, len(history), self.spec.horizon), np.nan)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            for index, name in enumerate(history.ids.tolist()):
                self._predict_series(self.fits[name], history, future, index, moments[:, :, index])
            forecast = self._combine(moments)
            return forecast if self.textbook else plausible(forecast, history)

    def _predict_series(
        self, fit: ArimaFit, history: Panel, future: Future, index: int, out: Floats
    ) -> None:
        values, covariates = history.series(index), future.known.values[index]
        if len(fit.usual):
            past = history.known.values[history.span(index)][-self.window :]
            covariates = fill_covariates(np.concatenate([past, covariates]), fit.usual)
        for branch in fit.branches:
            if all(member.estimate.order.lost <= len(values) for member in branch.members):
                moments = branch.forecast(values, covariates, self.window, self.spec.horizon)
                optional = branch.logged and len(fit.branches) > 1
                if not optional or is_tame(moments[0], moments[1], values, logarithm=True):
                    out[int(branch.logged)] = moments
                    if branch.logged and compounds(values):  # a straight trend would halve it
                        return

    def _combine(self, moments: Floats) -> Forecast:
        """Average the branches' expected values, and their quantiles level by level."""
        usable = np.all(np.isfinite(moments), axis=(1, 3))  # [logged or not, series]
        moments = np.where(usable[:, None, :, None], moments, 0.0)
        plain = Forecast.normal(moments[0, 0], moments[0, 1], self.spec)
        mean, quantiles = plain.mean, plain.quantiles
        assert quantiles is not None
        if (rows := usable[1]).any():
            logged = from_logarithms(moments[1, 0, rows], moments[1, 1, rows], self.spec)
            mean[rows] += logged.mean
            quantiles[rows] += logged.quantiles
            both = usable.all(axis=0)
            mean[both] /= 2
            quantiles[both] /= 2
        finite = np.isfinite(quantiles.sum(axis=(1, 2)) + mean.sum(axis=1))
        return Forecast(mean, quantiles, fallback=~((usable[0] | usable[1]) & finite))

    def describe(self) -> FitInfo:
        """Of each series' leading model."""
        numbers = np.full((3, len(self.fits)), np.nan)
        for index, fit in enumerate(self.fits.values()):
            for branch in fit.branches[:1]:
                observations = branch.members[0].estimate.observations
                numbers[:, index] = branch.log_likelihood, branch.parameters, observations
        forms = [fit.form for fit in self.fits.values()]
        return FitInfo(forms, *numbers)

    def to_statsmodels(self, history: Panel, index: int = 0) -> Any:
        """One series' leading model as SARIMAX results, for its summary and diagnostics.

        They model the series as ARIMA sees it: after any logarithm, and less any Fourier terms.
        """
        from forecast_bench_plugins.arima.sarimax import to_results

        fit = self.fits[str(history.ids[index])]
        if not fit.branches:
            raise InputError(f"Series '{history.ids[index]}' fell back, so it has no ARIMA model.")
        known = history.known.values[history.span(index)][-self.window :]
        series = fit.branches[0].adjusted(history.series(index), self.window)
        estimate = fit.branches[0].members[0].estimate
        return to_results(estimate, series, fill_covariates(known, fit.usual), history.known.names)
