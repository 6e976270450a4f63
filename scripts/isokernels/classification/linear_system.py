"""The linear system that puts the active points on the margin, and its direct solution.

With dual coefficients q on the active points and 0 on the others, Eq. 15 and 16 are

    -G q + b = y
      sum(q) = 0
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import cho_solve

from isokernels.kernels import Kernel
from isokernels.kernels.distances import compute_extent, split_range
from isokernels.limits import EPS, require_memory
from isokernels.linalg import factorize_cholesky

_JITTER_PER_ROW = 4 * EPS  # relative to the diagonal: above the rounding error of a Cholesky factor
_STRIP_SIZE = 128  # rows filled at a time, since only the lower triangle is needed
_OFFSET_FRACTION = 1 / 8  # of max G. Any positive value makes A positive definite


class SystemSolution(NamedTuple):
    """The solution of a `LinearSystem` on a working set of m points."""

    dual_coef: np.ndarray  # (m,) 0 on the inactive points
    bias: float
    margins: np.ndarray  # (m,)


class LinearSystem(Protocol):
    """Eq. 15 and 16 for any active subset of a working set of m points."""

    y: np.ndarray
    is_exact: bool  # whether `solve` ignores `warm_start` and `accuracy`

    def solve(self, active: np.ndarray, warm_start: np.ndarray, accuracy: float) -> SystemSolution:
        """Return a solution whose margins on the mask `active` are within `accuracy` of 1."""


def compute_offsets(kernel: Kernel, points: np.ndarray) -> np.ndarray:
    """Return h (m,) such that A(x, x') = h(x) + h(x') - G(x, x') is positive definite.

    A is the covariance of a field conditioned to be 0 at the mean of `points`, plus a constant.
    If q sums to zero, A q and -G q differ only by the constant h . q, which the bias absorbs.
    """
    s = np.square((points - points.mean(axis=0)) / kernel.length_scale).sum(axis=1)
    constant = _OFFSET_FRACTION * kernel.evaluate_variogram_at(compute_extent(points))
    return kernel.evaluate_variogram(s) + constant


class DirectSystem:
    """Solves by Cholesky: q = A^-1 y - c A^-1 1, with c such that sum(q) = 0, and b = c + h . q.

    This stores a dense matrix, and works at any condition number that float64 can represent.
    """

    is_exact = True

    def __init__(self, kernel: Kernel, points: np.ndarray, y: np.ndarray) -> None:
        purpose = f"a direct solve on {len(y):,} points, where conjugate gradients do not converge,"
        require_memory(2.2 * len(y) ** 2, purpose)  # G, its factor, and one panel
        self.y, self._G, self._h = y, kernel.variogram(points), compute_offsets(kernel, points)

    def solve(self, active: np.ndarray, warm_start: np.ndarray, accuracy: float) -> SystemSolution:
        """Solve on the mask `active` (m,) exactly, ignoring `warm_start` and `accuracy`."""
        rows = np.flatnonzero(active)
        try:
            factor = self._factorize_rows(rows, 0)
        except LinAlgError:
            # With jitter, the coefficients are large along the singular direction, and their signs
            # still indicate which point to drop. The margins below are computed without jitter.
            factor = self._factorize_rows(rows, _JITTER_PER_ROW * len(rows))
        right_sides = np.array([self.y[rows], np.ones(len(rows))]).T
        y_solution, ones_solution = cho_solve((factor, False), right_sides, check_finite=False).T
        constant = y_solution.sum() / ones_solution.sum()
        dual_coef = np.zeros(len(self.y))
        dual_coef[rows] = y_solution - constant * ones_solution
        dual_coef[rows] -= dual_coef.sum() / ones_solution.sum() * ones_solution
        bias = float(constant + self._h @ dual_coef)
        return SystemSolution(dual_coef, bias, self.y * (bias - self._G @ dual_coef))

    def _factorize_rows(self, rows: np.ndarray, jitter: float) -> np.ndarray:
        h, A = self._h[rows], np.empty((len(rows), len(rows)))
        for strip in split_range(len(rows), _STRIP_SIZE):
            left = slice(strip.stop)
            A[strip, left] = h[strip, None] + h[left] - self._G[rows[strip]][:, rows[left]]
        A.flat[:: len(rows) + 1] *= 1 + jitter
        return factorize_cholesky(A)
