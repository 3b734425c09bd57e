"""What known covariates do to a series, taken out of its history and put back into its forecast.

One regression serves the whole panel, so that a new item gets its siblings' response, and each
series departs from it as far as its own history warrants. It is fitted to what a running level and
season leave of both sides: a covariate that merely drifts along with a series explains nothing.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from forecast_bench import Floats, Forecast, Future, InputError, Note, Panel, Prepared, Spec, Texts
from forecast_bench_plugins.shared.filters import exponential_mean

_MOST_VALUES = 200_000  # the latest are used
_MOST_COVARIATES = 12
_KNOTS = (0.1, 0.25, 0.42, 0.58, 0.75, 0.9)  # the quantiles of a covariate where it may bend
_SHIFT = 0.03  # of a series' mean size, added before taking logarithms
_WIPED_OUT = 0.1  # a value that covariates cut to this share says nothing of the level
_CYCLES_REMEMBERED = 8
_CAUTION = 1.5  # times the BIC's cost of a term
_LEAST_GAIN = 0.002  # of the errors' variance, however long the history
_OWN_CAUTION = 3.0  # a series' errors count as this many times fewer in its own coefficients


class Term(NamedTuple):
    """One input of the regression: a covariate, or how far it lies above a knot."""

    column: int
    logged: bool
    lowest: float  # further out than these, an effect grows no more
    highest: float
    knot: float | None = None

    def of(self, known: Floats) -> Floats:
        values = known[..., self.column]
        values = np.log(np.maximum(values, 1e-300)) if self.logged else values
        values = values.clip(self.lowest, self.highest)
        return values if self.knot is None else np.maximum(values - self.knot, 0)


@dataclass(frozen=True, eq=False)
class FittedEffects:
    multiplicative: bool
    terms: tuple[Term, ...]
    ids: Texts
    coefficients: Floats  # [series + 1, term]; the last row is the panel's, for a new series

    def prepare(self, history: Panel) -> Prepared:
        coefficients = self.coefficients[history.locate(self.ids)]
        effect, usual = np.zeros(len(history.values)), []
        for term, own in zip(self.terms, coefficients.T, strict=True):
            values = term.of(history.known.values)
            usual.append(history.means(values))
            effect += np.nan_to_num(_each(history, own) * (values - _each(history, usual[-1])))
        size = _sizes(history)
        values = self._moved(history.values, -effect, _each(history, size))
        if self.multiplicative:
            wiped_out = effect < np.log(_WIPED_OUT)
            values[wiped_out & (history.positions > 0)] = np.nan

        def restore(forecast: Forecast, future: Future) -> Forecast:
            coming = np.zeros_like(forecast.mean)
            for term, own, centre in zip(self.terms, coefficients.T, usual, strict=True):
                change = term.of(future.known.values) - centre[:, None]
                coming += np.nan_to_num(own[:, None] * change)
            quantiles = forecast.quantiles
            if quantiles is not None:
                quantiles = self._moved(quantiles, coming[..., None], size[:, None, None])
            mean = self._moved(forecast.mean, coming, size[:, None])
            return replace(forecast, mean=mean, quantiles=quantiles)

        names = dict.fromkeys(history.known.names[term.column] for term in self.terms)
        return Prepared(
            values, restore, notes=[Note(f"effects of {', '.join(names)}", len(history))]
        )

    def _moved(self, values: Floats, effect: Floats, size: Floats) -> Floats:
        if not self.multiplicative:
            return values + effect * size
        moved = values + (np.abs(values) + _SHIFT * size) * np.expm1(effect.clip(-5, 5))
        return np.where(values < 0, values, np.maximum(moved, 0))


@dataclass(frozen=True)
class Effects:
    given: bool

    def __post_init__(self) -> None:
        if self.given is not True:
            raise InputError(f"'effects' must be True or False, not {self.given!r}.")

    def fit(self, history: Panel, spec: Spec) -> FittedEffects | None:
        if not len(history.known) or history.mostly_zero:
            return None
        sizes = _sizes(history)
        longest = max(_MOST_VALUES // len(history), 50)
        history = history.since(np.maximum(history.lengths - longest, 0))
        scaled = history.values / _each(history, sizes)
        regressions = [_Regression(history, spec, scaled, multiplicative=False)]
        if np.mean(scaled < 0) < 0.001:
            regressions.append(_Regression(history, spec, scaled, multiplicative=True))
        return min(regressions, key=lambda one: one.misfit).fitted()


class _Regression:
    """Terms are added, the most useful first, for as long as the BIC falls."""

    def __init__(self, history: Panel, spec: Spec, scaled: Floats, multiplicative: bool) -> None:
        self.history, self.spec, self.multiplicative = history, spec, multiplicative
        values = np.log(np.maximum(scaled, 0) + _SHIFT) if multiplicative else scaled
        self.gaps = np.isnan(values)
        target = self._surprises(values)
        # A calm series gets no more say than a typical one, and a wild one less.
        variances = np.nan_to_num(history.means(np.where(self.gaps, np.nan, target**2)))
        typical = np.median(variances[variances > 0]) if variances.any() else 1.0
        self.roots = _each(history, np.maximum(variances, typical) ** -0.5)
        self.target = target * self.roots
        # Series share their good and bad times, so many of them count as fewer.
        self.evidence = np.count_nonzero(target) / np.sqrt(len(history))
        self.terms, self.inputs = self._chosen(self._candidates())
        self.pooled = self._solved()
        residuals = (self.target - self.pooled @ self.inputs) / self.roots
        # Errors in logarithms are relative; this gives them the units of the others.
        errors = np.abs(residuals) * (np.exp(values - residuals / 2) if multiplicative else 1)
        self.misfit = np.log(np.nan_to_num(history.means(errors + 0 * values)) + 1e-3).mean()

    def _surprises(self, values: Floats) -> Floats:
        """Each value less what the ones before it suggested; zero where there is none."""
        offsets, positions = self.history.offsets, self.history.positions
        values = np.where(self.gaps, np.nan, values)
        level = (1, max(self.spec.horizon / 2, 3))
        seasons = [m for m in self.spec.seasons if 1 < m < self.history.lengths.max() / 2]
        for lag, span in [*((m, _CYCLES_REMEMBERED) for m in seasons), level]:
            expected = np.roll(exponential_mean(values, offsets, float(span), lag), lag)
            values = np.where(positions >= lag, values - expected, np.nan)
        # A steady drift is a steady surprise.
        return np.nan_to_num(values - _each(self.history, self.history.means(values)))

    def _input(self, term: Term) -> Floats:
        return self._surprises(term.of(self.history.known.values)) * self.roots

    def _candidates(self) -> list[list[Term]]:
        """For each of the most telling covariates: itself, and then its bends."""
        found = []
        for column, values in enumerate(self.history.known.values.T):
            if not len(seen := values[~np.isnan(values)]):
                continue
            # Far from zero throughout, as a price is: its relative changes are what counts.
            logged = self.multiplicative and bool(seen.min() > 0)
            logged = (
                logged
                and not (values < 0.1 * _each(self.history, self.history.means(values))).any()
            )
            seen = np.log(seen) if logged else seen
            low, high = float(seen.min()), float(seen.max())
            term = Term(column, logged, 2 * low - high, 2 * high - low)
            knots = [
                knot
                for knot in np.unique(np.quantile(seen, _KNOTS, method="lower"))
                if low < knot < high
            ]
            if np.linalg.norm(line := self._input(term)) > 1e-6 * (high - low) > 0:
                bent = term._replace(knot=float(knots[len(knots) // 2])) if knots else term
                score = max(
                    abs(one @ self.target) / (np.linalg.norm(one) + 1e-300)
                    for one in (line, self._input(bent))
                )
                found.append((score, [term, *(term._replace(knot=float(k)) for k in knots)]))
        found.sort(key=lambda pair: -pair[0])
        return [terms for _, terms in found[:_MOST_COVARIATES]]

    def _chosen(self, candidates: list[list[Term]]) -> tuple[list[Term], Floats]:
        terms = [term for group in candidates for term in group]
        inputs = np.array([*map(self._input, terms), self.target])
        gram, chosen = inputs @ inputs.T, []
        sizes = np.diag(gram)[:-1] + 1e-300
        # Errors that persist, on inputs that persist, are fewer errors than they seem.
        persistence = np.einsum("it,it->i", inputs[:, 1:], inputs[:, :-1]) / (
            np.diag(gram) + 1e-300
        )
        shared = (persistence[:-1] * persistence[-1]).clip(0, 0.99)
        evidence = np.maximum(self.evidence * (1 - shared) / (1 + shared), 3)
        bent = np.array([term.knot is not None for term in terms])
        costs = np.maximum(_CAUTION * (1 + bent) * np.log(evidence) / evidence, _LEAST_GAIN)
        total = gram[-1, -1]
        while terms and gram[-1, -1] > 1e-9 * total:
            left = np.diag(gram)[:-1]
            explained = np.where(left > 1e-3 * sizes, gram[-1, :-1] ** 2, 0) / np.maximum(
                left, 1e-300
            )
            gains = -np.log1p(-np.minimum(explained / gram[-1, -1], 1 - 1e-12))
            best = int(np.argmax(gains - costs - 0.1 * bent * gains))
            if gains[best] <= costs[best]:
                break
            chosen.append(best)
            gram = gram - np.outer(gram[best], gram[best]) / gram[best, best]
        return [terms[at] for at in chosen], inputs[chosen]

    def _solved(self) -> Floats:
        """Least squares, and then with less weight on the largest errors."""
        weights, used = np.ones_like(self.target), self.target != 0
        coefficients: Floats = np.zeros(len(self.terms))
        for _ in range(3 * bool(self.terms)):
            weighted = self.inputs * weights
            gram, moments = weighted @ self.inputs.T, weighted @ self.target
            coefficients = np.asarray(np.linalg.solve(gram, moments), np.float64)
            errors = np.abs(self.target - coefficients @ self.inputs) + 1e-12
            weights = np.minimum(1, 2 * errors[used].mean() / errors)
        return coefficients

    def fitted(self) -> FittedEffects | None:
        if not self.terms:
            return None
        history = self.history
        coefficients = np.tile(self.pooled, (len(history) + 1, 1))
        residuals = self.target - self.pooled @ self.inputs
        noise = history.means(residuals**2) * _OWN_CAUTION + 1e-12
        for at, values in enumerate(self.inputs if len(history) > 1 else ()):
            # Empirical Bayes: how far series differ, beyond what noise would make them.
            precision = history.means(values**2) * history.lengths / noise
            pull = history.means(values * residuals) * history.lengths / noise
            say = 1 / (precision + np.median(precision) + 1e-300)
            spread = max(
                np.sum(say**2 * (pull**2 - precision)) / (np.sum((say * precision) ** 2) + 1e-300),
                0,
            )
            coefficients[:-1, at] += (own := spread * pull / (1 + spread * precision))
            residuals = residuals - values * _each(history, own)
        return FittedEffects(self.multiplicative, tuple(self.terms), history.ids, coefficients)


def _sizes(history: Panel) -> Floats:
    sizes = history.means(np.abs(history.values))
    return np.where(sizes > 0, sizes, 1.0)


def _each(history: Panel, by_series: Floats) -> Floats:
    """[observation]"""
    return np.repeat(by_series, history.lengths)
