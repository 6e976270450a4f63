"""A binary training problem, and the choices of method that depend only on its size."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from isokernels.kernels import Kernel

MIN_COMPILED_SIZE = 2500  # smaller learning curves take a fraction of the time to import numba
_MAX_DIRECT_SUPPORT_COUNT = 200  # up to this, libsvm and Cholesky beat conjugate gradients


@dataclass(frozen=True)
class Problem:
    """Eq. 13 on the distinct points X (p, d) with labels y of +1 or -1, to the tolerance `tol`."""

    kernel: Kernel
    X: np.ndarray
    y: np.ndarray
    tol: float
    max_size: int  # the largest training size of the learning curve that this problem is part of

    def select_prefix(self, size: int) -> Self:
        """Return the problem on the first `size` points."""
        return replace(self, X=self.X[:size], y=self.y[:size])

    @property
    def is_large(self) -> bool:
        return self.max_size >= MIN_COMPILED_SIZE

    @property
    def max_direct_support_count(self) -> int:
        """The number of support vectors above which no dense matrix is factorized."""
        return _MAX_DIRECT_SUPPORT_COUNT if self.is_large else self.max_size
