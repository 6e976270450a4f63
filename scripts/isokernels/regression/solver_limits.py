"""The size limits and memory of the regression solvers, importable without scipy."""

from isokernels.kernels.stored import estimate_packed_float_count

MAX_DIRECT_SIZE = 5000  # training sizes up to this always use a Cholesky factor
ELIMINATED_SIZE = 1024  # points that the iterative solver eliminates exactly
MAX_CLUSTER_SIZE = 512  # points in one block of its preconditioner
# In fewer dimensions, points are too close together for the precision of the packed matrix.
_MIN_ITERATIVE_DIMENSION = 50


def is_iterated(point_count: int, dimension: int) -> bool:
    """Return whether a regression of this shape uses conjugate gradients."""
    return point_count > MAX_DIRECT_SIZE and dimension >= _MIN_ITERATIVE_DIMENSION


def estimate_iterative_float_count(point_count: int) -> float:
    """Return the memory of the iterative solver on `point_count` points, in float64 values."""
    matrix_float_count = estimate_packed_float_count(point_count - ELIMINATED_SIZE)
    return matrix_float_count + (ELIMINATED_SIZE + MAX_CLUSTER_SIZE) * point_count
