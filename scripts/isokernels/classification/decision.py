"""The decision function of Eq. 12."""

from dataclasses import dataclass

import numpy as np

from isokernels.kernels import Kernel
from isokernels.kernels.distances import compute_extent, is_worth_compiling
from isokernels.kernels.fused import FusedOperator, compute_enclosing_ball
from isokernels.kernels.operators import TiledOperator
from isokernels.limits import EPS


@dataclass(frozen=True)
class DecisionFunction:
    """f(x) = sum_mu dual_coef_mu K(|x - x_mu|) + bias, where dual_coef = alpha y.

    The coefficients sum to zero (Eq. 16), so -G = K - K(0) gives the same f as K. G is the more
    accurate for a large bandwidth, and K for a small one.
    """

    kernel: Kernel
    support_vectors: np.ndarray  # (n, d)
    dual_coef: np.ndarray  # (n,)
    bias: float
    expected_call_count: int = 1  # similar calls in this process, which amortize importing numba

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Return f (m,) at the points X (m, d), in float64."""
        if not len(self.dual_coef):
            return np.full(len(X), self.bias)
        pair_count = self.expected_call_count * len(X) * len(self.dual_coef)
        if not is_worth_compiling(pair_count, X.shape[1]):
            return self.evaluate_tiled(X)
        ball, is_outside = compute_enclosing_ball(X, self.support_vectors)
        operator = FusedOperator.from_ball(X, self.support_vectors, self.kernel, ball, np.float64)
        if operator is None:
            return self.evaluate_tiled(X)
        values = self.bias - operator.matvec(self.dual_coef)
        has_uncertain_sign = np.abs(values) < operator.entry_error * np.abs(self.dual_coef).sum()
        is_inaccurate = is_outside | has_uncertain_sign
        values[is_inaccurate] = self.evaluate_tiled(X[is_inaccurate])
        return values

    def evaluate_tiled(self, X: np.ndarray) -> np.ndarray:
        """Return f at X (m, d) from the kernel's own formula, without approximating it."""
        kernel, sources = self.kernel, self.support_vectors
        use_kernel = has_small_bandwidth(kernel, sources)
        formula = kernel.evaluate_kernel if use_kernel else kernel.evaluate_variogram
        sums = TiledOperator(X, sources, formula, kernel.length_scale).matvec(self.dual_coef)
        return self.bias + sums if use_kernel else self.bias - sums

    def estimate_rounding_error(self) -> float:
        """Return the scale of float64 rounding error in f: eps * sum(alpha) * max G."""
        max_variogram = self.kernel.evaluate_variogram_at(compute_extent(self.support_vectors))
        return EPS * float(np.abs(self.dual_coef).sum()) * max_variogram


def has_small_bandwidth(kernel: Kernel, support_vectors: np.ndarray) -> bool:
    """Return whether f is more accurate from K than from the variogram G."""
    return kernel.length_scale < compute_extent(support_vectors)
