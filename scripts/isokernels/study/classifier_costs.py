"""The classifier's time and memory, for p points with d features and n support vectors.

Each estimate is a weighted sum of terms. `benchmarks/cost_calibration.py` measures the weights.
"""

from math import sqrt

import numpy as np

from isokernels.kernels import Kernel, Matern
from isokernels.kernels.distances import MAX_COMPILED_DIMENSION, MAX_LOW_DIMENSION
from isokernels.limits import get_max_full_matrix_size
from isokernels.study.costs import MB, Cost, estimate_entry_cost, estimate_memory_cost

SECONDS_TO_TRAIN = (0.0093, 4.6e-07, 1.2e-10, 1.1e-08, 5.6e-09)
BYTES_TO_TRAIN = (1.8e08, 41, 56, 30, 6.5)
SECONDS_TO_MEASURE = (0.031, 5.7e-10)

_NUMBA_BYTES = 130 * MB  # what loading the compiled loops adds to a process
_SECONDS_PER_FULL_ENTRY = 3e-8  # to fill it, and for libsvm's passes over it
_SECONDS_PER_COORDINATE = 3e-8  # to load and transform the training points
_MAX_LIBSVM_CACHE_FLOATS = 30e6


def estimate_working_set_cost(kernel: Kernel, p: int, n: float, d: int) -> Cost:
    """Estimate the cost of a whole curve up to size p with the working-set solver."""
    seconds = np.dot(SECONDS_TO_TRAIN, compute_training_terms(kernel, p, n, d))
    return Cost(
        float(seconds), float(np.dot(BYTES_TO_TRAIN, compute_memory_terms(kernel, p, n, d)))
    )


def estimate_full_matrix_cost(kernel: Kernel, p: int, d: int) -> Cost:
    """Estimate the cost of scikit-learn's SVC on the full matrix."""
    seconds = _SECONDS_PER_FULL_ENTRY * estimate_entry_cost(kernel, d) * p**2
    return estimate_memory_cost(p**2 + min(p**2, _MAX_LIBSVM_CACHE_FLOATS), seconds)


def estimate_measurement_cost(kernel: Kernel, p: int, n: float, d: int, test_count: int) -> Cost:
    """Estimate the cost of the basic observables over a whole curve."""
    seconds = np.dot(SECONDS_TO_MEASURE, compute_measurement_terms(kernel, n, d, test_count))
    loading_seconds = _SECONDS_PER_COORDINATE * p * d
    return Cost(float(seconds + loading_seconds), _NUMBA_BYTES) + estimate_memory_cost(4 * n * d)


def compute_training_terms(kernel: Kernel, p: int, n: float, d: int) -> list[float]:
    """Return the terms for start-up, sorting, scans, and fused or stored conjugate gradients."""
    pair_cost, is_stored = _estimate_pair_cost(kernel, d), d > MAX_LOW_DIMENSION
    return [1, p, p * n * pair_cost, n**2 * pair_cost * (not is_stored), n**2 * sqrt(d) * is_stored]


def compute_memory_terms(kernel: Kernel, p: int, n: float, d: int) -> list[float]:
    """Return the terms for numba, margins, the preconditioner, points, and dense matrices."""
    working_set_size = min(2 * n, p)
    dense_entries: float = min(p, get_max_full_matrix_size(d)) ** 2
    if kernel.xi >= 2:  # a smooth kernel may need the direct solve
        dense_entries += 2.2 * working_set_size**2
    elif d > MAX_LOW_DIMENSION:
        dense_entries += max(working_set_size**2 / 4, min(working_set_size, 10_000) ** 2 / 2)
    return [1, p, working_set_size * min(sqrt(n), 200), working_set_size * d, dense_entries]


def compute_measurement_terms(kernel: Kernel, n: float, d: int, test_count: int) -> list[float]:
    """Return the terms for start-up, and for the test error with the support-vector spacing."""
    return [1, (test_count + n / 2) * n * _estimate_pair_cost(kernel, d)]


def _estimate_pair_cost(kernel: Kernel, d: int) -> float:
    """Estimate the time for one pair, relative to the formula of a wide Laplace kernel."""
    has_short_polynomial = (4 * float(kernel.xi)).is_integer() and not isinstance(kernel, Matern)
    is_narrow = kernel.positive_definite and kernel.length_scale < 10
    distance_cost = (d + min(d, MAX_COMPILED_DIMENSION)) / 10  # matrix products are twice as fast
    return (1 if has_short_polynomial and not is_narrow else 2.5) + distance_cost
