"""Independent references for the kernels and solvers."""

import clarabel
import numpy as np
from randomized_test import compute_max_residual
from scipy import sparse
from scipy.spatial.distance import cdist

from isokernels import GammaExponential, Gaussian, Kernel, Laplace, Matern, Power

# The invariant tests run on each of these.
KERNELS = [
    Laplace(2.0),
    Matern(0.125, 2.0),
    Matern(0.8, 2.0),
    Matern(2.5, 2.0),
    GammaExponential(0.25, 2.0),
    GammaExponential(1.5, 2.0),
    Gaussian(2.0),
    Power(0.5, 2.0),
    Power(1.9, 2.0),
]


class PlainCauchy(Kernel):
    """K = 1 / (1 + r / bandwidth), as a subclass that is not a dataclass."""

    theta = 1.0

    def decay(self, s):
        return np.log1p(np.sqrt(s))


class TwoScaleKernel(Kernel):
    """A thousandth of this kernel varies at distances that no polynomial resolves."""

    bandwidth, theta = 20.0, 1.0

    def decay(self, s):
        return np.sqrt(s) - np.log1p(1e-3 * np.expm1(-1e7 * np.sqrt(s)))


def compute_reference_variogram(kernel, X, Y):
    return kernel.evaluate_variogram(cdist(X, Y, "sqeuclidean") / kernel.length_scale**2)


def sample_zero_sum_weights(count, rng):
    weights = rng.standard_normal(count)
    return weights - weights.mean()


def assert_optimal(model, X, y, tol=1e-3):
    """Check Eq. 14 to 17 from the public attributes, with scipy's distances."""
    assert compute_max_residual(model, X, y) <= tol


def solve_quadratic_program(K, y):
    """Return alpha of the hard-margin problem from an interior-point solver."""
    n = len(y)
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
    constraints = sparse.csc_matrix(np.vstack([y, -np.eye(n)]))
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(n)]
    P = sparse.csc_matrix(np.triu(K * np.outer(y, y)))
    solver = clarabel.DefaultSolver(P, -np.ones(n), constraints, np.zeros(n + 1), cones, settings)
    return np.array(solver.solve().x)
