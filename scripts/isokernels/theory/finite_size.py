"""The argument of Eq. 23 for a finite box or Gaussian, at any bandwidth and any interfaces.

Eq. 38 and 39 are its limits for sigma, w << gamma. This form is not in the paper, and has no free
parameter.

1. The support vectors are spread along each interface, so average the kernel over pairs of
   transverse positions. The result is a kernel k(z) of the distance z along x_1.
2. Under k, the minimum squared norm of a function that vanishes at each interface i, and has
   slopes a_i of alternating sign there, is a quadratic form a.E a.
3. The band at interface i has Delta_i ~ 1 / a_i (Eq. 20). By Eq. 21 and 36 its fluctuations add
   (rho_i / a_i)^q to the squared norm, with q = (d - 1 + xi) / (d - 1) and rho_i the density there.

The classifier minimizes the sum of both terms, and its error is proportional to sum(rho_i / a_i).
"""

from functools import cache
from math import factorial

import numpy as np

from isokernels.data.densities import create_rng, sample_points
from isokernels.data.models import Stripe
from isokernels.kernels import Kernel

_NODES_PER_LOG_UNIT = 16
_MIN_DISTANCE = 1e-30  # over gamma: for d + xi just above 3, the average converges slowly at zero
_DIRECTION_COUNT = 4096  # over which the overlap of a box is averaged
_NEWTON_STEP_COUNT = 200  # each step can at most halve a slope, and the last ten converge
_STENCIL = 0.1 * np.arange(-4, 5)  # in log r^2, for derivatives of the kernel to 12 digits


def compute_error_prefactor(data: Stripe, kernel: Kernel) -> float:
    """Return the test error up to a factor that depends only on d, xi, gamma and p.

    `data.dimension + kernel.xi` must exceed 3.
    """
    d, positions = data.dimension, np.array(data.interfaces)
    q, rho = (d - 1 + kernel.xi) / (d - 1), data.density_along(positions[:, None])
    E = _compute_norm_matrix(data, kernel)
    a = np.full(len(positions), (np.sum(rho**q) / E.sum()) ** (1 / (2 + q)))
    for _ in range(_NEWTON_STEP_COUNT):  # the objective is convex for a > 0
        band_gradient = -q * (rho / a) ** q / a
        hessian = 2 * E - np.diag((q + 1) * band_gradient / a)
        step = np.linalg.solve(hessian, -band_gradient - 2 * E @ a)
        a += step / max(1, 2 * np.max(-step / a))
    return float(np.sum(rho / a))


def _compute_norm_matrix(data: Stripe, kernel: Kernel) -> np.ndarray:
    """Return E, of shape (n, n), by interpolating values and slopes at the n interfaces.

    | k(z)   -k'(z)    1 | | value coefficients |   | 0 |
    | k'(z)  -k''(z)   0 | | slope coefficients | = | a |,   z = x_i - x_j
    | 1       0        0 | | bias               |   | 0 |
    """
    n = len(data.interfaces)
    z = np.subtract.outer(data.interfaces, data.interfaces)
    k, dk, ddk = _compute_averaged_kernel(data, kernel, z)
    ones, zeros = np.ones((n, 1)), np.zeros((n, 1))
    system = np.block([[k, -dk, ones], [dk, -ddk, zeros], [ones.T, zeros.T, 0]])
    signs = (-1.0) ** np.arange(n)
    return np.linalg.inv(system)[n:-1, n:-1] * np.outer(signs, signs)


def _compute_averaged_kernel(data: Stripe, kernel: Kernel, z: np.ndarray) -> list[np.ndarray]:
    """Return k, k' and k'' at the distances `z`, scaled so that the kernel's cusp is -r^xi."""
    unit_distances, weights = _compute_transverse_quadrature(data.dimension, data.density)
    transverse_distances = data.scale / data.compression * unit_distances
    z = z[..., None]
    r2 = z**2 + transverse_distances**2
    stencil_values = kernel.evaluate_variogram(
        np.multiply.outer(r2, np.exp(_STENCIL)) / kernel.length_scale**2
    )
    taylor = stencil_values @ np.linalg.inv(np.vander(_STENCIL, increasing=True)).T
    G, G_t, G_tt = (factorial(order) * taylor[..., order] for order in range(3))  # t = log r^2
    derivatives = G, G_t * 2 * z / r2, (G_tt - G_t) * (2 * z / r2) ** 2 + G_t * 2 / r2
    small_distance = 1e-9 * kernel.length_scale
    cusp_amplitude = kernel.evaluate_variogram_at(small_distance) / small_distance**kernel.xi
    return [-(derivative @ weights) / cusp_amplitude for derivative in derivatives]


@cache
def _compute_transverse_quadrature(dimension: int, density: str) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes and weights for the transverse distance of two random points, at gamma = 1."""
    m = dimension - 1
    r = np.exp(np.arange(np.log(_MIN_DISTANCE), np.log(12 + 3 * m**0.5), 1 / _NODES_PER_LOG_UNIT))
    if density == "gaussian":
        log_overlap = -(r**2) / 4
    else:  # the mean volume of the box's intersection with its translate by r
        rng = create_rng(0, "directions")
        directions = np.abs(sample_points("hypersphere", _DIRECTION_COUNT, m - 1, rng))
        r = r[r < m**0.5]
        overlaps = [np.maximum(1 - x * directions, 0).prod(axis=1).mean() for x in r[r > 1e-8]]
        log_overlap = np.log(np.r_[np.ones(np.sum(r <= 1e-8)), overlaps] + 1e-300)
    log_weights = m * np.log(r) + log_overlap
    weights = np.exp(log_weights - log_weights.max())
    return r, weights / weights.sum()
