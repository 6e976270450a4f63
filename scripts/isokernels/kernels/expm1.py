"""A fast 1 - exp(-z) without cancellation."""

from functools import cache
from math import ceil, comb, factorial, log

import numpy as np

from isokernels.limits import EPS

_FLOAT32_TOLERANCE = 2e-7


def compute_one_minus_exp(z: np.ndarray) -> np.ndarray:
    """Return 1 - exp(-z) for z >= 0, in the dtype of `z`, which may be overwritten."""
    is_float32 = z.dtype == np.float32
    max_z = float(z.max(initial=0))
    # numpy vectorizes expm1 on few CPUs, and a short polynomial is much faster than the scalar one.
    if max_z <= (1 if is_float32 else 0.25):
        upper_bound = 1.25 ** ceil(log(max(max_z, 1e-20), 1.25))
        leading, *others = _economize_series(upper_bound, _FLOAT32_TOLERANCE if is_float32 else EPS)
        total = z * leading
        for coefficient in others:
            total += coefficient
            total *= z
        return total
    np.negative(z, out=z)
    if is_float32:
        return np.subtract(1, np.exp(z, out=z), out=z)
    return np.negative(np.expm1(z, out=z), out=z)


@cache
def _economize_series(upper_bound: float, tolerance: float) -> list[float]:
    """Return coefficients, highest first, of (1 - exp(-z)) / z on [0, upper_bound].

    Chebyshev economization removes terms of the Taylor series within the relative `tolerance`.
    """
    # The variable is z / upper_bound.
    series = np.array([(-upper_bound) ** n / factorial(n + 1) for n in range(20)])
    error_budget = tolerance * series.sum()
    while len(series) > 1:
        chebyshev = _compute_shifted_chebyshev(len(series) - 1)
        weight = series[-1] / chebyshev[-1]
        if (error_budget := error_budget - abs(weight)) < 0:
            break
        series = (series - weight * chebyshev)[:-1]
    return (series / upper_bound ** np.arange(len(series)))[::-1].tolist()


def _compute_shifted_chebyshev(n: int) -> np.ndarray:
    """Return the coefficients of T_n(2t - 1), lowest first."""
    return np.array(
        [(-1) ** (n - k) * 4**k * n * comb(n + k, 2 * k) / (n + k) for k in range(n + 1)]
    )
