"""Small dense linear algebra in plain loops, which compile far faster than numba's own."""

import numpy as np

from forecast_bench import Floats
from forecast_bench_plugins.shared.numerics.compilation import jitable


@jitable
def dot(left: Floats, right: Floats) -> float:
    """The inner product over the length of `left`."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@jitable
def copy_into(target: Floats, source: Floats) -> None:
    """`target[:len(source)] = source`, without the seconds that numba takes to compile that."""
    for i in range(len(source)):
        target[i] = source[i]


@jitable
def solve_positive(matrix: Floats, vector: Floats) -> bool:
    """Solve a symmetric system in place by Cholesky, using and overwriting its lower triangle.

    The solution replaces `vector`. False means that the matrix is not positive definite.
    """
    size = len(vector)
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest / matrix[j, j]
            elif rest > 0.0:
                matrix[i, i] = np.sqrt(rest)
            else:
                return False
        for k in range(i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] /= matrix[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            vector[i] -= matrix[k, i] * vector[k]
        vector[i] /= matrix[i, i]
    return True
