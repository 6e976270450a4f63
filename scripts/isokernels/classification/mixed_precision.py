"""Products G q on a working set, in float32 whenever its error is below the requested accuracy."""

import numpy as np

from isokernels.kernels import Kernel
from isokernels.kernels.distances import MAX_LOW_DIMENSION, find_nearest, is_float32_safe
from isokernels.kernels.fused import FusedOperator, compute_enclosing_ball, estimate_sum_error
from isokernels.kernels.operators import KernelOperator, TiledOperator
from isokernels.kernels.stored import StoredOperator

_MAX_FLOAT64_STORED_SIZE = 10_000  # points, whose stored G then takes 0.4 GB


class MixedPrecisionProduct:
    """Selects a float64 and a float32 `KernelOperator` for G among `points` (m, d)."""

    def __init__(self, kernel: Kernel, points: np.ndarray, allow_float32: bool) -> None:
        m, d = points.shape
        fused32 = fused64 = None
        if d <= MAX_LOW_DIMENSION:
            ball, _ = compute_enclosing_ball(points[:0], points)
            fused32 = FusedOperator.from_ball(points, points, kernel, ball, np.float32)
            fused64 = FusedOperator.from_ball(points, points, kernel, ball, np.float64)

        self._operator64: KernelOperator
        self._operator32: KernelOperator | None = None
        self._entry_error = np.inf  # of the float32 operator
        self._neighbor_errors = np.zeros(m)  # of its entry for each point's nearest neighbor
        self._cached_weights, self._cached_product = np.zeros((2, m))
        if fused64 is None and m <= _MAX_FLOAT64_STORED_SIZE:
            self._operator64 = StoredOperator(kernel, points, np.float64)
            return
        self._operator64 = fused64 or TiledOperator(
            points, points, kernel.evaluate_variogram, kernel.length_scale
        )
        if not allow_float32:
            return
        if d > MAX_LOW_DIMENSION and is_float32_safe(points, kernel.length_scale):
            self._operator32 = stored = StoredOperator(kernel, points, np.float32)
            self._entry_error = stored.estimate_float32_error()
        elif fused32:
            self._operator32, self._entry_error = fused32, fused32.entry_error
            if kernel.xi < 1:  # a cusp of infinite slope amplifies the rounding of coordinates
                r = find_nearest(points, points)[0] / kernel.length_scale
                shifted = r + fused32.coordinate_rounding_error / kernel.length_scale
                evaluate = kernel.evaluate_variogram
                self._neighbor_errors = evaluate(shifted**2) - evaluate(r**2)

    def multiply_step(self, step: np.ndarray, rows: np.ndarray, accuracy: float) -> np.ndarray:
        """Return (G step)[rows] within `accuracy`, for a small update `step` (m,)."""
        if self._operator32 and self._estimate_float32_error(step) < accuracy:
            return self._operator32.matvec(step, rows)
        return self._operator64.matvec(step, rows)

    def multiply_weights(
        self, weights: np.ndarray, rows: np.ndarray, accuracy: float
    ) -> np.ndarray:
        """Return (G weights)[rows] within `accuracy`, updating a cached product if it is close."""
        if not self._operator32:
            return self._operator64.matvec(weights, rows)
        if self._estimate_float32_error(step := weights - self._cached_weights) < accuracy:
            return self._cached_product[rows] + self._operator32.matvec(step, rows)
        self._cached_weights = weights.copy()
        self._cached_product = self._operator64.matvec(weights, np.arange(len(weights)))
        return self._cached_product[rows]

    def _estimate_float32_error(self, weights: np.ndarray) -> float:
        neighbor_error = float(np.abs(self._neighbor_errors * weights).max())
        return max(estimate_sum_error(self._entry_error, weights), neighbor_error)
