"""Approximation of a variogram by square roots and a polynomial, both of which vectorize well.

The polynomial is fitted to the kernel's own formula and checked against it, so a kernel needs no
extra code. Repeated square roots make a cusp r^xi smooth enough for a polynomial.
"""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from math import ceil, frexp, log2

import numpy as np
from numpy.polynomial import chebyshev

from isokernels.kernels.base import Kernel

# The allowed error, in units in the last place of the largest value.
_MAX_ULPS: dict[type, int] = {np.float32: 12, np.float64: 64}
_MAX_ROOT_COUNT, _MAX_TERM_COUNT = 7, 56  # above these, numpy's functions are about as fast
_ROOT_COST = 8  # of a square root, in polynomial terms

# Values of w as fractions of its maximum, at which a polynomial is fitted and checked.
_FIT_NODES = (chebyshev.chebpts1(2 * _MAX_TERM_COUNT) + 1) / 2
_CHECK_NODES = np.concatenate([np.linspace(0, 1, 500), np.geomspace(1e-12, 0.01, 30)])
_PROBE_FRACTIONS = 2 ** (-np.arange(200) / 4)  # of the largest distance


@dataclass(frozen=True)
class PolynomialApproximation:
    """G = max_value w P(w_scale w - 1), with w = min(s, max_s)^(2^-root_count), s = (r scale)^2."""

    scale: float  # a power of two, so that scaling is exact
    max_s: float
    root_count: int
    w_scale: float
    coefficients: np.ndarray  # of P, highest power first, in the dtype of the loop
    max_value: float  # of G
    relative_error: float  # the largest at the check nodes, as a fraction of `max_value`


@dataclass(frozen=True)
class _FitRequest:
    """A cache key that identifies a kernel by its values, since a user's kernel may be mutable."""

    kernel: Kernel = field(compare=False)
    kernel_class: type
    length_scale: float
    max_distance: float
    probe_values: bytes  # G at `max_distance * _PROBE_FRACTIONS`
    dtype: type


def approximate_variogram(
    kernel: Kernel, max_distance: float, dtype: type
) -> PolynomialApproximation | None:
    """Return the cheapest approximation accurate to rounding up to `max_distance`, or None."""
    length_scale = kernel.length_scale
    if not 1e-100 < max_distance < 1e100 or not 1e-100 < max_distance / length_scale < 1e100:
        return None
    max_distance = 2 ** (ceil(2 * log2(max_distance)) / 2)  # rounded up, to share cache entries
    values = kernel.evaluate_variogram((max_distance * _PROBE_FRACTIONS / length_scale) ** 2)
    probe_values = np.asarray(values, float).tobytes()
    return _fit_approximation(
        _FitRequest(kernel, type(kernel), length_scale, max_distance, probe_values, dtype)
    )


@lru_cache(maxsize=256)
def _fit_approximation(request: _FitRequest) -> PolynomialApproximation | None:
    kernel, dtype, G = request.kernel, request.dtype, np.frombuffer(request.probe_values)
    eps = float(np.finfo(dtype).eps)
    if not (max_value := float(G[0])) > 1e-200:
        return None
    # G is constant beyond the distance at which a narrow kernel has decayed to 0.
    is_saturated = max_value * (1 - eps) <= G
    max_distance = float((request.max_distance * _PROBE_FRACTIONS)[is_saturated].min())
    scale = 2.0 ** -frexp(max_distance)[1]
    max_s = (max_distance * scale) ** 2

    def evaluate_normalized(nodes: np.ndarray, root_count: int) -> np.ndarray:
        s = nodes ** (2**root_count) * (max_distance / kernel.length_scale) ** 2
        return kernel.evaluate_variogram(np.where(s > 1e-300, s, 0)) / max_value

    best, max_cost = None, _MAX_TERM_COUNT + _ROOT_COST * _MAX_ROOT_COUNT
    tolerance = _MAX_ULPS[dtype] * eps
    for root_count in range(_MAX_ROOT_COUNT + 1):
        if (max_term_count := min(max_cost - _ROOT_COST * root_count, _MAX_TERM_COUNT)) < 1:
            break
        w_scale = 2 / max_s ** (0.5**root_count)
        values = evaluate_normalized(_FIT_NODES, root_count)
        if (coefficients := _fit_shortest(values, max_term_count, tolerance / 3)) is None:
            continue
        coefficients = (coefficients * w_scale / 2).astype(dtype)
        polynomial = np.polyval(coefficients, (2 * _CHECK_NODES - 1).astype(dtype))
        fitted = 2 / w_scale * _CHECK_NODES * polynomial
        error = float(np.abs(fitted - evaluate_normalized(_CHECK_NODES, root_count)).max())
        if error <= tolerance:
            best = PolynomialApproximation(
                scale, max_s, root_count, w_scale, coefficients, max_value, max(error, eps)
            )
            max_cost = _ROOT_COST * root_count + len(coefficients) - 1
    return best


def _fit_shortest(values: np.ndarray, max_term_count: int, tolerance: float) -> np.ndarray | None:
    """Return the shortest least-squares P with x P(2x - 1) = `values` at the fit nodes, or None."""
    Q, R = _factorize_basis()
    weights = Q.T @ values
    weights += Q.T @ (values - Q @ weights)  # one step of iterative refinement
    residuals = np.abs(np.cumsum(Q * weights, axis=1) - values[:, None]).max(axis=0)
    if not (is_accurate := residuals[:max_term_count] <= tolerance).any():
        return None
    count = is_accurate.argmax() + 1
    return chebyshev.cheb2poly(np.linalg.solve(R[:count, :count], weights[:count]))[::-1]


@cache
def _factorize_basis() -> tuple[np.ndarray, np.ndarray]:
    """Return the QR factors of x T_k(2x - 1) at the fit nodes. Leading blocks serve lower k."""
    vandermonde = chebyshev.chebvander(2 * _FIT_NODES - 1, _MAX_TERM_COUNT - 1)
    return np.linalg.qr(_FIT_NODES[:, None] * vandermonde)
