"""Kernel regression on nested training sets, by Cholesky factorization or conjugate gradients."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from isokernels.kernels import Kernel
from isokernels.regression.cholesky import CholeskySolver, require_positive_definite
from isokernels.regression.conjugate_gradient import ConjugateGradientSolver
from isokernels.regression.solver_limits import MAX_DIRECT_SIZE, is_iterated


def solve_nested_targets(
    kernel: Kernel,
    X: np.ndarray,
    targets: Sequence[np.ndarray],
    ridge: float,
    allow_iterative: bool = True,
) -> Iterator[np.ndarray]:
    """Yield (K + ridge)^-1 y on X[:len(y)] for each y (p,) or (p, k) in `targets`.

    The lengths of `targets` must not decrease. If `ridge` is 0, the rows of X must be distinct.
    """
    require_positive_definite(kernel)
    solved_count, dual_coef = 0, targets[0][:0]
    if allow_iterative and is_iterated(len(targets[-1]), X.shape[1]):
        solved_count = sum(len(y) <= MAX_DIRECT_SIZE for y in targets)
        for dual_coef in _solve_directly(kernel, X, targets[:solved_count], ridge):
            yield dual_coef
        with suppress(np.linalg.LinAlgError):  # the remaining sizes are then solved directly
            for solution in _solve_iteratively(kernel, X, targets[solved_count:], ridge, dual_coef):
                solved_count += 1
                yield solution
    yield from _solve_directly(kernel, X, targets[solved_count:], ridge)


def _solve_directly(
    kernel: Kernel, X: np.ndarray, targets: Sequence[np.ndarray], ridge: float
) -> Iterator[np.ndarray]:
    if targets:
        yield from map(CholeskySolver(kernel, X[: len(targets[-1])], ridge).solve, targets)


def _solve_iteratively(
    kernel: Kernel,
    X: np.ndarray,
    targets: Sequence[np.ndarray],
    ridge: float,
    warm_start: np.ndarray,
) -> Iterator[np.ndarray]:
    solver = ConjugateGradientSolver(kernel, X[: len(targets[-1])], ridge)
    dual_coef, previous_y = warm_start, targets[0][:0]
    for y in targets:
        # Merging duplicates can make successive sizes equal, with or without equal targets.
        if not np.array_equal(y, previous_y):
            dual_coef = solver.solve(y, dual_coef if len(y) > len(dual_coef) else y[:0])
        previous_y = y
        yield dual_coef
