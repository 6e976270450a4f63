"""An approximate inverse of the margins' linear system, for conjugate gradients.

    A  ~  L L^T + (U^T U)^-1

L (n, k) is the long-range part: the covariance explained by k landmarks. The residual covariance
has short range, and U is its sparse inverse Cholesky factor, with each row computed from a point's
nearest earlier neighbors (Vecchia's approximation). With W = U L, Woodbury's identity gives

    A^-1  ~  U^T (1 - W (1 + W^T W)^-1 W^T) U
"""

from collections.abc import Callable
from math import sqrt

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrs  # cho_solve's validation costs more than a small solve

from isokernels.classification.linear_system import compute_offsets
from isokernels.kernels import Kernel
from isokernels.kernels.distances import find_neighbors, split_range
from isokernels.kernels.threads import run_in_threads

# More neighbors or landmarks save iterations, but cost more than those iterations to set up.
_NEIGHBOR_COUNT = 6
_LANDMARK_FACTOR, _MAX_LANDMARK_COUNT = 2.0, 384  # the factor times sqrt(n), so setup costs O(n^2)
_RELATIVE_NUGGET = 1e-5  # of the median residual variance, which is 0 at the landmarks themselves
_RELATIVE_JITTER = 1e-13  # of a variance: a few hundred eps, which keeps every factor real
_MAX_SEARCH_DIMENSION = 32  # principal axes along which high-dimensional neighbors are searched


class Preconditioner:
    """Creates approximate inverses for subsets of about `subset_size` of `points` (m, d)."""

    def __init__(self, kernel: Kernel, points: np.ndarray, subset_size: int) -> None:
        self.kernel, self.points = kernel, points
        self._h = h = compute_offsets(kernel, points)
        k = min(
            int(_LANDMARK_FACTOR * sqrt(subset_size)), _MAX_LANDMARK_COUNT, subset_size // 4 + 1
        )
        self._order = np.random.default_rng(0).permutation(len(points))
        landmarks = self._order[:k]
        A = kernel.variogram(points, points[landmarks])
        np.subtract(h[landmarks], A, out=A)
        A += h[:, None]
        factor = np.linalg.cholesky(A[landmarks] + np.diag(_RELATIVE_JITTER * h[landmarks]))
        self._L = A @ solve_triangular(factor, np.eye(k), lower=True, check_finite=False).T
        residual_variance = float(np.median(2 * h - np.einsum("ij,ij->i", self._L, self._L)))
        self._nugget = max(_RELATIVE_NUGGET * residual_variance, _RELATIVE_JITTER * float(h.min()))
        self._search_points = _project_for_search(points, points[landmarks])

    def order_rows(self, active: np.ndarray) -> np.ndarray:
        """Return the indices of the mask `active`, shuffled so earlier points surround each one."""
        return self._order[active[self._order]]

    def create_inverse(self, rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function that multiplies a vector by approximately A[rows][:, rows]^-1."""
        U, L = self._compute_sparse_factor(rows), self._L
        W = sparse.csr_array((U.data, rows[U.indices], U.indptr), (len(rows), len(L))) @ L
        capacitance_factor = np.linalg.cholesky(np.eye(L.shape[1]) + W.T @ W).T
        U_transposed = U.T

        def apply_inverse(values: np.ndarray) -> np.ndarray:
            u = U @ values
            return U_transposed @ (u - W @ dpotrs(capacitance_factor, u @ W)[0])

        return apply_inverse

    def _compute_sparse_factor(self, rows: np.ndarray) -> sparse.csr_array:
        from isokernels.kernels.compiled import loops

        n, group_size = len(rows), _NEIGHBOR_COUNT + 1
        indices, search_points = np.arange(n), self._search_points[rows]
        neighbors = find_neighbors(
            search_points, search_points, indices, _NEIGHBOR_COUNT, np.float32
        )
        # Each group ends with its own point, which also pads the missing neighbors.
        padded = np.where(neighbors < 0, indices[:, None], neighbors)
        groups = np.column_stack([padded[:, ::-1], indices])
        members, (a, b), U = rows[groups], np.tril_indices(group_size), np.zeros((n, group_size))

        def fill_rows(part: slice) -> None:
            s = np.empty((part.stop - part.start, len(a)))
            loops.compute_group_distances(self.points, members[part], s)
            s /= self.kernel.length_scale**2
            h = self._h[members[part]]
            A = np.ascontiguousarray(h[:, a] + h[:, b] - self.kernel.evaluate_variogram(s))
            loops.compute_inverse_factor_rows(
                A, self._L, members[part], self._nugget, s[0], U[part]
            )

        run_in_threads(fill_rows, split_range(n, 1024), 10 * n * len(a))
        return sparse.csr_array((U.ravel(), groups.ravel(), group_size * np.arange(n + 1)), (n, n))


def _project_for_search(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Return `points` in float32, scaled to [-1, 1], along the principal axes of `sample`."""
    center = np.median(sample, axis=0)
    centered = points - center
    if points.shape[1] > _MAX_SEARCH_DIMENSION:
        axes = np.linalg.svd(sample - center, full_matrices=False)[2][:_MAX_SEARCH_DIMENSION]
        centered = centered @ axes.T
    return (centered / np.abs(centered).max()).astype(np.float32)
