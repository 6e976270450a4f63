"""The linear system of the margins, solved by preconditioned conjugate gradients."""

import numpy as np

from isokernels.classification.linear_system import SystemSolution
from isokernels.classification.mixed_precision import MixedPrecisionProduct
from isokernels.classification.preconditioner import Preconditioner
from isokernels.kernels import Kernel
from isokernels.linalg import ConvergenceError

# The residual must halve within this many iterations; a kernel with a cusp needs one or two. A
# large system is allowed as many as its Cholesky factor would cost.
_MAX_STALLED_ITERATIONS, _POINTS_PER_STALLED_ITERATION = 60, 40


class IterativeSystem:
    """Solves -G q + b = y in the subspace sum(q) = 0, on which -G is positive definite.

    The bias b is the constant to which the residual y + G q converges.
    """

    is_exact = False

    def __init__(
        self,
        kernel: Kernel,
        points: np.ndarray,
        y: np.ndarray,
        expected_active_count: int,
        allow_float32: bool = True,
    ) -> None:
        self.y = y
        self._product = MixedPrecisionProduct(kernel, points, allow_float32)
        self._preconditioner = Preconditioner(kernel, points, expected_active_count)
        self._rows = np.empty(0, int)

    def solve(self, active: np.ndarray, warm_start: np.ndarray, accuracy: float) -> SystemSolution:
        """Solve on the mask `active` (m,) to `accuracy`, starting from `warm_start` (m,)."""
        rows, inactive_rows = self._preconditioner.order_rows(active), np.flatnonzero(~active)
        if not np.array_equal(rows, self._rows):
            self._rows, self._apply_inverse = rows, self._preconditioner.create_inverse(rows)
            # Coefficients that sum to 1 and change f by approximately a constant.
            self._constant_mode = self._apply_inverse(np.ones(len(rows)))
            self._constant_mode /= self._constant_mode.sum()
        dual_coef = np.where(active, warm_start, 0)
        dual_coef[rows] = self._project_to_zero_sum(dual_coef[rows])
        residual = self.y[rows] + self._product.multiply_weights(dual_coef, rows, accuracy)
        self._minimize_residual(dual_coef, residual, accuracy)

        bias = float(residual.max() + residual.min()) / 2
        f = np.empty(len(dual_coef))
        f[rows] = self.y[rows] - residual
        f[inactive_rows] = -self._product.multiply_weights(dual_coef, inactive_rows, accuracy)
        return SystemSolution(dual_coef, bias, self.y * (f + bias))

    def _minimize_residual(
        self, dual_coef: np.ndarray, residual: np.ndarray, accuracy: float
    ) -> None:
        """Update `dual_coef` and `residual` in place, until that is constant within `accuracy`."""
        rows, direction, previous_rho = self._rows, np.zeros(len(dual_coef)), np.inf
        max_stalled = max(_MAX_STALLED_ITERATIONS, len(rows) / _POINTS_PER_STALLED_ITERATION)
        best_error, stalled_count = np.inf, 0
        while not (error := np.ptp(residual) / 2) <= accuracy:
            if error < best_error / 2:
                best_error, stalled_count = error, 0
            else:
                stalled_count += 1
            centered = residual - residual @ self._constant_mode
            correction = self._project_to_zero_sum(self._apply_inverse(centered))
            rho = centered @ correction
            direction[rows] = correction + rho / previous_rho * direction[rows]
            product = -self._product.multiply_step(direction, rows, accuracy)
            curvature = direction[rows] @ product
            if stalled_count > max_stalled or not (rho > 0 and curvature > 0):
                raise ConvergenceError("conjugate gradients do not converge")
            dual_coef += rho / curvature * direction
            residual -= rho / curvature * product
            previous_rho = rho

    def _project_to_zero_sum(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients - coefficients.sum() * self._constant_mode
