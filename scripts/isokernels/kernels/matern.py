"""A fast -log K for the Matern kernel of any order nu, accurate to rounding.

A Bessel function costs hundreds of nanoseconds, and 1 - K cancels at short distances. So a slow,
accurate formula is sampled once for each nu, and interpolated by piecewise polynomials.
"""

from functools import lru_cache
from math import lgamma, log, sqrt

import numpy as np

# The leading bits of a float index its interval: equal steps in log s, without a logarithm.
_INTERVAL_BITS = 7
_DEGREES = {"float64": 5, "float32": 2}
_MIN_OCTAVE, _MAX_OCTAVE = -80, 24  # the table covers this range of log2(s)


def compute_matern_decay(nu: float, s: np.ndarray) -> np.ndarray:
    """Return -log K at s = (r / bandwidth)^2, in the dtype of `s`."""
    table = _build_table(nu, s.dtype.name)
    float_info = np.finfo(s.dtype)
    offset_bits = float_info.nmant - _INTERVAL_BITS
    bits = s.view(f"i{s.itemsize}")
    interval = (bits >> offset_bits).astype(np.intp, copy=False)
    interval -= (float_info.maxexp - 1 + _MIN_OCTAVE) << _INTERVAL_BITS
    offset = (bits & (2**offset_bits - 1)).astype(s.dtype)
    offset *= 2.0**-offset_bits

    decay = table[0].take(interval, mode="clip")
    for coefficients in table[1:]:
        decay *= offset
        decay += coefficients.take(interval, mode="clip")

    is_outside = interval.view(np.uintp) >= table.shape[1]  # negative indices wrap around
    if is_outside.any():
        values, inverse = np.unique(s[is_outside], return_inverse=True)
        decay[is_outside] = _compute_reference_decay(nu, values.astype(float))[inverse]
    return decay


@lru_cache(maxsize=32)
def _build_table(nu: float, dtype: str) -> np.ndarray:
    """Return polynomial coefficients (degree + 1, intervals), highest power first."""
    # The reference formula is interpolated on 8 intervals per octave, which are then subdivided.
    coarse_count, fine_count = 8, 2**_INTERVAL_BITS
    octaves = 2.0 ** np.arange(_MIN_OCTAVE, _MAX_OCTAVE)
    chebyshev = np.polynomial.chebyshev
    nodes = chebyshev.chebpts1(13)
    mantissas = 1 + (np.arange(coarse_count)[:, None] + (nodes + 1) / 2) / coarse_count
    s = np.multiply.outer(octaves, mantissas)
    samples = _compute_reference_decay(nu, s.ravel()).reshape(-1, len(nodes))
    series = np.linalg.solve(chebyshev.chebvander(nodes, len(nodes) - 1), samples.T)

    offsets = (chebyshev.chebpts1(_DEGREES[dtype] + 1) + 1) / 2
    subdivisions = fine_count // coarse_count
    fine_nodes = 2 * (np.arange(subdivisions)[:, None] + offsets) / subdivisions - 1
    values = chebyshev.chebval(fine_nodes, series).reshape(-1, len(offsets))
    return np.linalg.solve(np.vander(offsets), values.T).astype(dtype, order="C")


def _compute_reference_decay(nu: float, s: np.ndarray) -> np.ndarray:
    """Return -log K, from quadrature where K >= 1/2 and from the Bessel function elsewhere."""
    from scipy.special import kve  # imported here, so that reading a config does not import scipy

    variogram = np.sign(s)  # exact at s = 0, and above the table, where K is 0
    indices = np.flatnonzero((s > 0) & (s < 2**_MAX_OCTAVE))
    for block in np.array_split(indices, len(s) // 512 + 1):
        if len(block):
            variogram[block] = _integrate_variogram(nu, s[block])
    decay, is_far = np.empty_like(s), variogram > 0.5
    decay[~is_far] = -np.log1p(-variogram[~is_far])
    z = np.sqrt(2 * nu * s[is_far])
    clipped = np.minimum(z, 1e8)  # kve returns NaN for larger z, where K is 0 anyway
    decay[is_far] = z - np.log(kve(nu, clipped)) - nu * np.log(clipped / 2) + lgamma(nu) - log(2)
    return decay


def _integrate_variogram(nu: float, s: np.ndarray) -> np.ndarray:
    """Return 1 - K as the mean of 1 - exp(-s / 2t) for t ~ Gamma(nu, 1 / nu).

    Every term is positive, and the trapezoid rule in log t converges exponentially.
    """
    step = min(0.2, 0.4 / sqrt(nu))
    # Below the lowest node the Gaussian is 0, and the weights form a geometric series.
    min_log_t = min(log(s.min()) - 5, -40.0)
    log_t = step * np.arange(min_log_t // step, log(2 + 60 / nu) // step + 2)
    weights = np.exp(nu * (log_t - np.expm1(log_t)))
    tail = weights[0] / np.expm1(nu * step)
    log_t, weights = log_t[weights > 0], weights[weights > 0]
    with np.errstate(over="ignore"):
        terms = -np.expm1(np.divide.outer(-s, 2 * np.exp(log_t)))
    return (terms @ weights + tail) / (weights.sum() + tail)
