"""Bottom-up, top-down, and the minimum-trace (MinT) family of Wickramasuriya et al. (2019)."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from forecast_bench import BaseForecasts, Floats

_LEAST_SHRINKAGE = 0.01  # errors of sums are collinear, and the inverse must exist


def bottom_up(base: BaseForecasts) -> Floats:
    return base.mean[base.hierarchy.bottom]


def top_down(base: BaseForecasts) -> Floats:
    """By sizes, so that parts of both signs cannot cancel in the divisor."""
    bottom = bottom_up(base)
    sizes = np.abs(bottom) + 1e-300
    return np.asarray(bottom + (base.mean[0] - bottom.sum(axis=0)) * (sizes / sizes.sum(axis=0)))


def mint_ols(base: BaseForecasts) -> Floats:
    return _minimum_trace(base, np.ones(len(base.mean)))


def mint_struct(base: BaseForecasts) -> Floats:
    return _minimum_trace(base, base.hierarchy.summing.sum(axis=1))


def mint_var(base: BaseForecasts) -> Floats:
    return _minimum_trace(base, base.variance)


def mint_shrink(base: BaseForecasts) -> Floats:
    """The errors' correlations are shrunk towards none, by Schäfer and Strimmer's rule."""
    count = base.errors.shape[1]
    if count < 3:
        return mint_var(base)
    errors = base.errors - base.errors.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(errors, axis=1, keepdims=True)
    unit = np.divide(errors, sizes, out=np.zeros_like(errors), where=sizes > 0)
    # Sums over all pairs of series, from products over time, which are far fewer.
    squares = np.square(unit)
    signal = np.square(unit.T @ unit).sum() - np.square(squares.sum(axis=1)).sum()
    products = np.square(squares.sum(axis=0)).sum() - np.square(squares).sum()
    noise = (count * products - signal) / (count - 1)
    shrinkage = np.clip(noise / max(signal, 1e-300), _LEAST_SHRINKAGE, 1)
    factors = np.sqrt((1 - shrinkage) * base.variance)[:, None] * unit
    return _minimum_trace(base, base.variance - np.square(factors).sum(axis=1), factors)


def _minimum_trace(base: BaseForecasts, diagonal: Floats, factors: Floats | None = None) -> Floats:
    """For errors whose covariance is diag(`diagonal`) + `factors` `factors`ᵀ.

    It solves for the gaps between the totals and the sums of their parts, which stays sparse.
    """
    bottom = base.hierarchy.bottom
    upper = base.hierarchy.summing[: bottom.start]
    constraints = sparse.hstack([sparse.eye_array(bottom.start), -upper], format="csr")
    gram = constraints @ sparse.diags_array(diagonal) @ constraints.T
    # Series that never vary can leave a constraint with nothing to move.
    ridge = 1e-10 * gram.diagonal() + 1e-30 * (diagonal.max() or 1.0)
    solve = splu(
        (gram + sparse.diags_array(ridge)).tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    ).solve
    pulls = solve(constraints @ base.mean)
    if factors is None:
        return np.asarray((base.mean - diagonal[:, None] * (constraints.T @ pulls))[bottom])
    shared = constraints @ factors  # by Woodbury's identity
    solved = solve(shared)
    pulls -= solved @ np.linalg.solve(np.eye(shared.shape[1]) + shared.T @ solved, shared.T @ pulls)
    moves = diagonal[:, None] * (constraints.T @ pulls) + factors @ (shared.T @ pulls)
    return np.asarray((base.mean - moves)[bottom])
