"""The way to and from statsmodels' SARIMAX. Nothing on the default path imports this."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.tsa.statespace.sarimax import SARIMAX

from forecast_bench import Floats
from forecast_bench_plugins.arima.estimation import Estimate
from forecast_bench_plugins.arima.kernels import Counts, split
from forecast_bench_plugins.arima.orders import Order
from forecast_bench_plugins.arima.polynomials import expand, from_partials, to_partials

_SIGNS = (-1, 1, -1, 1)  # statsmodels writes AR terms on the right of the equation


def maximise_likelihood(
    target: Floats, design: Floats, counts: Counts, point: Floats, tolerance: float
) -> tuple[float, float]:
    """As the kernel of this name, with statsmodels' own starting values and stopping rule."""
    p, q, P, Q, season = counts
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a search meets many poor orders, and ranks them low
        try:
            model = _model(target, design.T, Order(p, 0, q, P, 0, Q, season))
            results = model.fit(disp=False, maxiter=200, cov_type="none")
        except (ValueError, IndexError):  # too few observations, or a singular matrix
            return np.nan, np.nan
        point[:] = np.roll(results.params[:-1], -len(design))
        for sign, part in zip(_SIGNS, split(point, counts), strict=False):
            part[:] = to_partials(np.concatenate([[1.0], sign * part]))
    return results.llf, results.params[-1]


def to_results(estimate: Estimate, series: Floats, covariates: Floats, names: Sequence[str]) -> Any:
    """SARIMAX results at an estimate's parameters, with nothing estimated again."""
    order = estimate.order
    parts = split(estimate.partials, order.counts)[:4]
    polynomials = [from_partials(part) for part in parts]
    intercept = [estimate.constant * polynomials[0].sum() * polynomials[2].sum()][: order.constant]
    if _overlaps(order):
        polynomials = [expand(parts[i], parts[i + 2], order.season) for i in (0, 1)]
        order = order._replace(p=len(polynomials[0]) - 1, q=len(polynomials[1]) - 1, P=0, Q=0)
    terms = [sign * one[1:] for sign, one in zip(_SIGNS, polynomials, strict=False)]
    parameters = np.concatenate([intercept, estimate.coefficients, *terms, [estimate.deviation**2]])
    exog = pd.DataFrame(covariates, columns=list(names)).iloc[:, : len(estimate.coefficients)]
    # The exact diffuse start, with its steps left out, gives the differenced series' likelihood.
    model = _model(
        pd.Series(series, name="y"),
        exog,
        order,
        use_exact_diffuse=True,
        loglikelihood_burn=order.lost,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Care should be used when applying a loglikelihood burn")
        results = model.smooth(parameters)
    # statsmodels would charge AIC for the diffuse states, though their steps are left out.
    results._results.df_model, results._results.k_diffuse_states = estimate.parameters, 0
    return results


def _overlaps(order: Order) -> bool:
    """SARIMAX refuses a lag that is in both a plain and a seasonal polynomial."""
    return bool(order.P and order.p >= order.season) or bool(order.Q and order.q >= order.season)


def _model(series: Any, covariates: Any, order: Order, **options: Any) -> Any:
    seasonal = (order.P, order.D, order.Q)
    return SARIMAX(
        series,
        covariates if covariates.shape[1] else None,
        order=(order.p, order.d, order.q),
        seasonal_order=(*seasonal, order.season if any(seasonal) else 0),
        trend="c" if order.constant else "n",
        **options,
    )
