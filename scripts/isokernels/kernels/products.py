"""The product of a kernel matrix with vectors, as a function that needs only numpy."""

from collections.abc import Callable

import numpy as np

from isokernels.kernels.operators import BlockedOperator


def multiply_kernel_matrix(
    compute_matrix: Callable[[np.ndarray, np.ndarray], np.ndarray],
    X: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Return compute_matrix(X, sources) @ weights, for `weights` (n,) or (n, k), by blocks."""
    return BlockedOperator(X, sources, compute_matrix).matvec(weights)
