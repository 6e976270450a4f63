"""Dense factorizations that are safe for large matrices on several threads.

OpenBLAS's threaded `syrk` overruns a buffer once its result has about 16,000 rows, and `potrf` and
`pstrf` call it on the full matrix.
"""

import numpy as np
from scipy.linalg import blas, lapack
from threadpoolctl import threadpool_limits

_MAX_LAPACK_SIZE = 12_000  # rows that threaded LAPACK may factorize in one call
_PANEL_WIDTH = 1024  # enough for products at full speed, and a small fraction of the matrix


class ConvergenceError(np.linalg.LinAlgError):
    """An iterative method has stopped making progress."""


class NotPositiveDefiniteError(np.linalg.LinAlgError):
    """A Cholesky factorization has failed at `row`."""

    def __init__(self, row: int) -> None:
        super().__init__(f"the matrix is not positive definite at row {row}")


def factorize_cholesky(matrix: np.ndarray) -> np.ndarray:
    """Return the upper factor U of A = U^T U, overwriting `matrix`.

    `matrix` is C-ordered and holds the lower triangle of A. U is a Fortran-ordered view of it,
    whose entries below the diagonal are undefined.
    """
    n = len(matrix)
    if n <= _MAX_LAPACK_SIZE:
        return _factorize_block(matrix, first_row=0)
    for start in range(0, n, _PANEL_WIDTH):
        stop = min(start + _PANEL_WIDTH, n)
        panel = matrix[start:, :start] @ matrix[start:stop, :start].T
        np.subtract(matrix[start:, start:stop], panel, out=panel)
        diagonal_block = _factorize_block(panel[: stop - start], first_row=start)
        if stop < n:
            blas.dtrsm(1.0, diagonal_block, panel[stop - start :].T, trans_a=True, overwrite_b=True)
        matrix[start:, start:stop] = panel
    return matrix.T


def factorize_pivoted_cholesky(matrix: np.ndarray, tol: float) -> tuple[np.ndarray, np.ndarray]:
    """Return U (rank, n) and `order`, such that A[order][:, order] = U^T U within `tol`.

    `matrix` is as in `factorize_cholesky`. Pivoting prevents panels, so a large one uses 1 thread.
    """
    with threadpool_limits(1 if len(matrix) > _MAX_LAPACK_SIZE else None):
        factor, pivots, rank, _ = lapack.dpstrf(matrix.T, tol=tol, overwrite_a=True)
    return factor[:rank], pivots - 1


def _factorize_block(matrix: np.ndarray, first_row: int) -> np.ndarray:
    factor, failed_order = lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)
    if failed_order:
        raise NotPositiveDefiniteError(first_row + failed_order - 1)
    return factor
