"""Kernel regression on nested training sets, from one Cholesky factor."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from isokernels.kernels import Kernel
from isokernels.kernels.distances import compute_pairwise
from isokernels.limits import EPS, PrecisionError
from isokernels.linalg import NotPositiveDefiniteError, factorize_cholesky

_PERTURBED_POINT_COUNT = 16  # test points whose weights are recomputed with simulated rounding
_MAX_RELATIVE_ROUNDING_ERROR = 1e-4  # of a prediction, relative to max |y|


@dataclass(frozen=True)
class Weights:
    """The Student's prediction at a test point x is sum_mu w_mu(x) Z(x_mu), for any Teacher Z."""

    values: np.ndarray  # (p, m): w = K^-1 k(x) for m test points
    perturbed: np.ndarray  # (p, <= m): the first columns, with simulated rounding errors in K


class CholeskySolver:
    """The factor of K + ridge on the points X (p, d). Its leading blocks factorize every prefix."""

    def __init__(self, kernel: Kernel, X: np.ndarray, ridge: float = 0.0) -> None:
        require_positive_definite(kernel)
        self.kernel, self.X = kernel, X
        matrix = compute_pairwise(
            kernel.evaluate_kernel, X, None, kernel.length_scale, mirror=False
        )
        matrix.flat[:: len(X) + 1] += ridge
        try:
            self._factor = factorize_cholesky(matrix)
        except NotPositiveDefiniteError as error:
            raise self._create_precision_error(str(error)) from None

    def compute_weights(self, X_test: np.ndarray, sizes: list[int]) -> list[Weights]:
        """Return the weights at X_test (m, d) after training on X[:p], for each p in `sizes`."""
        whitened = self.whiten_columns(self.kernel(X_test, self.X).T)
        rng = np.random.default_rng(0)
        weights_by_size = []
        for p in sizes:
            factor = np.asfortranarray(self._factor[:p, :p])
            values = solve_triangular(factor, whitened[:p], check_finite=False)
            # Each entry of K has an error of about eps, which changes K w by about eps |w|.
            subset = values[:, :_PERTURBED_POINT_COUNT]
            noise = EPS * np.linalg.norm(subset, axis=0) * rng.standard_normal(subset.shape)
            perturbation = cho_solve((factor, False), noise, check_finite=False)
            weights_by_size.append(Weights(values, subset + perturbation))
        return weights_by_size

    def solve(self, y: np.ndarray) -> np.ndarray:
        """Return (K + ridge)^-1 y on the first p points, for y (p,) or (p, k)."""
        p = len(y)
        dual_coef = cho_solve((self._factor[:p, :p], False), y, check_finite=False)
        rounding_error = EPS * np.abs(dual_coef).sum(axis=0).max()
        if not rounding_error <= _MAX_RELATIVE_ROUNDING_ERROR * np.abs(y).max():
            cause = f"rounding changes its predictions by {rounding_error:.1g}"
            raise self._create_precision_error(cause)
        return dual_coef

    def whiten_columns(self, columns: np.ndarray) -> np.ndarray:
        """Return U^-T `columns`, where K + ridge = U^T U. `columns` (p, k) may be overwritten."""
        return solve_triangular(
            self._factor, columns, trans="T", overwrite_b=True, check_finite=False
        )

    def _create_precision_error(self, cause: str) -> PrecisionError:
        return PrecisionError(
            f"{self.kernel!r} exceeds the precision limit of float64 on these {len(self.X):,} "
            f"points: {cause}. Use a less smooth kernel, a smaller bandwidth or fewer points."
        )


def require_positive_definite(kernel: Kernel) -> None:
    """Raise `ValueError` unless `kernel` is positive definite."""
    if not kernel.positive_definite:
        raise ValueError(
            f"regression needs a positive definite kernel, such as Laplace, not {kernel!r}"
        )
